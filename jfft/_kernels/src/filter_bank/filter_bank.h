// A bank of one or two filters along any axis, as its handlers see it.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "support/workers.h"

namespace jfft {

// The extended signal has, at a `position` past one of its ends, `weight` times its row `index`.
struct MarginTerm {
  int64_t position, index, weight;
};

// Row i of band f is the sum over k of taps[f][k] times row step i + k - lead of the extended
// signal. A signal has the shape (signals, length, columns), and a band has `outputs` for `length`.
struct BandSplit {
  int64_t signals, length, outputs, columns;
  int64_t filters, taps, step, lead;  // The step is 1 or 2, and divides the number of taps.
  std::vector<MarginTerm> terms;      // In the order of their positions.
};

template <class T>
using BandArrays = std::array<T*, 2>;

template <class T>
void split_into_bands(const BandSplit&, const T* taps, const T* signal, BandArrays<T>,
                      const Workers&);

// The transpose of `split_into_bands`.
template <class T>
void merge_bands(const BandSplit&, const T* taps, BandArrays<const T>, T* signal, const Workers&);

}  // namespace jfft
