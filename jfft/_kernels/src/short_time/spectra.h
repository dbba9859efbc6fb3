// One vector of frames and its spectra, for kernels that use each bin at once and store none.
//
// A real transform of even length is a complex one of half the length and a pass that unfolds its
// bins in pairs (dft/folding.h). Here each pair goes from that pass straight to the kernel's
// function, and for a gradient straight on into the folding of the way back.
#pragma once

#include <memory>
#include <vector>

#include "dft/folding.h"
#include "short_time/frames.h"

namespace jfft {

template <class T>
class Spectra {
 public:
  explicit Spectra(const ShortTime& task)
      : spec_(task.spec),
        analysis_(task, line_of(task.spec)),
        synthesis_(task.transposed(), line_of(task.transposed().spec)),
        folding_(cached_plan<Folding>(task.spec.key(), task.spec)) {}

  size_t work_vectors() const { return analysis_.plan().work_vectors(); }

  // Prepares the work array for the two functions below.
  void analyze(const T* signal, const T* window, size_t first, size_t count,
               Vector<T>* work) const {
    analysis_.analyze(signal, window, first, count, work);
  }

  // Calls take(k, bin, is_interior) once for each bin. An interior bin stands for two frequencies.
  template <class Take>
  JFFT_INLINE void for_each_bin(const Vector<T>* work, Take take) const {
    const Slot* slots = analysis_.plan().outputs().data();
    if (!spec_.is_folded()) {
      for (size_t k = 0; k < spec_.bins(); ++k) take(k, pack_at(work, slots[2 * k]), k > 0);
      return;
    }
    const size_t half = spec_.n / 2;
    const T gain = folding_gain<T>(spec_);
    const Complex<T>* twiddles = folding_->twiddles.data();
    const Pack<T> edges = fold_edges(work[slots[0]], work[slots[1]]);
    take(0, real_bin(edges.re), false);
    take(half, real_bin(edges.im), false);
    for (size_t k = 1; 2 * k <= half; ++k) {
      Pack<T> low = pack_at(work, slots[2 * k]), high = pack_at(work, slots[2 * (half - k)]);
      fold_pair(low, high, twiddles[k - 1], gain);
      take(k, low, true);
      if (2 * k < half) take(half - k, high, true);
    }
  }

  // Adds the gradient of a real function of the spectra to the samples from `sums` on, as
  // Frames::synthesize does. gradient(k, bin, is_interior) gives the derivatives with respect to
  // the two parts of a bin, with zeros in the lanes beyond `count`. `back` is a second work array.
  template <class Gradient>
  JFFT_INLINE void add_gradient(const Vector<T>* work, Gradient gradient, const T* window,
                                size_t count, Vector<T>* back, T* sums) const {
    const Slot *from = analysis_.plan().outputs().data(), *to = synthesis_.plan().inputs().data();
    if (spec_.is_folded()) {
      const size_t half = spec_.n / 2;
      const T gain = folding_gain<T>(spec_);
      const Complex<T>* twiddles = folding_->twiddles.data();
      const Pack<T> edges = fold_edges(work[from[0]], work[from[1]]);
      const Pack<T> first = gradient(0, real_bin(edges.re), false);
      put(back, to[0], fold_edges(first.re, gradient(half, real_bin(edges.im), false).re));
      for (size_t k = 1; 2 * k <= half; ++k) {
        const Complex<T> twiddle = twiddles[k - 1];
        Pack<T> low = pack_at(work, from[2 * k]), high = pack_at(work, from[2 * (half - k)]);
        fold_pair(low, high, twiddle, gain);
        // The way back has the opposite twiddle, and takes conjugates because it is a transpose.
        // Exchanging the two bins has the effect of both.
        Pack<T> new_low = gradient(half - k, high, true), new_high = gradient(k, low, true);
        fold_pair(new_low, new_high, twiddle, gain);
        put(back, to[2 * k], new_low);
        put(back, to[2 * (half - k)], new_high);
      }
    } else {
      for (size_t k = 0; k < spec_.bins(); ++k) {
        put(back, to[2 * k], conj(gradient(k, pack_at(work, from[2 * k]), k > 0)));
      }
    }
    synthesis_.synthesize(back, window, count, sums);
  }

 private:
  struct Folding final : CachedPlan {
    explicit Folding(const LineSpec& spec) : twiddles(folding_twiddles<T>(spec)) {}
    size_t table_bytes() const override { return bytes_of(twiddles); }

    std::vector<Complex<T>> twiddles;
  };

  static LineSpec line_of(const LineSpec& spec) {
    return spec.is_folded() ? LineSpec{Kind::kComplex, spec.n / 2, spec.sign, 1} : spec;
  }

  static JFFT_INLINE Pack<T> real_bin(Vector<T> value) { return {value, Vector<T>{}}; }

  static JFFT_INLINE Pack<T> pack_at(const Vector<T>* work, size_t slot) {
    return {work[slot], work[slot + 1]};
  }

  static JFFT_INLINE void put(Vector<T>* work, size_t slot, Pack<T> value) {
    work[slot] = value.re;
    work[slot + 1] = value.im;
  }

  LineSpec spec_;
  Frames<T> analysis_, synthesis_;
  std::shared_ptr<const Folding> folding_;
};

}  // namespace jfft
