// The XLA handlers of spreading and interpolation, and of the sort that prepares their points.
#include <algorithm>
#include <numeric>
#include <vector>

#include "spread/spread.h"
#include "support/handler.h"

namespace jfft {
namespace {

// Each set of points has its own leading indices, and the same polynomials.
ffi::Error gridding(ffi::ThreadPool pool, Input input, Input cells, Input offsets, Input order,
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
                    order.element_count() ? data(uint32_t{}, order) : nullptr,
                    last_size(polynomials),
                    size_of(polynomials, -2, -1),
                    data(scalar, polynomials)};
    std::copy_n(grids.dimensions().end() - rank, rank, all.shape.end() - rank);
    const size_t in = 2 * input.element_count() / sets, out = 2 * output->element_count() / sets;
    workers_on(pool).for_each_item(sets, (in + out) * sizeof(T), [&](size_t set, auto& workers) {
      Gridding<T> one = all;
      one.cells += set * rank * all.points;
      one.offsets += set * rank * all.points;
      if (one.order) one.order += set * all.points;
      run_gridding(one, data(scalar, input) + set * in, data(scalar, *output) + set * out, workers);
    });
  });
}

// Writes the order that sorts each row of keys, and keeps equal ones as they came.
ffi::Error counting_sort(Input keys, Output order, int64_t count) {
  return guarded("sort of the points", keys, [&](auto) {
    const size_t length = last_size(keys);
    for (size_t start = 0; start < keys.element_count(); start += length) {
      const uint32_t* const row = data(uint32_t{}, keys) + start;
      uint32_t* const sorted = data(uint32_t{}, *order) + start;
      const auto key = [&](size_t i) { return std::min<size_t>(row[i], count - 1); };
      std::vector<uint32_t> places(count);
      for (size_t i = 0; i < length; ++i) ++places[key(i)];
      std::exclusive_scan(places.begin(), places.end(), places.begin(), uint32_t{0});
      for (size_t i = 0; i < length; ++i) sorted[places[key(i)]++] = uint32_t(i);
    }
  });
}

}  // namespace

JFFT_HANDLER(jfft_counting_sort_v1, counting_sort,
             ffi::Ffi::Bind().Arg<Input>().Ret<ffi::AnyBuffer>().Attr<int64_t>("count"));

JFFT_HANDLER(jfft_spread_v2, gridding,
             with_pool()
                 .Arg<Input>()
                 .Arg<Input>()
                 .Arg<Input>()
                 .Arg<Input>()
                 .Arg<Input>()
                 .Ret<ffi::AnyBuffer>()
                 .Attr<bool>("is_spread"));

}  // namespace jfft
