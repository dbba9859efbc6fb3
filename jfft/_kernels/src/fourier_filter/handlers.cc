// The XLA handler of the Fourier filter.
#include "fourier_filter/fourier_filter.h"
#include "support/handler.h"

namespace jfft {
namespace {

ffi::Error fourier_filter(ffi::ThreadPool pool, Input input, Input response, Output output,
                          ffi::Span<const int64_t> lengths, int64_t sign) {
  return guarded("Fourier filter", input, [&](auto scalar) {
    const auto inputs = input.dimensions(), outputs = output->dimensions();
    const auto responses = response.dimensions();
    const size_t batch_rank = inputs.size() - lengths.size();
    FourierFilter filter{{},
                         is_real(input),
                         int(sign),
                         {inputs.begin(), inputs.begin() + batch_rank},
                         {responses.begin(), responses.begin() + batch_rank},
                         is_real(response)};
    for (size_t axis = batch_rank; axis < inputs.size(); ++axis) {
      filter.axes.push_back(
          {size_t(inputs[axis]), size_t(lengths[axis - batch_rank]), size_t(outputs[axis])});
    }
    run_fourier_filter(filter, data(scalar, input), data(scalar, response), data(scalar, *output),
                       workers_on(pool));
  });
}

}  // namespace

JFFT_HANDLER(jfft_fourier_filter_v1, fourier_filter,
             with_pool()
                 .Arg<Input>()
                 .Arg<Input>()
                 .Ret<ffi::AnyBuffer>()
                 .Attr<ffi::Span<const int64_t>>("lengths")
                 .Attr<int64_t>("sign"));

}  // namespace jfft
