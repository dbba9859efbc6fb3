// Fills the lanes with rows or, where those are too few, with segments of each row.
//
// Segments take two passes. The first finds the state that each would leave if it started at rest.
// The state at a segment's end is that plus a fixed matrix times the state at its start, which
// gives every start in turn. The second pass then filters from those.
#include "recurrence/recurrence.h"

#include <cmath>
#include <vector>

#include "recurrence/lanes.h"

namespace jfft {
namespace {

// Row-major and square. Its powers cancel heavily, hence the extra precision.
using Matrix = std::vector<long double>;

Matrix product(const Matrix& a, const Matrix& b, size_t n) {
  Matrix result(n * n);
  for (size_t i = 0; i < n; ++i) {
    for (size_t j = 0; j < n; ++j) {
      long double sum = 0;
      for (size_t k = 0; k < n; ++k) sum += a[i * n + k] * b[k * n + j];
      result[i * n + j] = std::abs(sum) < 1e-1000L ? 0 : sum;  // Never subnormal, and so slow.
    }
  }
  return result;
}

// What `steps` samples of silence do to the state of a cascade of biquads.
template <class T>
Matrix transition(const T* coefficients, size_t sections, size_t steps) {
  const size_t n = 2 * sections;
  Matrix power(n * n), result(n * n);
  for (size_t column = 0; column < n; ++column) {
    result[column * n + column] = 1;
    long double x = 0;
    for (size_t s = 0; s < sections; ++s) {
      const T *b = coefficients + 6 * s, *a = b + 3;
      const long double y = b[0] * x + (column == 2 * s);
      power[2 * s * n + column] = b[1] * x + (column == 2 * s + 1) - a[1] * y;
      power[(2 * s + 1) * n + column] = b[2] * x - a[2] * y;
      x = y;
    }
  }
  for (; steps > 0; steps /= 2, power = product(power, power, n)) {
    if (steps % 2) result = product(result, power, n);
  }
  return result;
}

// Into how many segments to cut each row. Above order 2 the matrix cannot be found accurately.
size_t segments_for(const Cascade& cascade, const Workers& workers) {
  constexpr size_t kShortestSegment = 128, kSamplesPerProduct = 16;
  const size_t n = cascade.states(), bytes = cascade.rows * cascade.length * sizeof(float) * n;
  const size_t segments = workers.threads_for(bytes) * lanes::kWidth / cascade.rows;
  const bool repays = segments > 2 && cascade.length >= kShortestSegment * segments &&
                      cascade.length >= kSamplesPerProduct * n * n * n;
  return cascade.order == 2 && repays ? segments : 1;
}

// Advances `states` over the first `segments * length` samples in time. Returns false, with nothing
// done, for a filter that is so unstable that the matrix overflows.
template <class T>
bool run_segments(const Cascade& cascade, size_t segments, size_t length, const T* coefficients,
                  const T* input, T* output, double* states, const Workers& workers) {
  const size_t n = cascade.states(), count = cascade.rows * segments;
  std::vector<Matrix> matrices;
  for (size_t row = 0; row < cascade.rows; ++row) {
    matrices.push_back(
        transition(coefficients + row * cascade.coefficients(), cascade.sections, length));
    for (const long double entry : matrices.back()) {
      if (!(std::abs(entry) < 1e100)) return false;
    }
  }

  std::vector<double> starts(count * n);
  const auto pass = [&](T* target) {
    run_lanes<T>(cascade, count, length, workers, [&](size_t i) {
      const size_t row = i / segments, elapsed = i % segments * length;
      const size_t at = row * cascade.length +
                        (cascade.is_backwards ? cascade.length - elapsed - length : elapsed);
      return Lane<T>{coefficients + row * cascade.coefficients(), input + at,
                     target ? target + at : nullptr, &starts[i * n]};
    });
  };
  pass(nullptr);
  for (size_t i = 0; i < count; ++i) {
    double *state = states + i / segments * n, *start = &starts[i * n];
    std::swap_ranges(start, start + n, state);
    for (size_t j = 0; j < n; ++j) {
      long double sum = state[j];
      // A section does not depend on later ones, even if those hold a NaN.
      for (size_t k = 0; k <= (j | 1); ++k) sum += matrices[i / segments][j * n + k] * start[k];
      state[j] = static_cast<double>(sum);
    }
  }
  pass(output);
  return true;
}

}  // namespace

template <class T>
void run_cascade(const Cascade& cascade, const T* coefficients, const T* input, const T* initial,
                 T* output, T* final, const Workers& workers) {
  if (cascade.rows == 0) return;
  const size_t n = cascade.states(), segments = segments_for(cascade, workers);
  std::vector<double> states(cascade.rows * n);
  if (initial) std::copy_n(initial, states.size(), states.begin());
  prefer_huge_pages(output, cascade.rows * cascade.length * sizeof(T));

  const size_t length = cascade.length / segments;
  const bool is_split = segments > 1 && run_segments(cascade, segments, length, coefficients, input,
                                                     output, states.data(), workers);
  const size_t done = is_split ? segments * length : 0;
  run_lanes<T>(cascade, cascade.rows, cascade.length - done, workers, [&](size_t row) {
    const size_t at = row * cascade.length + (cascade.is_backwards ? 0 : done);
    return Lane<T>{coefficients + row * cascade.coefficients(), input + at, output + at,
                   &states[row * n]};
  });
  if (final) std::copy(states.begin(), states.end(), final);
}

// Reading the coefficients takes most of the time here, so lanes would gain little.
template <class T>
void run_varying(const Cascade& cascade, const T* feedback, const T* input, T* output,
                 const Workers& workers) {
  constexpr size_t kBlock = 1024;
  const size_t order = cascade.order, length = cascade.length;
  workers.for_each_range(cascade.rows, length * order * sizeof(T), [&](size_t begin, size_t end) {
    const FlushDenormals flush;
    std::vector<double> history(order + kBlock);
    double* const y = history.data() + order;
    for (size_t row = begin; row < end; ++row) {
      std::fill(history.data(), y, 0);
      for (size_t done = 0; done < length; done += kBlock) {
        const size_t count = std::min(kBlock, length - done);
        double latest = y[-1];
        for (size_t i = 0; i < count; ++i) {
          const size_t at =
              row * length + (cascade.is_backwards ? length - 1 - done - i : done + i);
          const T* a = feedback + at * order;
          double sum = input[at];
          for (size_t k = order - 1; k > 0; --k) sum -= a[k] * *(y + i - 1 - k);
          y[i] = latest = sum - a[0] * latest;
          output[at] = static_cast<T>(latest);
        }
        std::copy_n(history.data() + count, order, history.data());
      }
    }
  });
}

template void run_cascade(const Cascade&, const float*, const float*, const float*, float*, float*,
                          const Workers&);
template void run_cascade(const Cascade&, const double*, const double*, const double*, double*,
                          double*, const Workers&);
template void run_varying(const Cascade&, const float*, const float*, float*, const Workers&);
template void run_varying(const Cascade&, const double*, const double*, double*, const Workers&);

}  // namespace jfft
