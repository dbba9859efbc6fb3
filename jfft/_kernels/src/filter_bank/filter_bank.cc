// A filter bank along any axis, in one pass and with no transpose.
//
// A row is all the samples at one place of the filtered axis, and each row of a result is a
// weighted sum of rows. Long rows fill the vector lanes by themselves. Short ones are first split
// into the even and the odd rows, after which the rows that one tap reads lie end to end. The work
// goes by tiles, and only a tile that reaches past an end of its array is copied to be extended.
#include "filter_bank/filter_bank.h"

#include <algorithm>

#include "filter_bank/rows.h"
#include "support/scratch.h"

namespace jfft {
namespace {

constexpr int64_t kShortestLongRow = 64, kMostTileColumns = 1024;
constexpr int64_t kTileSamples = 2048, kFewestTileRows = 16;

// Some rows and columns of one signal or band.
struct Tile {
  int64_t signal, begin, end, first_column, columns;

  int64_t rows() const { return end - begin; }
  Tile with_rows(int64_t from, int64_t to) const {
    return {signal, from, to, first_column, columns};
  }
};

template <class T>
struct Rows {
  T* first;
  int64_t pitch;

  T* operator[](int64_t row) const { return first + row * pitch; }
};

// All the rows of a tile's columns, in an array whose signals have `length` rows.
template <class T>
Rows<T> rows_of(const BandSplit& bank, T* array, int64_t length, const Tile& tile) {
  return {array + tile.signal * length * bank.columns + tile.first_column, bank.columns};
}

// Shares out the tiles of arrays with `length` rows. Each thread makes its own `Job` to run them.
template <class MakeJob>
void for_each_tile(const BandSplit& bank, int64_t length, const Workers& workers, MakeJob make) {
  const int64_t strips = ceil_div(bank.columns, kMostTileColumns);
  const int64_t columns = ceil_div(bank.columns, strips);
  const int64_t rows = std::min(std::max(kTileSamples / columns, kFewestTileRows), length);
  const int64_t tiles = ceil_div(length, rows);
  const size_t tile_bytes = rows * columns * sizeof(float) * bank.taps;
  workers.for_each_range(bank.signals * strips * tiles, tile_bytes, [&](size_t first, size_t last) {
    auto job = make();
    for (int64_t item = first; item < int64_t(last); ++item) {
      const int64_t begin = item % tiles * rows, strip = item / tiles % strips;
      const int64_t from = strip * bank.columns / strips, to = (strip + 1) * bank.columns / strips;
      job(Tile{item / tiles / strips, begin, std::min(begin + rows, length), from, to - from});
    }
  });
}

// A tile's rows from its first on. If any are outside [0, length), all are copied to `spare`, with
// zeros for those.
template <class T>
Rows<const T> padded(Rows<const T> rows, int64_t length, const Tile& tile, T* spare) {
  if (tile.begin >= 0 && tile.end <= length) return {rows[tile.begin], rows.pitch};
  const int64_t from = std::clamp<int64_t>(0, tile.begin, tile.end);
  const int64_t to = std::clamp(length, from, tile.end);
  const auto copy = [&](int64_t row) { return spare + (row - tile.begin) * tile.columns; };
  std::fill(spare, copy(from), T{0});
  std::fill(copy(to), copy(tile.end), T{0});
  const int64_t run = rows.pitch == tile.columns ? to - from : 1;
  for (int64_t row = from; row < to; row += run) {
    std::copy_n(rows[row], run * tile.columns, copy(row));
  }
  return {spare, tile.columns};
}

template <class T>
JFFT_INLINE void add_row(const T* source, T weight, int64_t columns, T* target) {
  int64_t at = 0;
  for (; at + int64_t(kLanes<T>) <= columns; at += kLanes<T>) {
    store(target + at, load(target + at) + weight * load(source + at));
  }
  for (; at < columns; ++at) target[at] += weight * source[at];
}

template <class T>
class Analysis {
 public:
  Analysis(const BandSplit& bank, const T* taps, const T* signal, BandArrays<T> bands)
      : bank_(bank), signal_(signal), bands_(bands) {
    sums_.sums = bank.filters;
    sums_.weights.assign(taps, taps + bank.filters * bank.taps);
    sums_.sources.resize(bank.taps);
  }

  void operator()(const Tile& tile) {
    const int64_t step = bank_.step, first = step * tile.begin - bank_.lead;
    const Tile reach = tile.with_rows(first, first + step * (tile.rows() - 1) + bank_.taps);
    const int64_t size = reach.rows() * tile.columns;
    const Scratch scratch(2 * size * sizeof(T));
    const Rows<const T> rows = extended(reach, scratch.as<T>());
    const auto targets = [&](int64_t row) {
      return BandArrays<T>{rows_of(bank_, bands_[0], bank_.outputs, tile)[row],
                           rows_of(bank_, bands_[1], bank_.outputs, tile)[row]};
    };

    for (int64_t k = 0; k < bank_.taps; ++k) sums_.sources[k] = rows[k];
    if (bank_.columns >= kShortestLongRow) {
      for (int64_t i = 0; i < tile.rows(); ++i) {
        sums_.write(targets(tile.begin + i), step * i * rows.pitch, tile.columns);
      }
      return;
    }
    if (step == 2) {
      const std::array<T*, 2> phases{scratch.as<T>() + size, scratch.as<T>() + size + size / 2};
      split_rows(rows.first, reach.rows(), tile.columns, phases);
      for (int64_t k = 0; k < bank_.taps; ++k) {
        sums_.sources[k] = phases[k % 2] + k / 2 * tile.columns;
      }
    }
    sums_.write(targets(tile.begin), 0, tile.rows() * tile.columns);
  }

 private:
  Rows<const T> extended(const Tile& tile, T* spare) const {
    const Rows<const T> signal = rows_of(bank_, signal_, bank_.length, tile);
    const Rows<const T> rows = padded(signal, bank_.length, tile, spare);
    if (rows.first != spare) return rows;
    for (const auto [position, index, weight] : bank_.terms) {
      if (position < tile.begin || position >= tile.end) continue;
      add_row(signal[index], T(weight), tile.columns, spare + (position - tile.begin) * rows.pitch);
    }
    return rows;
  }

  const BandSplit& bank_;
  const T* const signal_;
  const BandArrays<T> bands_;
  WeightedSums<T> sums_;
};

// Row step q + p - lead of the extended signal is the sum, over the bands and over t, of tap
// step t + p times the band's row q - t. Each q is called a round, and each p a phase.
template <class T>
class Synthesis {
 public:
  Synthesis(const BandSplit& bank, const T* taps, BandArrays<const T> bands)
      : bank_(bank), bands_(bands) {
    sums_.sums = bank.step;
    sums_.sources.resize(bank.filters * bank.taps / bank.step);
    for (int64_t phase = 0; phase < bank.step; ++phase) {
      for (int64_t k = phase; k < bank.filters * bank.taps; k += bank.step) {
        sums_.weights.push_back(taps[k]);
      }
    }
  }

  // Writes a tile of the extended signal. The target's first row is the tile's first.
  void write(const Tile& tile, Rows<T> target) {
    const int64_t step = bank_.step, depth = bank_.taps / step;
    const int64_t first = (tile.begin + bank_.lead) / step;
    const int64_t skipped = (tile.begin + bank_.lead) % step;
    const int64_t rounds = ceil_div(skipped + tile.rows(), step);
    const Tile reach = tile.with_rows(first + 1 - depth, first + rounds);
    const int64_t size = reach.rows() * tile.columns;
    const Scratch scratch(4 * size * sizeof(T));
    T* const spare = scratch.as<T>() + 2 * size;
    int64_t pitch = 0;
    for (int64_t f = 0; f < bank_.filters; ++f) {
      const Rows<const T> band = rows_of(bank_, bands_[f], bank_.outputs, tile);
      const Rows<const T> rows = padded(band, bank_.outputs, reach, scratch.as<T>() + f * size);
      for (int64_t t = 0; t < depth; ++t) sums_.sources[f * depth + t] = rows[depth - 1 - t];
      pitch = rows.pitch;
    }

    if (bank_.columns >= kShortestLongRow) {
      const auto place = [&](int64_t row) {
        return row >= 0 && row < tile.rows() ? target[row] : spare;
      };
      for (int64_t q = 0, row = -skipped; q < rounds; ++q, row += step) {
        sums_.write({place(row), place(row + 1)}, q * pitch, tile.columns);
      }
    } else if (step == 1) {
      sums_.write({target.first}, 0, rounds * tile.columns);
    } else {
      std::array<T*, 2> phases{spare, spare + size};
      sums_.write(phases, 0, rounds * tile.columns);
      if (skipped) phases = {phases[1], phases[0] + tile.columns};
      merge_rows(phases, tile.rows(), tile.columns, target.first);
    }
  }

  // Adds the margins of the extended signal to the rows that they are made of.
  void fold_margins(const Tile& tile, Rows<T> signal) {
    for (const Tile margin : {tile.with_rows(bank_.terms.front().position, 0),
                              tile.with_rows(bank_.length, bank_.terms.back().position + 1)}) {
      if (margin.rows() <= 0) continue;
      const Scratch scratch(margin.rows() * tile.columns * sizeof(T));
      const Rows<T> rows{scratch.as<T>(), tile.columns};
      write(margin, rows);
      for (const auto [position, index, weight] : bank_.terms) {
        if (position < margin.begin || position >= margin.end) continue;
        add_row(rows[position - margin.begin], T(weight), tile.columns, signal[index]);
      }
    }
  }

 private:
  const BandSplit& bank_;
  const BandArrays<const T> bands_;
  WeightedSums<T> sums_;
};

}  // namespace

template <class T>
void split_into_bands(const BandSplit& bank, const T* taps, const T* signal, BandArrays<T> bands,
                      const Workers& workers) {
  const size_t size = bank.signals * bank.outputs * bank.columns;
  if (size == 0) return;
  for (T* band : bands) prefer_huge_pages(band, size * sizeof(T));
  for_each_tile(bank, bank.outputs, workers, [&] { return Analysis(bank, taps, signal, bands); });
}

template <class T>
void merge_bands(const BandSplit& bank, const T* taps, BandArrays<const T> bands, T* signal,
                 const Workers& workers) {
  const size_t size = bank.signals * bank.length * bank.columns;
  if (size == 0) return;
  prefer_huge_pages(signal, size * sizeof(T));
  for_each_tile(bank, bank.length, workers, [&] {
    return [&, synthesis = Synthesis(bank, taps, bands)](const Tile& tile) mutable {
      synthesis.write(tile, {rows_of(bank, signal, bank.length, tile)[tile.begin], bank.columns});
    };
  });
  if (bank.terms.empty()) return;
  for_each_tile(bank, 1, workers, [&] {
    return [&, synthesis = Synthesis(bank, taps, bands)](const Tile& tile) mutable {
      synthesis.fold_margins(tile, rows_of(bank, signal, bank.length, tile));
    };
  });
}

template void split_into_bands(const BandSplit&, const float*, const float*, BandArrays<float>,
                               const Workers&);
template void split_into_bands(const BandSplit&, const double*, const double*, BandArrays<double>,
                               const Workers&);
template void merge_bands(const BandSplit&, const float*, BandArrays<const float>, float*,
                          const Workers&);
template void merge_bands(const BandSplit&, const double*, BandArrays<const double>, double*,
                          const Workers&);

}  // namespace jfft
