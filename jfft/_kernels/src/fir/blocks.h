// How overlap-save cuts rows into blocks, and loads and stores those.
#pragma once

#include <cmath>
#include <limits>

#include "fir/cyclic.h"
#include "fir/fir.h"

namespace jfft {

// What a point costs besides its butterflies, counted as so many factors of 2 in the length.
constexpr double kPointOverhead = 2;

template <class T>
using PackPart = Vector<T> Pack<T>::*;

// Sets one part of the packs from `begin` up to `end` to the samples of x from `at` on. Those
// outside [0, length) are zeros.
template <class T>
void load_part(Pack<T>* begin, Pack<T>* end, PackPart<T> part, const T* x, int64_t at,
               int64_t length) {
  constexpr int64_t kStep = kLanes<T>;
  for (Pack<T>* pack = begin; pack < end;) {
    if (at >= 0 && at + kStep <= length) {
      const Pack<T>* last = pack + std::min<int64_t>(end - pack, (length - at) / kStep);
      for (; pack < last; ++pack, at += kStep) pack->*part = load(x + at);
      continue;
    }
    Vector<T> value{};
    for (int64_t i = std::max<int64_t>(-at, 0); i < std::min(kStep, length - at); ++i) {
      value[i] = x[at + i];
    }
    pack++->*part = value;
    at += kStep;
  }
}

// Writes `count` samples, if that is positive, from one part of the packs.
template <class T>
void store_part(const Pack<T>* packs, PackPart<T> part, T* y, int64_t at, int64_t count) {
  constexpr int64_t kStep = kLanes<T>;
  for (; count >= kStep; count -= kStep, at += kStep) store(y + at, packs++->*part);
  if (count > 0) store(y + at, packs->*part, count);
}

// How the rows are cut into pairs of blocks. A block's first `overlap` outputs wrap around, and
// its other `hop` outputs are kept. Both are whole vectors.
template <class T>
struct BlockPairs {
  // Takes the cheapest length up to `longest`, or the shortest that works if that is longer.
  BlockPairs(const Fir& fir, size_t longest) : fir(fir) {
    overlap = ceil_div(fir.taps - 1, kLanes<T>) * kLanes<T>;
    const double filters_per_row = fir.has_taps_per_row ? 1 : 1.0 / fir.rows;
    double least = std::numeric_limits<double>::infinity();
    size_t best_legs = 0, best_leg = 0;
    for (size_t leg = CyclicFft<T>::kShortestLeg; !best_leg || leg * kLanes<T> < longest;
         leg *= CyclicFft<T>::kRadix) {
      for (const size_t legs : CyclicFft<T>::kFirstRadices) {
        const size_t n = legs * leg * kLanes<T>;
        if (n <= size_t(overlap) || (n > longest && best_leg)) continue;
        const double transforms = 2 * ceil_div(fir.outputs, 2 * (n - overlap)) + filters_per_row;
        const double cost = transforms * n * (std::log2(n) + kPointOverhead);
        if (cost < least) least = cost, best_legs = legs, best_leg = leg;
      }
    }
    fft = cached_plan<CyclicFft<T>>({int64_t(best_legs), int64_t(best_leg)}, best_legs, best_leg);
    hop = fft->size() - overlap;
    pairs = ceil_div(fir.outputs, 2 * hop);
  }

  size_t line_bytes() const { return fft->packs() * sizeof(Pack<T>); }

  // Loads the samples of the row x that the outputs of this pair read.
  void load_inputs(Pack<T>* line, const T* x, size_t pair) const {
    const int64_t start = fir.offset + 2 * hop * int64_t(pair) - overlap;
    load_part<T>(line, line + fft->packs(), &Pack<T>::re, x, start, fir.inputs);
    load_part<T>(line, line + fft->packs(), &Pack<T>::im, x, start + hop, fir.inputs);
  }

  // Stores this pair's outputs in the row y, from a line whose parts are swapped.
  void store_outputs(const Pack<T>* line, T* y, size_t pair) const {
    const int64_t first = 2 * hop * pair, second = first + hop;
    const Pack<T>* kept = line + overlap / kLanes<T>;
    store_part<T>(kept, &Pack<T>::im, y, first, std::min(hop, fir.outputs - first));
    store_part<T>(kept, &Pack<T>::re, y, second, std::min(hop, fir.outputs - second));
  }

  // Loads this pair's outputs from the row y, with zeros for those that wrap around.
  void load_outputs(Pack<T>* line, const T* y, size_t pair) const {
    Pack<T>* kept = std::fill_n(line, overlap / kLanes<T>, Pack<T>{});
    load_part<T>(kept, line + fft->packs(), &Pack<T>::re, y, 2 * hop * pair, fir.outputs);
    load_part<T>(kept, line + fft->packs(), &Pack<T>::im, y, 2 * hop * pair + hop, fir.outputs);
  }

  // The response is divided by the length, which the inverse transform does not do.
  void transform_taps(Pack<T>* response, const T* taps) const {
    Prefetcher idle;
    std::fill_n(response, fft->packs(), Pack<T>{});
    load_part<T>(response, response + ceil_div(fir.taps, kLanes<T>), &Pack<T>::re, taps, 0,
                 fir.taps);
    fft->forward(response, idle);
    const T scale = T{1} / fft->size();
    for (size_t k = 0; k < fft->packs(); ++k)
      write_parts(response[k], read_parts(response[k]) * scale);
  }

  // Fetches the samples that follow this pair's, which may be those of the next row.
  Prefetcher following(const T* x, const T* y, size_t pair) const {
    const int64_t first = 2 * hop * pair, count = std::min(2 * hop, fir.outputs - first);
    const int64_t read = std::clamp<int64_t>(fir.offset + first, 0, fir.inputs);
    return {x + read, count * sizeof(T), y + first, count * sizeof(T), fft->packs_visited()};
  }

  const Fir& fir;
  std::shared_ptr<const CyclicFft<T>> fft;
  int64_t overlap, hop;
  size_t pairs;  // In each row.
};

}  // namespace jfft
