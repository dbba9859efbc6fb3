// Runs one cascade in each lane of a vector of doubles.
//
// A block of samples is transposed into cache, passes through the sections, and is transposed back.
// Each section waits on its own last result, so several run in one loop to fill that time.
#pragma once

#include <algorithm>

#include "recurrence/recurrence.h"
#include "support/denormals.h"
#include "support/scratch.h"
#include "support/simd.h"

namespace jfft {

// A stretch of a signal. Without an output, only the state is advanced.
template <class T>
struct Lane {
  const double* coefficients;
  const T* input;
  T* output;
  double* state;
};

namespace lanes {

using Wide = Vector<double>;
constexpr size_t kWidth = kLanes<double>, kBlock = 256, kSectionsTogether = 4;
constexpr size_t kKeptBlock = 64;  // For when each section's output has to stay in cache.

template <class T>
struct NarrowOf {
  typedef T type __attribute__((vector_size(kWidth * sizeof(T))));
};

// A lane's samples as they are stored. Floats are transposed like this, which moves half as much.
template <class T>
using Narrow = typename NarrowOf<T>::type;

// Reads `count` values from each source into its lane of `block`.
template <class T>
JFFT_INLINE void load_lanes(const T* const (&sources)[kWidth], size_t count, Wide* block) {
  size_t t = 0;
  for (; t + kWidth <= count; t += kWidth) {
    Narrow<T> tile[kWidth];
    unroll<kWidth>([&](auto i) JFFT_INLINE_LAMBDA {
      Narrow<T> samples;
      std::memcpy(&samples, sources[i] + t, sizeof samples);
      tile[i] = samples;
    });
    transpose<T>(tile);
    unroll<kWidth>([&](auto i) JFFT_INLINE_LAMBDA { block[t + i] = widen(tile[i]); });
  }
  for (; t < count; ++t) {
    for (size_t i = 0; i < kWidth; ++i) block[t][i] = sources[i][t];
  }
}

template <class T>
JFFT_INLINE void store_lanes(T* const (&targets)[kWidth], size_t count, const Wide* block) {
  size_t t = 0;
  for (; t + kWidth <= count; t += kWidth) {
    Narrow<T> tile[kWidth];
    unroll<kWidth>([&](auto i) JFFT_INLINE_LAMBDA {
      tile[i] = __builtin_convertvector(block[t + i], Narrow<T>);
    });
    transpose<T>(tile);
    unroll<kWidth>([&](auto i) JFFT_INLINE_LAMBDA {
      const Narrow<T> samples = tile[i];
      std::memcpy(targets[i] + t, &samples, sizeof samples);
    });
  }
  for (; t < count; ++t) {
    for (size_t i = 0; i < kWidth; ++i) targets[i][t] = static_cast<T>(block[t][i]);
  }
}

template <class T>
void load_block(const Lane<T> (&lanes)[kWidth], size_t first, size_t count, Wide* block) {
  const T* sources[kWidth];
  for (size_t i = 0; i < kWidth; ++i) sources[i] = lanes[i].input + first;
  load_lanes(sources, count, block);
}

template <class T>
void store_block(const Lane<T> (&lanes)[kWidth], size_t first, size_t count, const Wide* block) {
  T* targets[kWidth];
  for (size_t i = 0; i < kWidth; ++i) targets[i] = lanes[i].output + first;
  store_lanes(targets, count, block);
}

// Fetches each lane's next block while the arithmetic goes on, since the processor does not follow
// so many streams well. The addresses are integers, as they may lie outside the arrays.
class Upcoming {
 public:
  template <class T>
  Upcoming(const Lane<T> (&lanes)[kWidth], size_t first) : sample_bytes_(sizeof(T)) {
    for (size_t i = 0; i < kWidth; ++i) {
      const T *input = lanes[i].input, *output = lanes[i].output;
      blocks_[i][0] = reinterpret_cast<uintptr_t>(input) + first * sizeof(T);
      blocks_[i][1] = reinterpret_cast<uintptr_t>(output ? output : input) + first * sizeof(T);
    }
  }

  // Called for each sample of a block. The lanes take turns.
  JFFT_INLINE void fetch(size_t t) const {
    unroll<2>([&](size_t k) JFFT_INLINE_LAMBDA {
      __builtin_prefetch(reinterpret_cast<const void*>(blocks_[t % kWidth][k] + t * sample_bytes_));
    });
  }

 private:
  size_t sample_bytes_;
  uintptr_t blocks_[kWidth][2];
};

// The samples at `sample`, `sample + step` and so on are replaced by the filter's output. If it
// `Keeps`, they stay, and each section's output goes one kept block further on.
template <size_t Sections, bool Keeps>
void run_biquads(const Wide* coefficients, Wide* state, Wide* sample, ptrdiff_t step, size_t count,
                 const Upcoming& upcoming) {
  Wide z[2 * Sections], own[6 * Sections];  // Copies, which the stores below cannot alias.
  unroll<6 * Sections>([&](auto i) JFFT_INLINE_LAMBDA { own[i] = coefficients[i]; });
  unroll<2 * Sections>([&](auto i) JFFT_INLINE_LAMBDA { z[i] = state[i]; });
  for (ptrdiff_t at = 0; count > 0; --count, at += step) {
    upcoming.fetch(count - 1);
    Wide x = sample[at];
    unroll<Sections>([&](auto s) JFFT_INLINE_LAMBDA {
      const Wide *b = own + 6 * s, *a = b + 3;
      const Wide y = b[0] * x + z[2 * s];
      z[2 * s] = (b[1] * x + z[2 * s + 1]) - a[1] * y;
      z[2 * s + 1] = b[2] * x - a[2] * y;
      x = y;
      if constexpr (Keeps) sample[at + ptrdiff_t((s + 1) * kKeptBlock)] = y;
    });
    if constexpr (!Keeps) sample[at] = x;
  }
  unroll<2 * Sections>([&](auto i) JFFT_INLINE_LAMBDA { state[i] = z[i]; });
}

inline void run_any_order(const Wide* b, size_t order, Wide* z, Wide* sample, ptrdiff_t step,
                          size_t count) {
  const Wide* a = b + order + 1;
  Wide first = z[0];
  for (ptrdiff_t at = 0; count > 0; --count, at += step) {
    const Wide x = sample[at], y = b[0] * x + first;
    first = (b[1] * x + (order > 1 ? z[1] : Wide{})) - a[1] * y;
    for (size_t k = 2; k < order; ++k) z[k - 1] = (b[k] * x + z[k]) - a[k] * y;
    z[order - 1] = b[order] * x - a[order] * y;
    sample[at] = y;
  }
  z[0] = first;
}

template <bool Keeps>
void run_sections(const Cascade& cascade, const Wide* coefficients, Wide* state, Wide* block,
                  size_t count, const Upcoming& upcoming) {
  const ptrdiff_t step = cascade.is_backwards ? -1 : 1;
  Wide* start = cascade.is_backwards ? block + count - 1 : block;
  const size_t order = cascade.order, together = order == 2 ? kSectionsTogether : 1;
  for (size_t s = 0; s < cascade.sections; s += together) {
    const Wide* own = coefficients + 2 * (order + 1) * s;
    if (order != 2) run_any_order(own, order, state + order * s, start, step, count);
    unroll<kSectionsTogether>([&](auto i) {
      if (order == 2 && std::min(together, cascade.sections - s) == i + 1) {
        run_biquads<decltype(i)::value + 1, Keeps>(
            own, state + 2 * s, start + Keeps * s * kKeptBlock, step, count, upcoming);
      }
    });
  }
}

}  // namespace lanes

// Filters `length` samples of the stretches lane_at(0), ..., lane_at(count - 1).
template <class T, class LaneAt>
void run_lanes(const Cascade& cascade, size_t count, size_t length, const Workers& workers,
               LaneAt lane_at) {
  using namespace lanes;
  const size_t states = cascade.states(), values = cascade.coefficients();
  const size_t group_bytes = kWidth * length * sizeof(T) * cascade.states();
  workers.for_each_range(ceil_div(count, kWidth), group_bytes, [&](size_t begin, size_t end) {
    const FlushDenormals flush;
    const Scratch scratch((kBlock + states + values) * sizeof(Wide));
    Wide *block = scratch.as<Wide>(), *state = block + kBlock, *coefficients = state + states;
    for (size_t group = begin; group < end; ++group) {
      Lane<T> lanes[kWidth];  // Spare lanes repeat the last, and write the same values again.
      for (size_t i = 0; i < kWidth; ++i) {
        lanes[i] = lane_at(std::min(group * kWidth + i, count - 1));
        for (size_t k = 0; k < values; ++k) coefficients[k][i] = lanes[i].coefficients[k];
        for (size_t k = 0; k < states; ++k) state[k][i] = lanes[i].state[k];
      }
      for (size_t done = 0; done < length; done += kBlock) {
        const size_t size = std::min(kBlock, length - done);
        const size_t first = cascade.is_backwards ? length - done - size : done;
        load_block(lanes, first, size, block);
        const Upcoming upcoming(lanes, cascade.is_backwards ? first - kBlock : first + kBlock);
        run_sections<false>(cascade, coefficients, state, block, size, upcoming);
        if (lanes[0].output) store_block(lanes, first, size, block);
      }
      for (size_t i = 0; i < kWidth; ++i) {
        for (size_t k = 0; k < states; ++k) lanes[i].state[k] = state[k][i];
      }
    }
  });
}

}  // namespace jfft
