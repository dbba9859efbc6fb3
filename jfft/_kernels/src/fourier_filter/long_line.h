// Filters one line whose length is a product n = rows * columns, in three passes over it.
//
// Read as a matrix, the line has its columns transformed. Row k of that, times the twiddles
// w^(k j), has the bins k + rows * i of the line as its spectrum. So each row makes a round trip
// with those bins of the response, and the twiddles and the first pass are then undone. The bins
// are never put in order, and every pass works in place.
//
// A real line keeps only the rows k <= rows / 2, with their real and imaginary parts in separate
// rows of the matrix. Bins above n / 2 take the conjugate of the response at n minus the bin.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "dft/split_fft.h"
#include "fourier_filter/round_trip.h"

namespace jfft {

// The split for a line. An even real one costs about as much as a complex one of half its length.
template <class T>
Split split_for_filter(size_t n, bool is_real) {
  const size_t folds = is_real && n % 2 == 0 ? 2 : 1;
  Split split = choose_split<T>(n / folds);
  // Real columns are half as wide in memory, so out of cache they should be many and short.
  if (is_real && n * sizeof(T) > kCachedMatrixBytes) std::swap(split.rows, split.columns);
  return {folds * split.rows, split.columns, split.cost};
}

template <class T>
class LongLine {
 public:
  LongLine(const FilterAxis& axis, bool is_real, int sign, Split split)
      : axis_(axis),
        is_real_(is_real),
        rows_(split.rows),
        columns_(split.columns),
        lines_(is_real ? rows_ / 2 + 1 : rows_),
        trip_({columns_, columns_, columns_}, false, sign),
        tables_(cached_plan<Tables>({int64_t(rows_), int64_t(columns_), int64_t(lines_), sign},
                                    axis.length, sign, columns_, lines_)) {
    // The samples end part of the way along a row, so the first columns hold one more each.
    for (const size_t more : {1, 0}) {
      forward_.emplace_back(forward_spec(is_real, rows_, sign));
      inverse_.emplace_back(inverse_spec(is_real, rows_, sign));
      forward_.back().pad_after(sample() * std::min(rows_, axis.inputs / columns_ + more));
      inverse_.back().crop_to(sample() * std::min(rows_, axis.outputs / columns_ + more));
      if (is_real) forward_.back().pack_half_spectrum(), inverse_.back().pack_half_spectrum();
    }
    for (size_t i = 0; is_real && i < 2 * columns_; ++i) {
      part_inputs_[i % 2].push_back(trip_.inputs()[i]);
      part_outputs_[i % 2].push_back(trip_.outputs()[i]);
    }
  }

  size_t packs_visited() const {
    const size_t moves = 2 * packs_visited_in_rows<T>(2 * columns_);
    return 2 * ceil_div(columns_, kLanes<T>) * forward_[0].packs_visited() +
           ceil_div(lines_, kLanes<T>) * (trip_.packs_visited() + moves);
  }

  // `ahead` is null unless `workers` is the calling thread alone.
  void run(const T* input, Response<T> response, T* output, const Workers& workers,
           Prefetcher* ahead) const {
    const bool fits_output = axis_.outputs == axis_.length;
    const Scratch scratch(fits_output ? 0 : bytes());
    T* matrix = fits_output ? output : scratch.as<T>();
    transform_columns(forward_, axis_.inputs, input, matrix, 1, workers, ahead);
    const Panels<T> panels(1, lines_, bytes(), trip_.array_vectors());
    panels.for_each(workers, ahead, 1,
                    [&](size_t, size_t first, size_t count, Vector<T>* work, Prefetcher& pace) {
                      filter_rows(matrix, response, first, count, work, pace);
                    });
    transform_columns(inverse_, axis_.outputs, matrix, output, T{1} / rows_, workers, ahead);
  }

  size_t bytes() const { return axis_.length * sample() * sizeof(T); }

 private:
  struct Tables final : CachedPlan {
    Tables(size_t n, int sign, size_t points, size_t lines) : twiddles(n, sign, points, lines) {}
    size_t table_bytes() const override { return twiddles.table_bytes(); }
    SplitTwiddles<T> twiddles;
  };

  // Where a vector of rows of a real line has its parts. A row with no imaginary part names its
  // real part twice, and has a zero in `has_imaginary`.
  struct Parts {
    Rows<T> real, imaginary;
    Vector<T> has_imaginary;
  };

  size_t sample() const { return is_real_ ? 1 : 2; }

  void transform_columns(const std::vector<PartialPlan<T>>& plans, size_t samples, const T* input,
                         T* output, T scale, const Workers& workers, Prefetcher* ahead) const {
    const size_t longer = samples % columns_, stride = sample() * columns_,
                 rest = sample() * longer;
    transform_partly(plans[0], input, output, {longer, stride, is_real_}, scale, workers, ahead);
    transform_partly(plans[1], input + rest, output + rest, {columns_ - longer, stride, is_real_},
                     scale, workers, ahead);
  }

  void filter_rows(T* matrix, Response<T> response, size_t first, size_t count, Vector<T>* work,
                   Prefetcher& ahead) const {
    const auto for_each_vector = [&](auto move) {
      for (size_t i = 0; i * kLanes<T> < count; ++i) {
        move(first + i * kLanes<T>, work + i * trip_.array_vectors());
      }
    };
    for_each_vector([&](size_t k, Vector<T>* array) { load_twiddled(matrix, k, array, ahead); });
    trip_.run(work, count, ahead, [&] {
      const size_t rising = is_real_ ? ceil_div(columns_, 2) : columns_;
      trip_.multiply_panel(work, count, 0, rising, ResponseMatrix<T>{response, first, rows_});
      trip_.multiply_panel(work, count, rising, columns_,
                           MirroredResponseMatrix<T>{response, axis_.length - first, rows_});
    });
    for_each_vector([&](size_t k, Vector<T>* array) { store_twiddled(matrix, k, array, ahead); });
  }

  Rows<T> rows_from(size_t k, size_t stride) const {
    return {std::min(kLanes<T>, lines_ - k), stride};
  }

  Parts parts_from(size_t first) const {
    Parts parts{rows_from(first, 1), rows_from(first, 1), {}};
    for (size_t lane = 0; lane < kLanes<T>; ++lane) {
      const size_t k = first + parts.real.offsets[lane], row = k > 0 ? 2 * k - 1 : 0;
      const bool has_imaginary = k > 0 && 2 * k < rows_;
      parts.real.offsets[lane] = row * columns_;
      parts.imaginary.offsets[lane] = (row + has_imaginary) * columns_;
      parts.has_imaginary[lane] = has_imaginary;
    }
    return parts;
  }

  void load_twiddled(const T* matrix, size_t k, Vector<T>* work, Prefetcher& ahead) const {
    Vector<T> has_imaginary = Vector<T>{} + 1;
    if (is_real_) {
      const Parts parts = parts_from(k);
      load_rows(matrix, parts.real, part_inputs_[0], work, ahead);
      load_rows(matrix, parts.imaginary, part_inputs_[1], work, ahead);
      has_imaginary = parts.has_imaginary;
    } else {
      load_rows(matrix + 2 * columns_ * k, rows_from(k, 2 * columns_), trip_.inputs(), work, ahead);
    }
    const auto twiddles = tables_->twiddles.from_line(k);
    const Slot* slots = trip_.inputs().data();
    for (size_t j = 0, end = columns_; j < end; ++j) {
      Pack<T>& value = pack_at(work + slots[2 * j]);
      value = Pack<T>{value.re, value.im * has_imaginary} * twiddles[j];
    }
  }

  void store_twiddled(T* matrix, size_t k, Vector<T>* work, Prefetcher& ahead) const {
    const auto twiddles = tables_->twiddles.from_line(k);
    const Slot* slots = trip_.outputs().data();
    for (size_t j = 0, end = columns_; j < end; ++j) {
      Pack<T>& value = pack_at(work + slots[2 * j]);
      value = value * conj(twiddles[j]);
    }
    const T scale = T{1} / columns_;
    if (is_real_) {
      // The real parts come last, so that they replace the imaginary parts that have no row.
      const Parts parts = parts_from(k);
      store_rows(matrix, parts.imaginary, part_outputs_[1], work, scale, ahead);
      store_rows(matrix, parts.real, part_outputs_[0], work, scale, ahead);
    } else {
      store_rows(matrix + 2 * columns_ * k, rows_from(k, 2 * columns_), trip_.outputs(), work,
                 scale, ahead);
    }
  }

  FilterAxis axis_;
  bool is_real_;
  size_t rows_, columns_, lines_;  // `lines_` of the rows make a round trip.
  RoundTrip<T> trip_;
  std::shared_ptr<const Tables> tables_;
  std::vector<PartialPlan<T>> forward_, inverse_;       // For the longer columns, and the others.
  std::vector<Slot> part_inputs_[2], part_outputs_[2];  // For real and for imaginary parts.
};

}  // namespace jfft
