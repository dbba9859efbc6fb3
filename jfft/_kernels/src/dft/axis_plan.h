// A transform along the middle axis of an array of shape (outer, points, inner).
//
// The lanes are filled either with different lines (LanePlan) or from a single line (LinePlan),
// whichever is estimated to cost less. Columns that are too few or too long to go across lanes
// are copied into rows first. Any transform with a spec and plans like the DFT's can use this.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>

#include "dft/columns.h"
#include "dft/lane_plan.h"
#include "dft/line_plan.h"
#include "dft/rows.h"
#include "support/table_cache.h"

namespace jfft {

template <class T, class Spec = LineSpec, class Lanes = LanePlan<T>, class Line = LinePlan<T>>
class AxisPlan {
 public:
  // Cheap, once the tables for this spec are in the cache.
  AxisPlan(const Spec& spec, size_t outer, size_t inner, bool in_place) : spec_(spec) {
    constexpr double kCopyCost = 6;  // For each point that goes into a row and back.
    const Costs costs = costs_of(spec.complex_length());
    const auto per_line = [&](size_t count) {
      return costs.across * ceil_div(count, kLanes<T>) / count;
    };
    const double as_rows = std::min(per_line(outer * inner), costs.alone);
    by_columns_ = inner > 1 && per_line(inner) <= as_rows + kCopyCost * spec.n;

    PlanParameters key = spec.key();
    if (by_columns_ || per_line(outer * inner) <= costs.alone) {
      lanes_ = cached_plan<Lanes>(key, spec);
    } else {
      key.back() = in_place && spec.n * sizeof(Complex<T>) > kLongLineBytes;
      line_ = cached_plan<Line>(key, spec, key.back());
    }
  }

  void run(const T* input, T* output, size_t outer, size_t inner, T scale,
           const Workers& workers) const {
    if (inner == 1) {
      run_rows(input, output, outer, scale, workers);
    } else if (by_columns_) {
      transform_columns(*lanes_, input, output, outer, inner, scale, workers, nullptr);
    } else {
      run_through_rows(input, output, outer, inner, scale, workers);
    }
  }

 private:
  struct Costs {
    size_t n;
    double across, alone;  // For a vector of lines, and for one line.
  };

  // Estimating them takes longer than a short transform, so each thread remembers some.
  static Costs costs_of(size_t n) {
    constexpr size_t kRemembered = 61;  // A prime, which spreads the usual lengths.
    thread_local Costs known[kRemembered];
    Costs& costs = known[n % kRemembered];
    if (costs.n != n) costs = {n, lane_cost(n), LinePlan<T>::cost(n)};
    return costs;
  }

  void run_rows(const T* input, T* output, size_t rows, T scale, const Workers& workers) const {
    const RowPass<T> pass{input, spec_.input_scalars(), output, spec_.output_scalars()};
    if (lanes_) {
      for_each_vector_of_rows(
          *lanes_, pass, rows, scale, workers,
          [&](size_t, size_t, Vector<T>* work, Prefetcher& ahead) { lanes_->run(work, ahead); });
      return;
    }
    const size_t packs = line_->packs_visited(), row_bytes = pass.input_stride * sizeof(T);
    workers.for_each_item(rows, row_bytes, [&](size_t row, const Workers& within) {
      Prefetcher ahead = pass.prefetch_after(row, 1, packs);
      line_->run(pass.source(row), pass.target(row), scale, within,
                 within.is_alone() ? &ahead : nullptr);
    });
  }

  // Calls copy(offset in the array, offset in the rows) for each point of `count` lines.
  template <class Copy>
  static void for_each_point(size_t first, size_t count, size_t points, size_t inner,
                             const Workers& workers, Copy copy) {
    constexpr size_t kRun = 64;  // Points taken from one line while its neighbours are in cache.
    const size_t run_bytes = kRun * count * sizeof(Complex<T>);
    workers.for_each_range(ceil_div(points, kRun), run_bytes, [&](size_t begin, size_t end) {
      for (size_t start = begin * kRun; start < end * kRun; start += kRun) {
        const size_t stop = std::min(points, start + kRun);
        size_t matrix = first / inner, column = first % inner;
        for (size_t row = 0; row < count; ++row) {
          const size_t origin = matrix * points * inner + column;
          for (size_t j = start; j < stop; ++j) copy(origin + j * inner, row * points + j);
          if (++column == inner) column = 0, ++matrix;
        }
      }
    });
  }

  void run_through_rows(const T* input, T* output, size_t outer, size_t inner, T scale,
                        const Workers& workers) const {
    const size_t in = spec_.input_scalars(), out = spec_.output_scalars(), lines = outer * inner;
    constexpr size_t kBlockBytes = 8 << 10;  // Short lines go together, to share the overheads.
    const size_t group = lanes_ ? kLanes<T> : kCacheLineBytes / sizeof(Complex<T>);
    const size_t block = std::min(lines, group * ceil_div(kBlockBytes, group * in * sizeof(T)));
    workers.for_each_item(
        ceil_div(lines, block), block * in * sizeof(T), [&](size_t item, const Workers& within) {
          const size_t first = item * block, count = std::min(block, lines - first);
          const Scratch source(count * in * sizeof(T));
          const bool in_place = spec_.real_input() == spec_.real_output();
          const Scratch target(in_place ? 0 : count * out * sizeof(T));
          T *rows = source.as<T>(), *results = in_place ? rows : target.as<T>();
          for_each_point(first, count, spec_.input_points(), inner, within,
                         [=, real = spec_.real_input()](size_t at, size_t in_rows) {
                           copy_point(input, at, rows, in_rows, real);
                         });
          run_rows(rows, results, count, scale, within);
          for_each_point(first, count, spec_.output_points(), inner, within,
                         [=, real = spec_.real_output()](size_t at, size_t in_rows) {
                           copy_point(results, in_rows, output, at, real);
                         });
        });
  }

  JFFT_INLINE static void copy_point(const T* source, size_t from, T* target, size_t to,
                                     bool is_real) {
    if (is_real) {
      target[to] = source[from];
    } else {
      std::memcpy(target + 2 * to, source + 2 * from, sizeof(Complex<T>));
    }
  }

  Spec spec_;
  bool by_columns_;
  std::shared_ptr<const Lanes> lanes_;
  std::shared_ptr<const Line> line_;
};

}  // namespace jfft
