// Reads a frequency response, real or complex, into the lanes.
#pragma once

#include "support/complex.h"
#include "support/prefetch.h"

namespace jfft {

template <class T>
struct Response {
  const T* data;
  bool is_real;

  size_t scalars_per_bin() const { return is_real ? 1 : 2; }
  const T* address(size_t bin) const { return data + bin * scalars_per_bin(); }
  Response from(size_t bin) const { return {address(bin), is_real}; }

  JFFT_INLINE Complex<T> operator[](size_t bin) const {
    return is_real ? Complex<T>{data[bin], 0} : Complex<T>{data[2 * bin], data[2 * bin + 1]};
  }

  // Prefetches `count` bins, which need not lie in the array.
  JFFT_INLINE void prefetch(size_t bin, size_t count) const {
    const size_t bin_bytes = scalars_per_bin() * sizeof(T);
    const uintptr_t start = reinterpret_cast<uintptr_t>(data) + bin * bin_bytes;
    for (uintptr_t line = start & -kCacheLineBytes; line < start + count * bin_bytes;
         line += kCacheLineBytes) {
      __builtin_prefetch(reinterpret_cast<const void*>(line), 0, kIntoSecondLevel);
    }
  }
};

// The matrix whose entry (k, j) is response[first + k * stride + j].
template <class T>
struct ResponseMatrix {
  Response<T> response;
  size_t first, stride;

  // Reads row k from column j on, up to a vector or `count` entries.
  JFFT_INLINE Pack<T> read(size_t k, size_t j, size_t count) const {
    const T* source = response.address(first + k * stride + j);
    if (count >= kLanes<T>)
      return response.is_real ? Pack<T>{load(source), Vector<T>{}} : load_pack(source);
    return response.is_real ? Pack<T>{load(source, count), Vector<T>{}} : load_pack(source, count);
  }

  JFFT_INLINE void prefetch(size_t k, size_t count) const {
    response.prefetch(first + k * stride, count);
  }
};

// The matrix whose entry (k, j) is the conjugate of response[first - k * stride - j].
template <class T>
struct MirroredResponseMatrix {
  Response<T> response;
  size_t first, stride;

  JFFT_INLINE Pack<T> read(size_t k, size_t j, size_t count) const {
    const size_t bin = first - k * stride - j;
    if (count >= kLanes<T>) {
      const T* lowest = response.address(bin + 1 - kLanes<T>);
      if (response.is_real) return {shuffle<Reversed>(load(lowest), load(lowest)), Vector<T>{}};
      return conj(load_pack_reversed(lowest));
    }
    Pack<T> values{};
    for (size_t lane = 0; lane < count; ++lane) {
      values.re[lane] = response[bin - lane].re;
      values.im[lane] = response[bin - lane].im;
    }
    return conj(values);
  }

  JFFT_INLINE void prefetch(size_t k, size_t count) const {
    response.prefetch(first - k * stride + 1 - count, count);
  }

  struct Reversed {
    static constexpr int source(int i, int lanes) { return lanes - 1 - i; }
  };
};

}  // namespace jfft
