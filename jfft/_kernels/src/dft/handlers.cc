// The XLA handler of the DFT.
#include "dft/dft.h"
#include "support/handler.h"

namespace jfft {
namespace {

ffi::Error dft(ffi::ThreadPool pool, Input input, Output output, ffi::Span<const int64_t> axes,
               int64_t sign, int64_t interior_weight, double scale) {
  return guarded("DFT", input, [&](auto scalar) {
    const Kind kind = is_real(input)     ? Kind::kRealToHalf
                      : is_real(*output) ? Kind::kHalfToReal
                                         : Kind::kComplex;
    const auto shape = input.dimensions();
    const size_t n = (kind == Kind::kHalfToReal ? output->dimensions() : shape)[axes.back()];
    const Dft problem{{shape.begin(), shape.end()},
                      {axes.begin(), axes.end()},
                      {kind, n, int(sign), int(interior_weight)},
                      scale};
    run_dft(problem, data(scalar, input), data(scalar, *output), workers_on(pool));
  });
}

}  // namespace

JFFT_HANDLER(jfft_dft_v1, dft,
             with_pool()
                 .Arg<Input>()
                 .Ret<ffi::AnyBuffer>()
                 .Attr<ffi::Span<const int64_t>>("axes")
                 .Attr<int64_t>("sign")
                 .Attr<int64_t>("interior_weight")
                 .Attr<double>("scale"));

}  // namespace jfft
