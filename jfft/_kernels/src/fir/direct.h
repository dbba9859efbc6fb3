// The direct sum at rates of 1, with neighbouring outputs in the lanes.
//
// Loading a vector of samples for each multiply-add would halve the speed. But the samples that one
// tap multiplies for one vector of outputs are those that the tap a vector away multiplies for the
// next. So taps go in combs, whose teeth are a vector apart, and a load serves every tooth.
#pragma once

#include "fir/fir.h"
#include "support/scratch.h"
#include "support/simd.h"

namespace jfft {

// Adds the terms of the taps at 0, -lanes, -2 lanes, ... to the sums.
template <size_t Teeth, class T, size_t Vectors>
JFFT_INLINE void add_comb(const T* taps, const T* samples, Vector<T> (&sums)[Vectors]) {
  T teeth[Teeth];
  unroll<Teeth>([&](auto t) JFFT_INLINE_LAMBDA { teeth[t] = *(taps - t * kLanes<T>); });
  unroll<Vectors + Teeth - 1>([&](auto place) JFFT_INLINE_LAMBDA {
    const Vector<T> vector = load(samples + place * kLanes<T>);
    unroll<Teeth>([&](auto t) JFFT_INLINE_LAMBDA {
      constexpr size_t kSum = decltype(place)::value - decltype(t)::value;
      if constexpr (kSum < Vectors) sums[kSum] += vector * teeth[t];
    });
  });
}

template <class T>
void run_direct(const Fir& fir, const T* taps, const T* x, T* y, int64_t begin, int64_t end) {
  constexpr int64_t kVectors = 8, kTeeth = 4, kGap = kLanes<T>, kStep = kVectors * kGap;
  const Scratch padded((std::min(fir.taps, fir.inputs + kStep) + kStep) * sizeof(T));
  for (int64_t i = begin; i < end; i += kStep) {
    // Only the taps from `low` up to `high` meet the signal.
    const int64_t at = fir.offset + i, low = std::max<int64_t>(at - fir.inputs + 1, 0);
    const int64_t high = std::max(std::min(fir.taps, at + kStep), low), count = high - low;
    const T* samples =
        padded_window(x, fir.inputs, at - high + 1, count + kStep - 1, padded.as<T>());
    Vector<T> sums[kVectors];
    unroll<kVectors>([&](auto v) JFFT_INLINE_LAMBDA { sums[v] = Vector<T>{}; });
    int64_t k = 0;
    for (; k + kTeeth * kGap <= count; k += (kTeeth - 1) * kGap) {
      for (const int64_t last = k + kGap; k < last; ++k) {
        add_comb<kTeeth>(taps + (high - 1 - k), samples + k, sums);
      }
    }
    // The combs that are left get shorter as they reach the last tap.
    const int64_t last = k + kGap;
    unroll<kTeeth>([&](auto missing) JFFT_INLINE_LAMBDA {
      constexpr int64_t kLeft = kTeeth - decltype(missing)::value;
      for (; k < std::min(last, count - (kLeft - 1) * kGap); ++k) {
        add_comb<kLeft>(taps + (high - 1 - k), samples + k, sums);
      }
    });
    unroll<kVectors>(
        [&](auto v) JFFT_INLINE_LAMBDA { store_clipped(y, i + int64_t(v) * kGap, end, sums[v]); });
  }
}

}  // namespace jfft
