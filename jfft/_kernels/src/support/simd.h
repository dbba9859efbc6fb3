// Vectors of the widest size that the instruction set offers, written with the GCC and Clang
// vector extensions so that one source serves AVX-512, AVX2, SSE2 and NEON.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#if defined(__AVX2__)
#include <immintrin.h>
#endif

// With AVX2, a shuffle across the two 128-bit blocks of a vector costs more than loading them
// apart.
#if defined(__AVX2__) && !defined(__AVX512F__)
#define JFFT_LOADS_HALVES
#endif

#define JFFT_INLINE inline __attribute__((always_inline))
#define JFFT_INLINE_LAMBDA __attribute__((always_inline))

namespace jfft {

#if defined(__AVX512F__)
constexpr size_t kVectorBytes = 64;
#elif defined(__AVX2__)
constexpr size_t kVectorBytes = 32;
#else
constexpr size_t kVectorBytes = 16;
#endif

template <class T>
struct VectorOf {
  typedef T type __attribute__((vector_size(kVectorBytes)));
};

template <class T>
using Vector = typename VectorOf<T>::type;

template <class T>
constexpr size_t kLanes = kVectorBytes / sizeof(T);

template <size_t I>
using Index = std::integral_constant<size_t, I>;

template <class F, size_t... I>
JFFT_INLINE void unroll(F&& body, std::index_sequence<I...>) {
  (body(Index<I>{}), ...);
}

// Calls body(Index<0>), ..., body(Index<N - 1>): a loop whose counter is a constant expression.
template <size_t N, class F>
JFFT_INLINE void unroll(F&& body) {
  unroll(body, std::make_index_sequence<N>{});
}

template <class T>
JFFT_INLINE Vector<T> load(const T* source) {
  Vector<T> value;
  std::memcpy(&value, source, sizeof value);
  return value;
}

template <class T>
JFFT_INLINE void store(T* target, Vector<T> value) {
  std::memcpy(target, &value, sizeof value);
}

// Makes the compiler hold a loaded vector in a register. On x86 it would otherwise load the vector
// again for each use, and loads are scarcer than arithmetic.
template <class V>
JFFT_INLINE V in_register(V value) {
#if defined(__AVX2__)
  asm("" : "+v"(value));
#endif
  return value;
}

#if defined(__AVX512F__)
template <class T>
JFFT_INLINE __mmask16 first_lanes(size_t count) {
  return static_cast<__mmask16>((1u << (count * sizeof(T) / sizeof(float))) - 1);
}
#elif defined(__AVX2__)
template <class T>
JFFT_INLINE __m256i first_lanes(size_t count) {
  return _mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int>(count * sizeof(T) / sizeof(float))),
                            _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}
#endif

// Reads `count` scalars, at most one vector of them, and fills the other lanes with zeros.
template <class T>
JFFT_INLINE Vector<T> load(const T* source, size_t count) {
#if defined(__AVX512F__)
  return (Vector<T>)_mm512_maskz_loadu_ps(first_lanes<T>(count), source);
#elif defined(__AVX2__)
  return (Vector<T>)_mm256_maskload_ps(reinterpret_cast<const float*>(source),
                                       first_lanes<T>(count));
#else
  Vector<T> value{};
  unroll<kLanes<T>>([&](auto lane) JFFT_INLINE_LAMBDA {
    if (lane < count) value[lane()] = source[lane];
  });
  return value;
#endif
}

// Writes the first `count` lanes, and touches no other memory.
template <class T>
JFFT_INLINE void store(T* target, Vector<T> value, size_t count) {
#if defined(__AVX512F__)
  _mm512_mask_storeu_ps(target, first_lanes<T>(count), (__m512)value);
#elif defined(__AVX2__)
  // AMD's masked store takes tens of cycles, so this stores a piece for each bit of the size.
  const size_t bytes = count * sizeof(T);
  if (bytes == kVectorBytes) return store(target, value);
  char* place = reinterpret_cast<char*>(target);
  __m128 piece = _mm256_castps256_ps128((__m256)value);
  if (bytes & 16) {
    std::memcpy(place, &piece, 16);
    piece = _mm256_extractf128_ps((__m256)value, 1), place += 16;
  }
  if (bytes & 8) {
    std::memcpy(place, &piece, 8);
    piece = _mm_movehl_ps(piece, piece), place += 8;
  }
  if (bytes & 4) std::memcpy(place, &piece, 4);
#else
  unroll<kLanes<T>>([&](auto lane) JFFT_INLINE_LAMBDA {
    if (lane < count) target[lane] = value[lane()];
  });
#endif
}

// Writes the lanes that fall from `at` up to `end`.
template <class T>
JFFT_INLINE void store_clipped(T* y, int64_t at, int64_t end, Vector<T> value) {
  if (at + int64_t(kLanes<T>) <= end) {
    store(y + at, value);
  } else if (at < end) {
    store(y + at, value, end - at);
  }
}

template <class T>
JFFT_INLINE Vector<T> square_root(Vector<T> value) {
  constexpr bool kSingle = std::is_same_v<T, float>;
#if defined(__AVX512F__)
  if constexpr (kSingle) return _mm512_maskz_sqrt_ps(0xffff, value);
  if constexpr (!kSingle) return _mm512_maskz_sqrt_pd(0xff, value);
#elif defined(__AVX2__)
  if constexpr (kSingle) return _mm256_sqrt_ps(value);
  if constexpr (!kSingle) return _mm256_sqrt_pd(value);
#else
  unroll<kLanes<T>>([&](auto lane) JFFT_INLINE_LAMBDA {
    value[lane()] = kSingle ? __builtin_sqrtf(value[lane()]) : __builtin_sqrt(value[lane()]);
  });
  return value;
#endif
}

// From as many floats or doubles as a vector of doubles has lanes.
template <class Narrow>
JFFT_INLINE Vector<double> widen(Narrow value) {
#if defined(__AVX512F__)  // GCC would convert the halves apart.
  if constexpr (sizeof value < kVectorBytes) return _mm512_maskz_cvtps_pd(0xff, value);
#elif defined(__AVX2__)
  if constexpr (sizeof value < kVectorBytes) return _mm256_cvtps_pd(value);
#endif
  return __builtin_convertvector(value, Vector<double>);
}

template <class T>
JFFT_INLINE T sum_of_lanes(Vector<T> value, size_t count = kLanes<T>) {
  T sum = 0;
  for (size_t lane = 0; lane < count; ++lane) sum += value[lane];
  return sum;
}

template <class Pattern, class V, size_t... I>
JFFT_INLINE V shuffle(V a, V b, std::index_sequence<I...>) {
#if defined(__clang__)
  return __builtin_shufflevector(a, b, Pattern::source(I, sizeof...(I))...);
#else
  using Indices = decltype(a < b);
  return __builtin_shuffle(a, b, Indices{Pattern::source(I, sizeof...(I))...});
#endif
}

// Lane i of the result is lane Pattern::source(i, lanes) of a and b laid end to end.
template <class Pattern, class V>
JFFT_INLINE V shuffle(V a, V b) {
  return shuffle<Pattern>(a, b, std::make_index_sequence<sizeof(V) / sizeof(a[0])>{});
}

// Alternates the low or the high halves of a and b, separately in each block of lanes.
template <int Block, int Half>
struct Zip {
  static constexpr int source(int i, int lanes) {
    return i % 2 * lanes + i / Block * Block + Half * Block / 2 + i % Block / 2;
  }
};

// Keeps the even or the odd blocks of lanes.
template <int Block, int Parity>
struct Unzip {
  static constexpr int source(int i, int) { return (i / Block * 2 + Parity) * Block + i % Block; }
};

// Keeps the even or the odd lanes of a and then of b, separately in each block of lanes.
template <int Block, int Parity>
struct UnzipInsideBlocks {
  static constexpr int source(int i, int lanes) {
    return i % Block / (Block / 2) * lanes + i / Block * Block + i % (Block / 2) * 2 + Parity;
  }
};

#if defined(JFFT_LOADS_HALVES)
// Loads the two 128-bit blocks of a vector from different places.
template <class T>
JFFT_INLINE Vector<T> load_halves(const T* low, const T* high) {
  const auto block = [](const T* at) { return _mm_loadu_ps(reinterpret_cast<const float*>(at)); };
  return (Vector<T>)_mm256_insertf128_ps(_mm256_castps128_ps256(block(low)), block(high), 1);
}
#endif

// Transposes a square of vectors in log2(lanes) rounds. The first rounds stay inside 128-bit
// blocks and the rest move whole blocks, since each of those shuffles is one instruction.
template <class T, bool OnlyInsideBlocks = false, size_t Distance = 1, class V, size_t Lanes>
JFFT_INLINE void transpose(V (&rows)[Lanes]) {
  static_assert(sizeof(V) == Lanes * sizeof(T));
  constexpr size_t kBlock = std::min(16 / sizeof(T), Lanes);
  constexpr bool kInsideBlocks = Distance < kBlock;
  constexpr size_t kGap = kInsideBlocks ? kBlock / 2 / Distance : Distance;
  unroll<Lanes>([&](auto i) JFFT_INLINE_LAMBDA {
    if constexpr ((decltype(i)::value & kGap) == 0) {
      const V a = rows[i], b = rows[i + kGap];
      rows[i] = kInsideBlocks ? shuffle<Zip<kBlock, 0>>(a, b) : shuffle<Unzip<kBlock, 0>>(a, b);
      rows[i + kGap] =
          kInsideBlocks ? shuffle<Zip<kBlock, 1>>(a, b) : shuffle<Unzip<kBlock, 1>>(a, b);
    }
  });
  if constexpr (2 * Distance < (OnlyInsideBlocks ? kBlock : Lanes)) {
    transpose<T, OnlyInsideBlocks, 2 * Distance>(rows);
  }
}

// Loads the square whose row i starts at row(i), and transposes it.
template <class T, class Row>
JFFT_INLINE void load_transposed(Vector<T> (&tile)[kLanes<T>], Row row) {
#if defined(JFFT_LOADS_HALVES)
  constexpr size_t kHalf = kLanes<T> / 2;
  unroll<kHalf>([&](auto i) JFFT_INLINE_LAMBDA {
    const T *low = row(i), *high = row(i + kHalf);
    tile[i] = load_halves(low, high);
    tile[i + kHalf] = load_halves(low + kHalf, high + kHalf);
  });
  transpose<T, true>(tile);
#else
  unroll<kLanes<T>>([&](auto i) JFFT_INLINE_LAMBDA { tile[i] = load(row(i)); });
  transpose<T>(tile);
#endif
}

constexpr size_t ceil_div(size_t a, size_t b) { return (a + b - 1) / b; }

}  // namespace jfft
