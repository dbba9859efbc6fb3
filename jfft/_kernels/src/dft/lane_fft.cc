#include "dft/lane_fft.h"

#include "dft/butterfly.h"
#include "dft/rader.h"
#include "dft/radices.h"
#include "dft/roots.h"
#include "support/table_cache.h"

namespace jfft {
namespace {

// Sub-transforms up to this size fit the first-level cache, and are finished one at a time.
constexpr size_t kBlockBytes = 20 << 10;

// Legs that lie a multiple of this apart would compete for the same few cache sets, so the
// sub-transforms are spread out by a little padding.
constexpr size_t kConflictBytes = 2048, kPaddingBytes = 256;

}  // namespace

template <class T>
LaneFft<T>::LaneFft(size_t n) {
  for (const size_t radix : choose_radices(n).sizes) add_stage(radix);
  if (!stages_.empty()) add_sweeps(stages_.size() - 1, 0);

  const size_t spare = work_packs_;
  for (Stage& stage : stages_) {
    stage.spare = spare;
    if (stage.rader) work_packs_ = std::max(work_packs_, spare + stage.rader->work_packs());
    packs_visited_ +=
        n / stage.radix *
        (stage.rader ? stage.rader->packs_visited() : Prefetcher::counted(stage.radix));
  }
}

template <class T>
LaneFft<T>::~LaneFft() = default;

template <class T>
void LaneFft<T>::add_stage(size_t radix) {
  const size_t span = size();
  const bool conflicts = work_packs_ * sizeof(Pack<T>) % kConflictBytes == 0;
  const size_t stride = work_packs_ + (conflicts ? kPaddingBytes / sizeof(Pack<T>) : 0);

  Stage stage{combine_by_rader, radix, span, stride, {}, nullptr, 0};
  if (radix > kLargestButterfly) stage.rader = std::make_unique<RaderButterfly<T>>(radix);
  unroll<kLargestButterfly - 1>([&](auto i) {
    if (radix == i + 2) stage.combine = combine<decltype(i)::value + 2>;
  });
  const Roots roots(radix * span, -1);
  stage.twiddles.reserve((span - 1) * (radix - 1));
  for (size_t k = 1; k < span; ++k) {
    for (size_t leg = 1; leg < radix; ++leg) stage.twiddles.push_back(round_to<T>(roots[k * leg]));
  }
  stages_.push_back(std::move(stage));

  // Sub-transform `leg` takes every radix-th sample, and its slots receive a run of the bins.
  std::vector<Slot> inputs(radix * span), outputs(radix * span);
  for (size_t leg = 0; leg < radix; ++leg) {
    for (size_t i = 0; i < span; ++i) {
      inputs[i * radix + leg] = static_cast<Slot>(leg * stride + input_slots_[i]);
      outputs[leg * span + i] = static_cast<Slot>(leg * stride + output_slots_[i]);
    }
  }
  input_slots_ = std::move(inputs);
  output_slots_ = std::move(outputs);
  work_packs_ = radix * stride;
}

template <class T>
void LaneFft<T>::add_sweeps(size_t stage, size_t begin) {
  const size_t span = stages_[stage].span, count = span * stages_[stage].radix;
  if (stage == 0 || count * sizeof(Pack<T>) <= kBlockBytes) {
    for (size_t earlier = 0; earlier < stage; ++earlier) sweeps_.push_back({earlier, begin, count});
  } else {
    for (size_t offset = 0; offset < count; offset += span) add_sweeps(stage - 1, begin + offset);
  }
  sweeps_.push_back({stage, begin, count});
}

template <class T>
template <size_t Radix>
void LaneFft<T>::combine(const Stage& stage, Pack<T>* work, const Slot* slots, size_t count,
                         Prefetcher& shared_ahead) {
  const size_t span = stage.span, stride = stage.stride;
  Prefetcher ahead = shared_ahead;  // A local copy stays in registers.
  const auto transform = [&](Pack<T>* legs, auto twiddled) JFFT_INLINE_LAMBDA {
    butterfly<T, Radix>(
        [&](auto leg) JFFT_INLINE_LAMBDA {
          const Pack<T>& value = legs[leg * stride];
          return twiddled(leg, Pack<T>{in_register(value.re), in_register(value.im)});
        },
        [&](auto leg, Pack<T> value) JFFT_INLINE_LAMBDA { legs[leg * stride] = value; });
    ahead.advance<Radix>();
  };
  for (const Slot* end = slots + count; slots < end; slots += Radix * span) {
    transform(work + slots[0], [](auto, Pack<T> value) JFFT_INLINE_LAMBDA { return value; });
    const Complex<T>* twiddles = stage.twiddles.data();
    for (size_t k = 1; k < span; ++k, twiddles += Radix - 1) {
      transform(work + slots[k], [&](auto leg, Pack<T> value) JFFT_INLINE_LAMBDA {
        return leg == 0 ? value : value * twiddles[leg - 1];
      });
    }
  }
  shared_ahead = ahead;
}

template <class T>
void LaneFft<T>::combine_by_rader(const Stage& stage, Pack<T>* work, const Slot* slots,
                                  size_t count, Prefetcher& ahead) {
  for (const Slot* end = slots + count; slots < end; slots += stage.radix * stage.span) {
    for (size_t k = 0; k < stage.span; ++k) {
      const Complex<T>* twiddles = k > 0 ? &stage.twiddles[(k - 1) * (stage.radix - 1)] : nullptr;
      stage.rader->run(work + slots[k], stage.stride, twiddles, work + stage.spare, ahead);
    }
  }
}

template <class T>
size_t LaneFft<T>::table_bytes() const {
  size_t bytes = bytes_of(stages_, sweeps_, input_slots_, output_slots_);
  for (const Stage& stage : stages_) {
    bytes += bytes_of(stage.twiddles) + (stage.rader ? stage.rader->table_bytes() : 0);
  }
  return bytes;
}

template class LaneFft<double>;
template class LaneFft<float>;

}  // namespace jfft
