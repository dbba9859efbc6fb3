// Many filters of one real signal, by overlap-save.
//
// A line is one complex filter, or two real ones as its real and imaginary parts. The lines go in
// groups: each block of the signal is transformed once for a group, and its length suits the
// longest filter of that group, without the zeros at its ends.
#include <algorithm>

#include "fir/blocks.h"
#include "support/scratch.h"

namespace jfft {
namespace {

constexpr size_t kLinesPerGroup = 8;
constexpr size_t kLongestBlockInTaps = 8, kFewestSharedBlocks = 4;

// Returns the first and the last tap that is not zero in any of these filters, or else the middle.
template <class T>
std::pair<int64_t, int64_t> used_taps(const T* taps, int64_t filters, int64_t count,
                                      int64_t parts) {
  int64_t first = count / 2, last = first;
  for (const T* row = taps; row < taps + filters * count * parts; row += count * parts) {
    int64_t low = 0, high = count * parts - 1;
    while (low < first * parts && row[low] == 0) ++low;
    while (high > last * parts && row[high] == 0) --high;
    first = low / parts, last = high / parts;
  }
  return {first, last};
}

// Writes `count` complex samples from packs whose parts are swapped.
template <class T>
void store_swapped(const Pack<T>* packs, T* y, int64_t count) {
  constexpr int64_t kStep = kLanes<T>;
  for (; count >= kStep; count -= kStep, y += 2 * kStep) store_pack(y, swap_parts(*packs++));
  if (count > 0) store_pack(y, swap_parts(*packs), count);
}

template <class T>
void run_group(const ManyFilters& all, int64_t filters, const T* taps, const T* input, T* output,
               const Workers& workers) {
  const int64_t parts = all.is_complex ? 2 : 1, lines = ceil_div(filters * parts, 2);
  const auto [first, last] = used_taps(taps, filters, all.taps, parts);
  const int64_t count = last + 1 - first, n = all.samples;
  // Blocks go singly here, so a row of twice the length has as many pairs as this one has blocks.
  const Fir fir{all.rows, false, count, n, 2 * n, 1, 1, all.taps / 2 - first};
  const BlockPairs<T> blocks(fir, std::max<size_t>(kLongestBlockInTaps * count, 1024));
  const size_t packs = blocks.fft->packs(), bytes = blocks.line_bytes();

  const Scratch responses(lines * bytes);
  for (int64_t line = 0; line < lines; ++line) {
    Pack<T>* const response = responses.as<Pack<T>>() + line * packs;
    const T *re = taps + 2 * line * all.taps + first * parts, *im = re + all.taps;
    const T scale = T{1} / blocks.fft->size();
    std::fill_n(response, packs, Pack<T>{});
    for (int64_t k = 0; k < count; ++k) {
      Pack<T>& pack = response[k / kLanes<T>];
      const T second = all.is_complex ? re[2 * k + 1] : 2 * line + 1 < filters ? im[k] : 0;
      pack.re[k % kLanes<T>] = scale * re[parts * k], pack.im[k % kLanes<T>] = scale * second;
    }
    Prefetcher idle;
    blocks.fft->forward(response, idle);
  }

  workers.for_each_range(all.rows * blocks.pairs, lines * bytes, [&](size_t begin, size_t end) {
    const Scratch scratch(2 * bytes);
    Pack<T>*const spectrum = scratch.as<Pack<T>>(), *const result = spectrum + packs;
    const Pack<T>* const kept = result + blocks.overlap / kLanes<T>;
    for (size_t item = begin; item < end; ++item) {
      const int64_t row = item / blocks.pairs, at = item % blocks.pairs * blocks.hop;
      const int64_t outputs = std::min(blocks.hop, n - at), stride = all.rows * n;
      Prefetcher idle;
      std::fill_n(spectrum, packs, Pack<T>{});
      load_part<T>(spectrum, spectrum + packs, &Pack<T>::re, input + row * n,
                   fir.offset + at - blocks.overlap, n);
      blocks.fft->forward(spectrum, idle);
      for (int64_t line = 0; line < lines; ++line) {
        blocks.fft->inverse_of_product(result, spectrum, responses.as<Pack<T>>() + line * packs);
        T* const y = output + 2 * line * stride + (row * n + at) * parts;
        if (all.is_complex) {
          store_swapped(kept, y, outputs);
          continue;
        }
        store_part<T>(kept, &Pack<T>::im, y, 0, outputs);
        if (2 * line + 1 < filters) store_part<T>(kept, &Pack<T>::re, y, stride, outputs);
      }
    }
  });
}

}  // namespace

template <class T>
void run_many_filters(const ManyFilters& all, const T* taps, const T* input, T* output,
                      const Workers& workers) {
  const int64_t parts = all.is_complex ? 2 : 1, size = 2 * kLinesPerGroup / parts;
  const size_t outputs = all.rows * all.samples * parts;
  if (outputs == 0) return;
  prefer_huge_pages(output, all.filters * outputs * sizeof(T));
  const auto run = [&](size_t group, const Workers& within) {
    const int64_t first = group * size;
    run_group(all, std::min(size, all.filters - first), taps + first * all.taps * parts, input,
              output + first * outputs, within);
  };
  const size_t groups = ceil_div(all.filters, size);
  // The threads share a group's blocks if there are enough of those, and else take whole groups.
  if (all.rows * all.samples > kFewestSharedBlocks * kLongestBlockInTaps * all.taps) {
    for (size_t group = 0; group < groups; ++group) run(group, workers);
    return;
  }
  workers.for_each_range(groups, size * outputs * sizeof(T), [&](size_t begin, size_t end) {
    for (size_t group = begin; group < end; ++group) run(group, Workers());
  });
}

template void run_many_filters(const ManyFilters&, const float*, const float*, float*,
                               const Workers&);
template void run_many_filters(const ManyFilters&, const double*, const double*, double*,
                               const Workers&);

}  // namespace jfft
