// Overlaps memory traffic with arithmetic.
//
// A transform reads a block, computes on it in cache and writes it, so that the memory bus and the
// vector units would take turns at being idle. Instead, the loops that work on one block also
// prefetch the input and output of the next, a little in every iteration. The pace is set by the
// distance between prefetches and not by their number, which keeps branches out of those loops.
#pragma once

#include "support/simd.h"

namespace jfft {

constexpr size_t kCacheLineBytes = 64;
constexpr int kIntoSecondLevel = 2;

class Prefetcher {
 public:
  // Fetches nothing new.
  Prefetcher() : input_(reinterpret_cast<uintptr_t>(&kIdle)), output_(input_) {}

  // Fetches the blocks that follow these two, spread over loops that visit `packs` packs in all.
  Prefetcher(const void* input, size_t input_bytes, const void* output, size_t output_bytes,
             size_t packs)
      : input_(reinterpret_cast<uintptr_t>(input) + input_bytes),
        output_(reinterpret_cast<uintptr_t>(output) + output_bytes),
        input_step_(kPacksPerStep * input_bytes / packs),
        output_step_(kPacksPerStep * output_bytes / packs) {}

  // Called by a loop for each `Packs` packs that it visits.
  template <size_t Packs>
  JFFT_INLINE void advance() {
    unroll<Packs / kPacksPerStep>([&](auto) JFFT_INLINE_LAMBDA {
      __builtin_prefetch(reinterpret_cast<const void*>(input_), 0, kIntoSecondLevel);
      __builtin_prefetch(reinterpret_cast<const void*>(output_), 0, kIntoSecondLevel);
      input_ += input_step_;
      output_ += output_step_;
    });
  }

  // The part of `packs` that advance<packs>() acts on.
  static constexpr size_t counted(size_t packs) { return packs / kPacksPerStep * kPacksPerStep; }

 private:
  static constexpr size_t kPacksPerStep = kVectorBytes == kCacheLineBytes ? 1 : 4;
  static constexpr char kIdle = 0;

  // Integers, since they run past the end of the arrays; a prefetch never faults.
  uintptr_t input_, output_;
  size_t input_step_ = 0, output_step_ = 0;
};

}  // namespace jfft
