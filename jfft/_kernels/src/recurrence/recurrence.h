// Recursive filters, as their handlers see them. The arithmetic is in double precision, and so are
// a cascade's coefficients and state, whatever the precision of the signal.
#pragma once

#include <vector>

#include "support/workers.h"

namespace jfft {

// A cascade of filters in transposed direct form II, along each row of (rows, length).
struct Cascade {
  size_t rows, length, sections, order;
  bool is_backwards;

  size_t states() const { return sections * order; }
  size_t coefficients() const { return 2 * sections * (order + 1); }
};

// `coefficients` is (rows, sections, 2, order + 1): b, then a, which starts with a 1. `initial`
// and `final` are (rows, sections, order). The first is null for a filter that starts at rest, and
// the second if it is not wanted.
template <class T>
void run_cascade(const Cascade&, const double* coefficients, const T* input, const double* initial,
                 T* output, double* final, const Workers&);

// The state, (rows, sections, order), of a filter whose input has always been its first sample.
template <class T>
std::vector<double> settled_states(const Cascade&, const double* coefficients, const T* input);

// The gradients of a cascade's operands or the cotangents of its results, in their shapes. The
// state's are null for a filter that starts at rest.
template <class T>
struct Gradients {
  const T* output;
  const double* final;
  T* input;
  double *coefficients, *initial;
};

// For biquads.
template <class T>
void pull_cascade(const Cascade&, const double* coefficients, const T* input, const double* initial,
                  const Gradients<T>&, const Workers&);

}  // namespace jfft
