// One vector of frames, on its way between a signal and the work array of a LanePlan.
#pragma once

#include <memory>
#include <vector>

#include "dft/lane_io.h"
#include "dft/lane_plan.h"
#include "short_time/short_time.h"
#include "support/scratch.h"

namespace jfft {

// Calls body(row, first_frame, frames, work) on each run of `width` frames, from several threads.
// `work` is scratch memory of `work_vectors`.
template <class T, class Body>
void for_each_run(const ShortTime& task, size_t width, size_t work_vectors, const Workers& workers,
                  Body body) {
  const size_t runs = ceil_div(task.frames, width), run_bytes = width * task.spec.n * sizeof(T);
  workers.for_each_range(task.rows * runs, run_bytes, [&](size_t begin, size_t end) {
    const Scratch scratch(work_vectors * kVectorBytes);
    for (size_t item = begin; item < end; ++item) {
      const size_t first = item % runs * width;
      body(item / runs, first, std::min(width, task.frames - first), scratch.as<Vector<T>>());
    }
  });
}

template <class T>
class Frames {
 public:
  explicit Frames(const ShortTime& task) : Frames(task, task.spec) {}

  // With another transform of the same scalars, such as the complex one of half the length.
  Frames(const ShortTime& task, const LineSpec& spec)
      : task_(task), plan_(cached_plan<LanePlan<T>>(spec.key(), spec)) {
    const std::vector<Slot>& line = task.spec.real_input() ? plan_->inputs() : plan_->outputs();
    slots_.resize(line.size());
    std::rotate_copy(line.begin(), line.begin() + task.shift, line.end(), slots_.begin());
  }

  const LanePlan<T>& plan() const { return *plan_; }

  // Leaves the spectra of `count` frames in the work array.
  void analyze(const T* signal, const T* window, size_t first, size_t count,
               Vector<T>* work) const {
    const size_t size = task_.window;
    const int64_t length = task_.length;
    const bool is_inside =
        task_.start_of(first) >= 0 && task_.start_of(first + count - 1) + int64_t(size) <= length;
    const Scratch padded(is_inside ? 0 : count * size * sizeof(T));
    for (size_t i = 0; !is_inside && i < count; ++i) {
      T* frame = padded.as<T>() + i * size;
      const int64_t start = task_.start_of(first + i);
      const int64_t begin = std::max<int64_t>(start, 0);
      const int64_t end = std::min<int64_t>(start + size, length);
      if (task_.is_reflected) {
        const auto mirror = [&](int64_t from, int64_t to) {
          for (int64_t at = from; at < to; ++at) frame[at - start] = signal[task_.mirror_of(at)];
        };
        mirror(start, std::min<int64_t>(start + size, 0));
        mirror(std::max(start, length), start + size);
      } else {
        std::fill(frame, frame + size, T{0});
      }
      if (begin < end) std::copy(signal + begin, signal + end, frame + (begin - start));
    }
    const T* source = is_inside ? signal + task_.start_of(first) : padded.as<T>();
    const Rows<T> rows(count, is_inside ? task_.hop : size);

    const Slot* slots = slots_.data();
    Prefetcher idle;
    if (task_.trend_terms == 0) {
      const auto write = [=](size_t j, Vector<T> value)
                             JFFT_INLINE_LAMBDA { work[slots[j]] = value * window[j]; };
      load_rows_into(source, rows, size, write, idle);
    } else {
      const auto write = [=](size_t j, Vector<T> value)
                             JFFT_INLINE_LAMBDA { work[slots[j]] = value; };
      load_rows_into(source, rows, size, write, idle);
      remove_trend(work, [=](size_t j) JFFT_INLINE_LAMBDA { return window[j]; });
    }
    for (size_t j = size; j < slots_.size(); ++j) work[slots[j]] = Vector<T>{};
    plan_->run(work, idle);
  }

  // Adds `count` frames, from the spectra in the work array, to the samples from `sums` on. It
  // adds zeros for the other lanes, and up to a vector of them past the end of the last frame.
  void synthesize(Vector<T>* work, const T* window, size_t count, T* sums) const {
    const Slot* slots = slots_.data();
    Prefetcher idle;
    plan_->run(work, idle);
    if (task_.trend_terms == 0) {
      add([=](size_t j) JFFT_INLINE_LAMBDA { return work[slots[j]] * window[j]; }, count, sums);
    } else {
      for (size_t j = 0; j < task_.window; ++j) work[slots[j]] *= window[j];
      remove_trend(work, [](size_t) JFFT_INLINE_LAMBDA { return T{1}; });
      add([=](size_t j) JFFT_INLINE_LAMBDA { return work[slots[j]]; }, count, sums);
    }
  }

 private:
  // Subtracts the least-squares fit, and multiplies by gain(j). Sums are taken relative to the
  // middle sample, so that a large offset costs no accuracy.
  template <class Gain>
  JFFT_INLINE void remove_trend(Vector<T>* work, Gain gain) const {
    constexpr size_t kChains = 4;  // Independent sums hide the latency of an addition.
    const Slot* slots = slots_.data();
    const size_t size = task_.window;
    const T centre = static_cast<T>(size - 1) / 2;
    const Vector<T> offset = work[slots[size / 2]];
    const auto total = [&](auto term) JFFT_INLINE_LAMBDA {
      Vector<T> sums[kChains] = {};
      size_t j = 0;
      for (; j + kChains <= size; j += kChains) {
        unroll<kChains>([&](auto i) JFFT_INLINE_LAMBDA { sums[i] += term(j + i); });
      }
      for (; j < size; ++j) sums[0] += term(j);
      return (sums[0] + sums[1]) + (sums[2] + sums[3]);
    };
    const auto sample = [=](size_t j) JFFT_INLINE_LAMBDA { return work[slots[j]] - offset; };
    const Vector<T> mean = total(sample) / static_cast<T>(size);
    if (task_.trend_terms == 1 || size == 1) {
      for (size_t j = 0; j < size; ++j) work[slots[j]] = (sample(j) - mean) * gain(j);
      return;
    }
    const auto time = [=](size_t j) JFFT_INLINE_LAMBDA { return T(int32_t(j)) - centre; };
    const Vector<T> slope =
        total([&](size_t j) JFFT_INLINE_LAMBDA { return sample(j) * time(j); }) /
        static_cast<T>(size * (1.0 * size * size - 1) / 12);
    for (size_t j = 0; j < size; ++j) {
      work[slots[j]] = (sample(j) - mean - slope * time(j)) * gain(j);
    }
  }

  template <class Read>
  JFFT_INLINE void add(Read read, size_t count, T* sums) const {
    constexpr size_t kTile = kLanes<T>;
    const Rows<T> rows(count, task_.hop);
    const size_t size = task_.window;
    Vector<T> tile[kTile];
    const auto add_tile = [&](size_t first) JFFT_INLINE_LAMBDA {
      transpose<T>(tile);
      unroll<kTile>([&](auto i) JFFT_INLINE_LAMBDA {
        T* target = sums + first + rows.offsets[i];
        store(target, load(target) + tile[i]);
      });
    };
    size_t first = 0;
    for (; first + kTile <= size; first += kTile) {
      unroll<kTile>([&](auto i) JFFT_INLINE_LAMBDA { tile[i] = read(first + i); });
      add_tile(first);
    }
    if (first == size) return;
    unroll<kTile>([&](auto i) JFFT_INLINE_LAMBDA {
      tile[i] = first + i < size ? read(first + i) : Vector<T>{};
    });
    add_tile(first);
  }

  ShortTime task_;
  std::shared_ptr<const LanePlan<T>> plan_;
  std::vector<Slot> slots_;  // Of a frame's samples, and then of the zeros that pad it.
};

}  // namespace jfft
