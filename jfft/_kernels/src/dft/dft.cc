// A transform over several axes, as one pass for each.
//
// The first pass reads the input and the others work in place on the output. A half-to-real
// transform has its real pass last, so its complex passes work on a temporary. Passes that share
// leading axes are run together on one slab of the array at a time, while that slab is in cache.
#include "dft/dft.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "dft/axis_plan.h"
#include "support/scratch.h"

namespace jfft {
namespace {

// Slabs are taken together up to this size, so that small ones still fill the lanes.
constexpr size_t kSlabBytes = 128 << 10;

size_t product(const size_t* begin, const size_t* end) {
  return std::accumulate(begin, end, size_t{1}, std::multiplies<>());
}

// One axis of the whole array, seen as (outer, points, inner).
template <class T>
struct Pass {
  LineSpec spec;
  size_t outer, inner;
  T scale;
  AxisPlan<T> plan;

  size_t input_scalars() const { return outer * spec.input_scalars() * inner; }
  size_t output_scalars() const { return outer * spec.output_scalars() * inner; }
};

template <class T>
std::vector<Pass<T>> plan_passes(const Dft& dft, bool in_place) {
  // Inner axes go next to the real pass, where slabs are smallest.
  std::vector<size_t> axes = dft.axes;
  const size_t real_axis = axes.back();
  const bool is_real = dft.last.kind != Kind::kComplex;
  std::sort(axes.begin(), axes.end() - is_real);
  if (!dft.last.real_output()) std::reverse(axes.begin(), axes.end());

  std::vector<size_t> shape = dft.shape;
  std::vector<Pass<T>> passes;
  for (const size_t axis : axes) {
    const LineSpec spec = is_real && axis == real_axis
                              ? dft.last
                              : LineSpec{Kind::kComplex, shape[axis], dft.last.sign, 1};
    const size_t outer = product(shape.data(), shape.data() + axis);
    const size_t inner = product(shape.data() + axis + 1, shape.data() + shape.size());
    passes.push_back({spec, outer, inner, 1, {spec, outer, inner, in_place}});
    shape[axis] = spec.output_points();
  }
  passes.front().scale = static_cast<T>(dft.scale);
  return passes;
}

// `count` of the `total` equal pieces that leading axes cut the array into.
struct Share {
  size_t count, total;
  size_t of(size_t whole) const { return whole / total * count; }
};

// Runs the passes from `first` to `last`, inclusive. `spare` is the input, where it may be
// overwritten, and otherwise null.
template <class T>
void run_passes(const Pass<T>* first, const Pass<T>* last, Share share, const T* input, T* spare,
                T* output, const Workers& workers) {
  if (first == last) {
    first->plan.run(input, output, share.of(first->outer), first->inner, first->scale, workers);
    return;
  }
  size_t total = first->outer;
  for (const Pass<T>* pass = first; pass <= last; ++pass) total = std::min(total, pass->outer);
  const size_t in = first->input_scalars() / total, out = last->output_scalars() / total;
  const size_t slabs = share.of(total);
  const size_t together = std::clamp<size_t>(kSlabBytes / (in * sizeof(T)), 1, slabs);

  const auto run_slabs = [&](size_t item, const Workers& within) {
    const size_t slab = item * together;
    const Share part{std::min(together, slabs - slab), total};
    const T* source = input + slab * in;
    T* target = output + slab * out;
    if (last->spec.real_output()) {
      const Scratch temporary(spare ? 0 : part.count * in * sizeof(T));
      T* middle = spare ? spare + slab * in : temporary.as<T>();
      run_passes<T>(first, first, part, source, nullptr, middle, within);
      run_passes<T>(first + 1, last, part, middle, middle, target, within);
    } else {
      run_passes<T>(first, last - 1, part, source, nullptr, target, within);
      run_passes<T>(last, last, part, target, nullptr, target, within);
    }
  };
  workers.for_each_item(ceil_div(slabs, together), together * in * sizeof(T), run_slabs);
}

}  // namespace

template <class T>
void run_dft(const Dft& dft, const T* input, T* output, const Workers& workers) {
  if (std::count(dft.shape.begin(), dft.shape.end(), 0) > 0) return;
  const std::vector<Pass<T>> passes = plan_passes<T>(dft, input == output);
  if (input != output) prefer_huge_pages(output, passes.back().output_scalars() * sizeof(T));
  run_passes<T>(&passes.front(), &passes.back(), {1, 1}, input, nullptr, output, workers);
}

template void run_dft(const Dft&, const float*, float*, const Workers&);
template void run_dft(const Dft&, const double*, double*, const Workers&);

}  // namespace jfft
