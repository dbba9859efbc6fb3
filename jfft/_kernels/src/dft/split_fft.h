// The four-step algorithm, for a line whose length is a product n = rows * columns.
//
// Read as a matrix, the line has its columns transformed; entry (k, j) is multiplied by w^(k j);
// and the matrix is stored transposed. Transforming the columns of that, in place, leaves the bins
// in their natural order. Both passes run across lanes. A short line stays in the first-level
// cache throughout, and a long one crosses memory twice with its panels shared among the threads.
//
// The transposed store needs a second line to go to. Where there is none, and rows is a multiple of
// columns, the matrix is instead put back where it was and then transposed as a stack of squares.
#pragma once

#include <cmath>
#include <limits>

#include "dft/columns.h"
#include "dft/line_fft.h"
#include "dft/radices.h"
#include "dft/split_twiddles.h"
#include "dft/square_transpose.h"

namespace jfft {

struct Split {
  size_t rows, columns;
  double cost;
};

template <class T>
Split choose_split(size_t n) {
  // Long columns make narrow panels, which read a line that is not in cache in short runs.
  constexpr double kRunCost = 80;
  const bool is_cached = n * sizeof(Complex<T>) <= kCachedMatrixBytes;
  const auto pass_cost = [&](size_t points, size_t lines) {
    const double runs = is_cached ? 0 : 1.0 * points / panel_vectors<T>(2 * points);
    return ceil_div(lines, kLanes<T>) * (lane_cost(points) + kRunCost * runs);
  };
  Split best{1, n, std::numeric_limits<double>::infinity()};
  for (size_t columns = 1; columns * columns <= n; ++columns) {
    if (n % columns != 0) continue;
    const size_t rows = n / columns;
    const double cost = pass_cost(rows, columns) + pass_cost(columns, rows);
    if (cost <= best.cost) best = {rows, columns, cost};
  }
  return best;
}

// Below this, a second line is cheap scratch that saves a pass.
constexpr size_t kLongLineBytes = 2 << 20;

// The split that needs no second line, if the length has a large enough square factor for the work
// arrays to be small beside it. Otherwise the usual one.
inline Split split_for_in_place(Split usual) {
  constexpr size_t kLeastSide = 128;
  const size_t n = usual.rows * usual.columns;
  for (size_t side = static_cast<size_t>(std::sqrt(n)); side >= kLeastSide; --side) {
    if (n % (side * side) == 0) return {n / side, side, usual.cost};
  }
  return usual;
}

template <class T>
class SplitFft final : public LineFft<T> {
 public:
  SplitFft(Split split, int sign)
      : rows_(split.rows),
        columns_(split.columns),
        first_({Kind::kComplex, rows_, sign, 1}),
        second_({Kind::kComplex, columns_, sign, 1}),
        twiddles_(rows_ * columns_, sign, rows_, columns_) {}

  void run(const T* input, T* output, T scale, const Workers& workers,
           Prefetcher* ahead) const override {
    if (input != output) return run(input, output, output, scale, workers, ahead);
    const size_t bytes = rows_ * columns_ * sizeof(Complex<T>);
    if (bytes > kLongLineBytes && rows_ % columns_ == 0)
      return run_in_place(output, scale, workers);
    const Scratch middle(bytes);
    run(input, middle.as<T>(), output, scale, workers, ahead);
  }

  size_t packs_visited() const override {
    return ceil_div(columns_, kLanes<T>) *
               (first_.packs_visited() + packs_visited_in_rows<T>(2 * rows_)) +
           ceil_div(rows_, kLanes<T>) * second_.packs_visited();
  }

  size_t table_bytes() const override {
    return first_.table_bytes() + second_.table_bytes() + twiddles_.table_bytes();
  }

 private:
  void run(const T* input, T* middle, T* output, T scale, const Workers& workers,
           Prefetcher* ahead) const {
    for_each_panel(first_, input, 1, columns_, workers, ahead,
                   [&](size_t, size_t first, size_t count, Vector<T>* work, Prefetcher& pace) {
                     for (size_t j = first; j < first + count; j += kLanes<T>) {
                       store_twiddled(middle, j, work, pace);
                       work += first_.work_vectors();
                     }
                   });
    transform_columns<T>(second_, middle, output, 1, rows_, scale, workers, ahead);
  }

  void run_in_place(T* line, T scale, const Workers& workers) const {
    // Bin k = square * columns + i goes to row (i, square), which the transpose turns into order.
    const size_t squares = rows_ / columns_;
    const auto put_back = [&](size_t, size_t first, size_t count, Vector<T>* work, Prefetcher&) {
      for (size_t k = 0; k < rows_; ++k) {
        T* row = line + 2 * columns_ * (k % columns_ * squares + k / columns_);
        const Vector<T>* parts = work + first_.outputs()[2 * k];
        for (size_t j = first; j < first + count; j += kLanes<T>, parts += first_.work_vectors()) {
          store_pack(row + 2 * j, Pack<T>{parts[0], parts[1]} * twiddles_.from_line(j)[k],
                     std::min(kLanes<T>, columns_ - j));
        }
      }
    };
    for_each_panel(first_, line, 1, columns_, workers, nullptr, put_back);
    transpose_squares(line, columns_, squares, workers);
    transform_columns<T>(second_, line, line, 1, rows_, scale, workers, nullptr);
  }

  // Stores the vector of columns that starts at j as rows of `middle`.
  void store_twiddled(T* middle, size_t j, const Vector<T>* work, Prefetcher& ahead) const {
    const Slot* slots = first_.outputs().data();
    const auto twiddles = twiddles_.from_line(j);
    const auto read = [=](size_t i) JFFT_INLINE_LAMBDA {
      const Vector<T>* parts = work + slots[i];
      return Pack<T>{parts[0], parts[1]} * twiddles[i / 2];
    };
    const Rows<T> rows(std::min(kLanes<T>, columns_ - j), 2 * rows_);
    store_rows_from(middle + 2 * rows_ * j, rows, 2 * rows_, read, ahead);
  }

  size_t rows_, columns_;
  LanePlan<T> first_, second_;
  SplitTwiddles<T> twiddles_;
};

}  // namespace jfft
