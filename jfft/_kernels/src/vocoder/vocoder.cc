// The phase vocoder, with no angles: a sum of phase differences is a product of unit numbers.
//
// One vector pass splits a row into magnitudes and the turns from each frame to the next. A scalar
// pass then multiplies those up. Both are in double precision, so the product stays on the circle.
#include "vocoder/vocoder.h"

#include <vector>

#include "short_time/levels.h"
#include "support/scratch.h"

namespace jfft {
namespace {

constexpr size_t kWidth = kLanes<double>;

// Replaces the numbers with their directions, where that of zero is 1, and writes their magnitudes.
void split_polar(size_t count, double* re, double* im, double* magnitudes) {
  for (size_t i = 0; i < count; i += kWidth) {
    const Pack<double> bin{load(re + i), load(im + i)}, direction = direction_of<double>(bin);
    const Vector<double> magnitude = bin.re * direction.re + bin.im * direction.im;
    store(magnitudes + i, magnitude);
    store(re + i, magnitude == 0 ? 1 : direction.re);
    store(im + i, direction.im);
  }
}

// Replaces each direction with the turn from it to the next.
void find_turns(size_t count, double* re, double* im) {
  for (size_t i = 0; i < count; i += kWidth) {
    const Pack<double> here{load(re + i), load(im + i)}, next{load(re + i + 1), load(im + i + 1)};
    const Pack<double> turn = next * conj(here);
    store(re + i, turn.re);
    store(im + i, turn.im);
  }
}

}  // namespace

template <class T>
void stretch(const Vocoder& task, const T* spectra, T* result, const Workers& workers) {
  std::vector<size_t> sources(task.outputs);
  std::vector<double> fractions(task.outputs);
  for (size_t t = 0; t < task.outputs; ++t) {
    sources[t] = std::min(static_cast<size_t>(t * task.rate), task.frames);
    fractions[t] = t * task.rate - sources[t];
  }
  // Zeros follow the frames: the two that an output may read, and a vector for the passes.
  const size_t frames = task.frames, room = ceil_div(frames + 2, kWidth) * kWidth + kWidth;
  const size_t row_bytes = 4 * (frames + task.outputs) * sizeof(double);
  prefer_huge_pages(result, 2 * task.rows * task.outputs * sizeof(T));
  workers.for_each_range(task.rows, row_bytes, [&](size_t begin, size_t end) {
    const Scratch scratch(3 * room * sizeof(double));
    double *const re = scratch.as<double>(), *const im = re + room, *const magnitudes = im + room;
    for (size_t row = begin; row < end; ++row) {
      const T* bins = spectra + 2 * row * frames;
      for (size_t i = 0; i < frames; ++i) re[i] = bins[2 * i], im[i] = bins[2 * i + 1];
      for (size_t i = frames; i < room; ++i) re[i] = im[i] = 0;
      split_polar(room, re, im, magnitudes);
      Complex<double> phase{re[0], im[0]};
      find_turns(room - kWidth, re, im);
      T* output = result + 2 * row * task.outputs;
      for (size_t t = 0; t < task.outputs; ++t) {
        const size_t i = sources[t];
        const double magnitude =
            (1 - fractions[t]) * magnitudes[i] + fractions[t] * magnitudes[i + 1];
        output[2 * t] = static_cast<T>(magnitude * phase.re);
        output[2 * t + 1] = static_cast<T>(magnitude * phase.im);
        phase = phase * Complex<double>{re[i], im[i]};
      }
    }
  });
}

template void stretch(const Vocoder&, const float*, float*, const Workers&);
template void stretch(const Vocoder&, const double*, double*, const Workers&);

}  // namespace jfft
