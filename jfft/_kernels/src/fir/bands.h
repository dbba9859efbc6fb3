// A change of rate as a product with a banded matrix.
//
// The pattern of taps repeats after a period of outputs, so one matrix takes any period's samples
// to its outputs. The matrix is cut into strips of neighbouring outputs, which go in the lanes, and
// a strip keeps only the rows that its band crosses. Several periods, from any rows of the batch,
// go through a strip together: each row of the strip is loaded once, and multiplied by one sample
// of each period. That keeps the multipliers busy, and nothing is ever summed across lanes.
//
// The corners of a strip are zeros that are not taps, and the signal is padded with zeros too.
// Those change no finite sum. A sum that is not finite is computed again without them, so that a
// NaN reaches only the outputs that depend on it.
#pragma once

#include <cmath>
#include <numeric>

#include "fir/fir.h"
#include "support/prefetch.h"
#include "support/scratch.h"
#include "support/simd.h"

namespace jfft {

template <class T>
class Bands {
 public:
  explicit Bands(const Fir& fir) : fir_(fir) {
    const int64_t shortest = fir.up / std::gcd(fir.up, fir.down);
    period_ = shortest;
    const auto idle_lanes = [&] { return (kWidth - period_ % kWidth) % kWidth; };
    while (idle_lanes() * kOutputsPerIdleLane > period_) period_ += shortest;
    advance_ = period_ / shortest * (fir.down / std::gcd(fir.up, fir.down));
    period_ = std::min(period_, fir.outputs);
    periods_ = ceil_div(fir.outputs, period_);
    strips_ = ceil_div(period_, kWidth);
    height_ = (fir.taps - 1 + (kWidth - 1) * fir.down) / fir.up + 1;
    tiles_ = ceil_div(fir.rows_per_filter() * periods_, kPeriods);
  }

  // The time for one filter, in vector multiply-adds. It is infinite if the matrix is too large.
  double cost() const {
    const double entries = 1.0 * strips_ * height_ * kWidth;
    if (entries * sizeof(T) > kMostBytes) return HUGE_VAL;
    return entries * kEntryCost + tile_cost() * tiles_;
  }

  void run(const T* taps, const T* input, T* output, const Workers& workers) const {
    const size_t tile_bytes = tile_cost() * kBytesPerMultiplyAdd;
    const auto apply_filter = [&](size_t filter, const Workers& within) {
      const size_t strip_bytes = height_ * sizeof(Row);
      const Scratch matrix(strips_ * strip_bytes);
      for (int64_t strip = 0; strip < strips_; ++strip) {
        fill_strip(strip, taps + filter * fir_.taps, matrix.as<Row>() + strip * height_);
      }
      within.for_each_range(tiles_, tile_bytes, [&](size_t begin, size_t end) {
        run_tiles(matrix.as<Row>(), input + filter * fir_.inputs, output + filter * fir_.outputs,
                  begin, end);
      });
    };
    workers.for_each_item(fir_.filters(), tiles_ * tile_bytes, apply_filter);
  }

 private:
  // A tile's twelve sums stay in registers. A wider strip takes fewer loads but has more zeros.
  static constexpr int64_t kVectors = kVectorBytes == 64 ? 1 : 2, kPeriods = 12 / kVectors;
  static constexpr int64_t kWidth = kVectors * kLanes<T>;
  static constexpr int64_t kOutputsPerIdleLane = 16;  // A period grows until it fills its strips.
  static constexpr int64_t kTermsPerSum = 512;        // Longer sums go in parts, for accuracy.
  static constexpr double kMostBytes = 16 << 20;      // Of one matrix.

  // Filling an entry, and starting and storing a strip, take as long as so many multiply-adds.
  static constexpr double kEntryCost = 3, kStripCost = 100;
  static constexpr double kBytesPerMultiplyAdd = 1;  // The workers measure work in bytes.

  struct Row {
    Vector<T> vectors[kVectors];
  };

  // One period of one row of the batch.
  struct Period {
    const T* samples;  // From `start` on, in the signal or in a padded copy.
    int64_t start;
    T* outputs;
    int64_t count;
  };

  // An integer, since a prefetch may run past the end of an array.
  static uintptr_t address_of(const T* array, int64_t index) {
    return reinterpret_cast<uintptr_t>(array) + index * sizeof(T);
  }

  // Fetches these bytes for the next tile, and returns the address that follows them.
  static uintptr_t prefetch(uintptr_t address, size_t bytes) {
    for (size_t done = 0; done < bytes; done += kCacheLineBytes) {
      __builtin_prefetch(reinterpret_cast<const void*>(address + done), 0, kIntoSecondLevel);
    }
    return address + bytes;
  }

  double tile_cost() const { return strips_ * (1.0 * height_ * kPeriods * kVectors + kStripCost); }

  // The first sample that this output reads.
  int64_t oldest(int64_t output) const {
    return floor_div(fir_.offset + output * fir_.down - fir_.taps, fir_.up) + 1;
  }

  // The sample after the last that it reads.
  int64_t past_newest(int64_t output) const {
    return floor_div(fir_.offset + output * fir_.down, fir_.up) + 1;
  }

  void fill_strip(int64_t strip, const T* taps, Row* rows) const {
    std::fill_n(rows, height_, Row{});
    const int64_t top = oldest(strip * kWidth), up = fir_.up;
    for (int64_t lane = 0; lane < kWidth; ++lane) {
      const int64_t output = strip * kWidth + lane, first = oldest(output);
      T* entry = reinterpret_cast<T*>(rows) + lane;
      int64_t at = (first - top) * kWidth;
      for (int64_t k = fir_.offset + output * fir_.down - first * up; k >= 0; k -= up) {
        entry[at] = taps[k];
        at += kWidth;
      }
    }
  }

  void run_tiles(const Row* matrix, const T* input, T* output, size_t begin, size_t end) const {
    const int64_t first = oldest(0), reach = oldest((strips_ - 1) * kWidth) - first + height_;
    const int64_t rows = fir_.rows_per_filter(), strip_advance = kWidth * fir_.down / fir_.up;
    const Scratch padded(kPeriods * reach * sizeof(T)), tops(strips_ * sizeof(int64_t));
    for (int64_t s = 0; s < strips_; ++s) tops.as<int64_t>()[s] = oldest(s * kWidth) - first;

    int64_t row = begin * kPeriods / periods_, index = begin * kPeriods % periods_;
    for (size_t tile = begin; tile < end; ++tile) {
      Period periods[kPeriods];
      for (int64_t p = 0; p < kPeriods; ++p) {
        if (row == rows) {  // The last tile is filled up with periods that store nothing.
          periods[p] = periods[0], periods[p].count = 0;
          continue;
        }
        const int64_t start = first + index * advance_, done = index * period_;
        periods[p] = {padded_window(input + row * fir_.inputs, fir_.inputs, start, reach,
                                    padded.as<T>() + p * reach),
                      start, output + row * fir_.outputs + done,
                      std::min(period_, fir_.outputs - done)};
        if (++index == periods_) index = 0, ++row;
      }
      uintptr_t next_inputs =
          address_of(input, row * fir_.inputs + index * advance_ + first + height_);
      uintptr_t next_outputs = address_of(output, row * fir_.outputs + index * period_);
      for (int64_t strip = 0; strip < strips_; ++strip) {
        next_inputs = prefetch(next_inputs, strip_advance * kPeriods * sizeof(T));
        next_outputs = prefetch(next_outputs, kWidth * kPeriods * sizeof(T));
        const Row* band = matrix + strip * height_;
        if (multiply(band, strip, tops.as<int64_t>()[strip], periods)) continue;
        for (const Period& period : periods) repair(band, strip, period);
      }
    }
  }

  // Stores one strip of each period's outputs, and returns whether they are all finite.
  JFFT_INLINE bool multiply(const Row* band, int64_t strip, int64_t top,
                            const Period* periods) const {
    const auto for_each_sum = [](auto body) JFFT_INLINE_LAMBDA {
      unroll<kPeriods>([&](auto p) JFFT_INLINE_LAMBDA {
        unroll<kVectors>([&](auto v) JFFT_INLINE_LAMBDA { body(p, v); });
      });
    };
    Vector<T> sums[kPeriods][kVectors], earlier[kPeriods][kVectors];
    for (int64_t j = 0;;) {
      const bool is_first = j == 0;
      for_each_sum([&](auto p, auto v) JFFT_INLINE_LAMBDA { sums[p][v] = Vector<T>{}; });
      for (const int64_t end = std::min(j + kTermsPerSum, height_); j < end; ++j) {
        for_each_sum([&](auto p, auto v) JFFT_INLINE_LAMBDA {
          sums[p][v] += band[j].vectors[v] * periods[p].samples[top + j];
        });
      }
      if (!is_first) {
        for_each_sum([&](auto p, auto v) JFFT_INLINE_LAMBDA { sums[p][v] += earlier[p][v]; });
      }
      if (j == height_) break;
      for_each_sum([&](auto p, auto v) JFFT_INLINE_LAMBDA { earlier[p][v] = sums[p][v]; });
    }
    Vector<T> total{};
    for_each_sum([&](auto p, auto v) JFFT_INLINE_LAMBDA {
      total += sums[p][v];
      store_clipped(periods[p].outputs, strip * kWidth + v * kLanes<T>, periods[p].count,
                    sums[p][v]);
    });
    return std::isfinite(sum_of_lanes<T>(total));
  }

  // If any of this strip of outputs is not finite, sums them again from their own terms alone.
  __attribute__((noinline)) void repair(const Row* band, int64_t strip,
                                        const Period& period) const {
    const int64_t output = strip * kWidth, count = std::min(kWidth, period.count - output);
    const auto is_finite = [](T value) { return std::isfinite(value); };
    if (count <= 0) return;
    T* y = period.outputs + output;
    if (std::all_of(y, y + count, is_finite)) return;

    // Each lane's taps lie in the rows from `low` up to `high`.
    const int64_t top = oldest(output), skipped = top - oldest(0), start = period.start + skipped;
    Vector<T> low[kVectors], high[kVectors], sums[kVectors] = {};
    for (int64_t lane = 0; lane < kWidth; ++lane) {
      low[lane / kLanes<T>][lane % kLanes<T>] = oldest(output + lane) - top;
      high[lane / kLanes<T>][lane % kLanes<T>] = past_newest(output + lane) - top;
    }
    const int64_t end = std::min(height_, fir_.inputs - start);
    for (int64_t j = std::max<int64_t>(-start, 0); j < end; ++j) {
      unroll<kVectors>([&](auto v) JFFT_INLINE_LAMBDA {
        const Vector<T> terms = band[j].vectors[v] * period.samples[skipped + j];
        sums[v] += (low[v] <= T(j)) & (T(j) < high[v]) ? terms : Vector<T>{};
      });
    }
    for (int64_t v = 0; v < kVectors; ++v) store_clipped(y, v * kLanes<T>, count, sums[v]);
  }

  const Fir& fir_;
  int64_t period_, advance_;  // The outputs of a period, and the samples from one to the next.
  int64_t periods_;           // In each row.
  int64_t strips_, height_;   // The height of a strip is its number of rows.
  size_t tiles_;              // For each filter.
};

}  // namespace jfft
