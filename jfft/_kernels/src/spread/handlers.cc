// The XLA handler of spreading and interpolation.
#include <algorithm>

#include "spread/spread.h"
#include "support/handler.h"

namespace jfft {
namespace {

// Each set of points has its own leading indices, and the same polynomials.
ffi::Error gridding(ffi::ThreadPool pool, Input input, Input cells, Input offsets,
                    Input polynomials, Output output, bool is_spread) {
  return guarded("non-uniform FFT", input, [&](auto scalar) {
    using T = decltype(scalar);
    const Input& grids = is_spread ? *output : input;
    const size_t sets = size_of(cells, 0, -2), rank = size_of(cells, -2, -1);
    if (output->element_count() == 0) return;
    Gridding<T> all{is_spread,
                    rank,
                    last_size(cells),
                    size_of(grids, 0, -rank) / sets,
                    {1, 1, 1},
                    data(int32_t{}, cells),
                    data(scalar, offsets),
                    last_size(polynomials),
                    size_of(polynomials, -2, -1),
                    data(scalar, polynomials)};
    std::copy_n(grids.dimensions().end() - rank, rank, all.shape.end() - rank);
    const size_t in = 2 * input.element_count() / sets, out = 2 * output->element_count() / sets;
    workers_on(pool).for_each_item(sets, (in + out) * sizeof(T), [&](size_t set, auto& workers) {
      Gridding<T> one = all;
      one.cells += set * rank * all.points;
      one.offsets += set * rank * all.points;
      run_gridding(one, data(scalar, input) + set * in, data(scalar, *output) + set * out, workers);
    });
  });
}

}  // namespace

JFFT_HANDLER(jfft_spread_v1, gridding,
             with_pool()
                 .Arg<Input>()
                 .Arg<Input>()
                 .Arg<Input>()
                 .Arg<Input>()
                 .Ret<ffi::AnyBuffer>()
                 .Attr<bool>("is_spread"));

}  // namespace jfft
