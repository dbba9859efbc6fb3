// Chooses how a filter is summed and shares out the work. Also the filter's adjoint in its taps.
#include "fir/fir.h"

#include <algorithm>
#include <vector>

#include "fir/bands.h"
#include "fir/direct.h"
#include "fir/phases.h"
#include "support/scratch.h"
#include "support/simd.h"

namespace jfft {
namespace {

constexpr int64_t kOutputsPerTask = 4096;

// Adds to each tap's total its terms from the outputs from `begin` up to `end`. Neighbouring taps
// share the loads of the outputs for which all of them read inside the signal.
template <class T>
void add_lags(const Fir& fir, const T* y, const T* x, int64_t begin, int64_t end, double* totals) {
  constexpr int64_t kTaps = 8, kStep = kLanes<T>;
  for (int64_t first = 0; first < fir.taps; first += kTaps) {
    const int64_t newest = fir.offset - first, from = std::max(begin, kTaps - 1 - newest);
    const int64_t inside = std::max<int64_t>(std::min(end, fir.inputs - newest) - from, 0);
    const int64_t to = from + inside / kStep * kStep;
    Vector<T> sums[kTaps];
    unroll<kTaps>([&](auto k) JFFT_INLINE_LAMBDA { sums[k] = Vector<T>{}; });
    for (int64_t i = from; i < to; i += kStep) {
      unroll<kTaps>(
          [&](auto k) JFFT_INLINE_LAMBDA { sums[k] += load(y + i) * load(x + (i + newest) - k); });
    }
    unroll<kTaps>([&](auto k) JFFT_INLINE_LAMBDA {
      if (first + int64_t(k) >= fir.taps) return;
      const int64_t lag = newest - k;
      for (auto [low, high] : {std::pair{begin, std::min(from, end)}, std::pair{to, end}}) {
        low = std::max(low, -lag), high = std::min(high, fir.inputs - lag);
        if (low < high) sums[k] += partial_dot(y + low, x + (low + lag), high - low);
      }
      totals[first + k] += sum_of_lanes<T>(sums[k]);
    });
  }
}

}  // namespace

template <class T>
void run_fir(const Fir& fir, const T* taps, const T* input, T* output, const Workers& workers) {
  if (fir.rows == 0 || fir.outputs == 0) return;
  prefer_huge_pages(output, fir.rows * fir.outputs * sizeof(T));
  const bool is_direct = fir.up == 1 && fir.down == 1 && fir.outputs >= int64_t(2 * kLanes<T>);
  if (const Bands<T> bands(fir); !is_direct && bands.cost() < cost_of_phases<T>(fir)) {
    return bands.run(taps, input, output, workers);
  }

  const size_t filters = fir.filters();
  const size_t table_size = is_direct ? 0 : std::min(fir.up, fir.taps) * phase_width(fir);
  const Scratch tables(filters * table_size * sizeof(T));
  for (size_t i = 0; i < filters && !is_direct; ++i) {
    fill_phases(fir, taps + i * fir.taps, tables.as<T>() + i * table_size);
  }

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
        add_lags(fir, y + row * fir.outputs, x + row * fir.inputs, begin,
                 std::min(begin + kBlock, end), totals.data());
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
