// The gradient of a cascade of biquads in its input and its coefficients, with no signal in memory
// but those given.
//
// One pass notes the filter's state at the start of each short block. A second goes back through
// the blocks: it filters each again, keeping every section's output in cache, and then runs the
// adjoint
//
//   w[t] = g[t] - a1 w[t + 1] - a2 w[t + 2],   g'[t] = b0 w[t] + b1 w[t + 1] + b2 w[t + 2],
//
// from the last section to the first. The gradient of b_k is the sum of w[t + k] x[t], and that of
// a_k the sum of -w[t + k] y[t]. Past the end, w is the cotangent of the final state, and at the
// start it is the gradient of the initial one.
#include "recurrence/segments.h"

namespace jfft {
namespace {

using namespace lanes;

template <class T>
struct Stretch {
  Lane<T> forward;   // The filter's input and its state at the start.
  Lane<T> backward;  // The cotangent, the input's gradient and the adjoint state.
  double* sums;      // The coefficients' gradient.
};

// One section, on a block of cotangents that starts at its latest sample.
template <bool Sums>
void run_adjoint(const Wide* section, Wide* state, Wide* g, const Wide* x, Wide* sums,
                 ptrdiff_t step, size_t count, const Upcoming& upcoming) {
  const Wide b[] = {section[0], section[1], section[2]}, a1 = section[4], a2 = section[5];
  Wide w[] = {{}, state[0], state[1]}, totals[6] = {};
  for (ptrdiff_t at = 0; count > 0; --count, at += step) {
    upcoming.fetch(count - 1);
    w[0] = (g[at] - a2 * w[2]) - a1 * w[1];
    g[at] = b[0] * w[0] + (b[1] * w[1] + b[2] * w[2]);
    if constexpr (Sums) {
      unroll<3>([&](size_t k) JFFT_INLINE_LAMBDA {
        totals[k] += w[k] * x[at];
        if (k > 0) totals[3 + k] -= w[k] * x[at + ptrdiff_t{kKeptBlock}];
      });
    }
    w[2] = w[1];
    w[1] = w[0];
  }
  state[0] = w[1];
  state[1] = w[2];
  if constexpr (Sums) unroll<6>([&](size_t k) JFFT_INLINE_LAMBDA { sums[k] += totals[k]; });
}

// Without `Sums`, only the adjoint state is advanced.
template <bool Sums, class T>
void pull_group(const Cascade& cascade, const Stretch<T> (&group)[kWidth], size_t length) {
  const size_t states = cascade.states(), values = cascade.coefficients();
  const size_t blocks = ceil_div(length, kKeptBlock), kept = (cascade.sections + 1) * kKeptBlock;
  const Scratch scratch((kKeptBlock + kept + 2 * values + states) * sizeof(Wide));
  const Scratch notes((Sums ? blocks : 1) * states * sizeof(Wide));
  Wide *g = scratch.as<Wide>(), *x = g + kKeptBlock, *coefficients = x + kept;
  Wide *sums = coefficients + values, *adjoint = sums + values, *starts = notes.as<Wide>();

  Lane<T> forward[kWidth], backward[kWidth];
  for (size_t i = 0; i < kWidth; ++i) {
    forward[i] = group[i].forward;
    backward[i] = group[i].backward;
    for (size_t k = 0; k < values; ++k) coefficients[k][i] = backward[i].coefficients[k];
    for (size_t k = 0; k < states; ++k) adjoint[k][i] = backward[i].state[k];
    for (size_t k = 0; Sums && blocks > 0 && k < states; ++k) starts[k][i] = forward[i].state[k];
  }
  std::fill_n(sums, values, Wide{});

  const auto size_of = [&](size_t block) {
    return std::min(kKeptBlock, length - block * kKeptBlock);
  };
  const auto first_of = [&](size_t block) {
    return cascade.is_backwards ? length - block * kKeptBlock - size_of(block) : block * kKeptBlock;
  };
  const ptrdiff_t ahead = (cascade.is_backwards ? -1 : 1) * ptrdiff_t{kKeptBlock};
  for (size_t block = 0; Sums && block + 1 < blocks; ++block) {
    Wide* const next =
        std::copy_n(starts + block * states, states, starts + (block + 1) * states) - states;
    load_block(forward, first_of(block), kKeptBlock, x);
    const Upcoming upcoming(forward, first_of(block) + ahead);
    run_sections<false>(cascade, coefficients, next, x, kKeptBlock, upcoming);
  }
  for (size_t block = blocks; block-- > 0;) {
    const size_t first = first_of(block), size = size_of(block);
    if constexpr (Sums) {
      load_block(forward, first, size, x);
      const Upcoming upcoming(forward, first - ahead);
      run_sections<true>(cascade, coefficients, starts + block * states, x, size, upcoming);
    }
    load_block(backward, first, size, g);
    const Upcoming upcoming(backward, first - ahead);
    const size_t latest = cascade.is_backwards ? 0 : size - 1;
    for (size_t s = cascade.sections; s-- > 0;) {
      run_adjoint<Sums>(coefficients + 6 * s, adjoint + 2 * s, g + latest,
                        x + s * kKeptBlock + latest, sums + 6 * s, cascade.is_backwards ? 1 : -1,
                        size, upcoming);
    }
    if constexpr (Sums) store_block(backward, first, size, g);
  }

  for (size_t i = 0; i < kWidth; ++i) {
    for (size_t k = 0; k < states; ++k) backward[i].state[k] = adjoint[k][i];
    for (size_t k = 0; Sums && k < values; ++k) group[i].sums[k] = sums[k][i];
  }
}

template <bool Sums, class T, class StretchAt>
void pull(const Cascade& cascade, size_t count, size_t length, const Workers& workers,
          StretchAt stretch_at) {
  const size_t group_bytes = kWidth * length * sizeof(T) * cascade.states();
  workers.for_each_range(ceil_div(count, kWidth), group_bytes, [&](size_t begin, size_t end) {
    const FlushDenormals flush;
    for (size_t first = begin * kWidth; first < end * kWidth; first += kWidth) {
      Stretch<T> group[kWidth];  // Spare lanes repeat the last, and write the same values again.
      for (size_t i = 0; i < kWidth; ++i) group[i] = stretch_at(std::min(first + i, count - 1));
      pull_group<Sums>(cascade, group, length);
    }
  });
}

}  // namespace

template <class T>
void pull_cascade(const Cascade& cascade, const double* coefficients, const T* input,
                  const double* initial, const Gradients<T>& gradients, const Workers& workers) {
  if (cascade.rows == 0) return;
  const size_t n = cascade.states(), values = cascade.coefficients();
  const Segments segments(cascade, coefficients, workers);
  prefer_huge_pages(gradients.input, cascade.rows * cascade.length * sizeof(T));
  const auto stretch = [&](size_t row, size_t at, double* state, double* adjoint, double* sums) {
    const double* const own = coefficients + row * values;
    return Stretch<T>{{own, input + at, nullptr, state},
                      {own, gradients.output + at, gradients.input + at, adjoint},
                      sums};
  };

  segments.with_shortest_pass([&](size_t samples) {
    std::vector<double> states(cascade.rows * n), adjoints(states), sums(cascade.rows * values);
    if (initial) {
      std::copy_n(initial, states.size(), states.begin());
      std::copy_n(gradients.final, adjoints.size(), adjoints.begin());
    }
    std::vector<double> starts =
        starts_of(segments, samples, cascade, coefficients, input, states.data(), workers);
    pull<true, T>(cascade, cascade.rows, segments.rest(), workers, [&](size_t row) {
      return stretch(row, segments.place_of_rest(row), &states[row * n], &adjoints[row * n],
                     &sums[row * values]);
    });

    std::vector<double> ends(starts.size()), parts(segments.total() * values);
    pull<false, T>(cascade, segments.total(), samples, workers, [&](size_t i) {
      return stretch(segments.row_of(i), segments.place(i, 0, samples), nullptr, &ends[i * n],
                     nullptr);
    });
    segments.chain(ends.data(), adjoints.data(), true);
    pull<true, T>(cascade, segments.total(), segments.length(), workers, [&](size_t i) {
      return stretch(segments.row_of(i), segments.place(i, 0, segments.length()), &starts[i * n],
                     &ends[i * n], &parts[i * values]);
    });

    for (size_t i = 0; i < parts.size(); ++i) {
      sums[segments.row_of(i / values) * values + i % values] += parts[i];
    }
    std::copy(sums.begin(), sums.end(), gradients.coefficients);
    if (initial) std::copy(adjoints.begin(), adjoints.end(), gradients.initial);
    return are_finite(parts);
  });
}

template void pull_cascade(const Cascade&, const double*, const float*, const double*,
                           const Gradients<float>&, const Workers&);
template void pull_cascade(const Cascade&, const double*, const double*, const double*,
                           const Gradients<double>&, const Workers&);

}  // namespace jfft
