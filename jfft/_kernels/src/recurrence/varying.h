// Recursive filters with coefficients for each sample, as their handlers see them. The arithmetic
// is in double precision, and every array has the precision of the signal.
#pragma once

#include <cstdint>

#include "support/workers.h"

namespace jfft {

// The signal is (rows, length), and the coefficients are (rows, length, width).
struct Varying {
  size_t rows, length, width;
  size_t outputs;  // How many signals a forward pass writes for each row.
  bool is_shared;  // The coefficients have one row, which serves all.
};

template <class T>
struct VaryingOperands {
  const T *input, *coefficients, *initial;
};

// The cotangents of the results, and the gradients of the operands. That of the coefficients has
// every row even if they are shared. If it is null, a pullback reads only the coefficients.
template <class T>
struct VaryingGradients {
  const T *output, *final;
  T *input, *coefficients, *initial;
};

// y[t] = x[t] - sum a[t, k] y[t - 1 - k]. A row's state is its last `width` outputs, latest first.
struct AllPole {
  static constexpr int64_t kRank = 2;  // Of one row of coefficients.

  template <class T>
  static void run(const Varying&, const VaryingOperands<T>&, T* output, T* final, const Workers&);
  template <class T>
  static void pull(const Varying&, const VaryingOperands<T>&, const T* output,
                   const VaryingGradients<T>&, const Workers&);
};

// Sections of b0, b1, b2, a0, a1, a2 in transposed direct form II. A row's state is (sections, 2).
// The outputs are (rows, outputs, length), from the last sections; a pullback takes those of all.
struct VaryingBiquads {
  static constexpr int64_t kRank = 3;

  template <class T>
  static void run(const Varying&, const VaryingOperands<T>&, T* outputs, T* final, const Workers&);
  template <class T>
  static void pull(const Varying&, const VaryingOperands<T>&, const T* outputs,
                   const VaryingGradients<T>&, const Workers&);
};

}  // namespace jfft
