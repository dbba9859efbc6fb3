// The factors between the two passes of the four-step algorithm.
#pragma once

#include <vector>

#include "dft/roots.h"
#include "support/table_cache.h"

namespace jfft {

// w^(k j) for point k of line j, where w = exp(sign 2 pi i / n) and the lines lie across lanes.
// Each is kept as one factor for the vector that j is in and one for its lane, which makes the
// table a small fraction of the data.
template <class T>
class SplitTwiddles {
 public:
  // The twiddles of one vector of lines.
  struct OfVector {
    const Pack<T>* by_lane;
    const Complex<T>* by_vector;
    JFFT_INLINE Pack<T> operator[](size_t k) const { return by_lane[k] * by_vector[k]; }
  };

  SplitTwiddles(size_t n, int sign, size_t points, size_t lines) : by_lane_(points) {
    const Roots roots(n, sign);
    for (size_t k = 0; k < points; ++k) {
      for (size_t lane = 0; lane < kLanes<T>; ++lane) {
        const Complex<T> root = round_to<T>(roots[k * lane]);
        by_lane_[k].re[lane] = root.re;
        by_lane_[k].im[lane] = root.im;
      }
    }
    by_vector_.reserve(points * ceil_div(lines, kLanes<T>));
    for (size_t j = 0; j < lines; j += kLanes<T>) {
      for (size_t k = 0; k < points; ++k) by_vector_.push_back(round_to<T>(roots[k * j]));
    }
  }

  OfVector from_line(size_t j) const {
    return {by_lane_.data(), &by_vector_[j / kLanes<T> * by_lane_.size()]};
  }

  size_t table_bytes() const { return bytes_of(by_lane_, by_vector_); }

 private:
  std::vector<Pack<T>> by_lane_;
  std::vector<Complex<T>> by_vector_;
};

}  // namespace jfft
