// An all-pole filter with coefficients for each sample, and its gradient.
//
// The adjoint goes back in time. Once it knows u[t], which is the input's gradient, it subtracts
// a[t, k] u[t] from the cotangent of y[t - 1 - k]. What falls before the start is the gradient of
// the initial state. The gradient of a[t, k] is -u[t] y[t - 1 - k], which needs no lanes.
#include "recurrence/relay.h"

namespace jfft {
namespace {

using namespace lanes;

// Replaces the input at y with the output. The earlier outputs lie before it.
JFFT_INLINE Wide advance(const Wide* a, size_t order, Wide* y, Wide latest) {
  Wide sums[4] = {*y};
  size_t k = order;
  for (; k > 4; k -= 4) {
    unroll<4>([&](auto i) JFFT_INLINE_LAMBDA { sums[i] -= a[k - 1 - i] * *(y - (k - i)); });
  }
  Wide sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  for (; k > 1; --k) sum -= a[k - 1] * *(y - k);
  return *y = sum - a[0] * latest;
}

// Stores u[t], which is `latest`, at u, and returns u[t - 1].
JFFT_INLINE Wide retreat(const Wide* a, size_t order, Wide* u, Wide latest) {
  *u = latest;
  size_t k = 1;
  for (; k + 4 <= order; k += 4) {
    unroll<4>([&](auto i) JFFT_INLINE_LAMBDA { *(u - 1 - k - i) -= a[k + i] * latest; });
  }
  for (; k < order; ++k) *(u - 1 - k) -= a[k] * latest;
  return u[-1] - a[0] * latest;
}

// The window of `order` earlier samples and a block, and then a batch of coefficients.
size_t scratch_vectors(size_t order) { return order + kKeptBlock + kBatchOfSamples * order; }

// Writes the coefficients' gradient for `count` samples of one row, from `first` on.
template <class T>
void multiply_lags(const T* u, const T* y, const T* initial, size_t order, size_t first,
                   size_t count, T* reversed, T* gradient) {
  // Entry i is y[first + count - 2 - i], so that each sample's lags lie in rising order.
  for (size_t i = 0, end = first + count - 1; i + 1 < count + order; ++i) {
    reversed[i] = i < end ? y[end - 1 - i] : initial[i - end];
  }
  T* const end = gradient + (first + count) * order;
  for (size_t t = 0; t < count; ++t) {
    const T *lags = reversed + count - 1 - t, factor = -u[first + t];
    T* const target = gradient + (first + t) * order;
    // The last vector spills into the next sample's place, which is written afterwards.
    for (size_t k = 0; k < order; k += kLanes<T>) {
      store_clipped(target, k, end - target, factor * load(lags + k));
    }
  }
}

}  // namespace

template <class T>
void AllPole::run(const Varying& filter, const VaryingOperands<T>& operands, T* output, T* final,
                  const Workers& workers) {
  const size_t order = filter.width;
  prefer_huge_pages(output, filter.rows * filter.length * sizeof(T));
  const auto step = [&, order](const Spots& spots, size_t count, Wide* state, Wide* window) {
    Wide *const y = window + order, *const a = y + kKeptBlock, latest = state[0];
    std::reverse_copy(state, state + order, window);
    signal_at(filter, operands.input, spots).read(0, count, 1, y);
    const auto feedback = coefficients_at(filter, operands.coefficients, spots);
    for_each_batch<1>(count, [&](size_t first, size_t size) JFFT_INLINE_LAMBDA {
      feedback.read(first, size, 1, a);
      for (size_t t = 0; t < size; ++t)
        latest = advance(a + t * order, order, y + first + t, latest);
    });
    signal_at(filter, output, spots).write(0, count, 1, y);
    std::reverse_copy(window + count, y + count, state);
  };
  run_relay(filter, order, scratch_vectors(order), false, operands.initial, final, workers, step);
}

template <class T>
void AllPole::pull(const Varying& filter, const VaryingOperands<T>& operands, const T* output,
                   const VaryingGradients<T>& gradients, const Workers& workers) {
  const size_t order = filter.width, length = filter.length;
  prefer_huge_pages(gradients.input, filter.rows * length * sizeof(T));
  const auto step = [&, order](const Spots& spots, size_t count, Wide* state, Wide* window) {
    Wide *const u = window + order, *const a = u + kKeptBlock;
    std::fill_n(window, order, Wide{});
    signal_at(filter, gradients.output, spots).read(0, count, -1, u);
    for (size_t k = 0; k < order; ++k) window[order + count - 1 - k] += state[k];
    const auto feedback = coefficients_at(filter, operands.coefficients, spots);
    Wide latest = u[count - 1];
    for_each_batch<-1>(count, [&](size_t first, size_t size) JFFT_INLINE_LAMBDA {
      feedback.read(first, size, -1, a);
      for (size_t t = size; t-- > 0;) latest = retreat(a + t * order, order, u + first + t, latest);
    });
    u[-1] = latest;
    signal_at(filter, gradients.input, spots).write(0, count, -1, u);
    std::reverse_copy(window, u, state);
  };
  run_relay(filter, order, scratch_vectors(order), true, gradients.final, gradients.initial,
            workers, step);
  if (!gradients.coefficients) return;

  constexpr size_t kPiece = 1024;
  const size_t pieces = ceil_div(length, kPiece),
               piece_bytes = std::min(kPiece, length) * order * sizeof(T);
  prefer_huge_pages(gradients.coefficients, filter.rows * length * order * sizeof(T));
  workers.for_each_range(filter.rows * pieces, piece_bytes, [&](size_t begin, size_t end) {
    const FlushDenormals flush;
    std::vector<T> reversed(kPiece + order + kLanes<T>);
    for (size_t i = begin; i < end; ++i) {
      const size_t row = i / pieces, first = i % pieces * kPiece;
      multiply_lags(gradients.input + row * length, output + row * length,
                    operands.initial + row * order, order, first, std::min(kPiece, length - first),
                    reversed.data(), gradients.coefficients + row * length * order);
    }
  });
}

template void AllPole::run(const Varying&, const VaryingOperands<float>&, float*, float*,
                           const Workers&);
template void AllPole::run(const Varying&, const VaryingOperands<double>&, double*, double*,
                           const Workers&);
template void AllPole::pull(const Varying&, const VaryingOperands<float>&, const float*,
                            const VaryingGradients<float>&, const Workers&);
template void AllPole::pull(const Varying&, const VaryingOperands<double>&, const double*,
                            const VaryingGradients<double>&, const Workers&);

}  // namespace jfft
