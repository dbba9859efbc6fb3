// The DFT kernel, as its handler sees it.
#pragma once

#include <cstddef>
#include <vector>

#include "support/table_cache.h"
#include "support/workers.h"

namespace jfft {

enum class Kind { kComplex, kRealToHalf, kHalfToReal };

// A transform along one axis, with the kernel exp(sign 2 pi i j k / n). The half spectrum of a
// real transform has n / 2 + 1 bins; all but those at zero and Nyquist are multiplied by
// `interior_weight`. kHalfToReal gives the real part of the weighted sum over those bins.
struct LineSpec {
  Kind kind;
  size_t n;
  int sign;
  int interior_weight;

  bool real_input() const { return kind == Kind::kRealToHalf; }
  bool real_output() const { return kind == Kind::kHalfToReal; }
  size_t bins() const { return n / 2 + 1; }
  size_t input_points() const { return real_output() ? bins() : n; }
  size_t output_points() const { return real_input() ? bins() : n; }
  size_t input_scalars() const { return real_input() ? n : 2 * input_points(); }
  size_t output_scalars() const { return real_output() ? n : 2 * output_points(); }

  // A real line of even length is transformed as a complex one of half the length.
  bool is_folded() const { return kind != Kind::kComplex && n % 2 == 0; }
  size_t complex_length() const { return is_folded() ? n / 2 : n; }

  PlanParameters key() const { return {int64_t(kind), int64_t(n), sign, interior_weight}; }
};

// A transform over several axes of a row-major array. `last` describes the last of `axes`; the
// others are complex, with the same sign.
struct Dft {
  std::vector<size_t> shape;  // Of the input.
  std::vector<size_t> axes;
  LineSpec last;
  double scale;
};

// Complex numbers are (re, im) pairs of T. For a complex transform `output` may be `input`.
template <class T>
void run_dft(const Dft& dft, const T* input, T* output, const Workers& workers);

}  // namespace jfft
