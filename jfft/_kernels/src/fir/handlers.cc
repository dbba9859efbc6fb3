// The XLA handlers of the finite filter, of its adjoint in the taps, and of many filters at once.
#include "fir/fir.h"
#include "support/handler.h"

namespace jfft {
namespace {

Fir fir_of(const Input& taps, const Input& x, const Input& y, int64_t up, int64_t down,
           int64_t offset) {
  const auto length = [](const Input& buffer) { return buffer.dimensions().back(); };
  return {size_of(x, 0, -1),
          taps.dimensions().size() > 1,
          length(taps),
          length(x),
          length(y),
          up,
          down,
          offset};
}

ffi::Error fir(ffi::ThreadPool pool, Input input, Input taps, Output output, int64_t up,
               int64_t down, int64_t offset, int64_t block) {
  return guarded("finite filter", input, [&](auto scalar) {
    const Fir filter = fir_of(taps, input, *output, up, down, offset);
    const auto *h = data(scalar, taps), *x = data(scalar, input);
    block > 0 ? run_blocks(filter, block, h, x, data(scalar, *output), workers_on(pool))
              : run_fir(filter, h, x, data(scalar, *output), workers_on(pool));
  });
}

ffi::Error lags(ffi::ThreadPool pool, Input x, Input y, Output sums, int64_t offset,
                int64_t block) {
  return guarded("correlation", x, [&](auto scalar) {
    const Fir filter = fir_of(*sums, x, y, 1, 1, offset);
    const size_t parts = size_of(*sums, -2, -1);
    const auto *outputs = data(scalar, y), *inputs = data(scalar, x);
    auto* totals = data(scalar, *sums);
    block > 0 ? correlate_blocks(filter, block, parts, outputs, inputs, totals, workers_on(pool))
              : correlate(filter, parts, outputs, inputs, totals, workers_on(pool));
  });
}

ffi::Error many_filters(ffi::ThreadPool pool, Input input, Input taps, Output output) {
  return guarded("continuous wavelet transform", input, [&](auto scalar) {
    const auto shape = taps.dimensions();
    const ManyFilters filters{size_of(input, 0, -1), input.dimensions().back(), shape[0], shape[1],
                              !is_real(taps)};
    run_many_filters(filters, data(scalar, taps), data(scalar, input), data(scalar, *output),
                     workers_on(pool));
  });
}

}  // namespace

JFFT_HANDLER(jfft_many_filters_v1, many_filters,
             with_pool().Arg<Input>().Arg<Input>().Ret<ffi::AnyBuffer>());

JFFT_HANDLER(jfft_fir_v1, fir,
             with_pool()
                 .Arg<Input>()
                 .Arg<Input>()
                 .Ret<ffi::AnyBuffer>()
                 .Attr<int64_t>("up")
                 .Attr<int64_t>("down")
                 .Attr<int64_t>("offset")
                 .Attr<int64_t>("block"));

JFFT_HANDLER(jfft_correlate_v2, lags,
             with_pool()
                 .Arg<Input>()
                 .Arg<Input>()
                 .Ret<ffi::AnyBuffer>()
                 .Attr<int64_t>("offset")
                 .Attr<int64_t>("block"));

}  // namespace jfft
