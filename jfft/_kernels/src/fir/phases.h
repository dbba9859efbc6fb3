// A change of rate by dot products, for signals too short to repay the matrix of `bands.h`.
//
// An output is the dot product of one phase of the taps with neighbouring inputs, and a vector of
// outputs shares the final sums across lanes. No sample is multiplied by a zero that is not a tap,
// so a NaN reaches only the outputs that depend on it.
#pragma once

#include "fir/fir.h"
#include "support/simd.h"

namespace jfft {

// Its lanes add up to the dot product.
template <class T>
JFFT_INLINE Vector<T> partial_dot(const T* a, const T* b, int64_t count) {
  constexpr int64_t kStep = kLanes<T>;
  Vector<T> even{}, odd{};
  int64_t i = 0;
  for (; i + 2 * kStep <= count; i += 2 * kStep) {
    even += load(a + i) * load(b + i);
    odd += load(a + i + kStep) * load(b + i + kStep);
  }
  if (i + kStep <= count) even += load(a + i) * load(b + i), i += kStep;
  if (i < count) odd += load(a + i, count - i) * load(b + i, count - i);
  return even + odd;
}

// Lane i of the result is the sum of the lanes of vectors[i], which are overwritten.
template <class T, size_t Count = kLanes<T>>
JFFT_INLINE Vector<T> sums_of_lanes(Vector<T>* vectors) {
  if constexpr (Count == 1) {
    return vectors[0];
  } else {
    unroll<Count / 2>([&](auto i) JFFT_INLINE_LAMBDA {
      const Vector<T> a = vectors[2 * i], b = vectors[2 * i + 1];
      vectors[i] = shuffle<Unzip<1, 0>>(a, b) + shuffle<Unzip<1, 1>>(a, b);
    });
    return sums_of_lanes<T, Count / 2>(vectors);
  }
}

// Phase p is the taps p, p + up, ... in reverse, at the end of row p of a table of this width.
inline int64_t phase_width(const Fir& fir) { return ceil_div(fir.taps, fir.up); }

// The time for one filter, in the units of `Bands::cost`.
template <class T>
double cost_of_phases(const Fir& fir) {
  constexpr double kTapCost = 3, kVectorCost = 3, kOutputCost = 16;
  const double each = kVectorCost * phase_width(fir) / kLanes<T> + kOutputCost;
  return kTapCost * fir.taps + each * fir.rows_per_filter() * fir.outputs;
}

template <class T>
void fill_phases(const Fir& fir, const T* taps, T* table) {
  const int64_t width = phase_width(fir);
  for (int64_t phase = 0; phase < std::min(fir.up, fir.taps); ++phase) {
    T* slot = table + (phase + 1) * width;
    for (int64_t k = phase; k < fir.taps; k += fir.up) *--slot = taps[k];
  }
}

template <class T>
void run_phases(const Fir& fir, const T* table, const T* x, T* y, int64_t begin, int64_t end) {
  const int64_t up = fir.up, width = phase_width(fir), full_phases = fir.taps - (width - 1) * up;
  const int64_t time = fir.offset + begin * fir.down, whole = fir.down / up, rest = fir.down % up;
  int64_t newest = floor_div(time, up), phase = time - newest * up;
  const auto next = [&]() JFFT_INLINE_LAMBDA {
    phase += rest;
    newest += whole + (phase >= up);
    phase -= phase >= up ? up : 0;
  };
  constexpr int64_t kStep = kLanes<T>;
  const int64_t common = (width - 1) / kStep * kStep;  // The newest taps, which every phase has.
  for (int64_t i = begin; i < end; i += kStep) {
    Vector<T> partial[kStep];
    if (newest + 1 >= width && newest + kStep * (whole + 1) < fir.inputs && fir.taps >= up) {
      const T *taps[kStep], *samples[kStep];
      unroll<kStep>([&](auto lane) JFFT_INLINE_LAMBDA {
        const int64_t oldest = width - common - (phase >= full_phases);
        taps[lane] = table + (phase + 1) * width - common;
        samples[lane] = x + newest + 1 - common;
        partial[lane] = load(taps[lane] - oldest, oldest) * load(samples[lane] - oldest, oldest);
        next();
      });
      for (int64_t k = 0; k < common; k += kStep) {
        unroll<kStep>([&](auto lane) JFFT_INLINE_LAMBDA {
          partial[lane] += load(taps[lane] + k) * load(samples[lane] + k);
        });
      }
      store(y + i, sums_of_lanes<T>(partial), std::min(kStep, end - i));
      continue;
    }
    for (Vector<T>& sum : partial) {  // Near an end of the signal.
      const int64_t from = std::max<int64_t>(newest + 1 - width + (phase >= full_phases), 0);
      const int64_t count = std::min(newest + 1, fir.inputs) - from;
      sum = count > 0
                ? partial_dot(table + ((phase + 1) * width - (newest + 1 - from)), x + from, count)
                : Vector<T>{};
      next();
    }
    store(y + i, sums_of_lanes<T>(partial), std::min<int64_t>(kLanes<T>, end - i));
  }
}

}  // namespace jfft
