// Builds a signal from overlapping frames, on several threads.
//
// Each thread owns a stretch of the signal, and also computes the few earlier frames that reach
// into it, so no two threads write to the same sample. Frames are added into a buffer that slides
// along and stays in cache. They always fall into the same vectors, so the order of the additions
// does not depend on the number of threads.
#pragma once

#include <algorithm>
#include <array>

#include "short_time/short_time.h"
#include "support/scratch.h"
#include "support/simd.h"

namespace jfft {

// The samples [begin, end) of one row, from add(first_frame, frames, sums). They are passed in
// order to write(start, stop, samples), which is given no samples where they are zeros.
template <class T, class Add, class Write>
void overlap_add_stretch(const ShortTime& task, size_t width, int64_t begin, int64_t end, Add add,
                         Write write) {
  const size_t tail = task.window + kLanes<T>;
  const size_t capacity = std::min(width, task.frames) * task.hop + tail;
  const Scratch buffer(capacity * sizeof(T));
  T* sums = buffer.as<T>();
  std::fill(sums, sums + capacity, T{0});

  int64_t written = begin;
  const auto flush = [&](int64_t origin, size_t count) {
    const int64_t start = std::clamp(origin, written, end);
    const int64_t stop = std::clamp<int64_t>(origin + count, start, end);
    write(written, start, nullptr);
    if (start < stop) write(start, stop, sums + (start - origin));
    written = stop;
  };

  const size_t reach = std::max<int64_t>(begin - task.start - int64_t(task.window), 0);
  const size_t needed = ceil_div(std::max<int64_t>(end - task.start, 0), task.hop);
  const size_t last = std::min(needed, task.frames);
  size_t first = reach / task.hop / kLanes<T> * kLanes<T>;
  while (first < last) {
    const size_t count = std::min(width, last - first), passed = count * task.hop;
    add(first, count, sums);
    flush(task.start_of(first), passed);
    std::copy(sums + passed, sums + passed + tail, sums);
    std::fill(sums + tail, sums + passed + tail, T{0});
    first += count;
  }
  flush(task.start_of(first), tail);
  write(written, end, nullptr);
}

// The samples [begin, end) of a row or of a margin beside it.
template <class T>
struct Span {
  T* samples;
  int64_t begin, end;

  // Takes its share of the samples [start, stop), which are zeros if there is no source.
  void write(int64_t start, int64_t stop, const T* source) const {
    const int64_t from = std::max(start, begin), to = std::min(stop, end);
    if (from >= to) return;
    T* target = samples + (from - begin);
    source ? std::copy_n(source + (from - start), to - from, target)
           : std::fill_n(target, to - from, T{0});
  }
};

// Writes every row of the signal. add(row, first_frame, frames, work, sums) has to add a run of at
// most `width` frames to the samples from `sums` on, as Frames::synthesize does. `width` is a whole
// number of vectors, and `work` is scratch memory of `work_vectors`. If the signal is reflected,
// what falls on its mirror images is kept in margins, and added to the samples they show at the
// end.
template <class T, class Add>
void overlap_add(const ShortTime& task, size_t width, size_t work_vectors, T* signal,
                 const Workers& workers, Add add) {
  constexpr size_t kStretchesPerThread = 4, kLeastOverlaps = 8;
  if (task.rows == 0) return;
  const size_t row_bytes = task.spec.n * task.frames * sizeof(T);
  const size_t threads = workers.threads_for(task.rows * row_bytes);
  const size_t shortest = kLeastOverlaps * (task.window + kLanes<T> * task.hop);
  const size_t wanted = threads > 1 ? ceil_div(kStretchesPerThread * threads, task.rows) : 1;
  const size_t stretches = std::clamp<size_t>(task.length / shortest, 1, wanted);
  prefer_huge_pages(signal, task.rows * task.length * sizeof(T));

  const int64_t length = task.length, reach = task.start_of(task.frames - 1) + int64_t(task.window);
  const int64_t before = task.is_reflected ? std::max<int64_t>(-task.start, 0) : 0;
  const int64_t after = task.is_reflected ? std::max<int64_t>(reach - length, 0) : 0;
  const Scratch margins(task.rows * (before + after) * sizeof(T));
  const auto margins_of = [&](size_t row) {
    T* samples = margins.as<T>() + row * (before + after);
    return std::array{Span<T>{samples, -before, 0},
                      Span<T>{samples + before, length, length + after}};
  };

  const auto write_stretches = [&](size_t begin, size_t end) {
    const Scratch scratch(work_vectors * kVectorBytes);
    for (size_t item = begin; item < end; ++item) {
      const size_t row = item / stretches, stretch = item % stretches;
      const auto bound = [&](size_t i) {
        return int64_t((before + length + after) * i / stretches) - before;
      };
      overlap_add_stretch<T>(
          task, width, bound(stretch), bound(stretch + 1),
          [&](size_t first, size_t count, T* sums) {
            add(row, first, count, scratch.as<Vector<T>>(), sums);
          },
          [&](int64_t start, int64_t stop, const T* source) {
            Span<T>{signal + row * length, 0, length}.write(start, stop, source);
            for (const Span<T>& margin : margins_of(row)) margin.write(start, stop, source);
          });
    }
  };
  workers.for_each_range(task.rows * stretches, row_bytes / stretches, write_stretches);

  for (size_t row = 0; row < task.rows; ++row) {
    for (const Span<T>& margin : margins_of(row)) {
      for (int64_t at = margin.begin; at < margin.end; ++at) {
        signal[row * length + task.mirror_of(at)] += margin.samples[at - margin.begin];
      }
    }
  }
}

}  // namespace jfft
