// The XLA handlers of the recursive filters.
#include <stdexcept>
#include <vector>

#include "recurrence/recurrence.h"
#include "recurrence/state_space.h"
#include "recurrence/varying.h"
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

// The coefficients have one row, if all rows share it, and `core` is the rank of a row.
Varying varying_of(const Input& input, const Input& coefficients, int64_t core, size_t outputs) {
  const auto rank = static_cast<int64_t>(coefficients.dimensions().size());
  return {size_of(input, 0, -1), last_size(input), size_of(coefficients, 1 - core, rank), outputs,
          size_of(coefficients, 0, -core) == 1};
}

template <class Form>
ffi::Error varying(ffi::ThreadPool pool, Input input, Input coefficients, Input initial,
                   Output outputs, Output final) {
  return guarded("time-varying filter", input, [&](auto scalar) {
    Form::run(varying_of(input, coefficients, Form::kRank, size_of(*outputs, -2, -1)),
              VaryingOperands<decltype(scalar)>{data(scalar, input), data(scalar, coefficients),
                                                data(scalar, initial)},
              data(scalar, *outputs), data(scalar, *final), workers_on(pool));
  });
}

// For the coefficients' gradient, which is the further result, the further operands are the
// filter's input, its initial state and its outputs.
template <class Form>
ffi::Error varying_pullback(ffi::ThreadPool pool, Input cotangent, Input coefficients, Input final,
                            ffi::RemainingArgs kept, Output input_gradient, Output state_gradient,
                            ffi::RemainingRets coefficient_gradient) {
  return guarded("gradient of a time-varying filter", cotangent, [&](auto scalar) {
    using T = decltype(scalar);
    const auto kept_at = [&](size_t i) {
      return kept.empty() ? nullptr : data(scalar, kept.get<Input>(i).value());
    };
    T* const wanted =
        kept.empty() ? nullptr : data(scalar, *coefficient_gradient.get<Input>(0).value());
    Form::pull(
        varying_of(cotangent, coefficients, Form::kRank, 0),
        VaryingOperands<T>{kept_at(0), data(scalar, coefficients), kept_at(1)}, kept_at(2),
        VaryingGradients<T>{data(scalar, cotangent), data(scalar, final),
                            data(scalar, *input_gradient), wanted, data(scalar, *state_gradient)},
        workers_on(pool));
  });
}

auto varying_binding() {
  return with_pool()
      .Arg<Input>()
      .Arg<Input>()
      .Arg<Input>()
      .Ret<ffi::AnyBuffer>()
      .Ret<ffi::AnyBuffer>();
}

auto varying_pullback_binding() {
  return with_pool()
      .Arg<Input>()
      .Arg<Input>()
      .Arg<Input>()
      .RemainingArgs()
      .Ret<ffi::AnyBuffer>()
      .Ret<ffi::AnyBuffer>()
      .RemainingRets();
}

ffi::Error state_space(ffi::ThreadPool pool, Input drive, Input changes, Output states,
                       bool is_backwards) {
  return guarded("state-space recurrence", drive, [&](auto scalar) {
    const StateSpace task{size_of(drive, 0, -2), last_size(drive), last_size(changes)};
    evolve(task, size_of(drive, -2, -1), is_backwards, data(scalar, drive), data(scalar, changes),
           data(scalar, *states), workers_on(pool));
  });
}

ffi::Error follower(ffi::ThreadPool pool, Input x, Input rises, Input falls, Input starts,
                    Output y) {
  return guarded("envelope follower", x, [&](auto scalar) {
    follow(StateSpace{size_of(x, 0, -1), last_size(x), 1}, data(scalar, x), data(scalar, rises),
           data(scalar, falls), data(scalar, starts), data(scalar, *y), workers_on(pool));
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

JFFT_HANDLER(jfft_all_pole_v1, varying<AllPole>, varying_binding());
JFFT_HANDLER(jfft_all_pole_pullback_v1, varying_pullback<AllPole>, varying_pullback_binding());
JFFT_HANDLER(jfft_varying_biquads_v1, varying<VaryingBiquads>, varying_binding());
JFFT_HANDLER(jfft_varying_biquads_pullback_v1, varying_pullback<VaryingBiquads>,
             varying_pullback_binding());

JFFT_HANDLER(
    jfft_state_space_v1, state_space,
    with_pool().Arg<Input>().Arg<Input>().Ret<ffi::AnyBuffer>().Attr<bool>("is_backwards"));

JFFT_HANDLER(jfft_follower_v1, follower,
             with_pool().Arg<Input>().Arg<Input>().Arg<Input>().Arg<Input>().Ret<ffi::AnyBuffer>());

}  // namespace jfft
