// The innermost step of every route: a transform across lanes, the product and the inverse
// transform, with the lines in cache throughout.
//
// The inverse wants its bins in other slots than the forward transform leaves them in. So a panel
// has one spare work array at its start. Its lines are loaded into the arrays after that, and each
// vector of results comes out one array earlier.
#pragma once

#include <vector>

#include "fourier_filter/fourier_filter.h"
#include "fourier_filter/partial_plan.h"
#include "fourier_filter/response.h"

namespace jfft {

template <class T>
class RoundTrip {
 public:
  RoundTrip(const FilterAxis& axis, bool is_real, int sign)
      : forward_(forward_spec(is_real, axis.length, sign)),
        inverse_(inverse_spec(is_real, axis.length, sign)),
        inputs_(forward_.pad_after((is_real ? 1 : 2) * axis.inputs).inputs()) {
    inverse_.crop_to((is_real ? 1 : 2) * axis.outputs);
    for (Slot& slot : inputs_) slot += array_vectors();
  }

  // The slots of the first vector of lines, counted from the start of the panel.
  const std::vector<Slot>& inputs() const { return inputs_; }
  const std::vector<Slot>& outputs() const { return inverse_.outputs(); }

  size_t bins() const { return forward_.outputs().size() / 2; }
  size_t array_vectors() const { return forward_.work_vectors(); }
  size_t work_vectors() const { return 3 * array_vectors(); }  // For one vector, and its response.
  size_t packs_visited() const { return 2 * forward_.packs_visited(); }

  // Filters a panel of that many lines. In between, multiply() scales their spectra with the
  // functions below.
  template <class Multiply>
  void run(Vector<T>* work, size_t lines, Prefetcher& ahead, Multiply multiply) const {
    run_on_panel<T>(forward_, lines, work + array_vectors(), ahead);
    multiply();
    if (lines <= kLanes<T>) return inverse_.run(work, ahead);
    for (size_t line = 0; line < lines; line += kLanes<T>, work += array_vectors()) {
      move_bins(work, 0, bins(), [](size_t, Pack<T> bin) JFFT_INLINE_LAMBDA { return bin; });
      inverse_.run(work, ahead);
    }
  }

  // Multiplies the bins k in [begin, end) of a panel of one vector by factor(k). They move to their
  // slots for the inverse on the way.
  template <class Factor>
  JFFT_INLINE void multiply_vector(Vector<T>* work, size_t begin, size_t end, Factor factor) const {
    move_bins(work, begin, end,
              [=](size_t k, Pack<T> bin) JFFT_INLINE_LAMBDA { return bin * factor(k); });
  }

  // Multiplies the bins k in [begin, end) of each line by those of a matrix that has the lines as
  // its columns. See response.h.
  template <class Matrix>
  void multiply_panel(Vector<T>* work, size_t lines, size_t begin, size_t end,
                      Matrix matrix) const {
    if (lines == kLanes<T>) {
      return multiply_vector(work, begin, end, [=](size_t k) JFFT_INLINE_LAMBDA {
        return matrix.read(k, 0, kLanes<T>);
      });
    }
    if (lines < kLanes<T>) {
      return multiply_vector(work, begin, end,
                             [=](size_t k) JFFT_INLINE_LAMBDA { return matrix.read(k, 0, lines); });
    }
    constexpr size_t kBinsAhead = 8;
    const Slot* slots = forward_.outputs().data();
    const size_t step = array_vectors();
    for (size_t k = begin; k < end; ++k) {
      matrix.prefetch(k + kBinsAhead, lines);
      Vector<T>* bin = work + step + slots[2 * k];
      for (size_t line = 0; line < lines; line += kLanes<T>, bin += step) {
        pack_at(bin) = pack_at(bin) * matrix.read(k, line, lines - line);
      }
    }
  }

 private:
  // Moves bins from the second array of `work` to the first, as change(k, bin).
  template <class Change>
  JFFT_INLINE void move_bins(Vector<T>* work, size_t begin, size_t end, Change change) const {
    const Slot *from = forward_.outputs().data(), *to = inverse_.inputs().data();
    const Vector<T>* spectra = work + array_vectors();
    for (size_t k = begin; k < end; ++k) {
      write_parts(pack_at(work + to[2 * k]), change(k, read_parts(pack_at(spectra + from[2 * k]))));
    }
  }

  PartialPlan<T> forward_, inverse_;
  std::vector<Slot> inputs_;
};

}  // namespace jfft
