// The cosine and sine transforms, as their handler sees them.
#pragma once

#include <cstring>

#include "dft/dft.h"

namespace jfft {

// A plain matrix of cosines or sines, of type 1 to 4. The entries of its input and of its result
// that stand for a zero or Nyquist frequency are multiplied by `input_edge` and `output_edge`.
struct CosineSpec {
  int type;
  bool is_sine;
  size_t n;
  double input_edge, output_edge;

  // The DFT that does the work.
  LineSpec dft() const {
    if (type == 1) return {Kind::kRealToHalf, 2 * (is_sine ? n + 1 : n - 1), -1, 1};
    if (type == 4 && n % 2 == 0) return {Kind::kComplex, n / 2, -1, 1};
    if (type == 3) return {Kind::kHalfToReal, n, +1, 1};
    return {Kind::kRealToHalf, n, -1, 1};
  }

  // What an AxisPlan asks of a spec.
  bool real_input() const { return true; }
  bool real_output() const { return true; }
  size_t input_points() const { return n; }
  size_t output_points() const { return n; }
  size_t input_scalars() const { return n; }
  size_t output_scalars() const { return n; }
  size_t complex_length() const { return dft().complex_length(); }

  PlanParameters key() const {
    PlanParameters key{is_sine ? -type : type, int64_t(n)};
    std::memcpy(&key[2], &input_edge, sizeof input_edge);
    std::memcpy(&key[3], &output_edge, sizeof output_edge);
    return key;
  }
};

// Along the middle axis of an array of shape (outer, n, inner). `output` may be `input`.
template <class T>
void run_cosine(const CosineSpec& spec, size_t outer, size_t inner, double scale, const T* input,
                T* output, const Workers& workers);

}  // namespace jfft
