// Overlap-save convolution, with each block kept in cache from its load to its store. The taps are
// real, so two blocks go through one complex transform as its real and imaginary parts. Both come
// from one row, so that no row's NaN or rounding error reaches another.
#include "fir/blocks.h"

#include "support/scratch.h"

namespace jfft {

template <class T>
void run_blocks(const Fir& fir, size_t block, const T* taps, const T* input, T* output,
                const Workers& workers) {
  if (fir.rows == 0 || fir.outputs == 0) return;
  const BlockPairs<T> blocks(fir, block);
  const size_t rows = fir.rows_per_filter(), pairs = blocks.pairs, bytes = blocks.line_bytes();
  prefer_huge_pages(output, fir.rows * fir.outputs * sizeof(T));

  const auto apply_filter = [&](size_t filter, const Workers& within) {
    const Scratch response(bytes);
    blocks.transform_taps(response.as<Pack<T>>(), taps + filter * fir.taps);
    within.for_each_range(rows * pairs, bytes, [&](size_t begin, size_t end) {
      const Scratch scratch(bytes);
      Pack<T>* line = scratch.as<Pack<T>>();
      for (size_t item = begin; item < end; ++item) {
        const size_t row = filter + item / pairs, pair = item % pairs;
        const T* x = input + row * fir.inputs;
        T* y = output + row * fir.outputs;
        Prefetcher ahead = blocks.following(x, y, pair);
        blocks.load_inputs(line, x, pair);
        blocks.fft->convolve(line, response.as<Pack<T>>(), ahead);
        blocks.store_outputs(line, y, pair);
      }
    });
  };
  workers.for_each_item(fir.filters(), rows * pairs * bytes, apply_filter);
}

// The real part of the cyclic correlation of two pairs is the sum of their blocks' correlations.
// The products of the spectra are added up, so that each part takes one inverse transform.
template <class T>
void correlate_blocks(const Fir& fir, size_t block, size_t parts, const T* y, const T* x, T* sums,
                      const Workers& workers) {
  if (fir.rows == 0) return;
  const BlockPairs<T> blocks(fir, block);
  const size_t packs = blocks.fft->packs(), bytes = blocks.line_bytes();
  const size_t part_bytes = ceil_div(blocks.pairs, parts) * bytes;
  workers.for_each_range(fir.rows * parts, part_bytes, [&](size_t begin, size_t end) {
    const Scratch scratch(3 * bytes);
    auto *inputs = scratch.as<Pack<T>>(), *outputs = inputs + packs, *total = outputs + packs;
    for (size_t item = begin; item < end; ++item) {
      const size_t row = item / parts, part = item % parts;
      const T *x_row = x + row * fir.inputs, *y_row = y + row * fir.outputs;
      std::fill_n(total, packs, Pack<T>{});
      const size_t last = blocks.pairs * (part + 1) / parts;
      for (size_t pair = blocks.pairs * part / parts; pair < last; ++pair) {
        Prefetcher ahead = blocks.following(x_row, y_row, pair);
        blocks.load_inputs(inputs, x_row, pair);
        blocks.fft->forward(inputs, ahead);
        blocks.load_outputs(outputs, y_row, pair);
        blocks.fft->forward(outputs, ahead);
        const T scale = T{1} / blocks.fft->size();
        for (size_t k = 0; k < packs; ++k) {
          const Pack<T> product = read_parts(outputs[k]) * scale * conj(read_parts(inputs[k]));
          write_parts(total[k], read_parts(total[k]) + product);
        }
      }
      blocks.fft->inverse(total);
      store_part<T>(total, &Pack<T>::im, sums, item * fir.taps, fir.taps);
    }
  });
}

template void run_blocks(const Fir&, size_t, const float*, const float*, float*, const Workers&);
template void run_blocks(const Fir&, size_t, const double*, const double*, double*, const Workers&);
template void correlate_blocks(const Fir&, size_t, size_t, const float*, const float*, float*,
                               const Workers&);
template void correlate_blocks(const Fir&, size_t, size_t, const double*, const double*, double*,
                               const Workers&);

}  // namespace jfft
