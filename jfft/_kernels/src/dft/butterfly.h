// Forward DFTs of small fixed sizes, unrolled by the compiler into straight-line vector code.
//
// Each takes its input from in(Index<j>) and hands bin k to out(Index<k>, value). Inputs are asked
// for as late as possible and outputs given as early, which keeps most values in registers. Every
// input is read before the first output is written, so a butterfly may work in place.
#pragma once

#include <numeric>

#include "dft/roots.h"
#include "support/complex.h"

namespace jfft {

template <class T, size_t N, class In, class Out>
JFFT_INLINE void butterfly(In in, Out out);

// x exp(-2 pi i K / N), with the cheap cases spelled out.
template <class T, size_t K, size_t N>
JFFT_INLINE Pack<T> rotate(Pack<T> x) {
  constexpr Exact kRoot = unit_root(K, N);
  if constexpr (K == 0) {
    return x;
  } else if constexpr (N % 4 == 0 && 4 * K >= N) {
    return times_minus_i(rotate<T, K - N / 4, N>(x));
  } else if constexpr (8 * K == N) {
    return Pack<T>{x.re + x.im, x.im - x.re} * T(kRoot.re);
  } else {
    return x * Complex<T>{T(kRoot.re), T(kRoot.im)};
  }
}

// Bins k and N - k share their cosines and have opposite sines, so both come from the sums and
// differences of inputs j and N - j.
template <class T, size_t N, class In, class Out>
JFFT_INLINE void odd_prime_butterfly(In in, Out out) {
  constexpr size_t kPairs = N / 2;
  const Pack<T> first = in(Index<0>{});
  Pack<T> sums[kPairs], differences[kPairs], total = first;
  unroll<kPairs>([&](auto j) JFFT_INLINE_LAMBDA {
    constexpr size_t kInput = decltype(j)::value + 1;
    const Pack<T> a = in(Index<kInput>{}), b = in(Index<N - kInput>{});
    sums[j] = a + b;
    differences[j] = a - b;
    total = total + sums[j];
  });
  out(Index<0>{}, total);
  unroll<kPairs>([&](auto k) JFFT_INLINE_LAMBDA {
    constexpr size_t kBin = decltype(k)::value + 1;
    Pack<T> even = first, odd{};
    unroll<kPairs>([&](auto j) JFFT_INLINE_LAMBDA {
      constexpr Exact kRoot = unit_root((decltype(j)::value + 1) * kBin, N);
      even = even + sums[j] * T(kRoot.re);
      odd = j == 0 ? differences[j] * T(kRoot.im) : odd + differences[j] * T(kRoot.im);
    });
    out(Index<kBin>{}, even - times_minus_i(odd));
    out(Index<N - kBin>{}, even + times_minus_i(odd));
  });
}

// The number below A B that leaves these remainders, for coprime A and B.
constexpr size_t from_remainders(size_t a, size_t modulus_a, size_t b, size_t modulus_b) {
  while (a % modulus_b != b) a += modulus_a;
  return a;
}

// B butterflies of size A, then A of size B. Coprime sizes use the index maps of Good and Thomas,
// which need no twiddles between the two; other sizes use those of Cooley and Tukey.
template <class T, size_t A, size_t B, class In, class Out>
JFFT_INLINE void composite_butterfly(In in, Out out) {
  constexpr bool kCoprime = std::gcd(A, B) == 1;
  Pack<T> middle[A][B];
  unroll<B>([&](auto b) JFFT_INLINE_LAMBDA {
    constexpr size_t kB = decltype(b)::value;
    butterfly<T, A>(
        [&](auto a) JFFT_INLINE_LAMBDA {
          return in(Index<(decltype(a)::value * B + kB * (kCoprime ? A : 1)) % (A * B)>{});
        },
        [&](auto a, Pack<T> value) JFFT_INLINE_LAMBDA {
          middle[a][kB] = rotate<T, (kCoprime ? 0 : decltype(a)::value * kB), A * B>(value);
        });
  });
  unroll<A>([&](auto a) JFFT_INLINE_LAMBDA {
    constexpr size_t kA = decltype(a)::value;
    butterfly<T, B>([&](auto b) JFFT_INLINE_LAMBDA { return middle[kA][b]; },
                    [&](auto b, Pack<T> value) JFFT_INLINE_LAMBDA {
                      constexpr size_t kB = decltype(b)::value;
                      out(Index<(kCoprime ? from_remainders(kA, A, kB, B) : kA + A * kB)>{}, value);
                    });
  });
}

constexpr size_t first_factor(size_t n) {
  if (n > 4 && n % 4 == 0) return 4;
  size_t factor = 2;
  while (n % factor != 0) ++factor;
  return factor;
}

template <class T, size_t N, class In, class Out>
JFFT_INLINE void butterfly(In in, Out out) {
  constexpr size_t kFactor = first_factor(N);
  if constexpr (N == 2) {
    const Pack<T> a = in(Index<0>{}), b = in(Index<1>{});
    out(Index<0>{}, a + b);
    out(Index<1>{}, a - b);
  } else if constexpr (kFactor == N) {
    odd_prime_butterfly<T, N>(in, out);
  } else {
    composite_butterfly<T, kFactor, N / kFactor>(in, out);
  }
}

}  // namespace jfft
