// The step between a real transform of even length n and a complex one of length h = n / 2.
//
// Let z[j] = x[2j] + i x[2j + 1]. The spectra of the even and of the odd samples are the Hermitian
// and anti-Hermitian parts of Z, so with S = Z[k] + conj Z[h - k] and D = Z[k] - conj Z[h - k],
//
//     X[k] = (S + t D) / 2,    X[h - k] = conj (S - t D) / 2,    t = -i w^k.
//
// The way back, from X to Z, has the same form with t = i w^k.
#pragma once

#include <vector>

#include "dft/dft.h"
#include "dft/roots.h"

namespace jfft {

// The factor that stands for the 1/2 above, with the weight of the interior bins.
template <class T>
T folding_gain(const LineSpec& spec) {
  return static_cast<T>(spec.interior_weight) / 2;
}

// t times the gain, for k = 1, ..., h / 2.
template <class T>
std::vector<Complex<T>> folding_twiddles(const LineSpec& spec) {
  if (!spec.is_folded()) return {};
  const Roots roots(spec.n, spec.sign);
  const long double gain = (spec.real_input() ? 1 : -1) * folding_gain<long double>(spec);
  std::vector<Complex<T>> twiddles(spec.n / 4);
  for (size_t k = 1; k <= twiddles.size(); ++k) {
    twiddles[k - 1] = round_to<T>(times_minus_i(roots[k]) * gain);
  }
  return twiddles;
}

// Replaces bins k and h - k.
template <class V, class U, class T>
JFFT_INLINE void fold_pair(Complex<V>& low, Complex<V>& high, Complex<U> twiddle, T gain) {
  const Complex<V> sum = (low + conj(high)) * gain, turned = (low - conj(high)) * twiddle;
  low = sum + turned;
  high = {sum.re - turned.re, turned.im - sum.im};
}

// The two real bins, at zero and Nyquist, are the sum and difference of the parts of Z[0], and
// those parts are the sum and difference of the bins.
template <class V>
JFFT_INLINE Complex<V> fold_edges(V a, V b) {
  return {a + b, a - b};
}

}  // namespace jfft
