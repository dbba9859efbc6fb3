// The power and the direction of a vector of bins, and other small parts that the kernels of
// spectral levels share.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "dft/lane_fft.h"
#include "short_time/exponents.h"
#include "short_time/short_time.h"

namespace jfft {

// Kernels take frames in runs of this many, which is a whole number of vectors.
constexpr size_t kRunFrames = 32;

template <class T>
JFFT_INLINE Vector<T> ones_in_first_lanes(size_t count) {
  Vector<T> ones{};
  for (size_t lane = 0; lane < std::min(count, kLanes<T>); ++lane) ones[lane] = 1;
  return ones;
}

template <class T>
JFFT_INLINE Vector<T> power_of(Pack<T> bin) {
  return bin.re * bin.re + bin.im * bin.im;
}

// Returns bin / |bin|, or zero at zero. A power of two first takes the larger part to between 2
// and 4, so that no square leaves the range of T.
template <class T>
JFFT_INLINE Pack<T> direction_of(Pack<T> bin) {
  const Bits<T> re = exponent_field<T>(bin.re), im = exponent_field<T>(bin.im);
  const Bits<T> larger = re > im ? re : im;
  const Vector<T> gain = (Vector<T>)(kExponentMask<T> - larger);
  const Pack<T> scaled{bin.re * gain, bin.im * gain};
  const Vector<T> inverse = 1 / square_root<T>(power_of<T>(scaled));
  return {larger == 0 ? 0 : scaled.re * inverse, larger == 0 ? 0 : scaled.im * inverse};
}

// The slots of `count` vectors that lie one after the other.
inline std::vector<Slot> slots_in_order(size_t count) {
  std::vector<Slot> slots(count);
  std::iota(slots.begin(), slots.end(), Slot{0});
  return slots;
}

}  // namespace jfft
