// Runs a Recipe around a DFT plan, across lanes or on one line.
#include "cosine/cosine.h"

#include "cosine/recipe.h"
#include "dft/axis_plan.h"

namespace jfft {
namespace {

// The reorderings cost nothing here: they only change the slots that loads and stores use.
template <class T>
class CosineLanes final : public CachedPlan {
 public:
  explicit CosineLanes(const CosineSpec& spec)
      : spec_(spec), dft_(spec.dft()), inputs_(spec.n, kNoSlot), outputs_(spec.n) {
    const Recipe<T> recipe(spec);
    std::vector<T> input_gains(dft_.inputs().size(), 0), output_gains(dft_.outputs().size(), 1);
    for (const auto& link : recipe.inputs) {
      const Slot slot = dft_.inputs()[link.inner];
      input_gains[link.inner] = inputs_[link.outer] == kNoSlot ? link.gain : 1;
      if (inputs_[link.outer] == kNoSlot) {
        inputs_[link.outer] = slot;
      } else {
        copies_.push_back({slot, inputs_[link.outer], link.gain});
      }
    }
    for (size_t i = 0; i < input_gains.size(); ++i) {
      if (input_gains[i] != 0) continue;
      zeros_.push_back(dft_.inputs()[i]);
      input_gains[i] = 1;
    }
    for (const auto& link : recipe.outputs) {
      outputs_[link.outer] = dft_.outputs()[link.inner];
      output_gains[link.inner] = link.gain;
    }
    before_ = Step(dft_.inputs(), input_gains, recipe.before, true);
    after_ = Step(dft_.outputs(), output_gains, recipe.after, false);
  }

  const CosineSpec& spec() const { return spec_; }
  const std::vector<Slot>& inputs() const { return inputs_; }
  const std::vector<Slot>& outputs() const { return outputs_; }
  size_t work_vectors() const { return dft_.work_vectors(); }
  size_t packs_visited() const { return dft_.packs_visited(); }
  size_t table_bytes() const override {
    return dft_.table_bytes() + bytes_of(inputs_, outputs_, zeros_, copies_, before_.gains,
                                         before_.turns, after_.gains, after_.turns);
  }

  void run(Vector<T>* work, Prefetcher& ahead) const {
    for (const Slot slot : zeros_) work[slot] = Vector<T>{};
    for (const Move& copy : copies_) work[copy.target] = work[copy.source] * copy.gain;
    before_.scale(work);
    // Types 2 and 3 turn the half spectrum, which the pass that folds it can do on the way.
    const Step& on_bins = dft_.spec().real_output() ? before_ : after_;
    if (dft_.spec().is_folded() && !on_bins.turns.empty()) {
      const Turn* turns = on_bins.turns.data();
      dft_.run_folded(work, ahead,
                      [=](size_t k, Pack<T> bin) JFFT_INLINE_LAMBDA { return turns[k].of(bin); });
    } else {
      before_.turn(work);
      dft_.run(work, ahead);
      after_.turn(work);
    }
    after_.scale(work);
  }

 private:
  static constexpr Slot kNoSlot = ~Slot{0};

  struct Move {
    Slot target, source;
    T gain;
  };

  // A twiddle and the gains of both parts, as one 2 x 2 matrix.
  struct Turn {
    Slot slot;
    T re_from_re, re_from_im, im_from_re, im_from_im;

    JFFT_INLINE Pack<T> of(Pack<T> z) const {
      return {z.re * re_from_re + z.im * re_from_im, z.re * im_from_re + z.im * im_from_im};
    }
  };

  struct Step {
    std::vector<Move> gains;
    std::vector<Turn> turns;

    Step() = default;
    Step(const std::vector<Slot>& slots, const std::vector<T>& scales,
         const std::vector<Complex<T>>& twiddles, bool scales_come_first) {
      for (size_t i = 0; twiddles.empty() && i < slots.size(); ++i) {
        if (scales[i] != 1) gains.push_back({slots[i], slots[i], scales[i]});
      }
      for (size_t k = 0; k < twiddles.size(); ++k) {
        const auto [cos, sin] = twiddles[k];
        const T re = scales[2 * k], im = scales[2 * k + 1];
        turns.push_back({slots[2 * k], cos * re, -sin * (scales_come_first ? im : re),
                         sin * (scales_come_first ? re : im), cos * im});
      }
    }

    void scale(Vector<T>* work) const {
      for (const Move& move : gains) work[move.target] *= move.gain;
    }

    void turn(Vector<T>* work) const {
      for (const Turn& each : turns) pack_at(work + each.slot) = each.of(pack_at(work + each.slot));
    }
  };

  CosineSpec spec_;
  LanePlan<T> dft_;
  std::vector<Slot> inputs_, outputs_, zeros_;
  std::vector<Move> copies_;
  Step before_, after_;
};

template <class T>
class CosineLine final : public CachedPlan {
 public:
  CosineLine(const CosineSpec& spec, bool) : spec_(spec.dft()), recipe_(spec), dft_(spec_, false) {}

  size_t packs_visited() const { return dft_.packs_visited(); }
  size_t table_bytes() const override {
    return dft_.table_bytes() +
           bytes_of(recipe_.inputs, recipe_.outputs, recipe_.before, recipe_.after);
  }

  void run(const T* input, T* output, T scale, const Workers& workers, Prefetcher* ahead) const {
    const size_t scalars = spec_.input_scalars();
    const Scratch first(scalars * sizeof(T)), second(spec_.output_scalars() * sizeof(T));
    T *line = first.as<T>(), *result = second.as<T>();
    // Only the ends and the middle can be without a link.
    line[0] = line[scalars / 2] = line[scalars - 1] = line[scalars > 1] = 0;
    for_each_link(recipe_.inputs, workers,
                  [=](auto link) { line[link.inner] = input[link.outer] * link.gain; });
    turn(line, recipe_.before, workers);
    dft_.run(line, result, scale, workers, ahead);
    turn(result, recipe_.after, workers);
    for_each_link(recipe_.outputs, workers,
                  [=](auto link) { output[link.outer] = result[link.inner] * link.gain; });
  }

 private:
  template <class Links, class F>
  static void for_each_link(const Links& links, const Workers& workers, F move) {
    workers.for_each_range(links.size(), sizeof links[0], [&](size_t begin, size_t end) {
      std::for_each(links.begin() + begin, links.begin() + end, move);
    });
  }

  static void turn(T* line, const std::vector<Complex<T>>& twiddles, const Workers& workers) {
    const size_t points = twiddles.size();
    workers.for_each_range(ceil_div(points, kLanes<T>), sizeof(Pack<T>), [&](size_t i, size_t end) {
      for (size_t k = i * kLanes<T>; k < end * kLanes<T>; k += kLanes<T>) {
        const size_t count = std::min(kLanes<T>, points - k);
        const Pack<T> turned = load_pack(line + 2 * k, count) * load_pack(&twiddles[k].re, count);
        store_pack(line + 2 * k, turned, count);
      }
    });
  }

  LineSpec spec_;
  Recipe<T> recipe_;
  LinePlan<T> dft_;
};

}  // namespace

template <class T>
void run_cosine(const CosineSpec& spec, size_t outer, size_t inner, double scale, const T* input,
                T* output, const Workers& workers) {
  if (outer * inner == 0) return;
  if (input != output) prefer_huge_pages(output, outer * spec.n * inner * sizeof(T));
  const AxisPlan<T, CosineSpec, CosineLanes<T>, CosineLine<T>> plan(spec, outer, inner, false);
  plan.run(input, output, outer, inner, static_cast<T>(scale), workers);
}

template void run_cosine(const CosineSpec&, size_t, size_t, double, const float*, float*,
                         const Workers&);
template void run_cosine(const CosineSpec&, size_t, size_t, double, const double*, double*,
                         const Workers&);

}  // namespace jfft
