// A butterfly of any prime size p, by Rader's algorithm.
//
// The nonzero indices modulo p are the powers of a generator g. In that order the DFT is a cyclic
// convolution of length p - 1,
//
//     X[g^-m] = x[0] + sum over q of x[g^q] w^(g^(q - m)),
//
// which two FFTs compute. If p - 1 has large factors itself, the convolution is padded with zeros.
#pragma once

#include <algorithm>
#include <vector>

#include "dft/lane_fft.h"
#include "dft/radices.h"
#include "dft/roots.h"
#include "support/table_cache.h"

namespace jfft {

inline size_t power_modulo(size_t base, size_t exponent, size_t modulus) {
  size_t result = 1;
  for (; exponent > 0; exponent /= 2, base = base * base % modulus) {
    if (exponent % 2) result = result * base % modulus;
  }
  return result;
}

inline size_t find_generator(size_t prime) {
  const std::vector<size_t> factors = prime_factors(prime - 1);
  for (size_t candidate = 2;; ++candidate) {
    const auto returns_early = [&](size_t factor) {
      return power_modulo(candidate, (prime - 1) / factor, prime) == 1;
    };
    if (std::none_of(factors.begin(), factors.end(), returns_early)) return candidate;
  }
}

template <class T>
class RaderButterfly {
 public:
  explicit RaderButterfly(size_t prime)
      : fft_(rader_length(prime)), input_slots_(prime), output_slots_(prime) {
    const size_t period = prime - 1, length = fft_.size(), generator = find_generator(prime);
    std::vector<size_t> powers{1};
    while (powers.size() < period) powers.push_back(powers.back() * generator % prime);
    const auto inverse_power = [&](size_t m) { return powers[(period - m) % period]; };

    // The second FFT runs forwards too, so its bins are read in reverse.
    for (size_t m = 0; m < period; ++m) {
      input_slots_[powers[m]] = fft_.input_slot(m);
      output_slots_[inverse_power(m)] = fft_.output_slot((length - m) % length);
    }

    // The filter's spectrum is computed in double precision, in the first lane.
    const Roots roots(prime, -1);
    const LaneFft<double> exact(length);
    std::vector<Pack<double>> work(exact.work_packs());
    const auto set_tap = [&](size_t index, Exact tap) {
      work[exact.input_slot(index)].re[0] = static_cast<double>(tap.re / length);
      work[exact.input_slot(index)].im[0] = static_cast<double>(tap.im / length);
    };
    for (size_t m = 0; m < period; ++m) {
      set_tap(m, roots[inverse_power(m)]);
      if (m > 0) set_tap(length - period + m, roots[inverse_power(m)]);
    }
    Prefetcher idle;
    exact.run(work.data(), idle);
    for (size_t k = 0; k < length; ++k) {
      const Pack<double>& bin = work[exact.output_slot(k)];
      filter_.push_back({static_cast<T>(bin.re[0]), static_cast<T>(bin.im[0])});
    }
  }

  size_t work_packs() const { return 2 * fft_.work_packs(); }
  size_t packs_visited() const { return 2 * fft_.packs_visited(); }
  size_t table_bytes() const {
    return fft_.table_bytes() + bytes_of(input_slots_, output_slots_, filter_);
  }

  // Transforms legs[0], legs[stride], ... in place. All legs but the first are multiplied by
  // their twiddles beforehand, unless those are null.
  void run(Pack<T>* legs, size_t stride, const Complex<T>* twiddles, Pack<T>* work,
           Prefetcher& ahead) const {
    const size_t prime = input_slots_.size(), length = fft_.size();
    Pack<T>* const product = work + fft_.work_packs();
    const Pack<T> first = legs[0];

    for (size_t j = 1; j < prime; ++j) {
      const Pack<T> leg = read_parts(legs[j * stride]);
      write_parts(work[input_slots_[j]], twiddles ? leg * twiddles[j - 1] : leg);
    }
    for (size_t q = prime - 1; q < length; ++q) write_parts(work[fft_.input_slot(q)], Pack<T>{});
    fft_.run(work, ahead);

    // Bin 0, in slot 0, is the sum of the other legs. What is added to it reaches every output.
    legs[0] = first + work[0];
    product[0] = first + work[0] * filter_[0];
    for (size_t k = 1; k < length; ++k) {
      product[fft_.input_slot(k)] = work[fft_.output_slot(k)] * filter_[k];
    }
    fft_.run(product, ahead);
    for (size_t k = 1; k < prime; ++k)
      write_parts(legs[k * stride], read_parts(product[output_slots_[k]]));
  }

 private:
  LaneFft<T> fft_;
  std::vector<Slot> input_slots_, output_slots_;
  std::vector<Complex<T>> filter_;
};

}  // namespace jfft
