// The XLA handler of the sliding median.
#include "median/median.h"
#include "support/handler.h"

namespace jfft {
namespace {

ffi::Error median(ffi::ThreadPool pool, Input keys, Output places, ffi::Span<const int64_t> starts,
                  ffi::Span<const int64_t> lengths) {
  return guarded("median", keys, [&](auto) {
    Median filter{size_of(keys, 0, -1), last_size(keys), last_size(*places), {}};
    for (size_t i = 0; i < starts.size(); ++i) {
      filter.runs.push_back({size_t(starts[i]), size_t(lengths[i])});
    }
    const auto run = [&](auto key) {
      locate_medians(filter, data(key, keys), data(int32_t{}, *places), workers_on(pool));
    };
    keys.element_type() == ffi::U32 ? run(uint32_t{}) : run(uint64_t{});
  });
}

}  // namespace

JFFT_HANDLER(jfft_median_v1, median,
             with_pool()
                 .Arg<Input>()
                 .Ret<ffi::AnyBuffer>()
                 .Attr<ffi::Span<const int64_t>>("starts")
                 .Attr<ffi::Span<const int64_t>>("lengths"));

}  // namespace jfft
