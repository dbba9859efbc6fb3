// A cascade of biquads with coefficients for each sample, and its gradient.
//
// With all coefficients divided by a0, a section computes
//
//   y = b0 x + z0,   z0' = b1 x - a1 y + z1,   z1' = b2 x - a2 y.
//
// The adjoint goes back in time, and from the last section to the first. If g, w0 and w1 are the
// cotangents of y, z0' and z1', then those of z0, z1 and x are
//
//   v = g - a1 w0 - a2 w1,   w0,   b0 v + b1 w0 + b2 w1.
//
// The gradients of b0, b1, b2, a1 and a2 are v x, w0 x, w1 x, -w0 y and -w1 y, each over a0.
// Scaling all six coefficients changes nothing, which gives the gradient of a0.
#include "recurrence/relay.h"

namespace jfft {
namespace {

using namespace lanes;

constexpr size_t kPerSection = 6;

struct Section {
  JFFT_INLINE explicit Section(const Wide* c)
      : scale(1 / c[3]),
        b0(c[0] * scale),
        b1(c[1] * scale),
        b2(c[2] * scale),
        a1(c[4] * scale),
        a2(c[5] * scale) {}

  Wide scale, b0, b1, b2, a1, a2;
};

JFFT_INLINE Wide advance(const Wide* coefficients, Wide* z, Wide x) {
  const Section c(coefficients);
  const Wide y = c.b0 * x + z[0];
  z[0] = (c.b1 * x + z[1]) - c.a1 * y;
  z[1] = c.b2 * x - c.a2 * y;
  return y;
}

// Returns the cotangent of the section's input, which is at `signals`, a block before its output.
// With `Gradient`, the coefficients are replaced by their gradients.
template <bool Gradient>
JFFT_INLINE Wide retreat(Wide* coefficients, Wide* w, Wide g, const Wide* signals) {
  const Section c(coefficients);
  const Wide w0 = w[0], w1 = w[1], v = (g - c.a2 * w1) - c.a1 * w0;
  const Wide pulled = c.b0 * v + (c.b1 * w0 + c.b2 * w1);
  w[0] = v;
  w[1] = w0;
  if constexpr (Gradient) {
    const Wide x = signals[0] * c.scale, y = signals[kKeptBlock] * c.scale;
    coefficients[0] = v * x;
    coefficients[1] = w0 * x;
    coefficients[2] = w1 * x;
    coefficients[3] = (c.a1 * w0 + c.a2 * w1) * y - pulled * x;
    coefficients[4] = -w0 * y;
    coefficients[5] = -w1 * y;
  }
  return pulled;
}

template <bool Gradient, class T>
void pull_sections(const Varying& filter, const VaryingOperands<T>& operands, const T* outputs,
                   const VaryingGradients<T>& gradients, const Workers& workers) {
  const size_t width = filter.width, sections = width / kPerSection, length = filter.length;
  const auto step = [&, width, sections](const Spots& spots, size_t count, Wide* state, Wide* g) {
    Wide *const signals = g + kKeptBlock, *const batch = signals + (sections + 1) * kKeptBlock;
    signal_at(filter, gradients.output, spots).read(0, count, -1, g);
    if constexpr (Gradient) {
      signal_at(filter, operands.input, spots).read(0, count, -1, signals);
      for (size_t s = 0; s < sections; ++s) {
        Streams(outputs + s * length, sections * length, 1, spots)
            .read(0, count, -1, signals + (s + 1) * kKeptBlock);
      }
    }
    const auto coefficients = coefficients_at(filter, operands.coefficients, spots);
    const Streams wanted(gradients.coefficients, Gradient * length * width, Gradient * width,
                         spots);
    for_each_batch<-1>(count, [&](size_t first, size_t size) JFFT_INLINE_LAMBDA {
      coefficients.read(first, size, -1, batch);
      for (size_t s = sections; s-- > 0;) {
        Wide w[] = {state[2 * s], state[2 * s + 1]};
        for (size_t t = size; t-- > 0;) {
          g[first + t] = retreat<Gradient>(batch + t * width + s * kPerSection, w, g[first + t],
                                           signals + s * kKeptBlock + first + t);
        }
        state[2 * s] = w[0];
        state[2 * s + 1] = w[1];
      }
      if constexpr (Gradient) wanted.write(first, size, -1, batch);
    });
    signal_at(filter, gradients.input, spots).write(0, count, -1, g);
  };
  const size_t scratch = (sections + 2) * kKeptBlock + kBatchOfSamples * width;
  run_relay(filter, 2 * sections, scratch, true, gradients.final, gradients.initial, workers, step);
}

}  // namespace

template <class T>
void VaryingBiquads::run(const Varying& filter, const VaryingOperands<T>& operands, T* outputs,
                         T* final, const Workers& workers) {
  const size_t width = filter.width, sections = width / kPerSection, length = filter.length;
  prefer_huge_pages(outputs, filter.rows * filter.outputs * length * sizeof(T));
  // The scratch holds a block of the input, one of each section's output, and a batch.
  const auto step = [&, width, sections](const Spots& spots, size_t count, Wide* state, Wide* x) {
    Wide* const batch = x + (sections + 1) * kKeptBlock;
    signal_at(filter, operands.input, spots).read(0, count, 1, x);
    const auto coefficients = coefficients_at(filter, operands.coefficients, spots);
    for_each_batch<1>(count, [&](size_t first, size_t size) JFFT_INLINE_LAMBDA {
      coefficients.read(first, size, 1, batch);
      for (size_t s = 0; s < sections; ++s) {
        Wide *const input = x + s * kKeptBlock + first, z[] = {state[2 * s], state[2 * s + 1]};
        for (size_t t = 0; t < size; ++t) {
          input[kKeptBlock + t] = advance(batch + t * width + s * kPerSection, z, input[t]);
        }
        state[2 * s] = z[0];
        state[2 * s + 1] = z[1];
      }
    });
    for (size_t i = 0; i < filter.outputs; ++i) {
      Streams(outputs + i * length, filter.outputs * length, 1, spots)
          .write(0, count, 1, batch - (filter.outputs - i) * kKeptBlock);
    }
  };
  const size_t scratch = (sections + 1) * kKeptBlock + kBatchOfSamples * width;
  run_relay(filter, 2 * sections, scratch, false, operands.initial, final, workers, step);
}

template <class T>
void VaryingBiquads::pull(const Varying& filter, const VaryingOperands<T>& operands,
                          const T* outputs, const VaryingGradients<T>& gradients,
                          const Workers& workers) {
  const size_t signal_bytes = filter.rows * filter.length * sizeof(T);
  prefer_huge_pages(gradients.input, signal_bytes);
  if (!gradients.coefficients) {
    return pull_sections<false>(filter, operands, outputs, gradients, workers);
  }
  prefer_huge_pages(gradients.coefficients, signal_bytes * filter.width);
  pull_sections<true>(filter, operands, outputs, gradients, workers);
}

template void VaryingBiquads::run(const Varying&, const VaryingOperands<float>&, float*, float*,
                                  const Workers&);
template void VaryingBiquads::run(const Varying&, const VaryingOperands<double>&, double*, double*,
                                  const Workers&);
template void VaryingBiquads::pull(const Varying&, const VaryingOperands<float>&, const float*,
                                   const VaryingGradients<float>&, const Workers&);
template void VaryingBiquads::pull(const Varying&, const VaryingOperands<double>&, const double*,
                                   const VaryingGradients<double>&, const Workers&);

}  // namespace jfft
