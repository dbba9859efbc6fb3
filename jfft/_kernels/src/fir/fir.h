// Finite filters with a change of rate, as their handlers see them.
#pragma once

#include <cstdint>

#include "support/workers.h"

namespace jfft {

// y[i] is the sum of h[k] x[j] over k + up j = offset + down i, along each row.
struct Fir {
  size_t rows;
  bool has_taps_per_row;
  int64_t taps, inputs, outputs, up, down, offset;
};

template <class T>
void run_fir(const Fir&, const T* taps, const T* input, T* output, const Workers&);

// The same for rates of 1, by FFTs of length `block`: a multiple of 16, and at least the taps.
template <class T>
void run_blocks(const Fir&, size_t block, const T* taps, const T* input, T* output, const Workers&);

// The adjoint in the taps, for rates of 1. Each row of y is cut into `parts`, and each of those
// gives its own sums, of shape (rows, parts, taps).
template <class T>
void correlate(const Fir&, size_t parts, const T* y, const T* x, T* sums, const Workers&);

}  // namespace jfft
