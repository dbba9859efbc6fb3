// From the cotangent of a spectrogram to that of its signal.
//
// Each vector of frames is analysed again, multiplied by the cotangent and synthesised while it is
// in cache. That costs less than reading back a complex spectrogram that the forward pass wrote.
#include "short_time/filter_bank.h"
#include "short_time/levels.h"
#include "short_time/overlap_add.h"
#include "short_time/spectra.h"

namespace jfft {

template <class T>
void pull_back_levels(const ShortTime& task, const Levels<T>& levels, const T* signal,
                      const T* window, const T* cotangent, T* gradient, const Workers& workers) {
  constexpr size_t kRunVectors = kRunFrames / kLanes<T>;
  const Spectra<T> spectra(task);
  const size_t bins = task.spec.bins();
  const size_t lines = levels.filters ? levels.bands : bins;
  const size_t work_vectors = spectra.work_vectors();
  const TransposedBank<T> bank(levels, bins);
  const std::vector<Slot> in_order = slots_in_order(lines);

  // Leaves the cotangent of each vector of frames in `lines` vectors, with zeros in unused lanes.
  const auto load_run = [&](size_t row, size_t first, size_t count, Vector<T>* run) {
    if (levels.pooled == 0) {
      const T* source = cotangent + row * lines * task.frames + first;
      return load_columns(source, {count, task.frames, lines, true}, in_order, run);
    }
    for (size_t done = 0; done < count; done += kLanes<T>) {
      const Vector<T> is_used = ones_in_first_lanes<T>(count - done);
      for (size_t k = 0; k < bins; ++k) *run++ = is_used * cotangent[row * bins + k];
    }
  };

  const auto add = [&](size_t row, size_t first, size_t count, Vector<T>* work, T* sums) {
    Vector<T>*back = work + work_vectors, *run = back + work_vectors;
    const T* weights = window + task.window_of(row);
    load_run(row, first, count, run);
    for (size_t done = 0; done < count; done += kLanes<T>, run += lines) {
      const size_t lanes = std::min(kLanes<T>, count - done);
      spectra.analyze(signal + row * task.length, weights, first + done, lanes, work);
      const bool is_power = levels.exponent == 2, is_filtered = levels.filters;
      const T edge_gain = levels.exponent, gain = edge_gain * levels.interior_gain;
      const auto gradient_of = [=, &bank](size_t k, Pack<T> bin,
                                          bool is_interior) JFFT_INLINE_LAMBDA {
        const Vector<T> slope =
            (is_filtered ? bank.at(k, run) : run[k]) * (is_interior ? gain : edge_gain);
        if (!is_power) bin = direction_of<T>(bin);
        return Pack<T>{bin.re * slope, bin.im * slope};
      };
      spectra.add_gradient(work, gradient_of, weights, lanes, back, sums + done * task.hop);
    }
  };
  overlap_add(task, kRunFrames, 2 * work_vectors + kRunVectors * lines, gradient, workers, add);
}

template void pull_back_levels(const ShortTime&, const Levels<float>&, const float*, const float*,
                               const float*, float*, const Workers&);
template void pull_back_levels(const ShortTime&, const Levels<double>&, const double*,
                               const double*, const double*, double*, const Workers&);

}  // namespace jfft
