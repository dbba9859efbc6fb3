// Filters a batch of short lines, with a different one in each lane.
#pragma once

#include <algorithm>

#include "dft/rows.h"
#include "fourier_filter/round_trip.h"

namespace jfft {

template <class T>
void filter_short_lines(const FourierFilter& filter, const T* input, Response<T> response,
                        T* output, const Workers& workers) {
  const FilterAxis& axis = filter.axes.front();
  const RoundTrip<T> trip(axis, filter.is_real, filter.sign);
  const size_t sample = filter.scalars_per_sample(), bins = trip.bins();
  const size_t response_scalars = bins * response.scalars_per_bin();

  const auto multiply = [&](size_t row, size_t count, Vector<T>* work) {
    Rows<T> rows(count, 1);
    for (size_t& offset : rows.offsets)
      offset = filter.response_of(row + offset) * response_scalars;
    const size_t first = rows.offsets[0];
    if (std::count(rows.offsets, rows.offsets + kLanes<T>, first) == kLanes<T>) {
      const Response<T> shared{response.data + first, response.is_real};
      return trip.multiply_vector(work, 0, bins,
                                  [=](size_t k) JFFT_INLINE_LAMBDA { return shared[k]; });
    }
    Vector<T>* own = work + 2 * trip.array_vectors();
    Prefetcher idle;
    const auto write = [=](size_t i, Vector<T> value) JFFT_INLINE_LAMBDA { own[i] = value; };
    load_rows_into(response.data, rows, response_scalars, write, idle);
    trip.multiply_vector(work, 0, bins, [=](size_t k) JFFT_INLINE_LAMBDA {
      return response.is_real ? Pack<T>{own[k], Vector<T>{}} : pack_at(own + 2 * k);
    });
  };
  const RowPass<T> pass{input, sample * axis.inputs, output, sample * axis.outputs};
  for_each_vector_of_rows(trip, pass, filter.signals(), T{1} / axis.length, workers,
                          [&](size_t row, size_t count, Vector<T>* work, Prefetcher& ahead) {
                            trip.run(work, count, ahead, [&] { multiply(row, count, work); });
                          });
}

}  // namespace jfft
