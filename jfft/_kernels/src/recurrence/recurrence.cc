// Fills the lanes with segments of the rows if they are few, and then with the rest of each row.
#include "recurrence/recurrence.h"

#include <numeric>

#include "recurrence/segments.h"

namespace jfft {

template <class T>
void run_cascade(const Cascade& cascade, const double* coefficients, const T* input,
                 const double* initial, T* output, double* final, const Workers& workers) {
  if (cascade.rows == 0) return;
  const size_t n = cascade.states();
  const Segments segments(cascade, coefficients, workers);
  prefer_huge_pages(output, cascade.rows * cascade.length * sizeof(T));
  const auto lane = [&](size_t row, size_t at, double* state) {
    return Lane<T>{coefficients + row * cascade.coefficients(), input + at, output + at, state};
  };

  std::vector<double> states;
  segments.with_shortest_pass([&](size_t samples) {
    states.assign(cascade.rows * n, 0);
    if (initial) std::copy_n(initial, states.size(), states.begin());
    std::vector<double> starts =
        starts_of(segments, samples, cascade, coefficients, input, states.data(), workers);
    run_lanes<T>(cascade, segments.total(), segments.length(), workers, [&](size_t i) {
      return lane(segments.row_of(i), segments.place(i, 0, segments.length()), &starts[i * n]);
    });
    return are_finite(starts);
  });
  run_lanes<T>(cascade, cascade.rows, segments.rest(), workers, [&](size_t row) {
    return lane(row, segments.place_of_rest(row), &states[row * n]);
  });
  if (final) std::copy(states.begin(), states.end(), final);
}

template <class T>
std::vector<double> settled_states(const Cascade& cascade, const double* coefficients,
                                   const T* input) {
  const size_t order = cascade.order, first = cascade.is_backwards ? cascade.length - 1 : 0;
  std::vector<double> states(cascade.rows * cascade.states());
  for (size_t row = 0; row < cascade.rows && cascade.length > 0; ++row) {
    double level = input[row * cascade.length + first];
    for (size_t i = row * cascade.sections; i < (row + 1) * cascade.sections; ++i) {
      const double *b = coefficients + 2 * (order + 1) * i, *a = b + order + 1;
      const double gain = std::accumulate(b, a, 0.0) / std::accumulate(a, a + order + 1, 0.0);
      double sum = 0;
      for (size_t k = order; k > 0; --k) {
        sum += b[k] - a[k] * gain;
        states[i * order + k - 1] = sum * level;
      }
      level *= gain;
    }
  }
  return states;
}

template void run_cascade(const Cascade&, const double*, const float*, const double*, float*,
                          double*, const Workers&);
template void run_cascade(const Cascade&, const double*, const double*, const double*, double*,
                          double*, const Workers&);
template std::vector<double> settled_states(const Cascade&, const double*, const float*);
template std::vector<double> settled_states(const Cascade&, const double*, const double*);

}  // namespace jfft
