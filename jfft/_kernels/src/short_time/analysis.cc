// From a signal to its spectra, or straight to their levels while each spectrum is in cache.
#include "dft/columns.h"
#include "short_time/filter_bank.h"
#include "short_time/frames.h"
#include "short_time/levels.h"
#include "short_time/spectra.h"

namespace jfft {
namespace {

// Calls take(k, level) for each bin of a vector of spectra.
template <class T, class Take>
JFFT_INLINE void for_each_level(const Spectra<T>& spectra, const Levels<T>& levels,
                                const Vector<T>* work, Take take) {
  const T gain = static_cast<T>(levels.interior_gain);
  const bool is_power = levels.exponent == 2;
  spectra.for_each_bin(work, [=](size_t k, Pack<T> bin, bool is_interior) JFFT_INLINE_LAMBDA {
    const Vector<T> power = power_of<T>(bin), level = is_power ? power : square_root<T>(power);
    take(k, is_interior ? level * gain : level);
  });
}

template <class T>
void measure_pooled(const ShortTime& task, const Levels<T>& levels, const T* signal,
                    const T* window, T* result, const Workers& workers) {
  const Spectra<T> spectra(task);
  const size_t bins = task.spec.bins(), runs = ceil_div(task.frames, levels.pooled);
  const auto sum_run = [&](size_t row, size_t first, size_t count, Vector<T>* work) {
    Vector<T>* sums = work + spectra.work_vectors();
    std::fill(sums, sums + bins, Vector<T>{});
    for (size_t done = 0; done < count; done += kLanes<T>) {
      const size_t lanes = std::min(kLanes<T>, count - done);
      spectra.analyze(signal + row * task.length, window + task.window_of(row), first + done, lanes,
                      work);
      for_each_level(spectra, levels, work, [=](size_t k, Vector<T> level) JFFT_INLINE_LAMBDA {
        if (lanes == kLanes<T>) {
          sums[k] += level;
        } else {
          sums[k][0] += sum_of_lanes<T>(level, lanes);
        }
      });
    }
    for (size_t k = 0; k < bins; ++k) {
      result[(row * bins + k) * runs + first / levels.pooled] = sum_of_lanes<T>(sums[k]);
    }
  };
  for_each_run<T>(task, levels.pooled, spectra.work_vectors() + bins, workers, sum_run);
}

}  // namespace

template <class T>
void analyze(const ShortTime& task, const T* signal, const T* window, T* spectra,
             const Workers& workers) {
  const Frames<T> frames(task);
  const LanePlan<T>& plan = frames.plan();
  const size_t row_scalars = task.spec.output_scalars() * task.frames;
  prefer_huge_pages(spectra, task.rows * row_scalars * sizeof(T));
  const size_t vectors = panel_vectors<T>(plan.work_vectors());
  for_each_run<T>(task, vectors * kLanes<T>, vectors * plan.work_vectors(), workers,
                  [&](size_t row, size_t first, size_t count, Vector<T>* work) {
                    for (size_t done = 0; done < count; done += kLanes<T>) {
                      frames.analyze(signal + row * task.length, window + task.window_of(row),
                                     first + done, std::min(kLanes<T>, count - done),
                                     work + done / kLanes<T> * plan.work_vectors());
                    }
                    const Panel panel{count, 2 * task.frames, plan.work_vectors(), false};
                    store_columns(spectra + row * row_scalars + 2 * first, panel, plan.outputs(),
                                  work, T{1});
                  });
}

template <class T>
void measure(const ShortTime& task, const Levels<T>& levels, const T* signal, const T* window,
             T* result, const Workers& workers) {
  if (levels.pooled > 0) return measure_pooled(task, levels, signal, window, result, workers);
  const Spectra<T> spectra(task);
  const size_t bins = task.spec.bins(), lines = levels.filters ? levels.bands : bins;
  const FilterBank<T> bank(levels, bins);
  const std::vector<Slot> in_order = slots_in_order(lines);
  prefer_huge_pages(result, task.rows * lines * task.frames * sizeof(T));

  // Only the levels of a run wait for its store, so all its frames can share one work array.
  const size_t vectors = panel_vectors<T>(lines), width = vectors * kLanes<T>;
  const size_t scratch_vectors = spectra.work_vectors() + bins + vectors * lines;
  for_each_run<T>(
      task, width, scratch_vectors, workers,
      [&](size_t row, size_t first, size_t count, Vector<T>* work) {
        Vector<T>*unfiltered = work + spectra.work_vectors(), *results = unfiltered + bins;
        for (size_t done = 0; done < count; done += kLanes<T>) {
          Vector<T>*line = results + done / kLanes<T> * lines,
          *level = levels.filters ? unfiltered : line;
          spectra.analyze(signal + row * task.length, window + task.window_of(row), first + done,
                          std::min(kLanes<T>, count - done), work);
          for_each_level(spectra, levels, work,
                         [=](size_t k, Vector<T> value) JFFT_INLINE_LAMBDA { level[k] = value; });
          bank.apply(level, line);
        }
        store_columns(result + row * lines * task.frames + first, {count, task.frames, lines, true},
                      in_order, results, T{1});
      });
}

template void analyze(const ShortTime&, const float*, const float*, float*, const Workers&);
template void analyze(const ShortTime&, const double*, const double*, double*, const Workers&);
template void measure(const ShortTime&, const Levels<float>&, const float*, const float*, float*,
                      const Workers&);
template void measure(const ShortTime&, const Levels<double>&, const double*, const double*,
                      double*, const Workers&);

}  // namespace jfft
