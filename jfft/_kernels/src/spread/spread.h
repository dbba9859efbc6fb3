// Spreading points onto a periodic grid and interpolating at them, as their handler sees it.
#pragma once

#include <array>
#include <cstdint>

#include "support/workers.h"

namespace jfft {

constexpr size_t kMostAxes = 3, kWidestBump = 16, kMostTerms = 20;

// One set of points, and the complex arrays that share it.
template <class T>
struct Gridding {
  bool is_spread;
  size_t rank, points, transforms;
  std::array<size_t, kMostAxes> shape;  // Led by ones, if there are fewer axes.
  const int32_t* cells;                 // (rank, points): the first cell that a point covers.
  const T* offsets;                     // (rank, points): the variable of the polynomials.
  const uint32_t* order;  // Null, or for points that are sorted by tile, their values' places.
  size_t width, terms;
  const T* polynomials;  // (terms, width), with the highest power first.
};

// From values to grids if it spreads, and from grids to values if not.
template <class T>
void run_gridding(const Gridding<T>&, const T* input, T* output, const Workers&);

}  // namespace jfft
