// Bluestein's algorithm, for a line whose length has a large prime factor.
//
// Since 2 j k = j^2 + k^2 - (k - j)^2, the DFT is a multiplication by the chirp c[j] = w^(j^2 / 2),
// a convolution with conj c, and a multiplication by c again. The convolution is padded to a
// length that splits well. Its inverse transform is the forward one between two conjugations.
#pragma once

#include <algorithm>
#include <vector>

#include "dft/split_fft.h"

namespace jfft {

// The shortest length for the convolution that is 5-smooth and fills the lanes of both passes.
template <class T>
size_t chirp_length(size_t n) {
  size_t best = std::numeric_limits<size_t>::max();
  for (const size_t odd : {1, 3, 5, 9, 15, 25, 27, 45}) {
    size_t length = odd * kLanes<T> * kLanes<T>;
    while (length < 2 * n - 1) length *= 2;
    best = std::min(best, length);
  }
  return best;
}

template <class T>
double chirp_cost(size_t n) {
  constexpr double kProductsCost = 40;  // For each pack of the padded line.
  const size_t length = chirp_length<T>(n);
  return 2 * choose_split<T>(length).cost + kProductsCost * length / kLanes<T>;
}

template <class T>
class ChirpFft final : public LineFft<T> {
 public:
  ChirpFft(size_t n, int sign)
      : n_(n), length_(chirp_length<T>(n)), fft_(choose_split<T>(length_), -1), chirp_(n) {
    const Roots roots(2 * n, sign);
    std::vector<Complex<double>> taps(length_);
    for (size_t j = 0; j < n; ++j) {
      const Exact chirp = roots[j * j];
      chirp_[j] = round_to<T>(chirp);
      taps[j] = taps[j > 0 ? length_ - j : 0] = round_to<double>(conj(chirp));
    }
    const SplitFft<double> exact(choose_split<double>(length_), -1);
    exact.run(&taps[0].re, &taps[0].re, 1.0 / length_, Workers(), nullptr);
    filter_.reserve(length_);
    for (const Complex<double>& bin : taps) filter_.push_back(round_to<T>(bin));
  }

  void run(const T* input, T* output, T scale, const Workers& workers,
           Prefetcher* ahead) const override {
    const Scratch first(length_ * sizeof(Complex<T>)), second(length_ * sizeof(Complex<T>));
    T *padded = first.as<T>(), *spectrum = second.as<T>();
    combine(input, chirp_, padded, workers, [](Pack<T> x, Pack<T> c) { return x * c; });
    std::fill(padded + 2 * n_, padded + 2 * length_, T{0});
    fft_.run(padded, spectrum, 1, workers, ahead);
    combine(spectrum, filter_, spectrum, workers, [](Pack<T> x, Pack<T> f) { return conj(x * f); });
    fft_.run(spectrum, padded, scale, workers, ahead);
    combine(padded, chirp_, output, workers, [](Pack<T> x, Pack<T> c) { return conj(x) * c; });
  }

  size_t packs_visited() const override { return 2 * fft_.packs_visited(); }
  size_t table_bytes() const override { return fft_.table_bytes() + bytes_of(chirp_, filter_); }

 private:
  // output[j] = operation(input[j], table[j]) over the length of the table.
  template <class Operation>
  static void combine(const T* input, const std::vector<Complex<T>>& table, T* output,
                      const Workers& workers, Operation operation) {
    const size_t packs = ceil_div(table.size(), kLanes<T>);
    workers.for_each_range(packs, sizeof(Pack<T>), [&](size_t begin, size_t end) {
      for (size_t j = begin * kLanes<T>; j < end * kLanes<T>; j += kLanes<T>) {
        const size_t count = std::min(kLanes<T>, table.size() - j);
        const Pack<T> x = load_pack(input + 2 * j, count), factor = load_pack(&table[j].re, count);
        store_pack(output + 2 * j, operation(x, factor), count);
      }
    });
  }

  size_t n_, length_;
  SplitFft<T> fft_;
  std::vector<Complex<T>> chirp_, filter_;
};

}  // namespace jfft
