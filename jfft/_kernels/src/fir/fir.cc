// At rates of 1, the lanes hold neighbouring outputs and each tap is one multiply-add. Otherwise
// an output is the dot product of one phase of the taps with neighbouring inputs, and a vector of
// outputs shares the final sums across lanes. No sample is multiplied by a zero that is not a tap,
// so a NaN reaches only the outputs that depend on it.
#include "fir/fir.h"

#include <algorithm>
#include <vector>

#include "support/scratch.h"
#include "support/simd.h"

namespace jfft {
namespace {

constexpr int64_t kOutputsPerTask = 4096;

int64_t floor_div(int64_t a, int64_t b) { return a / b - (a % b < 0); }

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

template <class T>
void run_direct(const Fir& fir, const T* taps, const T* x, T* y, int64_t begin, int64_t end) {
  constexpr int64_t kVectors = 8, kStep = kVectors * kLanes<T>;
  for (int64_t i = begin; i < end; i += kStep) {
    // Only these taps meet the signal.
    const int64_t at = fir.offset + i, low = std::max<int64_t>(at - fir.inputs + 1, 0);
    const int64_t count = std::max<int64_t>(std::min(fir.taps, at + kStep) - low, 0);
    const int64_t first = at - low - count + 1, span = count + kStep - 1;
    const bool is_inside = first >= 0 && first + span <= fir.inputs;
    Vector<T> sums[kVectors] = {};
    const auto accumulate = [&](const T* samples) JFFT_INLINE_LAMBDA {
      for (int64_t k = 0; k < count; ++k) {
        const T tap = taps[low + count - 1 - k];
        unroll<kVectors>(
            [&](auto v) JFFT_INLINE_LAMBDA { sums[v] += load(samples + k + v * kLanes<T>) * tap; });
      }
    };
    if (is_inside) {
      accumulate(x + first);
    } else if (count > 0) {
      const Scratch padded(span * sizeof(T));
      const int64_t from = std::max<int64_t>(first, 0), to = std::min(first + span, fir.inputs);
      std::fill_n(padded.as<T>(), span, T{0});
      if (from < to) std::copy(x + from, x + to, padded.as<T>() + (from - first));
      accumulate(padded.as<T>());
    }
    unroll<kVectors>([&](auto v) JFFT_INLINE_LAMBDA {
      store_clipped(y, i + int64_t(v * kLanes<T>), end, sums[v]);
    });
  }
}

// Phase p is the taps p, p + up, ... in reverse, at the end of row p of a table of this width.
int64_t phase_width(const Fir& fir) { return ceil_div(fir.taps, fir.up); }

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

}  // namespace

template <class T>
void run_fir(const Fir& fir, const T* taps, const T* input, T* output, const Workers& workers) {
  const bool is_direct = fir.up == 1 && fir.down == 1 && fir.outputs >= int64_t(2 * kLanes<T>);
  const size_t filters = fir.has_taps_per_row ? fir.rows : 1;
  const size_t table_size = is_direct ? 0 : std::min(fir.up, fir.taps) * phase_width(fir);
  const Scratch tables(filters * table_size * sizeof(T));
  for (size_t i = 0; i < filters && !is_direct; ++i) {
    fill_phases(fir, taps + i * fir.taps, tables.as<T>() + i * table_size);
  }
  prefer_huge_pages(output, fir.rows * fir.outputs * sizeof(T));

  const size_t tasks = ceil_div(fir.outputs, kOutputsPerTask);
  const size_t task_bytes =
      std::min(kOutputsPerTask, fir.outputs) * sizeof(T) * ceil_div(phase_width(fir), kLanes<T>);
  workers.for_each_range(fir.rows * tasks, task_bytes, [&](size_t first, size_t last) {
    for (size_t item = first; item < last; ++item) {
      const size_t row = item / tasks, filter = fir.has_taps_per_row ? row : 0;
      const int64_t begin = item % tasks * kOutputsPerTask;
      const int64_t end = std::min(begin + kOutputsPerTask, fir.outputs);
      const T* x = input + row * fir.inputs;
      T* y = output + row * fir.outputs;
      is_direct ? run_direct(fir, taps + filter * fir.taps, x, y, begin, end)
                : run_phases(fir, tables.as<T>() + filter * table_size, x, y, begin, end);
    }
  });
}

template <class T>
void correlate(const Fir& fir, size_t parts, const T* y, const T* x, T* sums,
               const Workers& workers) {
  constexpr int64_t kBlock = 2048;  // It stays in cache for all lags, and sums with little error.
  const size_t part_bytes = fir.outputs / parts * fir.taps * sizeof(T);
  workers.for_each_range(fir.rows * parts, part_bytes, [&](size_t first, size_t last) {
    std::vector<double> totals(fir.taps);
    for (size_t item = first; item < last; ++item) {
      const size_t row = item / parts, part = item % parts;
      const int64_t end = fir.outputs * (part + 1) / parts;
      std::fill(totals.begin(), totals.end(), 0);
      for (int64_t begin = fir.outputs * part / parts; begin < end; begin += kBlock) {
        for (int64_t k = 0; k < fir.taps; ++k) {
          const int64_t lag = fir.offset - k, from = std::max(begin, -lag);
          const int64_t count = std::min({begin + kBlock, end, fir.inputs - lag}) - from;
          if (count <= 0) continue;
          totals[k] += sum_of_lanes<T>(partial_dot(y + row * fir.outputs + from,
                                                   x + row * fir.inputs + (from + lag), count));
        }
      }
      std::copy(totals.begin(), totals.end(), sums + item * fir.taps);
    }
  });
}

template void run_fir(const Fir&, const float*, const float*, float*, const Workers&);
template void run_fir(const Fir&, const double*, const double*, double*, const Workers&);
template void correlate(const Fir&, size_t, const float*, const float*, float*, const Workers&);
template void correlate(const Fir&, size_t, const double*, const double*, double*, const Workers&);

}  // namespace jfft
