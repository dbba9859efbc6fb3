// The work of single points, on a private copy of their part of the grid.
//
// A point covers `width` rows on each outer axis, and in each row `width` complex numbers, which
// are a few whole vectors. One pass of Horner's rule gives a vector of weights, since each lane has
// the coefficients of its own cell. Rows are padded, so that the lanes past the bump can add zeros.
#pragma once

#include <cstring>

#include "spread/tiles.h"

namespace jfft {

template <class T>
struct Bump {
  static constexpr size_t kMostVectors = 2 * kWidestBump / kLanes<T>;

  explicit Bump(const Gridding<T>& problem)
      : width(problem.width), vectors(vectors_for(width)), terms(problem.terms) {
    for (size_t term = 0; term < terms; ++term) {
      for (size_t i = 0; i < width; ++i) {
        const T value = problem.polynomials[term * width + i];
        single[term][i] = paired[term][2 * i] = paired[term][2 * i + 1] = value;
      }
    }
  }

  // Above four, only even counts have an unrolled loop.
  static size_t vectors_for(size_t width) {
    const size_t least = ceil_div(2 * width, kLanes<T>);
    return least > 4 ? least + least % 2 : least;
  }

  const size_t width, vectors, terms;
  // The coefficients for an outer axis, and for a row, with each twice: for both parts of a number.
  alignas(kVectorBytes) T single[kMostTerms][2 * kWidestBump] = {};
  alignas(kVectorBytes) T paired[kMostTerms][2 * kWidestBump] = {};
};

// Where a tile's patch lies in the grid, and how it is laid out.
template <class T>
struct Patch {
  template <size_t Rank>
  Patch(const Gridding<T>& problem, const Tiles<T, Rank>& tiles, const Bump<T>& bump, size_t tile)
      : shape(problem.shape),
        origin(tiles.origin(tile)),
        extent(tiles.extent(tile)),
        row(2 * (extent[2] - bump.width) + bump.vectors * kLanes<T>),
        plane(extent[1] * row),
        size(extent[0] * plane) {}

  // Calls body(place in the patch, place in the grid, count of scalars) for each unbroken stretch.
  template <class F>
  void for_each_stretch(F body) const {
    const auto wrapped = [&](size_t axis, size_t i) {
      return origin[axis] + i - (origin[axis] + i < shape[axis] ? 0 : shape[axis]);
    };
    const size_t before_wrap = 2 * std::min(extent[2], shape[2] - origin[2]);
    for (size_t i = 0; i < extent[0]; ++i) {
      for (size_t j = 0; j < extent[1]; ++j) {
        const size_t line = 2 * (wrapped(0, i) * shape[1] + wrapped(1, j)) * shape[2];
        body(i * plane + j * row, line + 2 * origin[2], before_wrap);
        body(i * plane + j * row + before_wrap, line, 2 * extent[2] - before_wrap);
      }
    }
  }

  const Triple shape, origin, extent;
  const size_t row, plane, size;  // In scalars.
};

// One point's weights. `Vectors` is how many a row takes, or 0 if that is not a constant.
template <class T, size_t Rank, size_t Vectors>
class Stencil {
 public:
  JFFT_INLINE Stencil(const Bump<T>& bump, const Patch<T>& patch, const Point<T, Rank>& point)
      : width_(bump.width),
        vectors_(Vectors ? Vectors : bump.vectors),
        row_(patch.row),
        plane_(patch.plane),
        start_(2 * point.cell[Rank - 1] + (Rank > 1 ? point.cell[kRows] * row_ : 0) +
               (Rank > 2 ? point.cell[0] * plane_ : 0)) {
    // All chains of Horner's rule advance together, which hides the latency of each.
    Vector<T> rows[kCapacity] = {}, planes[kCapacity] = {};
    for (size_t term = 0; term < bump.terms; ++term) {
      for_each_vector([&](size_t v) JFFT_INLINE_LAMBDA {
        along_[v] = along_[v] * point.offset[Rank - 1] + load(bump.paired[term] + v * kLanes<T>);
        if (2 * v >= vectors_) return;
        const Vector<T> coefficients = load(bump.single[term] + v * kLanes<T>);
        if (Rank > 1) rows[v] = rows[v] * point.offset[kRows] + coefficients;
        if (Rank > 2) planes[v] = planes[v] * point.offset[0] + coefficients;
      });
    }
    for_each_vector([&](size_t v) JFFT_INLINE_LAMBDA {
      if (2 * v >= vectors_) return;
      if (Rank > 1) store(rows_ + v * kLanes<T>, rows[v]);
      if (Rank > 2) store(planes_ + v * kLanes<T>, planes[v]);
    });
  }

  JFFT_INLINE void add(const T* value, T* patch) const {
    const Vector<T> pairs =
        shuffle<Zip<kLanes<T>, 0>>(value[0] - Vector<T>{}, value[1] - Vector<T>{});
    Vector<T> line[kCapacity];
    for_each_vector([&](size_t v) JFFT_INLINE_LAMBDA { line[v] = along_[v] * pairs; });
    for_each_row([&](size_t place, T weight) JFFT_INLINE_LAMBDA {
      for_each_vector([&](size_t v) JFFT_INLINE_LAMBDA {
        T* const target = patch + place + v * kLanes<T>;
        store(target, load(target) + line[v] * weight);
      });
    });
  }

  JFFT_INLINE void read(const T* patch, T* value) const {
    Vector<T> line[kCapacity] = {}, total{};
    for_each_row([&](size_t place, T weight) JFFT_INLINE_LAMBDA {
      for_each_vector([&](size_t v) JFFT_INLINE_LAMBDA {
        line[v] += load(patch + place + v * kLanes<T>) * weight;
      });
    });
    for_each_vector([&](size_t v) JFFT_INLINE_LAMBDA { total += line[v] * along_[v]; });
    total = sum_of_pairs<kLanes<T> / 2>(total);
    value[0] = total[0];
    value[1] = total[1];
  }

 private:
  static constexpr size_t kRows = Rank > 2 ? 1 : 0;  // The axis that counts rows.
  static constexpr size_t kCapacity = Vectors ? Vectors : Bump<T>::kMostVectors;

  template <int Distance>
  struct Rotate {
    static constexpr int source(int i, int lanes) { return (i + Distance) % lanes; }
  };

  template <size_t Distance>
  JFFT_INLINE static Vector<T> sum_of_pairs(Vector<T> x) {
    if constexpr (Distance < 2) {
      return x;
    } else {
      return sum_of_pairs<Distance / 2>(x + shuffle<Rotate<Distance>>(x, x));
    }
  }

  template <class F>
  JFFT_INLINE void for_each_vector(F body) const {
    if constexpr (Vectors > 0) {
      unroll<Vectors>(body);
    } else {
      for (size_t v = 0; v < vectors_; ++v) body(v);
    }
  }

  template <class F>
  JFFT_INLINE void for_each_row(F body) const {
    for (size_t i = 0; i < (Rank > 2 ? width_ : 1); ++i) {
      for (size_t j = 0; j < (Rank > 1 ? width_ : 1); ++j) {
        body(start_ + i * plane_ + j * row_,
             (Rank > 2 ? planes_[i] : 1) * (Rank > 1 ? rows_[j] : 1));
      }
    }
  }

  const size_t width_, vectors_, row_, plane_, start_;
  Vector<T> along_[kCapacity] = {};
  T rows_[kWidestBump] = {}, planes_[kWidestBump] = {};
};

}  // namespace jfft
