// Finite filters with a change of rate, as their handlers see them.
#pragma once

#include <algorithm>
#include <cstdint>

#include "support/workers.h"

namespace jfft {

// y[i] is the sum of h[k] x[j] over k + up j = offset + down i, along each row.
struct Fir {
  size_t rows;
  bool has_taps_per_row;
  int64_t taps, inputs, outputs, up, down, offset;

  size_t filters() const { return has_taps_per_row ? rows : 1; }
  size_t rows_per_filter() const { return has_taps_per_row ? 1 : rows; }
};

constexpr int64_t floor_div(int64_t a, int64_t b) { return a / b - (a % b < 0); }

// The `count` samples of x from `start` on. If any are outside [0, length), they are all copied to
// `spare`, with zeros for those.
template <class T>
inline const T* padded_window(const T* x, int64_t length, int64_t start, int64_t count, T* spare) {
  if (start >= 0 && start + count <= length) return x + start;
  const int64_t from = std::max<int64_t>(start, 0), to = std::min(start + count, length);
  std::fill_n(spare, count, T{0});
  if (from < to) std::copy(x + from, x + to, spare + (from - start));
  return spare;
}

template <class T>
void run_fir(const Fir&, const T* taps, const T* input, T* output, const Workers&);

// The same for rates of 1, by FFTs of blocks. Their length is at most `block`, if the taps and the
// transform allow it.
template <class T>
void run_blocks(const Fir&, size_t block, const T* taps, const T* input, T* output, const Workers&);

// The adjoint in the taps, for rates of 1. Each row of y is cut into `parts`, and each of those
// gives its own sums, of shape (rows, parts, taps).
template <class T>
void correlate(const Fir&, size_t parts, const T* y, const T* x, T* sums, const Workers&);

// The same, by the FFTs of `run_blocks`.
template <class T>
void correlate_blocks(const Fir&, size_t block, size_t parts, const T* y, const T* x, T* sums,
                      const Workers&);

// Every filter is applied to every row, with its middle tap on each output's own sample. The taps
// and the output may be complex. The output has the shape (filters, rows, samples).
struct ManyFilters {
  size_t rows;
  int64_t samples, filters, taps;
  bool is_complex;
};

template <class T>
void run_many_filters(const ManyFilters&, const T* taps, const T* input, T* output, const Workers&);

}  // namespace jfft
