// Reads the exponents of floating-point vectors from their bits.
#pragma once

#include <cmath>
#include <limits>

#include "support/simd.h"

namespace jfft {

template <class T>
using Integer = std::conditional_t<sizeof(T) == sizeof(int32_t), int32_t, int64_t>;

template <class T>
using Bits = Vector<Integer<T>>;

template <class T>
constexpr int kFractionBits = std::numeric_limits<T>::digits - 1;

template <class T>
constexpr Integer<T> kExponentBias = std::numeric_limits<T>::max_exponent - 1;

template <class T>
constexpr Integer<T> kExponentMask = (2 * kExponentBias<T> + 1) << kFractionBits<T>;

// The bits of the exponent, where they lie. They are zero for zero and for a subnormal number.
template <class T>
JFFT_INLINE Bits<T> exponent_field(Vector<T> value) {
  return (Bits<T>)value & kExponentMask<T>;
}

// The whole part of the logarithm to base 2.
template <class T>
JFFT_INLINE Bits<T> exponent_of(Vector<T> value) {
  return (exponent_field<T>(value) >> kFractionBits<T>)-kExponentBias<T>;
}

// The sum of the logarithms of many positive numbers in each lane, with one call of `log`. It keeps
// their product as a fraction between 1 and 2 and an integer exponent, which cannot overflow.
template <class T>
class LogSum {
 public:
  // Twice the value has to be finite.
  JFFT_INLINE void add_log_of(Vector<T> value) {
    constexpr Integer<T> kBitsOfOne = kExponentBias<T> << kFractionBits<T>;
    const Vector<T> product = fraction_ * value;
    exponent_ += exponent_of<T>(product);
    fraction_ = (Vector<T>)(((Bits<T>)product & ~kExponentMask<T>) | kBitsOfOne);
  }

  JFFT_INLINE void add_octaves(Bits<T> octaves) { exponent_ += octaves; }

  double operator[](size_t lane) const {
    return std::log(static_cast<double>(fraction_[lane])) + exponent_[lane] * std::log(2.0);
  }

 private:
  Vector<T> fraction_ = Vector<T>{} + 1;
  Bits<T> exponent_{};
};

}  // namespace jfft
