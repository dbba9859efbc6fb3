// Chooses the route for a filter, and shares its batch among the threads.
#include "fourier_filter/fourier_filter.h"

#include "fourier_filter/long_line.h"
#include "fourier_filter/short_lines.h"
#include "fourier_filter/volume.h"

namespace jfft {
namespace {

// What the two routes cost for a line. Estimating that takes longer than a short filter.
template <class T>
struct LineCosts final : CachedPlan {
  LineCosts(size_t n, bool is_real)
      : across(lane_cost(forward_spec(is_real, n, -1).complex_length())),
        split(split_for_filter<T>(n, is_real)) {}
  size_t table_bytes() const override { return sizeof *this; }

  double across;  // For a vector of lines.
  Split split;
};

template <class T>
void filter_lines(const FourierFilter& filter, const T* input, Response<T> response, T* output,
                  const Workers& workers) {
  const FilterAxis& axis = filter.axes.front();
  const size_t rows = filter.signals(), sample = filter.scalars_per_sample();
  const auto costs = cached_plan<LineCosts<T>>({int64_t(axis.length), filter.is_real}, axis.length,
                                               filter.is_real);
  if (costs->across * ceil_div(rows, kLanes<T>) <= costs->split.cost * rows) {
    return filter_short_lines(filter, input, response, output, workers);
  }
  const LongLine<T> line(axis, filter.is_real, filter.sign, costs->split);
  const RowPass<T> pass{input, sample * axis.inputs, output, sample * axis.outputs};
  workers.for_each_item(rows, line.bytes(), [&](size_t row, const Workers& within) {
    Prefetcher ahead = pass.prefetch_after(row, 1, line.packs_visited());
    line.run(pass.source(row), response.from(filter.response_of(row) * filter.last_bins()),
             pass.target(row), within, within.is_alone() ? &ahead : nullptr);
  });
}

}  // namespace

template <class T>
void run_fourier_filter(const FourierFilter& filter, const T* input, const T* response, T* output,
                        const Workers& workers) {
  size_t scalars = filter.signals() * filter.scalars_per_sample();
  for (const FilterAxis& axis : filter.axes) scalars *= axis.outputs;
  if (scalars == 0) return;
  if (input != output) prefer_huge_pages(output, scalars * sizeof(T));
  const Response<T> responses{response, filter.has_real_response};
  if (filter.axes.size() == 1) return filter_lines(filter, input, responses, output, workers);
  const Volume<T> volume(filter);
  workers.for_each_item(filter.signals(), volume.bytes(),
                        [&](size_t signal, const Workers& within) {
                          volume.run(signal, input, responses, output, within);
                        });
}

template void run_fourier_filter(const FourierFilter&, const float*, const float*, float*,
                                 const Workers&);
template void run_fourier_filter(const FourierFilter&, const double*, const double*, double*,
                                 const Workers&);

}  // namespace jfft
