// The engine under every transform: one forward complex FFT in each lane of a vector.
//
// Lanes never mix, so any length vectorises fully and a NaN stays in its own line. The algorithm
// is mixed-radix decimation in time, in place in a work array of packs. It moves no data to
// reorder it: the caller puts sample j at input_slot(j) and finds bin k at output_slot(k).
#pragma once

#include <memory>
#include <vector>

#include "support/complex.h"
#include "support/prefetch.h"

namespace jfft {

using Slot = uint32_t;

template <class T>
class RaderButterfly;

template <class T>
class LaneFft {
 public:
  explicit LaneFft(size_t n);
  ~LaneFft();

  size_t size() const { return output_slots_.size(); }
  Slot input_slot(size_t j) const { return input_slots_[j]; }
  Slot output_slot(size_t k) const { return output_slots_[k]; }

  size_t work_packs() const { return work_packs_; }
  size_t packs_visited() const { return packs_visited_; }  // The pace for a Prefetcher.
  size_t table_bytes() const;

  void run(Pack<T>* work, Prefetcher& ahead) const {
    for (const Sweep& sweep : sweeps_) {
      const Stage& stage = stages_[sweep.stage];
      stage.combine(stage, work, &output_slots_[sweep.begin], sweep.count, ahead);
    }
  }

 private:
  // Combines `radix` transforms of length `span`, which lie `stride` slots apart, into one.
  struct Stage {
    void (*combine)(const Stage&, Pack<T>* work, const Slot* slots, size_t count, Prefetcher&);
    size_t radix, span, stride;
    std::vector<Complex<T>> twiddles;  // radix - 1 of them for each bin but the first.
    std::unique_ptr<RaderButterfly<T>> rader;
    size_t spare;  // The slot at which Rader's algorithm may keep its own work.
  };

  // One stage, applied to the bins [begin, begin + count).
  struct Sweep {
    size_t stage, begin, count;
  };

  template <size_t Radix>
  static void combine(const Stage&, Pack<T>*, const Slot*, size_t, Prefetcher&);
  static void combine_by_rader(const Stage&, Pack<T>*, const Slot*, size_t, Prefetcher&);

  void add_stage(size_t radix);
  void add_sweeps(size_t stage, size_t begin);

  std::vector<Stage> stages_;
  std::vector<Sweep> sweeps_;
  std::vector<Slot> input_slots_{0}, output_slots_{0};
  size_t work_packs_ = 1, packs_visited_ = 0;
};

extern template class LaneFft<float>;
extern template class LaneFft<double>;

}  // namespace jfft
