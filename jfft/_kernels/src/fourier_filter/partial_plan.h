// A transform across lanes of which memory holds only a part: padding is never loaded, and what
// is cropped is never stored.
#pragma once

#include <memory>
#include <vector>

#include "dft/columns.h"
#include "dft/lane_plan.h"

namespace jfft {

// The two transforms of a filter along one axis.
inline LineSpec forward_spec(bool is_real, size_t n, int sign) {
  return {is_real ? Kind::kRealToHalf : Kind::kComplex, n, sign, 1};
}

inline LineSpec inverse_spec(bool is_real, size_t n, int sign) {
  return {is_real ? Kind::kHalfToReal : Kind::kComplex, n, -sign, is_real ? 2 : 1};
}

template <class T>
class PartialPlan {
 public:
  explicit PartialPlan(const LineSpec& spec)
      : plan_(cached_plan<LanePlan<T>>(spec.key(), spec)),
        inputs_(plan_->inputs()),
        outputs_(plan_->outputs()) {}

  // Takes only the first scalars from memory. The others are zeros.
  PartialPlan& pad_after(size_t scalars) {
    zeros_.assign(inputs_.begin() + scalars, inputs_.end());
    inputs_.resize(scalars);
    return *this;
  }

  // Gives only the first scalars to memory.
  PartialPlan& crop_to(size_t scalars) {
    outputs_.resize(scalars);
    return *this;
  }

  // Leaves out the imaginary parts of the zero and Nyquist bins of a real transform, so that n
  // scalars hold the spectrum of n samples: bin 0, then both parts of each further bin.
  PartialPlan& pack_half_spectrum() {
    std::vector<Slot>& slots = plan_->spec().real_input() ? outputs_ : inputs_;
    slots.erase(slots.begin() + 1);
    slots.resize(plan_->spec().n);
    return *this;
  }

  const LanePlan<T>& whole() const { return *plan_; }
  const std::vector<Slot>& inputs() const { return inputs_; }
  const std::vector<Slot>& outputs() const { return outputs_; }
  size_t work_vectors() const { return plan_->work_vectors(); }
  size_t packs_visited() const { return plan_->packs_visited(); }

  void run(Vector<T>* work, Prefetcher& ahead) const {
    for (const Slot slot : zeros_) work[slot] = Vector<T>{};
    plan_->run(work, ahead);
  }

 private:
  std::shared_ptr<const LanePlan<T>> plan_;
  std::vector<Slot> inputs_, outputs_, zeros_;
};

// Adjacent columns of a real or complex matrix whose rows lie `stride` scalars apart.
struct Columns {
  size_t count, stride;
  bool is_real;
};

// Transforms columns into the same places of another matrix of that layout, or of the same one.
template <class T>
void transform_partly(const PartialPlan<T>& plan, const T* input, T* output, Columns columns,
                      T scale, const Workers& workers, Prefetcher* ahead) {
  const size_t point = columns.is_real ? 1 : 2;
  const size_t matrix_bytes = plan.whole().spec().n * columns.stride * sizeof(T);
  const Panels<T> panels(1, columns.count, matrix_bytes, plan.work_vectors());
  panels.for_each(workers, ahead, 0,
                  [&](size_t, size_t first, size_t count, Vector<T>* work, Prefetcher& pace) {
                    const Panel panel{count, columns.stride, plan.work_vectors(), columns.is_real};
                    load_columns(input + point * first, panel, plan.inputs(), work);
                    run_on_panel<T>(plan, count, work, pace);
                    store_columns(output + point * first, panel, plan.outputs(), work, scale);
                  });
}

}  // namespace jfft
