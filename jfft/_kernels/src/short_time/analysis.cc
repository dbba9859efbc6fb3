// From a signal to its spectra, or straight to their levels while each spectrum is in cache.
#include "dft/columns.h"
#include "short_time/frames.h"

namespace jfft {
namespace {

// Calls finish(row, first_frame, frames, work) on each run of `width` frames, whose spectra are
// in consecutive work arrays.
template <class T, class Finish>
void for_each_run(const ShortTime& task, const Frames<T>& frames, size_t width, const T* signal,
                  const T* window, const Workers& workers, Finish finish) {
  const size_t runs = ceil_div(task.frames, width), work_vectors = frames.plan().work_vectors();
  const size_t work_bytes = width / kLanes<T> * work_vectors * kVectorBytes;
  workers.for_each_range(task.rows * runs, work_bytes, [&](size_t begin, size_t end) {
    const Scratch scratch(work_bytes);
    Vector<T>* work = scratch.as<Vector<T>>();
    for (size_t item = begin; item < end; ++item) {
      const size_t row = item / runs, first = item % runs * width;
      const size_t count = std::min(width, task.frames - first);
      for (size_t done = 0; done < count; done += kLanes<T>) {
        frames.analyze(signal + row * task.length, window + task.window_of(row), first + done,
                       std::min(kLanes<T>, count - done), work + done / kLanes<T> * work_vectors);
      }
      finish(row, first, count, work);
    }
  });
}

// Calls take(k, level) for each bin of a vector of spectra.
template <class T, class Take>
JFFT_INLINE void for_each_level(const LanePlan<T>& plan, const Levels<T>& levels,
                                const Vector<T>* work, Take take) {
  const Slot* slots = plan.outputs().data();
  const size_t n = plan.spec().n, bins = plan.spec().bins();
  const T gain = static_cast<T>(levels.interior_gain);
  const bool is_power = levels.exponent == 2;
  for (size_t k = 0; k < bins; ++k) {
    const Vector<T> re = work[slots[2 * k]], im = work[slots[2 * k] + 1];
    const Vector<T> power = re * re + im * im, level = is_power ? power : square_root<T>(power);
    take(k, k == 0 || 2 * k == n ? level : level * gain);
  }
}

template <class T>
void measure_pooled(const ShortTime& task, const Levels<T>& levels, const T* signal,
                    const T* window, T* result, const Workers& workers) {
  const Frames<T> frames(task);
  const size_t bins = task.spec.bins(), runs = ceil_div(task.frames, levels.pooled);
  const size_t run_bytes = levels.pooled * task.spec.n * sizeof(T);
  workers.for_each_range(task.rows * runs, run_bytes, [&](size_t begin, size_t end) {
    const Scratch scratch((bins + frames.plan().work_vectors()) * kVectorBytes);
    Vector<T>*sums = scratch.as<Vector<T>>(), *work = sums + bins;
    for (size_t item = begin; item < end; ++item) {
      const size_t row = item / runs, run = item % runs;
      const size_t stop = std::min(task.frames, (run + 1) * levels.pooled);
      std::fill(sums, sums + bins, Vector<T>{});
      for (size_t first = run * levels.pooled; first < stop; first += kLanes<T>) {
        const size_t count = std::min(kLanes<T>, stop - first);
        frames.analyze(signal + row * task.length, window + task.window_of(row), first, count,
                       work);
        for_each_level(frames.plan(), levels, work, [=](size_t k, Vector<T> level) {
          if (count == kLanes<T>) {
            sums[k] += level;
          } else {
            sums[k][0] += sum_of_lanes<T>(level, count);
          }
        });
      }
      for (size_t k = 0; k < bins; ++k) {
        result[(row * bins + k) * runs + run] = sum_of_lanes<T>(sums[k]);
      }
    }
  });
}

// The bins on which a filter is not zero.
struct Support {
  size_t begin, end;
};

template <class T>
std::vector<Support> supports_of(const Levels<T>& levels, size_t bins) {
  std::vector<Support> supports(levels.bands, {0, bins});
  for (size_t band = 0; band < levels.bands; ++band) {
    const T* filter = levels.filters + band * bins;
    auto& [begin, end] = supports[band];
    while (begin < end && filter[begin] == 0) ++begin;
    while (begin < end && filter[end - 1] == 0) --end;
  }
  return supports;
}

}  // namespace

template <class T>
void analyze(const ShortTime& task, const T* signal, const T* window, T* spectra,
             const Workers& workers) {
  const Frames<T> frames(task);
  const LanePlan<T>& plan = frames.plan();
  const size_t row_scalars = task.spec.output_scalars() * task.frames;
  prefer_huge_pages(spectra, task.rows * row_scalars * sizeof(T));
  for_each_run(task, frames, panel_vectors<T>(plan.work_vectors()) * kLanes<T>, signal, window,
               workers, [&](size_t row, size_t first, size_t count, const Vector<T>* work) {
                 const Panel panel{count, 2 * task.frames, plan.work_vectors(), false};
                 store_columns(spectra + row * row_scalars + 2 * first, panel, plan.outputs(), work,
                               T{1});
               });
}

template <class T>
void measure(const ShortTime& task, const Levels<T>& levels, const T* signal, const T* window,
             T* result, const Workers& workers) {
  if (levels.pooled > 0) return measure_pooled(task, levels, signal, window, result, workers);
  const Frames<T> frames(task);
  const LanePlan<T>& plan = frames.plan();
  const size_t bins = task.spec.bins(), lines = levels.filters ? levels.bands : bins;
  const std::vector<Support> supports = supports_of(levels, bins);
  std::vector<Slot> in_order(lines);
  for (size_t line = 0; line < lines; ++line) in_order[line] = static_cast<Slot>(line);
  prefer_huge_pages(result, task.rows * lines * task.frames * sizeof(T));

  const auto finish = [&](size_t row, size_t first, size_t count, const Vector<T>* work) {
    const size_t vectors = ceil_div(count, kLanes<T>);
    const Scratch scratch((vectors * lines + bins) * kVectorBytes);
    Vector<T>*results = scratch.as<Vector<T>>(), *unfiltered = results + vectors * lines;
    for (size_t i = 0; i < vectors; ++i) {
      Vector<T>*line = results + i * lines, *level = levels.filters ? unfiltered : line;
      for_each_level(plan, levels, work + i * plan.work_vectors(),
                     [=](size_t k, Vector<T> value) JFFT_INLINE_LAMBDA { level[k] = value; });
      for (size_t band = 0; band < levels.bands; ++band) {
        const T* filter = levels.filters + band * bins;
        Vector<T> sum{};
        for (size_t k = supports[band].begin; k < supports[band].end; ++k) {
          sum += level[k] * filter[k];
        }
        line[band] = sum;
      }
    }
    store_columns(result + row * lines * task.frames + first, {count, task.frames, lines, true},
                  in_order, results, T{1});
  };
  for_each_run(task, frames, panel_vectors<T>(plan.work_vectors()) * kLanes<T>, signal, window,
               workers, finish);
}

template void analyze(const ShortTime&, const float*, const float*, float*, const Workers&);
template void analyze(const ShortTime&, const double*, const double*, double*, const Workers&);
template void measure(const ShortTime&, const Levels<float>&, const float*, const float*, float*,
                      const Workers&);
template void measure(const ShortTime&, const Levels<double>&, const double*, const double*,
                      double*, const Workers&);

}  // namespace jfft
