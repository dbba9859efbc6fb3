// Filters that are each zero outside a run of bins, as mel filters are. Those zeros cost nothing.
#pragma once

#include <algorithm>
#include <vector>

#include "short_time/short_time.h"
#include "support/simd.h"

namespace jfft {

// Maps a vector for each bin to one for each band.
template <class T>
class FilterBank {
 public:
  struct Filter {
    const T* weights;
    size_t begin, end;  // Of the bins on which it is not zero.
  };

  FilterBank(const Levels<T>& levels, size_t bins) {
    for (size_t band = 0; band < levels.bands; ++band) {
      const T* weights = levels.filters + band * bins;
      size_t begin = 0, end = bins;
      while (begin + kLanes<T> <= end && are_zeros(weights + begin)) begin += kLanes<T>;
      while (begin + kLanes<T> <= end && are_zeros(weights + end - kLanes<T>)) end -= kLanes<T>;
      while (begin < end && weights[begin] == 0) ++begin;
      while (begin < end && weights[end - 1] == 0) --end;
      filters_.push_back({weights, begin, end});
    }
  }

  const std::vector<Filter>& filters() const { return filters_; }

  void apply(const Vector<T>* bins, Vector<T>* bands) const {
    constexpr size_t kChains = 4;  // Independent sums hide the latency of an addition.
    for (const Filter& filter : filters_) {
      Vector<T> sums[kChains] = {};
      const T* weights = filter.weights;
      size_t k = filter.begin;
      for (; k + kChains <= filter.end; k += kChains) {
        unroll<kChains>([&](auto i)
                            JFFT_INLINE_LAMBDA { sums[i] += bins[k + i] * weights[k + i]; });
      }
      for (; k < filter.end; ++k) sums[0] += bins[k] * weights[k];
      *bands++ = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    }
  }

 private:
  // Whether every bit of a vector of weights is clear.
  static bool are_zeros(const T* weights) {
    const Vector<uint64_t> words = (Vector<uint64_t>)load(weights);
    uint64_t any = 0;
    unroll<kLanes<uint64_t>>([&](auto i) JFFT_INLINE_LAMBDA { any |= words[i()]; });
    return any == 0;
  }

  std::vector<Filter> filters_;
};

// Maps a vector for each band to that of any one bin. Every bin has the same number of terms, an
// even number that is two for mel filters, and those that it does not need have weights of zero.
template <class T>
class TransposedBank {
 public:
  TransposedBank(const Levels<T>& levels, size_t bins) {
    const FilterBank<T> bank(levels, bins);
    std::vector<uint32_t> counts(bins);
    for (const auto& filter : bank.filters()) {
      for (size_t k = filter.begin; k < filter.end; ++k) ++counts[k];
    }
    depth_ = 2 * std::max<size_t>(ceil_div(*std::max_element(counts.begin(), counts.end()), 2), 1);
    terms_.resize(bins * depth_, {0, 0});
    for (uint32_t band = 0; band < levels.bands; ++band) {
      const auto& filter = bank.filters()[band];
      for (size_t k = filter.begin; k < filter.end; ++k) {
        terms_[k * depth_ + --counts[k]] = {filter.weights[k], band};
      }
    }
  }

  JFFT_INLINE Vector<T> at(size_t k, const Vector<T>* bands) const {
    const Term* terms = terms_.data() + k * depth_;
    const auto pair = [=](size_t i) JFFT_INLINE_LAMBDA {
      return bands[terms[i].band] * terms[i].weight +
             bands[terms[i + 1].band] * terms[i + 1].weight;
    };
    Vector<T> sum = pair(0);
    for (size_t i = 2; i < depth_; i += 2) sum += pair(i);
    return sum;
  }

 private:
  struct Term {
    T weight;
    uint32_t band;
  };

  size_t depth_;
  std::vector<Term> terms_;
};

}  // namespace jfft
