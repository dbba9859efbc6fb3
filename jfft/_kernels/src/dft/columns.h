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

// How the columns of some matrices are cut into panels.
template <class T>
class Panels {
 public:
  // `matrix_bytes` is the memory that one matrix spans, and a column needs `work_vectors`.
  Panels(size_t matrices, size_t columns, size_t matrix_bytes, size_t work_vectors)
      : matrices_(matrices),
        columns_(columns),
        work_vectors_(work_vectors),
        vectors_(matrix_bytes <= kCachedMatrixBytes ? 1 : panel_vectors<T>(work_vectors)) {}

  // Calls body(matrix, first_column, columns, work, ahead) for each panel. `work` holds a work
  // array for each vector of columns, and `spares` more. On one thread, `ahead` goes on from where
  // the caller had it.
  template <class Body>
  void for_each(const Workers& workers, Prefetcher* ahead, size_t spares, Body body) const {
    const size_t width = vectors_ * kLanes<T>, panels = ceil_div(columns_, width);
    const size_t work_bytes = work_vectors_ * kVectorBytes;
    workers.for_each_range(
        matrices_ * panels, vectors_ * work_bytes, [&](size_t begin, size_t end) {
          const Scratch scratch((vectors_ + spares) * work_bytes);
          Prefetcher idle;
          size_t matrix = begin ? begin / panels : 0, first = (begin - matrix * panels) * width;
          for (size_t item = begin; item < end; ++item) {
            body(matrix, first, std::min(width, columns_ - first), scratch.as<Vector<T>>(),
                 ahead ? *ahead : idle);
            if ((first += width) >= columns_) first = 0, ++matrix;
          }
        });
  }

 private:
  size_t matrices_, columns_, work_vectors_, vectors_;
};

// Runs the plan on each vector of a panel of that many columns.
template <class T, class Plan>
void run_on_panel(const Plan& plan, size_t columns, Vector<T>* work, Prefetcher& ahead) {
  for (size_t i = 0; i * kLanes<T> < columns; ++i) plan.run(work + i * plan.work_vectors(), ahead);
}

// Loads and transforms each panel, and leaves the storing to finish(matrix, first_column,
// columns, work, ahead).
template <class T, class Plan, class Finish>
void for_each_panel(const Plan& plan, const T* input, size_t matrices, size_t columns,
                    const Workers& workers, Prefetcher* ahead, Finish finish) {
  const auto& spec = plan.spec();
  const size_t point = spec.real_input() ? 1 : 2, matrix_scalars = spec.input_scalars() * columns;
  const Panels<T> panels(matrices, columns, matrix_scalars * sizeof(T), plan.work_vectors());
  panels.for_each(
      workers, ahead, 0,
      [&](size_t matrix, size_t first, size_t count, Vector<T>* work, Prefetcher& pace) {
        const Panel panel{count, point * columns, plan.work_vectors(), spec.real_input()};
        load_columns(input + matrix * matrix_scalars + point * first, panel, plan.inputs(), work);
        run_on_panel<T>(plan, count, work, pace);
        finish(matrix, first, count, work, pace);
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
