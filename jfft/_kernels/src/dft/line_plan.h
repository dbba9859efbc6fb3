// A complex or real transform of one contiguous line, built on a LineFft.
#pragma once

#include <memory>
#include <vector>

#include "dft/chirp_fft.h"
#include "dft/dft.h"
#include "dft/folding.h"
#include "dft/split_fft.h"

namespace jfft {

template <class T>
class LinePlan final : public CachedPlan {
 public:
  static double cost(size_t n) { return std::min(choose_split<T>(n).cost, chirp_cost<T>(n)); }

  // Any plan may run in place, but one that is made for it needs less memory.
  LinePlan(const LineSpec& spec, bool in_place)
      : spec_(spec), twiddles_(folding_twiddles<T>(spec)) {
    const size_t n = spec.complex_length();
    if (const Split split = choose_split<T>(n); split.cost <= chirp_cost<T>(n)) {
      fft_ = std::make_unique<SplitFft<T>>(in_place ? split_for_in_place(split) : split, spec.sign);
    } else {
      fft_ = std::make_unique<ChirpFft<T>>(n, spec.sign);
    }
  }

  size_t packs_visited() const { return fft_->packs_visited(); }
  size_t table_bytes() const override { return fft_->table_bytes() + bytes_of(twiddles_); }

  void run(const T* input, T* output, T scale, const Workers& workers, Prefetcher* ahead) const {
    const size_t n = spec_.n;
    if (spec_.kind == Kind::kComplex) {
      fft_->run(input, output, scale, workers, ahead);
    } else if (!spec_.is_folded()) {
      run_odd(input, output, scale, workers, ahead);
    } else if (spec_.real_input()) {
      fft_->run(input, output, scale, workers, ahead);
      const Complex<T> edges = fold_edges(output[0], output[1]);
      set(output, 0, {edges.re, 0});
      set(output, n / 2, {edges.im, 0});
      fold_interior(output, output, workers);
    } else {
      const Scratch folded(n * sizeof(T));
      set(folded.as<T>(), 0, fold_edges(input[0], input[n]));
      fold_interior(input, folded.as<T>(), workers);
      fft_->run(folded.as<T>(), output, scale, workers, ahead);
    }
  }

 private:
  static Complex<T> get(const T* line, size_t k) { return {line[2 * k], line[2 * k + 1]}; }

  static void set(T* line, size_t k, Complex<T> value) {
    line[2 * k] = value.re;
    line[2 * k + 1] = value.im;
  }

  void fold_interior(const T* input, T* output, const Workers& workers) const {
    const size_t half = spec_.n / 2, packs = twiddles_.size() / kLanes<T>;
    const T gain = folding_gain<T>(spec_);
    const Complex<T>* twiddles = twiddles_.data();
    workers.for_each_range(packs, 2 * sizeof(Pack<T>), [=](size_t begin, size_t end) {
      for (size_t k = 1 + begin * kLanes<T>; k <= end * kLanes<T>; k += kLanes<T>) {
        const size_t mirrored = half - k - (kLanes<T> - 1);
        Pack<T> low = load_pack(input + 2 * k), high = load_pack_reversed(input + 2 * mirrored);
        fold_pair(low, high, load_pack(&twiddles[k - 1].re), gain);
        store_pack(output + 2 * k, low);
        store_pack_reversed(output + 2 * mirrored, high);
      }
    });
    for (size_t k = 1 + packs * kLanes<T>; k <= half / 2; ++k) {
      Complex<T> low = get(input, k), high = get(input, half - k);
      fold_pair(low, high, twiddles[k - 1], gain);
      set(output, k, low);
      set(output, half - k, high);
    }
  }

  // An odd length does not fold, and is transformed as a complex line.
  void run_odd(const T* input, T* output, T scale, const Workers& workers,
               Prefetcher* ahead) const {
    const size_t n = spec_.n, bins = spec_.bins();
    const T weight = static_cast<T>(spec_.interior_weight);
    const Scratch first(n * sizeof(Complex<T>)), second(n * sizeof(Complex<T>));
    T *line = first.as<T>(), *result = second.as<T>();
    if (spec_.real_input()) {
      for (size_t j = 0; j < n; ++j) set(line, j, {input[j], 0});
      fft_->run(line, result, scale, workers, ahead);
      set(output, 0, {result[0], 0});
      for (size_t i = 2; i < 2 * bins; ++i) output[i] = result[i] * weight;
    } else {
      set(line, 0, {input[0], 0});
      for (size_t i = 2; i < 2 * bins; ++i) line[i] = input[i] * weight;
      std::fill(line + 2 * bins, line + 2 * n, T{0});
      fft_->run(line, result, scale, workers, ahead);
      for (size_t j = 0; j < n; ++j) output[j] = result[2 * j];
    }
  }

  LineSpec spec_;
  std::unique_ptr<LineFft<T>> fft_;
  std::vector<Complex<T>> twiddles_;
};

}  // namespace jfft
