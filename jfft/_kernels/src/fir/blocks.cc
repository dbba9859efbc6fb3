// Overlap-save convolution, with each block kept in cache from its load to its store. The taps are
// real, so two blocks go through one complex transform as its real and imaginary parts.
#include "dft/line_plan.h"
#include "fir/fir.h"

namespace jfft {
namespace {

// A vector of the samples from `at` on, with zeros outside [0, length).
template <class T>
JFFT_INLINE Vector<T> load_clipped(const T* x, int64_t at, int64_t length) {
  constexpr int64_t kCount = kLanes<T>;
  if (at >= 0 && at + kCount <= length) return load(x + at);
  Vector<T> value{};
  for (int64_t i = std::max<int64_t>(-at, 0); i < std::min(kCount, length - at); ++i) {
    value[i] = x[at + i];
  }
  return value;
}

}  // namespace

template <class T>
void run_blocks(const Fir& fir, size_t block, const T* taps, const T* input, T* output,
                const Workers& workers) {
  constexpr int64_t kStep = kLanes<T>;
  const auto plan = [&](int sign) {
    const LineSpec spec{Kind::kComplex, block, sign, 1};
    return cached_plan<LinePlan<T>>(spec.key(), spec, false);
  };
  const auto forward = plan(-1), inverse = plan(+1);
  const int64_t n = block, hop = n - fir.taps + 1;
  const size_t pairs = ceil_div(fir.outputs, 2 * hop), size = 2 * (n + kStep);
  prefer_huge_pages(output, fir.rows * fir.outputs * sizeof(T));

  workers.for_each_range(fir.rows * pairs, size * sizeof(T), [&](size_t begin, size_t end) {
    const Workers alone;
    const Scratch scratch(3 * size * sizeof(T));
    T *line = scratch.as<T>(), *spectrum = line + size, *response = spectrum + size;
    for (size_t item = begin; item < end; ++item) {
      const size_t row = item / pairs;
      if (item == begin || (fir.has_taps_per_row && item % pairs == 0)) {
        const T* own = taps + (fir.has_taps_per_row ? row * fir.taps : 0);
        for (int64_t j = 0; j < n + kStep; j += kStep) {
          store_pack(line + 2 * j, Pack<T>{load_clipped(own, j, fir.taps), Vector<T>{}});
        }
        forward->run(line, response, T{1} / n, alone, nullptr);
      }
      const T* x = input + row * fir.inputs;
      const int64_t first = item % pairs * 2 * hop, start = fir.offset + first - fir.taps + 1;
      for (int64_t j = 0; j < n; j += kStep) {
        store_pack(line + 2 * j, Pack<T>{load_clipped(x, start + j, fir.inputs),
                                         load_clipped(x, start + hop + j, fir.inputs)});
      }
      forward->run(line, spectrum, 1, alone, nullptr);
      for (int64_t k = 0; k < 2 * n; k += 2 * kStep) {
        store_pack(spectrum + k, load_pack(spectrum + k) * load_pack(response + k));
      }
      inverse->run(spectrum, line, 1, alone, nullptr);

      T* y = output + row * fir.outputs;
      for (int64_t j = 0; j < hop; j += kStep) {
        const Pack<T> value = load_pack(line + 2 * (fir.taps - 1 + j));
        store_clipped(y, first + j, std::min(first + hop, fir.outputs), value.re);
        store_clipped(y, first + hop + j, std::min(first + 2 * hop, fir.outputs), value.im);
      }
    }
  });
}

template void run_blocks(const Fir&, size_t, const float*, const float*, float*, const Workers&);
template void run_blocks(const Fir&, size_t, const double*, const double*, double*, const Workers&);

}  // namespace jfft
