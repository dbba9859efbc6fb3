// Weighted sums of runs of samples, and the split of rows into the even and the odd ones.
#pragma once

#include <array>
#include <vector>

#include "support/simd.h"

namespace jfft {

// One or two sums, each of the same sources with its own weights.
template <class T>
struct WeightedSums {
  size_t sums;
  std::vector<T> weights;  // Of shape (sums, sources).
  std::vector<const T*> sources;

  // Writes `count` samples of each sum, and reads each source from `shift` on.
  void write(std::array<T*, 2> targets, size_t shift, size_t count) const {
    sums == 1 ? write_all<1>(targets, shift, count) : write_all<2>(targets, shift, count);
  }

 private:
  template <size_t Sums>
  void write_all(std::array<T*, 2> targets, size_t shift, size_t count) const {
    constexpr size_t kVectors = 4, kWidth = kLanes<T>;
    if (count < kWidth) return write_vectors<Sums, 1, true>(targets, shift, 0, count);
    size_t at = 0;
    for (; at + kVectors * kWidth <= count; at += kVectors * kWidth) {
      write_vectors<Sums, kVectors>(targets, shift, at);
    }
    // The last vector overlaps the one before it.
    for (; at < count; at += kWidth) {
      write_vectors<Sums, 1>(targets, shift, std::min(at, count - kWidth));
    }
  }

  template <size_t Sums, size_t Vectors, bool IsPartial = false>
  JFFT_INLINE void write_vectors(std::array<T*, 2> targets, size_t shift, size_t at,
                                 size_t lanes = 0) const {
    Vector<T> totals[Sums * Vectors];
    unroll<Sums * Vectors>([&](auto i) JFFT_INLINE_LAMBDA { totals[i] = Vector<T>{}; });
    for (size_t k = 0, count = sources.size(); k < count; ++k) {
      unroll<Vectors>([&](auto v) JFFT_INLINE_LAMBDA {
        const T* source = sources[k] + (shift + at + v * kLanes<T>);
        const Vector<T> samples = in_register(IsPartial ? load(source, lanes) : load(source));
        unroll<Sums>([&](auto s) JFFT_INLINE_LAMBDA {
          totals[s * Vectors + v] += samples * weights[s * count + k];
        });
      });
    }
    unroll<Sums * Vectors>([&](auto i) JFFT_INLINE_LAMBDA {
      T* target = targets[i / Vectors] + (at + i % Vectors * kLanes<T>);
      IsPartial ? store(target, totals[i], lanes) : store(target, totals[i]);
    });
  }
};

// Alternates the blocks of lanes from the low or the high halves of two vectors.
template <int Block, int Half>
struct ZipBlocks {
  static constexpr int source(int i, int lanes) {
    return i / Block % 2 * lanes + Half * lanes / 2 + i / (2 * Block) * Block + i % Block;
  }
};

// Calls body(Index<columns>) if a row is one real or complex sample, and shorter than a vector.
template <class T, class F>
JFFT_INLINE void if_shuffles_suit(size_t columns, F body) {
  if (columns == 1) body(Index<1>{});
  if constexpr (kLanes<T> > 2) {
    if (columns == 2) body(Index<2>{});
  }
}

template <class T>
JFFT_INLINE void copy_row(const T* source, size_t columns, T* target) {
  for (size_t at = 0; at < columns; at += kLanes<T>) {
    const size_t lanes = std::min(kLanes<T>, columns - at);
    store(target + at, load(source + at, lanes), lanes);
  }
}

// Copies the even and the odd ones of `count` rows to separate arrays.
template <class T>
void split_rows(const T* rows, size_t count, size_t columns, std::array<T*, 2> phases) {
  size_t row = 0;
  if_shuffles_suit<T>(columns, [&](auto width) JFFT_INLINE_LAMBDA {
    constexpr size_t kWidth = decltype(width)::value, kRows = 2 * kLanes<T> / kWidth;
    for (; row + kRows <= count; row += kRows) {
      const Vector<T> a = load(rows + row * kWidth), b = load(rows + row * kWidth + kLanes<T>);
      store(phases[0] + row / 2 * kWidth, shuffle<Unzip<kWidth, 0>>(a, b));
      store(phases[1] + row / 2 * kWidth, shuffle<Unzip<kWidth, 1>>(a, b));
    }
    for (; row < count; ++row) {
      std::memcpy(phases[row % 2] + row / 2 * kWidth, rows + row * kWidth, kWidth * sizeof(T));
    }
  });
  for (; row < count; ++row) {
    copy_row(rows + row * columns, columns, phases[row % 2] + row / 2 * columns);
  }
}

// The inverse of `split_rows`.
template <class T>
void merge_rows(std::array<T*, 2> phases, size_t count, size_t columns, T* rows) {
  size_t row = 0;
  if_shuffles_suit<T>(columns, [&](auto width) JFFT_INLINE_LAMBDA {
    constexpr size_t kWidth = decltype(width)::value, kRows = 2 * kLanes<T> / kWidth;
    for (; row + kRows <= count; row += kRows) {
      const Vector<T> a = load(phases[0] + row / 2 * kWidth);
      const Vector<T> b = load(phases[1] + row / 2 * kWidth);
      store(rows + row * kWidth, shuffle<ZipBlocks<kWidth, 0>>(a, b));
      store(rows + row * kWidth + kLanes<T>, shuffle<ZipBlocks<kWidth, 1>>(a, b));
    }
    for (; row < count; ++row) {
      std::memcpy(rows + row * kWidth, phases[row % 2] + row / 2 * kWidth, kWidth * sizeof(T));
    }
  });
  for (; row < count; ++row) {
    copy_row(phases[row % 2] + row / 2 * columns, columns, rows + row * columns);
  }
}

}  // namespace jfft
