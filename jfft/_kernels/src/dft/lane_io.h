// Moves lines between memory and a work array that holds one line in each lane.
//
// Scalar i of a line goes to, or comes from, the vector work[slots[i]]. Rows are lines whose
// scalars are adjacent, and pass through a transpose in registers. Columns are lines that lie
// side by side, and are vectors already.
#pragma once

#include <algorithm>
#include <vector>

#include "dft/lane_fft.h"
#include "support/complex.h"
#include "support/prefetch.h"

namespace jfft {

// Up to one vector of rows, `stride` scalars apart. Lanes beyond `count` point at the last row,
// which spares the loops a test: stores go from the last lane down, so the true row comes last.
template <class T>
struct Rows {
  Rows(size_t count, size_t stride) {
    for (size_t lane = 0; lane < kLanes<T>; ++lane) {
      offsets[lane] = std::min(lane, count - 1) * stride;
    }
  }
  size_t offsets[kLanes<T>];
};

// The pace for a Prefetcher of one load or store of rows.
template <class T>
size_t packs_visited_in_rows(size_t scalars) {
  return scalars / kLanes<T> * Prefetcher::counted(kLanes<T> / 2);
}

// Calls write(i, vector) for each i below `scalars`.
template <class T, class Write>
JFFT_INLINE void load_rows_into(const T* source, const Rows<T>& rows, size_t scalars, Write write,
                                Prefetcher& shared_ahead) {
  constexpr size_t kTile = kLanes<T>;
  Prefetcher ahead = shared_ahead;
  Vector<T> tile[kTile];
  size_t first = 0;
  for (; first + kTile <= scalars; first += kTile, source += kTile) {
    load_transposed<T>(tile, [&](size_t i) JFFT_INLINE_LAMBDA { return source + rows.offsets[i]; });
    unroll<kTile>([&](auto i) JFFT_INLINE_LAMBDA { write(first + i, tile[i]); });
    ahead.advance<kTile / 2>();
  }
  if (const size_t left = scalars - first; left > 0) {
    unroll<kTile>([&](auto i)
                      JFFT_INLINE_LAMBDA { tile[i] = load(source + rows.offsets[i], left); });
    transpose<T>(tile);
    unroll<kTile>([&](auto i) JFFT_INLINE_LAMBDA {
      if (i < left) write(first + i, tile[i]);
    });
  }
  shared_ahead = ahead;
}

template <class T>
void load_rows(const T* source, const Rows<T>& rows, const std::vector<Slot>& slots,
               Vector<T>* work, Prefetcher& ahead) {
  const auto write = [=, slot = slots.data()](size_t i, Vector<T> value)
                         JFFT_INLINE_LAMBDA { work[slot[i]] = value; };
  load_rows_into(source, rows, slots.size(), write, ahead);
}

// Stores the scalars read(i), for i below `scalars`. It is asked for pairs, as read(i, pair).
template <class T, class Read>
JFFT_INLINE void store_rows_from(T* target, const Rows<T>& rows, size_t scalars, Read read,
                                 Prefetcher& shared_ahead) {
  constexpr size_t kTile = kLanes<T>;
  Prefetcher ahead = shared_ahead;
  Vector<T> tile[kTile];
  size_t first = 0;
  const auto read_pair = [&](size_t i) JFFT_INLINE_LAMBDA {
    const Pack<T> pair = read(first + i);
    tile[i] = pair.re;
    tile[i + 1] = pair.im;
  };
  const auto store_tile = [&](auto... count) JFFT_INLINE_LAMBDA {
    unroll<kTile>([&](auto i) JFFT_INLINE_LAMBDA {
      store(target + rows.offsets[kTile - 1 - i], tile[kTile - 1 - i], count...);
    });
  };
  for (; first + kTile <= scalars; first += kTile, target += kTile) {
    unroll<kTile / 2>([&](auto i) JFFT_INLINE_LAMBDA { read_pair(2 * i); });
    transpose<T>(tile);
    store_tile();
    ahead.advance<kTile / 2>();
  }
  if (const size_t left = scalars - first; left > 0) {
    unroll<kTile>([&](auto i) JFFT_INLINE_LAMBDA { tile[i] = Vector<T>{}; });
    unroll<kTile / 2>([&](auto i) JFFT_INLINE_LAMBDA {
      if (2 * i < left) read_pair(2 * i);
    });
    transpose<T>(tile);
    store_tile(left);
  }
  shared_ahead = ahead;
}

template <class T>
void store_rows(T* target, const Rows<T>& rows, const std::vector<Slot>& slots,
                const Vector<T>* work, T scale, Prefetcher& shared_ahead) {
  constexpr size_t kTile = kLanes<T>;
  Prefetcher ahead = shared_ahead;
  Vector<T> tile[kTile];
  const Slot* slot = slots.data();
  size_t left = slots.size();
  const auto move_tile = [&](size_t last, auto... count) JFFT_INLINE_LAMBDA {
    load_transposed<T>(tile, [&](size_t i) JFFT_INLINE_LAMBDA {
      return reinterpret_cast<const T*>(work + slot[std::min(i, last)]);
    });
    unroll<kTile>([&](auto i) JFFT_INLINE_LAMBDA {
      store(target + rows.offsets[kTile - 1 - i], tile[kTile - 1 - i] * scale, count...);
    });
  };
  for (; left >= kTile; left -= kTile, slot += kTile, target += kTile) {
    move_tile(kTile - 1);
    ahead.advance<kTile / 2>();
  }
  if (left > 0) move_tile(left - 1, left);
  shared_ahead = ahead;
}

// Adjacent columns whose points lie `stride` scalars apart. Each vector of them has a work array,
// `work_vectors` after the one before: a wide panel reads memory in longer runs than one vector.
struct Panel {
  size_t columns, stride, work_vectors;
  bool is_real;
};

// Calls move(point, slot, work, lanes) for each vector of the panel. `lanes` is a constant for
// the full ones, so that they compile to plain loads and stores.
template <class T, size_t PointScalars, class Data, class Work, class Move>
JFFT_INLINE void for_each_vector(Data* data, Panel panel, const std::vector<Slot>& slots,
                                 Work* work, Move move) {
  constexpr size_t kRowsAhead = 8;
  const size_t full = panel.columns / kLanes<T>, left = panel.columns % kLanes<T>;
  const Slot *slot = slots.data(), *end = slot + slots.size();
  if (panel.columns == kLanes<T>) {
    for (; slot < end; slot += PointScalars, data += panel.stride) move(data, work + *slot);
    return;
  }
  const size_t row_bytes = panel.columns * PointScalars * sizeof(T);
  for (; slot < end; slot += PointScalars, data += panel.stride) {
    if (full > 1) {
      const uintptr_t later =
          reinterpret_cast<uintptr_t>(data) + kRowsAhead * panel.stride * sizeof(T);
      for (size_t byte = 0; byte < row_bytes + kCacheLineBytes - 1; byte += kCacheLineBytes) {
        __builtin_prefetch(reinterpret_cast<const void*>(later + std::min(byte, row_bytes - 1)), 0,
                           kIntoSecondLevel);
      }
    }
    for (size_t i = 0; i < full; ++i) {
      move(data + i * PointScalars * kLanes<T>, work + i * panel.work_vectors + *slot);
    }
    if (left > 0) {
      move(data + full * PointScalars * kLanes<T>, work + full * panel.work_vectors + *slot, left);
    }
  }
}

template <class T>
void load_columns(const T* source, Panel panel, const std::vector<Slot>& slots, Vector<T>* work) {
  if (panel.is_real) {
    for_each_vector<T, 1>(source, panel, slots, work,
                          [](const T* point, Vector<T>* vector, auto... lanes)
                              JFFT_INLINE_LAMBDA { *vector = load(point, lanes...); });
  } else {
    for_each_vector<T, 2>(source, panel, slots, work,
                          [](const T* point, Vector<T>* parts, auto... lanes) JFFT_INLINE_LAMBDA {
                            const Pack<T> value = load_pack(point, lanes...);
                            parts[0] = value.re;
                            parts[1] = value.im;
                          });
  }
}

template <class T>
void store_columns(T* target, Panel panel, const std::vector<Slot>& slots, const Vector<T>* work,
                   T scale) {
  if (panel.is_real) {
    for_each_vector<T, 1>(target, panel, slots, work,
                          [=](T* point, const Vector<T>* vector, auto... lanes)
                              JFFT_INLINE_LAMBDA { store(point, *vector * scale, lanes...); });
  } else {
    for_each_vector<T, 2>(target, panel, slots, work,
                          [=](T* point, const Vector<T>* parts, auto... lanes) JFFT_INLINE_LAMBDA {
                            store_pack(point, Pack<T>{parts[0], parts[1]} * scale, lanes...);
                          });
  }
}

}  // namespace jfft
