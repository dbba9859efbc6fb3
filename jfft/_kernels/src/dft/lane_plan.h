// A complex or real transform of either sign across lanes, built on the forward LaneFft.
//
// The plan says in which vector of the work array each scalar of a line belongs, and where each
// scalar of the result is found. Loads and stores (lane_io.h) know nothing else about it, so an
// operation that frames, windows or reorders its data only has to supply its own load or store.
#pragma once

#include <vector>

#include "dft/dft.h"
#include "dft/folding.h"
#include "dft/lane_fft.h"
#include "support/table_cache.h"

namespace jfft {

template <class T>
class LanePlan final : public CachedPlan {
 public:
  explicit LanePlan(const LineSpec& spec)
      : spec_(spec), fft_(spec.complex_length()), twiddles_(folding_twiddles<T>(spec)) {
    // An odd real line fills real parts only. Any other is read as consecutive pairs.
    const auto vector_of = [&](size_t scalar, bool is_real, auto pack_of) {
      const bool pairs = !is_real || spec.is_folded();
      return static_cast<Slot>(pairs ? 2 * pack_of(scalar / 2) + scalar % 2 : 2 * pack_of(scalar));
    };
    for (size_t i = 0; i < spec.input_scalars(); ++i) {
      inputs_.push_back(vector_of(i, spec.real_input(), [&](size_t j) { return input_pack(j); }));
    }
    for (size_t i = 0; i < spec.output_scalars(); ++i) {
      outputs_.push_back(
          vector_of(i, spec.real_output(), [&](size_t k) { return output_pack(k); }));
    }
  }

  const LineSpec& spec() const { return spec_; }
  const std::vector<Slot>& inputs() const { return inputs_; }
  const std::vector<Slot>& outputs() const { return outputs_; }
  size_t work_vectors() const { return 2 * (fft_.work_packs() + 1); }
  size_t packs_visited() const { return fft_.packs_visited(); }
  size_t table_bytes() const override {
    return fft_.table_bytes() + bytes_of(twiddles_, inputs_, outputs_);
  }

  void run(Vector<T>* vectors, Prefetcher& ahead) const {
    if (spec_.is_folded()) {
      return run_folded(vectors, ahead, [](size_t, Pack<T> bin) JFFT_INLINE_LAMBDA { return bin; });
    }
    Pack<T>* work = reinterpret_cast<Pack<T>*>(vectors);
    if (spec_.real_output()) mirror(work);
    if (spec_.real_input()) clear_imaginary_parts(work);
    fft_.run(work, ahead);
    if (spec_.real_input()) weigh(work);
  }

  // Runs a real transform of even length. Bin k of its half spectrum, which is its input or its
  // result, is replaced by change(k, bin) in the pass that folds.
  template <class Change>
  void run_folded(Vector<T>* vectors, Prefetcher& ahead, Change change) const {
    Pack<T>* work = reinterpret_cast<Pack<T>*>(vectors);
    Pack<T>& nyquist = work[fft_.work_packs()];
    const auto keep = [](size_t, Pack<T> bin) JFFT_INLINE_LAMBDA { return bin; };
    if (spec_.real_output()) {
      work[0] = fold_edges(change(0, work[0]).re, change(fft_.size(), nyquist).re);
      fold_interior(work, inputs_.data(), change, keep);
      fft_.run(work, ahead);
    } else {
      fft_.run(work, ahead);
      const Pack<T> edges = fold_edges(work[0].re, work[0].im);
      work[0] = change(0, Pack<T>{edges.re, Vector<T>{}});
      nyquist = change(fft_.size(), Pack<T>{edges.im, Vector<T>{}});
      fold_interior(work, outputs_.data(), keep, change);
    }
  }

 private:
  // The Nyquist bin of a folded transform has a pack of its own, after those of the FFT.
  size_t input_pack(size_t j) const {
    return j == fft_.size() ? fft_.work_packs() : fft_.input_slot(j);
  }

  // A transform with the positive sign is the forward one with its bins in reverse order.
  size_t output_pack(size_t k) const {
    if (k == fft_.size()) return fft_.work_packs();
    return fft_.output_slot(spec_.sign < 0 || k == 0 ? k : fft_.size() - k);
  }

  template <class Before, class After>
  void fold_interior(Pack<T>* work, const Slot* slots, Before before, After after) const {
    const size_t half = fft_.size();
    const T gain = folding_gain<T>(spec_);
    const Complex<T>* twiddles = twiddles_.data();
    for (size_t k = 1; k <= half / 2; ++k) {
      Pack<T>&low_slot = work[slots[2 * k] / 2], &high_slot = work[slots[2 * (half - k)] / 2];
      Pack<T> low = before(k, low_slot), high = before(half - k, high_slot);
      fold_pair(low, high, twiddles[k - 1], gain);
      low = after(k, low), high = after(half - k, high);
      low_slot = low;
      high_slot = high;
    }
  }

  void mirror(Pack<T>* work) const {
    work[0].im = Vector<T>{};
    for (size_t k = 1; k < spec_.bins(); ++k) {
      const Pack<T> bin = work[input_pack(k)] * folding_gain<T>(spec_);
      work[input_pack(k)] = bin;
      work[input_pack(spec_.n - k)] = conj(bin);
    }
  }

  void clear_imaginary_parts(Pack<T>* work) const {
    for (size_t j = 0; j < spec_.n; ++j) work[fft_.input_slot(j)].im = Vector<T>{};
  }

  void weigh(Pack<T>* work) const {
    if (spec_.interior_weight == 1) return;
    for (size_t k = 1; k < spec_.bins(); ++k) {
      work[output_pack(k)] = work[output_pack(k)] * static_cast<T>(spec_.interior_weight);
    }
  }

  LineSpec spec_;
  LaneFft<T> fft_;
  std::vector<Complex<T>> twiddles_;
  std::vector<Slot> inputs_, outputs_;
};

}  // namespace jfft
