// The kernel that transforms, multiplies and transforms back, as its handler sees it.
#pragma once

#include <cstddef>
#include <vector>

#include "support/workers.h"

namespace jfft {

// On one axis, `inputs` samples are padded with zeros to `length`, and `outputs` are kept.
struct FilterAxis {
  size_t inputs, length, outputs;

  bool is_whole() const { return inputs == length && outputs == length; }
};

// A filter along the last axes of a batch of signals. The forward transform has the kernel
// exp(sign 2 pi i j k / n). A real signal takes the response on half of the last axis.
struct FourierFilter {
  std::vector<FilterAxis> axes;
  bool is_real;
  int sign;
  std::vector<size_t> batch;           // The signals' leading axes.
  std::vector<size_t> response_batch;  // The responses' leading axes: the same sizes, or 1.
  bool has_real_response;

  size_t scalars_per_sample() const { return is_real ? 1 : 2; }
  size_t last_bins() const { return is_real ? axes.back().length / 2 + 1 : axes.back().length; }

  size_t signals() const {
    size_t count = 1;
    for (const size_t size : batch) count *= size;
    return count;
  }

  // The position, among the responses, of the one for this signal.
  size_t response_of(size_t signal) const {
    size_t position = 0, stride = 1;
    for (size_t axis = batch.size(); axis-- > 0; signal /= batch[axis]) {
      if (response_batch[axis] > 1) position += signal % batch[axis] * stride;
      stride *= response_batch[axis];
    }
    return position;
  }
};

// Complex numbers are (re, im) pairs of T. `output` may be `input`.
template <class T>
void run_fourier_filter(const FourierFilter& filter, const T* input, const T* response, T* output,
                        const Workers& workers);

}  // namespace jfft
