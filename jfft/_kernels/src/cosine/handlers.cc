// The XLA handler of the cosine and sine transforms.
#include "cosine/cosine.h"
#include "support/handler.h"

namespace jfft {
namespace {

ffi::Error cosine(ffi::ThreadPool pool, Input input, Output output, int64_t axis, int64_t type,
                  bool is_sine, double input_edge, double output_edge, double scale) {
  return guarded("cosine transform", input, [&](auto scalar) {
    const CosineSpec spec{int(type), is_sine, size_of(input, axis, axis + 1), input_edge,
                          output_edge};
    const size_t outer = size_of(input, 0, axis);
    const size_t inner = size_of(input, axis + 1, input.dimensions().size());
    run_cosine(spec, outer, inner, scale, data(scalar, input), data(scalar, *output),
               workers_on(pool));
  });
}

}  // namespace

JFFT_HANDLER(jfft_cosine_v1, cosine,
             with_pool()
                 .Arg<Input>()
                 .Ret<ffi::AnyBuffer>()
                 .Attr<int64_t>("axis")
                 .Attr<int64_t>("type")
                 .Attr<bool>("is_sine")
                 .Attr<double>("input_edge")
                 .Attr<double>("output_edge")
                 .Attr<double>("scale"));

}  // namespace jfft
