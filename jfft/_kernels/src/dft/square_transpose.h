// Transposes square complex matrices in place, by swapping tiles of one vector each way.
#pragma once

#include <algorithm>

#include "support/complex.h"
#include "support/workers.h"

namespace jfft {

template <class T>
struct Tile {
  Vector<T> re[kLanes<T>] = {}, im[kLanes<T>] = {};

  // Reads `rows` rows of `columns` points, which lie `stride` points apart, and transposes them.
  Tile(const T* source, size_t stride, size_t rows, size_t columns) {
    for (size_t i = 0; i < rows; ++i) {
      const Pack<T> row = load_pack(source + 2 * i * stride, columns);
      re[i] = row.re;
      im[i] = row.im;
    }
    transpose<T>(re);
    transpose<T>(im);
  }

  void store(T* target, size_t stride, size_t rows, size_t columns) const {
    for (size_t i = 0; i < rows; ++i) {
      store_pack(target + 2 * i * stride, Pack<T>{re[i], im[i]}, columns);
    }
  }
};

// Swaps the first and last axes of an array of shape (side, count, side).
template <class T>
void transpose_squares(T* data, size_t side, size_t count, const Workers& workers) {
  const size_t tiles = ceil_div(side, kLanes<T>), stride = count * side;
  const auto swap_tiles = [=](T* matrix, size_t i, size_t j) {
    const size_t rows = std::min(kLanes<T>, side - i), columns = std::min(kLanes<T>, side - j);
    T *here = matrix + 2 * (i * stride + j), *there = matrix + 2 * (j * stride + i);
    const Tile<T> from_here(here, stride, rows, columns), from_there(there, stride, columns, rows);
    from_here.store(there, stride, columns, rows);
    from_there.store(here, stride, rows, columns);
  };
  // A row of tiles takes the half of its pairs that lie to its right, wrapping round, so that all
  // rows are equal work.
  workers.for_each_range(count * tiles, side * sizeof(Pack<T>), [&](size_t begin, size_t end) {
    for (size_t item = begin; item < end; ++item) {
      const size_t row = item % tiles;
      for (size_t step = 0; 2 * step < tiles + (2 * row < tiles); ++step) {
        swap_tiles(data + 2 * (item / tiles) * side, row * kLanes<T>,
                   (row + step) % tiles * kLanes<T>);
      }
    }
  });
}

}  // namespace jfft
