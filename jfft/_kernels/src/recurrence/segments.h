// Cuts each row into segments that can be filtered side by side, where the rows are too few to fill
// the lanes.
//
// A first pass finds the state that each segment would leave if it started at rest. The state at a
// segment's end is that plus a fixed matrix times the state at its start, which gives every start
// in turn. A filter that forgets quickly needs only the end of each segment for that first pass.
#pragma once

#include <cmath>
#include <vector>

#include "recurrence/lanes.h"
#include "support/extended.h"

namespace jfft {

class Segments {
 public:
  Segments(const Cascade& cascade, const double* coefficients, const Workers& workers)
      : cascade_(cascade), count_(count_for(cascade, workers)) {
    for (size_t row = 0; row < cascade.rows && count_ > 0; ++row) {
      add_transition(coefficients + row * cascade.coefficients());
    }
  }

  size_t total() const { return cascade_.rows * count_; }
  size_t length() const { return count_ ? cascade_.length / count_ : 0; }
  size_t row_of(size_t segment) const { return segment / count_; }
  // The samples at the end of each row, in time, that belong to no segment.
  size_t rest() const { return cascade_.length - count_ * length(); }

  // Where in the signal those samples lie that start so long after the segment does.
  size_t place(size_t segment, size_t delay, size_t samples) const {
    return place_in(row_of(segment), segment % count_ * length() + delay, samples);
  }
  size_t place_of_rest(size_t row) const { return place_in(row, count_ * length(), rest()); }

  // Calls attempt(samples for the first pass), which returns whether its last states were finite.
  // If not, a NaN may lie in the part that was skipped, and has to reach all later segments.
  template <class F>
  void with_shortest_pass(F attempt) const {
    if (!attempt(std::min(memory_, length())) && memory_ < length()) attempt(length());
  }

  // Turns what each segment leaves from rest into its true start, and advances each row's state
  // over all its segments. An adjoint state goes the other way, through the transposed matrix.
  void chain(double* starts, double* states, bool is_adjoint) const {
    const size_t n = cascade_.states();
    for (size_t step = 0; step < total(); ++step) {
      const size_t i = is_adjoint ? total() - 1 - step : step;
      const Matrix& matrix = matrices_[row_of(i)];
      double *state = states + row_of(i) * n, *start = starts + i * n;
      std::swap_ranges(start, start + n, state);
      for (size_t j = 0; j < n; ++j) {
        Extended sum = state[j];
        // A section does not depend on later ones, even if those hold a NaN.
        for (size_t k = is_adjoint ? j & ~size_t{1} : 0; k < (is_adjoint ? n : (j | 1) + 1); ++k) {
          sum += matrix[is_adjoint ? k * n + j : j * n + k] * start[k];
        }
        state[j] = static_cast<double>(sum);
      }
    }
  }

 private:
  // Row-major and square. Its product with a state cancels, hence the extra precision.
  using Matrix = std::vector<Extended>;
  static constexpr double kForgotten = 1e-40, kOverflowing = 1e100;
  // Smaller entries are dropped, so that no product is subnormal, and therefore slow.
  static constexpr double kNegligible = 1e-140;

  // For each row, or 0. Above order 2 the matrix cannot be found accurately.
  static size_t count_for(const Cascade& cascade, const Workers& workers) {
    constexpr size_t kShortestSegment = 128, kSamplesPerProduct = kHasFastLongDouble ? 16 : 64;
    const size_t n = cascade.states(), bytes = cascade.rows * cascade.length * sizeof(float) * n;
    const size_t count = workers.threads_for(bytes) * lanes::kWidth / cascade.rows;
    const bool repays = count > 2 && cascade.length >= kShortestSegment * count &&
                        cascade.length >= kSamplesPerProduct * n * n * n;
    return cascade.order == 2 && repays ? count : 0;
  }

  size_t place_in(size_t row, size_t elapsed, size_t samples) const {
    const size_t at = cascade_.is_backwards ? cascade_.length - elapsed - samples : elapsed;
    return row * cascade_.length + at;
  }

  static double magnitude(Extended x) { return std::abs(static_cast<double>(x)); }

  static bool is_below(const Matrix& matrix, double limit) {
    return std::all_of(matrix.begin(), matrix.end(), [=](auto x) { return magnitude(x) < limit; });
  }

  Matrix product(const Matrix& a, const Matrix& b) const {
    const size_t n = cascade_.states();
    Matrix result(n * n);
    for (size_t i = 0; i < n; ++i) {
      for (size_t j = 0; j < n; ++j) {
        Extended sum = 0;
        for (size_t k = 0; k < n; ++k) sum += a[i * n + k] * b[k * n + j];
        result[i * n + j] = magnitude(sum) < kNegligible ? 0 : sum;
      }
    }
    return result;
  }

  // Returns s^2 - a2 in extended precision. The result sets the frequency of a pair of
  // poles, so rounding it to a double would give a phase error that grows with every sample.
  static Extended discriminant(double s, double a2) {
    const double square = s * s, remainder = std::fma(s, s, -square);
    return (static_cast<Extended>(square) - a2) + remainder;
  }

  // What a segment of silence does to the state. If that overflows, there are to be no segments.
  //
  // With a pair of poles close together, the powers cancel heavily unless they are taken for the
  // state (z0, z1 + s z0), where s = -a1 / 2. Its matrix is [[s, 1], [s^2 - a2, s]].
  void add_transition(const double* coefficients) {
    const size_t n = cascade_.states();
    const auto centre_of = [&](size_t state) { return -0.5 * coefficients[3 * state + 4]; };
    Matrix power(n * n), result(n * n);
    for (size_t column = 0; column < n; ++column) {
      result[column * n + column] = 1;
      Extended x = 0;
      for (size_t i = 0; i < n; i += 2) {
        const double* const section = coefficients + 3 * i;
        const Extended b0 = section[0], b1 = section[1], b2 = section[2], s = centre_of(i);
        const Extended d = discriminant(centre_of(i), section[5]);
        const Extended u = column == i, v = column == i + 1;
        power[i * n + column] = (b1 + 2 * s * b0) * x + s * u + v;
        power[(i + 1) * n + column] = ((b0 * s + b1) * s + b2 + b0 * d) * x + d * u + s * v;
        x = b0 * x + u;
      }
    }
    for (size_t steps = 1; steps <= length(); steps *= 2, power = product(power, power)) {
      if (length() & steps) result = product(result, power);
      if (!is_below(power, kForgotten)) memory_ = std::max(memory_, 2 * steps);
    }
    for (size_t i = 0; i < n; i += 2) {  // Back to (z0, z1).
      for (size_t k = 0; k < n; ++k) result[k * n + i] += centre_of(i) * result[k * n + i + 1];
      for (size_t k = 0; k < n; ++k) result[(i + 1) * n + k] -= centre_of(i) * result[i * n + k];
    }
    if (!is_below(result, kOverflowing)) count_ = 0;
    matrices_.push_back(std::move(result));
  }

  const Cascade& cascade_;
  size_t count_, memory_ = 2;
  std::vector<Matrix> matrices_;
};

inline bool are_finite(const std::vector<double>& values) {
  return std::all_of(values.begin(), values.end(), [](double x) { return std::isfinite(x); });
}

// The state at the start of each segment. `states` is advanced over all of them.
template <class T>
std::vector<double> starts_of(const Segments& segments, size_t samples, const Cascade& cascade,
                              const double* coefficients, const T* input, double* states,
                              const Workers& workers) {
  std::vector<double> starts(segments.total() * cascade.states());
  run_lanes<T>(cascade, segments.total(), samples, workers, [&](size_t i) {
    return Lane<T>{coefficients + segments.row_of(i) * cascade.coefficients(),
                   input + segments.place(i, segments.length() - samples, samples), nullptr,
                   &starts[i * cascade.states()]};
  });
  segments.chain(starts.data(), states, false);
  return starts;
}

}  // namespace jfft
