// Spreading and interpolation on all threads, with no locks and the same rounding on every run.
//
// A task is a run of one tile's points, for a few transforms that then share the weights. To
// spread, it fills patches and adds them to the grids, one colour of tiles at a time. A crowded
// tile would hold up its colour, so all but its first run are spread beforehand, into patches that
// it then sums.
#include "spread/spread.h"

#include <memory>

#include "spread/patch.h"

namespace jfft {
namespace {

constexpr size_t kTransformsPerTask = 4;
constexpr size_t kFewestPointsPerRun = 4096;
constexpr size_t kPointsAhead = 16;  // Their values are in no order, and so are prefetched.

template <class T, size_t Rank>
class Gridder {
 public:
  Gridder(const Gridding<T>& problem, const Workers& workers)
      : problem_(problem),
        workers_(workers),
        tiles_(problem, workers),
        bump_(problem),
        grid_size_(2 * problem.shape[0] * problem.shape[1] * problem.shape[2]) {}

  void spread(const T* values, T* grids, size_t transforms) const {
    workers_.for_each_range(transforms * grid_size_, sizeof(T), [&](size_t begin, size_t end) {
      std::fill(grids + begin, grids + end, T{0});
    });
    const std::vector<Run> runs = cut_into_runs();
    std::vector<size_t> firsts[Tiles<T, Rank>::kColours], others;
    for (size_t i = 0; i < runs.size(); ++i) {
      const bool is_first = i == 0 || runs[i - 1].tile != runs[i].tile;
      (is_first ? firsts[tiles_.colour(runs[i].tile)] : others).push_back(i);
    }
    const auto fill = [&](const Run& run, const Patch<T>& patch, T* patches) {
      std::fill_n(patches, transforms * patch.size, T{0});
      for_each_point(run, patch, values, transforms,
                     [&](auto& stencil, size_t at, size_t place)
                         JFFT_INLINE_LAMBDA { stencil.add(values + at, patches + place); });
    };

    std::vector<std::unique_ptr<T[]>> early(runs.size() + 1);
    share(others.size(), transforms, [&](size_t task) {
      const size_t i = others[task];
      const Patch<T> patch(problem_, tiles_, bump_, runs[i].tile);
      early[i].reset(new T[transforms * patch.size]);
      fill(runs[i], patch, early[i].get());
    });
    for (const std::vector<size_t>& colour : firsts) {
      share(colour.size(), transforms, [&](size_t task) {
        const size_t i = colour[task];
        const Patch<T> patch(problem_, tiles_, bump_, runs[i].tile);
        const Scratch scratch(transforms * patch.size * sizeof(T));
        T* const patches = scratch.as<T>();
        fill(runs[i], patch, patches);
        for (size_t later = i + 1; early[later]; ++later) {
          add(early[later].get(), patches, transforms * patch.size);
        }
        for (size_t t = 0; t < transforms; ++t) {
          patch.for_each_stretch([&](size_t place, size_t cell, size_t count) {
            add(patches + t * patch.size + place, grids + t * grid_size_ + cell, count);
          });
        }
      });
    }
  }

  void interpolate(const T* grids, T* values, size_t transforms) const {
    const std::vector<Run> runs = cut_into_runs();
    share(runs.size(), transforms, [&](size_t task) {
      const Patch<T> patch(problem_, tiles_, bump_, runs[task].tile);
      const Scratch scratch(transforms * patch.size * sizeof(T));
      T* const patches = scratch.as<T>();
      std::fill_n(patches, transforms * patch.size, T{0});
      for (size_t t = 0; t < transforms; ++t) {
        patch.for_each_stretch([&](size_t place, size_t cell, size_t count) {
          add(grids + t * grid_size_ + cell, patches + t * patch.size + place, count);
        });
      }
      for_each_point(runs[task], patch, values, transforms,
                     [&](auto& stencil, size_t at, size_t place)
                         JFFT_INLINE_LAMBDA { stencil.read(patches + place, values + at); });
    });
  }

  size_t grid_size() const { return grid_size_; }

 private:
  static void add(const T* source, T* target, size_t count) {
    size_t i = 0;
    for (; i + kLanes<T> <= count; i += kLanes<T>)
      store(target + i, load(target + i) + load(source + i));
    for (; i < count; ++i) target[i] += source[i];
  }

  // A run has enough points to outweigh its patch, which also bounds the memory of early patches.
  std::vector<Run> cut_into_runs() const {
    const Triple extent = tiles_.extent(0);
    const size_t most = std::max(kFewestPointsPerRun, extent[0] * extent[1] * extent[2] / 2);
    std::vector<Run> runs;
    for (size_t tile = 0; tile < tiles_.count(); ++tile) {
      const Run all = tiles_.points_of(tile);
      for (size_t begin = all.begin; begin < all.end; begin += most) {
        runs.push_back({tile, begin, std::min(begin + most, all.end)});
      }
    }
    return runs;
  }

  template <class F>
  void share(size_t tasks, size_t transforms, F body) const {
    const size_t row_bytes = 2 * sizeof(T) * bump_.width;
    const size_t work = grid_size_ * sizeof(T) + problem_.points * row_bytes * Rank;
    workers_.for_each_range(tasks, transforms * work / tiles_.count(),
                            [&](size_t begin, size_t end) {
                              for (size_t task = begin; task < end; ++task) body(task);
                            });
  }

  // Calls body(stencil, place in the values, place in the patches) for each point and transform.
  template <class F>
  void for_each_point(Run run, const Patch<T>& layout, const T* values, size_t transforms,
                      F body) const {
    const auto loop = [&](auto vectors) {
      const Patch<T> patch = layout;
      const size_t stride = 2 * problem_.points;
      for (size_t p = run.begin; p < run.end; ++p) {
        const Point<T, Rank> point = tiles_.point(p, patch.origin, patch.extent);
        const Stencil<T, Rank, vectors()> stencil(bump_, patch, point);
        const size_t ahead = tiles_.index(std::min(p + kPointsAhead, run.end - 1));
        for (size_t t = 0; t < transforms; ++t) {
          __builtin_prefetch(values + t * stride + 2 * ahead);
          body(stencil, t * stride + 2 * size_t{point.index}, t * patch.size);
        }
      }
    };
#if defined(JFFT_SANITIZE)  // The unrolled loops touch the same memory, and take minutes to build.
    loop(Index<0>{});
#else
    if (bump_.vectors == 1) return loop(Index<1>{});
    if (bump_.vectors == 2) return loop(Index<2>{});
    if constexpr (Bump<T>::kMostVectors >= 4) {
      if (bump_.vectors == 3) return loop(Index<3>{});
      if (bump_.vectors == 4) return loop(Index<4>{});
    }
    if constexpr (Bump<T>::kMostVectors == 8) {
      return bump_.vectors == 6 ? loop(Index<6>{}) : loop(Index<8>{});
    }
    if constexpr (Bump<T>::kMostVectors > 8) loop(Index<0>{});
#endif
  }

  const Gridding<T>& problem_;
  const Workers& workers_;
  const Tiles<T, Rank> tiles_;
  const Bump<T> bump_;
  const size_t grid_size_;  // In scalars.
};

template <class T, size_t Rank>
void run_in_groups(const Gridding<T>& problem, const T* input, T* output, const Workers& workers) {
  const Gridder<T, Rank> gridder(problem, workers);
  const size_t values = 2 * problem.points, grid = gridder.grid_size();
  for (size_t t = 0; t < problem.transforms; t += kTransformsPerTask) {
    const size_t count = std::min(kTransformsPerTask, problem.transforms - t);
    problem.is_spread ? gridder.spread(input + t * values, output + t * grid, count)
                      : gridder.interpolate(input + t * grid, output + t * values, count);
  }
}

}  // namespace

template <class T>
void run_gridding(const Gridding<T>& problem, const T* input, T* output, const Workers& workers) {
  const size_t side = *std::min_element(problem.shape.end() - problem.rank, problem.shape.end());
  if (problem.width > std::min(kWidestBump, side) || problem.terms > kMostTerms) {
    throw std::invalid_argument("the bump is too wide");
  }
  const std::array of_rank{run_in_groups<T, 1>, run_in_groups<T, 2>, run_in_groups<T, 3>};
  of_rank[problem.rank - 1](problem, input, output, workers);
}

template void run_gridding(const Gridding<float>&, const float*, float*, const Workers&);
template void run_gridding(const Gridding<double>&, const double*, double*, const Workers&);

}  // namespace jfft
