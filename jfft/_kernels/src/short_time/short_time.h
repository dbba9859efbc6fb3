// The short-time transforms of real signals, as their handlers see them.
//
// Consecutive frames go into the lanes of a vector. Framing is then only the stride of a load, and
// a bin of all those frames is a run of adjacent values in a frequency-by-time result, so neither
// the frames nor a transposed spectrogram ever exist in memory.
#pragma once

#include <cstdint>

#include "dft/dft.h"

namespace jfft {

// Frame t holds the `window` samples from start + t hop on. Outside the signal those are zeros,
// or its mirror images if it is reflected, and then no frame may reach beyond those images. A frame
// loses its trend, is multiplied by the window, and goes at `shift` in a cyclic line of spec.n.
struct ShortTime {
  LineSpec spec;
  size_t rows, length;  // Of the signal.
  size_t window;
  bool has_window_per_row;
  size_t frames, hop;
  int64_t start;
  size_t shift;
  int trend_terms;  // 1 removes the mean, and 2 a line.
  bool is_reflected;

  int64_t start_of(size_t frame) const { return start + static_cast<int64_t>(frame * hop); }
  size_t window_of(size_t row) const { return has_window_per_row ? row * window : 0; }

  // The sample whose mirror image lies at a position outside the signal.
  size_t mirror_of(int64_t position) const {
    return position < 0 ? -position : 2 * (length - 1) - position;
  }

  // The synthesis that is the transpose of this analysis.
  ShortTime transposed() const {
    ShortTime synthesis = *this;
    synthesis.spec.kind = Kind::kHalfToReal;
    return synthesis;
  }
};

// What becomes of each spectrum: its magnitude to the power 1 or 2, times a gain for the interior
// bins. That is then summed over runs of `pooled` frames, or else weighed by a row-major matrix
// of `bands` filters, or neither.
template <class T>
struct Levels {
  int exponent, interior_gain;
  size_t pooled, bands;
  const T* filters;
};

// Two signals of the same shape. `scales` has five entries for each row: the gains of the
// prediction and the target, which are powers of two, the floors of their powers after those, and
// the number of frames that count.
template <class T>
struct Comparison {
  const T *prediction, *target, *scales, *window;
};

// From (rows, length) to complex (rows, bins, frames).
template <class T>
void analyze(const ShortTime&, const T* signal, const T* window, T* spectra, const Workers&);

// The adjoint of that.
template <class T>
void synthesize(const ShortTime&, const T* spectra, const T* window, T* signal, const Workers&);

// From (rows, length) to real (rows, bins or bands, frames or runs).
template <class T>
void measure(const ShortTime&, const Levels<T>&, const T* signal, const T* window, T* result,
             const Workers&);

// From the cotangent of that to the signal's. If `pooled` is set, all frames share the cotangent,
// which is (rows, bins).
template <class T>
void pull_back_levels(const ShortTime&, const Levels<T>&, const T* signal, const T* window,
                      const T* cotangent, T* gradient, const Workers&);

// To (rows, 4): the four sums over bins and frames that distance.py defines.
template <class T>
void compare(const ShortTime&, const Comparison<T>&, T* sums, const Workers&);

// From the cotangent of those to the prediction's.
template <class T>
void pull_back_comparison(const ShortTime&, const Comparison<T>&, const T* cotangent, T* gradient,
                          const Workers&);

}  // namespace jfft
