// The phase vocoder, as its handler sees it.
#pragma once

#include "support/workers.h"

namespace jfft {

// Each row holds one bin of `frames` spectra. Output t reads them at the time `t * rate`.
struct Vocoder {
  size_t rows, frames, outputs;
  double rate;
};

// From complex (rows, frames) to complex (rows, outputs).
template <class T>
void stretch(const Vocoder&, const T* spectra, T* result, const Workers&);

}  // namespace jfft
