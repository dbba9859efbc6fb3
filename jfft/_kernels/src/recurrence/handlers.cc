// The XLA handlers of the recursive filters.
#include <stdexcept>
#include <vector>

#include "recurrence/recurrence.h"
#include "support/handler.h"

namespace jfft {
namespace {

// Coefficients and states are doubles beside a signal of either precision. Reading a buffer of
// floats as doubles would run past its end.
double* doubles(const ffi::AnyBuffer& buffer) {
  if (buffer.element_type() != ffi::F64) {
    throw std::invalid_argument("coefficients and states must be float64");
  }
  return data(double{}, buffer);
}

// Returns a state buffer, or null if the call has none.
double* optional_doubles(const ffi::RemainingArgs& inputs, size_t index = 0) {
  return inputs.empty() ? nullptr : doubles(inputs.get<ffi::AnyBuffer>(index).value());
}

double* optional_doubles(const ffi::RemainingRets& outputs) {
  return outputs.empty() ? nullptr : doubles(*outputs.get<ffi::AnyBuffer>(0).value());
}

Cascade cascade_of(const Input& input, const Input& coefficients, bool is_backwards) {
  return {size_of(input, 0, -1), last_size(input), size_of(coefficients, -3, -2),
          last_size(coefficients) - 1, is_backwards};
}

// A filter that does not start at rest has its state as one more operand and one more result.
ffi::Error cascade(ffi::ThreadPool pool, Input input, Input coefficients,
                   ffi::RemainingArgs initial, Output output, ffi::RemainingRets final,
                   bool is_backwards) {
  return guarded("recursive filter", input, [&](auto scalar) {
    const Cascade filter = cascade_of(input, coefficients, is_backwards);
    run_cascade(filter, doubles(coefficients), data(scalar, input), optional_doubles(initial),
                data(scalar, *output), optional_doubles(final), workers_on(pool));
  });
}

ffi::Error settled(ffi::ThreadPool pool, Input input, Input coefficients, Output output,
                   bool is_backwards) {
  return guarded("recursive filter", input, [&](auto scalar) {
    const Cascade filter = cascade_of(input, coefficients, is_backwards);
    const double* sections = doubles(coefficients);
    const std::vector<double> initial = settled_states(filter, sections, data(scalar, input));
    run_cascade(filter, sections, data(scalar, input), initial.data(), data(scalar, *output),
                nullptr, workers_on(pool));
  });
}

// With a state, the further operands are the initial state and the cotangent of the final one.
ffi::Error pullback(ffi::ThreadPool pool, Input cotangent, Input input, Input coefficients,
                    ffi::RemainingArgs states, Output input_gradient, Output coefficient_gradient,
                    ffi::RemainingRets state_gradient, bool is_backwards) {
  return guarded("gradient of a recursive filter", input, [&](auto scalar) {
    const Cascade filter = cascade_of(input, coefficients, is_backwards);
    const Gradients<decltype(scalar)> gradients{
        data(scalar, cotangent), optional_doubles(states, 1), data(scalar, *input_gradient),
        doubles(*coefficient_gradient), optional_doubles(state_gradient)};
    pull_cascade(filter, doubles(coefficients), data(scalar, input), optional_doubles(states),
                 gradients, workers_on(pool));
  });
}

ffi::Error varying(ffi::ThreadPool pool, Input input, Input feedback, Output output,
                   bool is_backwards) {
  return guarded("time-varying filter", input, [&](auto scalar) {
    const Cascade filter{size_of(input, 0, -1), last_size(input), 1, last_size(feedback),
                         is_backwards};
    run_varying(filter, data(scalar, feedback), data(scalar, input), data(scalar, *output),
                workers_on(pool));
  });
}

}  // namespace

JFFT_HANDLER(jfft_cascade_v2, cascade,
             with_pool()
                 .Arg<Input>()
                 .Arg<Input>()
                 .RemainingArgs()
                 .Ret<ffi::AnyBuffer>()
                 .RemainingRets()
                 .Attr<bool>("is_backwards"));

JFFT_HANDLER(
    jfft_settled_v1, settled,
    with_pool().Arg<Input>().Arg<Input>().Ret<ffi::AnyBuffer>().Attr<bool>("is_backwards"));

JFFT_HANDLER(jfft_pullback_v2, pullback,
             with_pool()
                 .Arg<Input>()
                 .Arg<Input>()
                 .Arg<Input>()
                 .RemainingArgs()
                 .Ret<ffi::AnyBuffer>()
                 .Ret<ffi::AnyBuffer>()
                 .RemainingRets()
                 .Attr<bool>("is_backwards"));

JFFT_HANDLER(
    jfft_varying_v1, varying,
    with_pool().Arg<Input>().Arg<Input>().Ret<ffi::AnyBuffer>().Attr<bool>("is_backwards"));

}  // namespace jfft
