// Cuts the grid into tiles that fit in the first-level cache, and sorts the points by tile.
//
// A point belongs to the tile of its first cell. A patch is a tile with the margin that its points
// reach into. Tiles are coloured so that patches of one colour never overlap: on each axis they
// alternate, with a third colour for the last of an odd count, whose margin wraps onto the first.
#pragma once

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <vector>

#include "spread/spread.h"
#include "support/prefetch.h"
#include "support/scratch.h"
#include "support/simd.h"

namespace jfft {

using Triple = std::array<size_t, kMostAxes>;

template <class T, size_t Rank>
struct Point {
  uint32_t index;
  uint16_t cell[Rank];  // Within its tile.
  T offset[Rank];
};

// Some of the sorted points, all in one tile.
struct Run {
  size_t tile, begin, end;
};

template <class T, size_t Rank>
class Tiles {
 public:
  static constexpr size_t kColours = 27;

  Tiles(const Gridding<T>& problem, const Workers& workers)
      : problem_(problem),
        counts_(counts_of(problem.shape)),
        sorts_(count() > 1 && !problem.order),
        sorted_(sorts_ ? problem.points * sizeof(Point<T, Rank>) : 0) {
    if (problem.points > std::numeric_limits<uint32_t>::max()) {
      throw std::length_error("there are more than 2^32 points in one set");
    }
    sorts_ ? sort(workers) : find_starts();
  }

  size_t count() const { return counts_[0] * counts_[1] * counts_[2]; }
  Run points_of(size_t tile) const { return {tile, starts_[tile], starts_[tile + 1]}; }

  // The points in the order of the tiles. If they came so, or if there is one tile, nothing is
  // stored. Even a false order then stays within the patch, which has this origin and extent.
  JFFT_INLINE Point<T, Rank> point(size_t place, const Triple& origin, const Triple& extent) const {
    if (sorts_) return sorted_.as<Point<T, Rank>>()[place];
    Point<T, Rank> point{uint32_t(index(place)), {}, {}};
    unroll<Rank>([&](size_t i) JFFT_INLINE_LAMBDA {
      const size_t cell =
          uint32_t(problem_.cells[i * problem_.points + place]) - origin[kFirst + i];
      point.cell[i] = uint16_t(std::min(cell, extent[kFirst + i] - problem_.width));
      point.offset[i] = problem_.offsets[i * problem_.points + place];
    });
    return point;
  }

  // Where that point's value is.
  JFFT_INLINE size_t index(size_t place) const {
    if (sorts_) return sorted_.as<Point<T, Rank>>()[place].index;
    return problem_.order ? std::min<size_t>(problem_.order[place], problem_.points - 1) : place;
  }

  size_t colour(size_t tile) const {
    size_t colour = 0;
    for (size_t axis = 0; axis < kMostAxes; ++axis) {
      const size_t i = position(tile)[axis];
      colour = 3 * colour + (i > 0 && i % 2 == 0 && i + 1 == counts_[axis] ? 2 : i % 2);
    }
    return colour;
  }

  Triple origin(size_t tile) const {
    const Triple at = position(tile);
    return {at[0] << kShift, at[1] << kShift, at[2] << kShift};
  }

  // Of the patch. The last tile on an axis also takes what is left over.
  Triple extent(size_t tile) const {
    Triple sizes{1, 1, 1};
    for (size_t axis = kFirst; axis < kMostAxes; ++axis) {
      const size_t i = position(tile)[axis];
      const size_t end = i + 1 == counts_[axis] ? problem_.shape[axis] : (i + 1) << kShift;
      sizes[axis] = end - (i << kShift) + problem_.width - 1;
    }
    return sizes;
  }

 private:
  static constexpr size_t kFirst = kMostAxes - Rank;  // Of the axes that the grid has.
  // The logarithm of a tile's side. `order.py` sorts points into the same tiles.
  static constexpr size_t kShift = Rank == 1 ? 12 : Rank == 2 ? 5 : 4;
  static_assert(size_t{1} << kShift >= kWidestBump, "patches of one colour would overlap");

  static Triple counts_of(Triple shape) {
    for (size_t& size : shape) size = std::max<size_t>(size >> kShift, 1);
    return shape;
  }

  // No input can name a cell off the grid.
  JFFT_INLINE static size_t cell_of(const Gridding<T>& problem, size_t axis, size_t index) {
    const size_t given = uint32_t(problem.cells[axis * problem.points + index]);
    return std::min(given, problem.shape[kFirst + axis] - 1);
  }

  Triple position(size_t tile) const {
    return {tile / (counts_[1] * counts_[2]), tile / counts_[2] % counts_[1], tile % counts_[2]};
  }

  // Returns a point's tile, and writes its cell within that.
  JFFT_INLINE static size_t tile_of(const Gridding<T>& problem, const Triple& counts, size_t index,
                                    size_t* within) {
    size_t tile = 0;
    unroll<Rank>([&](size_t i) JFFT_INLINE_LAMBDA {
      const size_t cell = cell_of(problem, i, index);
      const size_t along = std::min(cell >> kShift, counts[kFirst + i] - 1);
      tile = tile * counts[kFirst + i] + along;
      within[i] = cell - (along << kShift);
    });
    return tile;
  }

  // Finds where each tile's points begin, by bisection.
  void find_starts() {
    starts_ = {0};
    for (size_t tile = 1, within[Rank]; tile < count(); ++tile) {
      size_t low = starts_.back(), high = problem_.points;
      while (low < high) {
        const size_t middle = (low + high) / 2;
        tile_of(problem_, counts_, middle, within) < tile ? low = middle + 1 : high = middle;
      }
      starts_.push_back(uint32_t(low));
    }
    starts_.push_back(uint32_t(problem_.points));
  }

  // Counts the points of a range in `places`, and puts each at its place if `sorted` is given.
  void tally(size_t begin, size_t end, uint32_t* places, Point<T, Rank>* sorted) const {
    const Gridding<T> problem = problem_;
    const Triple counts = counts_;
    for (size_t index = begin; index < end; ++index) {
      size_t within[Rank];
      const size_t tile = tile_of(problem, counts, index, within);
      const size_t place = places[tile]++;
      if (!sorted) continue;
      Point<T, Rank>& point = sorted[place];
      // Each tile is a stream of its own, and they are too many for the processor to follow.
      __builtin_prefetch(reinterpret_cast<char*>(&point) + 2 * kCacheLineBytes, 1);
      point.index = uint32_t(index);
      unroll<Rank>([&](size_t i) JFFT_INLINE_LAMBDA {
        point.cell[i] = uint16_t(within[i]);
        point.offset[i] = problem.offsets[i * problem.points + index];
      });
    }
  }

  // A stable counting sort, so the order does not depend on how many threads share it.
  void sort(const Workers& workers) {
    const size_t total = problem_.points, tiles = count();
    const size_t parts = workers.threads_for(total * sizeof(Point<T, Rank>));
    std::vector<uint32_t> places(parts * tiles);
    const auto pass = [&](Point<T, Rank>* sorted) {
      workers.for_each_range(parts, total * sizeof(Point<T, Rank>), [&](size_t first, size_t last) {
        for (size_t part = first; part < last; ++part) {
          const size_t begin = total * part / parts, end = total * (part + 1) / parts;
          // A private copy, since neighbouring counters would share a cache line.
          std::vector<uint32_t> own(&places[part * tiles], &places[part * tiles] + tiles);
          tally(begin, end, own.data(), sorted);
          std::copy(own.begin(), own.end(), &places[part * tiles]);
        }
      });
    };

    pass(nullptr);
    uint32_t next = 0;
    for (size_t tile = 0; tile < tiles; ++tile) {
      starts_.push_back(next);
      for (size_t part = 0; part < parts; ++part) {
        const uint32_t size = std::exchange(places[part * tiles + tile], next);
        next += size;
      }
    }
    starts_.push_back(next);
    pass(sorted_.as<Point<T, Rank>>());
  }

  const Gridding<T>& problem_;
  const Triple counts_;
  const bool sorts_;
  Scratch sorted_;
  std::vector<uint32_t> starts_;
};

}  // namespace jfft
