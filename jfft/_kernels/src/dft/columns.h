// Transforms the columns of row-major matrices, a panel at a time.
#pragma once

#include <algorithm>

#include "dft/lane_io.h"
#include "dft/lane_plan.h"
#include "support/scratch.h"
#include "support/workers.h"

namespace jfft {

// A matrix up to this size stays in the second-level cache while its columns are transformed.
constexpr size_t kCachedMatrixBytes = 512 << 10;

// How many vectors of columns to move at once in a matrix that does not stay in cache.
template <class T>
size_t panel_vectors(size_t work_vectors) {
  constexpr size_t kPanelWorkBytes = 300 << 10, kPanelRowBytes = 512;
  return std::clamp<size_t>(kPanelWorkBytes / (work_vectors * kVectorBytes), 1,
                            kPanelRowBytes / sizeof(Pack<T>));
}

// Loads and transforms each panel, and leaves the storing to finish(matrix, first_column,
// columns, work, ahead). On one thread, `ahead` goes on from where the caller had it.
template <class T, class Plan, class Finish>
void for_each_panel(const Plan& plan, const T* input, size_t matrices, size_t columns,
                    const Workers& workers, Prefetcher* ahead, Finish finish) {
  const auto& spec = plan.spec();
  const size_t point = spec.real_input() ? 1 : 2, matrix_scalars = spec.input_scalars() * columns;
  const size_t work_bytes = plan.work_vectors() * kVectorBytes;
  const bool is_cached = matrix_scalars * sizeof(T) <= kCachedMatrixBytes;
  const size_t vectors = is_cached ? 1 : panel_vectors<T>(plan.work_vectors());
  const size_t width = vectors * kLanes<T>, panels = ceil_div(columns, width);

  const size_t panel_bytes = spec.input_scalars() * width * sizeof(T);
  workers.for_each_range(matrices * panels, panel_bytes, [&](size_t begin, size_t end) {
    const Scratch scratch(vectors * work_bytes);
    Vector<T>* work = scratch.as<Vector<T>>();
    Prefetcher idle;
    Prefetcher& pace = ahead ? *ahead : idle;
    size_t matrix = begin ? begin / panels : 0, first = (begin - matrix * panels) * width;
    for (size_t item = begin; item < end; ++item) {
      const Panel panel{std::min(width, columns - first), point * columns, plan.work_vectors(),
                        spec.real_input()};
      load_columns(input + matrix * matrix_scalars + point * first, panel, plan.inputs(), work);
      for (size_t i = 0; i * kLanes<T> < panel.columns; ++i) {
        plan.run(work + i * plan.work_vectors(), pace);
      }
      finish(matrix, first, panel.columns, work, pace);
      if ((first += width) >= columns) first = 0, ++matrix;
    }
  });
}

template <class T, class Plan>
void transform_columns(const Plan& plan, const T* input, T* output, size_t matrices, size_t columns,
                       T scale, const Workers& workers, Prefetcher* ahead) {
  const auto& spec = plan.spec();
  const size_t point = spec.real_output() ? 1 : 2, matrix_scalars = spec.output_scalars() * columns;
  for_each_panel(plan, input, matrices, columns, workers, ahead,
                 [&](size_t matrix, size_t first, size_t count, Vector<T>* work, Prefetcher&) {
                   const Panel panel{count, point * columns, plan.work_vectors(),
                                     spec.real_output()};
                   store_columns(output + matrix * matrix_scalars + point * first, panel,
                                 plan.outputs(), work, scale);
                 });
}

}  // namespace jfft
