// The sliding median, as its handler sees it.
#pragma once

#include <cstdint>
#include <vector>

#include "support/workers.h"

namespace jfft {

// The window of output i holds `length` samples from i + `start` on, for each of its runs.
struct WindowRun {
  size_t start, length;
};

struct Median {
  size_t rows, inputs, outputs;
  std::vector<WindowRun> runs;  // In increasing order.
};

// Writes the place in its row of each window's median. Equal keys rank in the order of their
// places.
template <class Key>
void locate_medians(const Median&, const Key* keys, int32_t* places, const Workers&);

}  // namespace jfft
