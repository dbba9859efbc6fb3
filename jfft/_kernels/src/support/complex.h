// Complex arithmetic on scalars and on vectors, without the special cases of std::complex.
#pragma once

#include <algorithm>

#include "support/simd.h"

namespace jfft {

template <class V>
struct Complex {
  V re, im;
};

// One complex number in each lane, with the real and imaginary parts in separate vectors.
template <class T>
using Pack = Complex<Vector<T>>;

template <class V>
JFFT_INLINE Complex<V> operator+(Complex<V> a, Complex<V> b) {
  return {a.re + b.re, a.im + b.im};
}

template <class V>
JFFT_INLINE Complex<V> operator-(Complex<V> a, Complex<V> b) {
  return {a.re - b.re, a.im - b.im};
}

template <class V, class U>
JFFT_INLINE Complex<V> operator*(Complex<V> a, Complex<U> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

template <class V, class T, class = std::enable_if_t<std::is_floating_point_v<T>>>
JFFT_INLINE Complex<V> operator*(Complex<V> a, T factor) {
  return {a.re * factor, a.im * factor};
}

template <class V>
JFFT_INLINE Complex<V> conj(Complex<V> a) {
  return {a.re, -a.im};
}

template <class V>
JFFT_INLINE Complex<V> times_minus_i(Complex<V> a) {
  return {a.im, -a.re};
}

template <class T, class U>
Complex<T> round_to(Complex<U> a) {
  return {static_cast<T>(a.re), static_cast<T>(a.im)};
}

// GCC copies a whole pack in pieces of 16 bytes, and a wider load of those stalls. These two move
// each part as one vector.
template <class V>
JFFT_INLINE Complex<V> read_parts(const Complex<V>& source) {
  return {source.re, source.im};
}

template <class V>
JFFT_INLINE void write_parts(Complex<V>& target, Complex<V> value) {
  target.re = value.re, target.im = value.im;
}

// The pack that these two vectors of a work array make.
template <class V>
JFFT_INLINE auto& pack_at(V* parts) {
  using Result = Complex<std::remove_const_t<V>>;
  return *reinterpret_cast<std::conditional_t<std::is_const_v<V>, const Result, Result>*>(parts);
}

// Memory holds complex numbers as (re, im) pairs. These move one pack of them.

template <class T>
JFFT_INLINE Pack<T> deinterleave(Vector<T> low, Vector<T> high) {
  return {shuffle<Unzip<1, 0>>(low, high), shuffle<Unzip<1, 1>>(low, high)};
}

template <class T>
JFFT_INLINE Pack<T> load_pack(const T* source) {
#if defined(JFFT_LOADS_HALVES)
  constexpr size_t kHalf = kLanes<T> / 2;
  const Vector<T> a = load_halves(source, source + 2 * kHalf);
  const Vector<T> b = load_halves(source + kHalf, source + 3 * kHalf);
  return {shuffle<UnzipInsideBlocks<kHalf, 0>>(a, b), shuffle<UnzipInsideBlocks<kHalf, 1>>(a, b)};
#else
  return deinterleave<T>(load(source), load(source + kLanes<T>));
#endif
}

template <class T>
JFFT_INLINE Pack<T> load_pack(const T* source, size_t count) {
  const size_t low = std::min(2 * count, kLanes<T>);
  return deinterleave<T>(load(source, low), load(source + low, 2 * count - low));
}

template <class T>
JFFT_INLINE void store_pack(T* target, Pack<T> value) {
  store(target, shuffle<Zip<kLanes<T>, 0>>(value.re, value.im));
  store(target + kLanes<T>, shuffle<Zip<kLanes<T>, 1>>(value.re, value.im));
}

template <class T>
JFFT_INLINE void store_pack(T* target, Pack<T> value, size_t count) {
  const size_t low = std::min(2 * count, kLanes<T>);
  store(target, shuffle<Zip<kLanes<T>, 0>>(value.re, value.im), low);
  store(target + low, shuffle<Zip<kLanes<T>, 1>>(value.re, value.im), 2 * count - low);
}

// The pattern's result with its lanes in reverse order.
template <class Pattern>
struct ReversedResult {
  static constexpr int source(int i, int lanes) { return Pattern::source(lanes - 1 - i, lanes); }
};

// The pattern applied to operands whose lanes are in reverse order.
template <class Pattern>
struct ReversedOperands {
  static constexpr int source(int i, int lanes) { return Pattern::source(i, lanes) ^ (lanes - 1); }
};

template <class T>
JFFT_INLINE Pack<T> load_pack_reversed(const T* source) {
  const Vector<T> low = load(source), high = load(source + kLanes<T>);
  return {shuffle<ReversedResult<Unzip<1, 0>>>(low, high),
          shuffle<ReversedResult<Unzip<1, 1>>>(low, high)};
}

template <class T>
JFFT_INLINE void store_pack_reversed(T* target, Pack<T> value) {
  store(target, shuffle<ReversedOperands<Zip<kLanes<T>, 0>>>(value.re, value.im));
  store(target + kLanes<T>, shuffle<ReversedOperands<Zip<kLanes<T>, 1>>>(value.re, value.im));
}

}  // namespace jfft
