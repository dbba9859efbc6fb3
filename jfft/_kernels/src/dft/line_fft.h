// A complex transform of one contiguous line, which fills the lanes from that line alone.
#pragma once

#include <cstddef>

#include "support/prefetch.h"
#include "support/workers.h"

namespace jfft {

template <class T>
class LineFft {
 public:
  virtual ~LineFft() = default;

  // `output` may be `input`. `ahead` is null unless `workers` is the calling thread alone.
  virtual void run(const T* input, T* output, T scale, const Workers& workers,
                   Prefetcher* ahead) const = 0;
  virtual size_t packs_visited() const = 0;
  virtual size_t table_bytes() const = 0;
};

}  // namespace jfft
