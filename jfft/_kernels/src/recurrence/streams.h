// Moves a time-varying filter's arrays between memory and the lanes of vectors of doubles.
//
// Most of the time goes into reading the coefficients. So they are transposed only a few samples at
// a time, between which the arithmetic runs and later ones are fetched.
#pragma once

#include "recurrence/lanes.h"
#include "recurrence/varying.h"
#include "support/prefetch.h"

namespace jfft {

// Where one lane's block starts.
struct Spot {
  size_t row, time;
};

using Spots = Spot[lanes::kWidth];

// The samples whose coefficients are transposed together. They fill whole tiles at any width.
constexpr size_t kBatchOfSamples = lanes::kWidth;

// A block of an array, for each lane. `T` is const for an array that is only read.
template <class T>
class Streams {
 public:
  // Rows lie `row_step` values apart, and each sample has `width` values.
  Streams(T* array, size_t row_step, size_t width, const Spots& spots) : width_(width) {
    for (size_t i = 0; i < kWidth; ++i) {
      starts_[i] = array + spots[i].row * row_step + spots[i].time * width;
    }
  }

  // `ahead` is the direction in which later calls go: 1 or -1.
  JFFT_INLINE void read(size_t first, size_t count, int ahead, lanes::Wide* block) const {
    const T* sources[kWidth];
    unroll<kWidth>([&](auto i) JFFT_INLINE_LAMBDA { sources[i] = starts_[i] + first * width_; });
    fetch(sources, count, ahead);
    lanes::load_lanes(sources, count * width_, block);
  }

  JFFT_INLINE void write(size_t first, size_t count, int ahead, const lanes::Wide* block) const {
    T* targets[kWidth];
    unroll<kWidth>([&](auto i) JFFT_INLINE_LAMBDA { targets[i] = starts_[i] + first * width_; });
    fetch(targets, count, ahead);
    lanes::store_lanes(targets, count * width_, block);
  }

 private:
  static constexpr size_t kWidth = lanes::kWidth;
  static constexpr size_t kBytesAhead = 1024;

  // Each lane's addresses move one way only, which lets the processor's own prefetcher join in.
  // They are integers, as they may lie outside the array.
  JFFT_INLINE void fetch(const T* const* places, size_t count, int ahead) const {
    const size_t bytes = count * width_ * sizeof(T);
    for (size_t done = 0; done < bytes; done += kCacheLineBytes) {
      const size_t offset = ahead > 0 ? kBytesAhead + done : bytes - done - kBytesAhead;
      unroll<kWidth>([&](auto i) JFFT_INLINE_LAMBDA {
        __builtin_prefetch(
            reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(places[i]) + offset));
      });
    }
  }

  T* starts_[kWidth];
  size_t width_;
};

template <class T>
Streams<T> signal_at(const Varying& filter, T* signal, const Spots& spots) {
  return {signal, filter.length, 1, spots};
}

template <class T>
Streams<const T> coefficients_at(const Varying& filter, const T* values, const Spots& spots) {
  return {values, filter.is_shared ? 0 : filter.length * filter.width, filter.width, spots};
}

// Calls body(first, size) for the batches of a block of `count` samples, in the order of `Ahead`.
template <int Ahead, class F>
JFFT_INLINE void for_each_batch(size_t count, F body) {
  for (size_t done = 0; done < count; done += kBatchOfSamples) {
    const size_t size = std::min(kBatchOfSamples, count - done);
    body(Ahead > 0 ? done : count - done - size, size);
  }
}

}  // namespace jfft
