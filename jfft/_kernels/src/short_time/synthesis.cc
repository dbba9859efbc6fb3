// From spectra to a signal, by overlap-add.
//
// Each thread owns a stretch of the signal, and also computes the few earlier frames that reach
// into it, so no two threads write to the same sample. Frames are added into a buffer that slides
// along and stays in cache. They always fall into the same vectors, so the order of the additions
// does not depend on the number of threads.
#include "dft/columns.h"
#include "short_time/frames.h"

namespace jfft {
namespace {

// The samples [begin, end) of one row.
template <class T>
void synthesize_stretch(const ShortTime& task, const Frames<T>& frames, const T* spectra,
                        const T* window, T* signal, int64_t begin, int64_t end) {
  const LanePlan<T>& plan = frames.plan();
  const size_t vectors = panel_vectors<T>(plan.work_vectors());
  const size_t width = std::min(vectors * kLanes<T>, task.frames);
  const size_t tail = task.window + kLanes<T>, capacity = width * task.hop + tail;
  const Scratch scratch(vectors * plan.work_vectors() * kVectorBytes), buffer(capacity * sizeof(T));
  Vector<T>* work = scratch.as<Vector<T>>();
  T* sums = buffer.as<T>();
  std::fill(sums, sums + capacity, T{0});

  int64_t written = begin;
  const auto flush = [&](int64_t origin, size_t count) {
    const int64_t start = std::clamp(origin, written, end);
    const int64_t stop = std::clamp<int64_t>(origin + count, start, end);
    std::fill(signal + written, signal + start, T{0});
    if (start < stop) std::copy(sums + (start - origin), sums + (stop - origin), signal + start);
    written = stop;
  };

  const size_t reach = std::max<int64_t>(begin - task.start - int64_t(task.window), 0);
  size_t first = reach / task.hop / kLanes<T> * kLanes<T>;
  while (first < task.frames && task.start_of(first) < end) {
    const size_t count = std::min(width, task.frames - first), passed = count * task.hop;
    const Panel panel{count, 2 * task.frames, plan.work_vectors(), false};
    load_columns(spectra + 2 * first, panel, plan.inputs(), work);
    for (size_t done = 0; done < count; done += kLanes<T>) {
      frames.synthesize(work + done / kLanes<T> * plan.work_vectors(), window,
                        std::min(kLanes<T>, count - done), sums + done * task.hop);
    }
    flush(task.start_of(first), passed);
    std::copy(sums + passed, sums + passed + tail, sums);
    std::fill(sums + tail, sums + passed + tail, T{0});
    first += count;
  }
  flush(task.start_of(first), tail);
  std::fill(signal + written, signal + end, T{0});
}

}  // namespace

template <class T>
void synthesize(const ShortTime& task, const T* spectra, const T* window, T* signal,
                const Workers& workers) {
  constexpr size_t kStretchesPerThread = 4, kLeastOverlaps = 8;
  if (task.rows == 0) return;
  const Frames<T> frames(task);
  const size_t row_scalars = task.spec.input_scalars() * task.frames;
  const size_t threads = workers.threads_for(task.rows * row_scalars * sizeof(T));
  const size_t shortest = kLeastOverlaps * (task.window + kLanes<T> * task.hop);
  const size_t wanted = threads > 1 ? ceil_div(kStretchesPerThread * threads, task.rows) : 1;
  const size_t stretches = std::clamp<size_t>(task.length / shortest, 1, wanted);
  prefer_huge_pages(signal, task.rows * task.length * sizeof(T));
  workers.for_each_range(
      task.rows * stretches, row_scalars * sizeof(T) / stretches, [&](size_t begin, size_t end) {
        for (size_t item = begin; item < end; ++item) {
          const size_t row = item / stretches, stretch = item % stretches;
          synthesize_stretch(task, frames, spectra + row * row_scalars,
                             window + task.window_of(row), signal + row * task.length,
                             task.length * stretch / stretches,
                             task.length * (stretch + 1) / stretches);
        }
      });
}

template void synthesize(const ShortTime&, const float*, const float*, float*, const Workers&);
template void synthesize(const ShortTime&, const double*, const double*, double*, const Workers&);

}  // namespace jfft
