// Takes the rows of a matrix one vector at a time, and prefetches those that come next.
#pragma once

#include <algorithm>

#include "dft/lane_io.h"
#include "support/scratch.h"
#include "support/workers.h"

namespace jfft {

// The input and the output of a pass over rows, each with the scalars from one row to the next.
template <class T>
struct RowPass {
  const T* input;
  size_t input_stride;
  T* output;
  size_t output_stride;

  const T* source(size_t row) const { return input + row * input_stride; }
  T* target(size_t row) const { return output + row * output_stride; }

  // Fetches the rows after these, during loops that visit `packs` packs.
  Prefetcher prefetch_after(size_t row, size_t count, size_t packs) const {
    // A block that is larger would push the one in use out of the second-level cache.
    constexpr size_t kLargestBytes = 160 << 10;
    const size_t input_bytes = count * input_stride * sizeof(T);
    if (packs == 0 || input_bytes > kLargestBytes) return {};
    return {source(row), input_bytes, target(row), count * output_stride * sizeof(T), packs};
  }
};

// Loads each vector of rows into the slots `plan.inputs()`, calls compute(row, count, work, ahead),
// and stores the slots `plan.outputs()` times `scale`.
template <class T, class Plan, class Compute>
void for_each_vector_of_rows(const Plan& plan, const RowPass<T>& pass, size_t rows, T scale,
                             const Workers& workers, Compute compute) {
  const size_t packs = packs_visited_in_rows<T>(plan.inputs().size()) + plan.packs_visited() +
                       packs_visited_in_rows<T>(plan.outputs().size());
  const size_t vector_bytes = std::max(pass.input_stride, pass.output_stride) * kVectorBytes;
  workers.for_each_range(ceil_div(rows, kLanes<T>), vector_bytes, [&](size_t begin, size_t end) {
    const Scratch scratch(plan.work_vectors() * kVectorBytes);
    Vector<T>* work = scratch.as<Vector<T>>();
    for (size_t row = begin * kLanes<T>; row < end * kLanes<T>; row += kLanes<T>) {
      const size_t count = std::min(kLanes<T>, rows - row);
      Prefetcher ahead = pass.prefetch_after(row, count, packs);
      load_rows(pass.source(row), Rows<T>(count, pass.input_stride), plan.inputs(), work, ahead);
      compute(row, count, work, ahead);
      store_rows(pass.target(row), Rows<T>(count, pass.output_stride), plan.outputs(), work, scale,
                 ahead);
    }
  });
}

}  // namespace jfft
