// The sums that compare two signals' spectrograms, and their gradient for the first signal.
//
// One vector of frames of the target is reduced to magnitudes, and the same frames of the
// prediction are compared with them bin by bin. The gradient does that again and goes straight on
// to the synthesis, so neither direction writes a spectrogram.
#include <array>

#include "short_time/levels.h"
#include "short_time/overlap_add.h"
#include "short_time/spectra.h"

namespace jfft {
namespace {

enum Sum { kSquaredError, kAbsoluteError, kEnergy, kLogDistance, kSums };

// One row of one signal. Its gain goes into a copy of the window.
template <class T>
struct Side {
  const T *samples, *window;
  T floor;
  T weight;  // Takes its magnitudes to the gain of the louder signal.
};

template <class T>
struct Row {
  // `windows` is room for two.
  Row(const ShortTime& task, const Comparison<T>& signals, size_t row, T* windows) {
    constexpr size_t kSides = 2;
    const T *gains = signals.scales + (2 * kSides + 1) * row, *floors = gains + kSides;
    frames = static_cast<size_t>(floors[kSides]);
    const T* window = signals.window + task.window_of(row);
    const auto side = [&](size_t i, const T* signal, T weight) {
      T* scaled = windows + i * task.window;
      for (size_t j = 0; j < task.window; ++j) scaled[j] = window[j] * gains[i];
      return Side<T>{signal + row * task.length, scaled, floors[i], weight};
    };
    ratio = gains[1] / gains[0];
    prediction = side(0, signals.prediction, std::min<T>(ratio, 1));
    target = side(1, signals.target, 1 / std::max<T>(ratio, 1));
  }

  // How many frames of a run count for this row.
  size_t counted(size_t first, size_t count) const {
    return std::min(count, frames - std::min(first, frames));
  }

  Side<T> prediction, target;
  T ratio;
  size_t frames;
};

// A NaN stays one.
template <class T>
JFFT_INLINE Vector<T> floored_magnitude(Vector<T> power, T floor) {
  return square_root<T>(power < floor ? floor : power);
}

// Leaves the magnitudes of one vector of frames in `magnitudes`.
template <class T>
void find_magnitudes(const Spectra<T>& spectra, const Side<T>& side, size_t first, size_t count,
                     Vector<T>* work, Vector<T>* magnitudes) {
  const T floor = side.floor;
  spectra.analyze(side.samples, side.window, first, count, work);
  spectra.for_each_bin(work, [=](size_t k, Pack<T> bin, bool) JFFT_INLINE_LAMBDA {
    magnitudes[k] = floored_magnitude<T>(power_of<T>(bin), floor);
  });
}

// Adds the terms of the first `count` lanes to the sums.
template <class T>
void add_terms(const Vector<T>* predicted, const Vector<T>* wanted, size_t bins, size_t count,
               Row<T> sides, std::array<double, kSums>& sums) {
  constexpr size_t kBlock = 32;  // Short sums keep the rounding small even if all terms are equal.
  const Bits<T> octaves = exponent_of<T>(Vector<T>{} + sides.ratio);
  Vector<T> squared_error{}, absolute_error{}, energy{};
  LogSum<T> logs;
  for (size_t begin = 0; begin < bins; begin += kBlock) {
    Vector<T> block_error{}, block_absolute{}, block_energy{};
    for (size_t k = begin, end = std::min(begin + kBlock, bins); k < end; ++k) {
      const Vector<T> p = predicted[k], t = wanted[k];
      const Vector<T> error = t * sides.target.weight - p * sides.prediction.weight;
      block_error += error * error;
      block_energy += t * t;
      const Bits<T> is_too_quiet = error > 0;
      block_absolute += is_too_quiet ? error : -error;
      logs.add_log_of((is_too_quiet ? t : p) / (is_too_quiet ? p : t));
      logs.add_octaves(is_too_quiet ? -octaves : octaves);
    }
    squared_error += block_error;
    absolute_error += block_absolute;
    energy += block_energy;
  }
  for (size_t lane = 0; lane < count; ++lane) {
    sums[kSquaredError] += squared_error[lane];
    sums[kAbsoluteError] += absolute_error[lane];
    sums[kEnergy] += energy[lane];
    // A LogSum takes no notice of a NaN or an infinity.
    sums[kLogDistance] += std::isfinite(squared_error[lane]) ? logs[lane] : squared_error[lane];
  }
}

}  // namespace

template <class T>
void compare(const ShortTime& task, const Comparison<T>& signals, T* sums, const Workers& workers) {
  const Spectra<T> spectra(task);
  const size_t bins = task.spec.bins(), runs = ceil_div(task.frames, kRunFrames);
  // Each run has sums of its own, so that the result does not depend on the number of threads.
  std::vector<std::array<double, kSums>> parts(task.rows * runs);
  const auto compare_run = [&](size_t row, size_t first, size_t count, Vector<T>* work) {
    Vector<T>*predicted = work + spectra.work_vectors(), *wanted = predicted + bins;
    const Scratch windows(2 * task.window * sizeof(T));
    const Row<T> sides(task, signals, row, windows.as<T>());
    count = sides.counted(first, count);
    for (size_t done = 0; done < count; done += kLanes<T>) {
      const size_t lanes = std::min(kLanes<T>, count - done);
      find_magnitudes(spectra, sides.target, first + done, lanes, work, wanted);
      find_magnitudes(spectra, sides.prediction, first + done, lanes, work, predicted);
      add_terms(predicted, wanted, bins, lanes, sides, parts[row * runs + first / kRunFrames]);
    }
  };
  for_each_run<T>(task, kRunFrames, spectra.work_vectors() + 2 * bins, workers, compare_run);
  for (size_t row = 0; row < task.rows; ++row) {
    for (size_t sum = 0; sum < kSums; ++sum) {
      double total = 0;
      for (size_t run = 0; run < runs; ++run) total += parts[row * runs + run][sum];
      sums[row * kSums + sum] = static_cast<T>(total);
    }
  }
}

// With e = a T - b P, the derivatives with respect to P are -2 b e for the squared error,
// -b sign(e) for the absolute one, and -sign(e) / P for the distance of the logarithms. That of P
// is bin / P, or zero under the floor.
template <class T>
void pull_back_comparison(const ShortTime& task, const Comparison<T>& signals, const T* cotangent,
                          T* gradient, const Workers& workers) {
  const Spectra<T> spectra(task);
  const size_t work_vectors = spectra.work_vectors();
  const auto add = [&](size_t row, size_t first, size_t count, Vector<T>* work, T* sums) {
    Vector<T>*back = work + work_vectors, *wanted = back + work_vectors;
    const Scratch windows(2 * task.window * sizeof(T));
    const Row<T> sides(task, signals, row, windows.as<T>());
    count = sides.counted(first, count);
    const T* weights = cotangent + row * kSums;
    for (size_t done = 0; done < count; done += kLanes<T>) {
      const size_t lanes = std::min(kLanes<T>, count - done);
      find_magnitudes(spectra, sides.target, first + done, lanes, work, wanted);
      spectra.analyze(sides.prediction.samples, sides.prediction.window, first + done, lanes, work);
      const Vector<T> is_used = ones_in_first_lanes<T>(lanes);
      const Vector<T> per_error = is_used * (-2 * sides.prediction.weight * weights[kSquaredError]);
      const Vector<T> per_absolute = is_used * (sides.prediction.weight * weights[kAbsoluteError]);
      const Vector<T> per_log = is_used * weights[kLogDistance];
      const auto gradient_of = [=](size_t k, Pack<T> bin, bool) JFFT_INLINE_LAMBDA {
        const Vector<T> power = power_of<T>(bin);
        const Vector<T> p = floored_magnitude<T>(power, sides.prediction.floor);
        const Vector<T> error = wanted[k] * sides.target.weight - p * sides.prediction.weight;
        const Vector<T> inverse = (power < sides.prediction.floor ? 0 : is_used) / p;
        const Vector<T> steep = per_absolute + per_log * inverse;
        const Vector<T> slope =
            per_error * error + (error < 0 ? steep : 0) - (error > 0 ? steep : 0);
        return Pack<T>{bin.re * inverse * slope, bin.im * inverse * slope};
      };
      spectra.add_gradient(work, gradient_of, sides.prediction.window, lanes, back,
                           sums + done * task.hop);
    }
  };
  overlap_add(task, kRunFrames, 2 * work_vectors + task.spec.bins(), gradient, workers, add);
}

template void compare(const ShortTime&, const Comparison<float>&, float*, const Workers&);
template void compare(const ShortTime&, const Comparison<double>&, double*, const Workers&);
template void pull_back_comparison(const ShortTime&, const Comparison<float>&, const float*, float*,
                                   const Workers&);
template void pull_back_comparison(const ShortTime&, const Comparison<double>&, const double*,
                                   double*, const Workers&);

}  // namespace jfft
