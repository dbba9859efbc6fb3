// Cyclic convolution of one complex line, by an FFT that never puts its bins in order.
//
// The line is a polynomial p modulo z^n - 1, with neighbouring coefficients in the lanes. A segment
// that holds p modulo z^(r m) - t^r splits into r segments that hold it modulo z^m - t w^k, where w
// is an r-th root of unity: leg i is multiplied by t^i, and the legs go through a butterfly. So a
// whole segment shares its twiddles, and the first split has none. When each segment is one pack, a
// square of them is transposed, and the last split leaves one bin in each lane. Spectra are
// multiplied in that order, and the steps are then undone while the segment is still in cache.
//
// With real and imaginary parts swapped, a forward butterfly is an inverse one and a twiddle is its
// own conjugate. The way back therefore works on swapped parts, with the same tables.
#pragma once

#include <vector>

#include "dft/butterfly.h"
#include "dft/roots.h"
#include "support/prefetch.h"
#include "support/table_cache.h"

namespace jfft {

template <class V>
JFFT_INLINE Complex<V> swap_parts(Complex<V> a) {
  return {a.im, a.re};
}

template <class T>
class CyclicFft final : public CachedPlan {
 public:
  // The first split has one of these radices, and all the others but the last have kRadix.
  static constexpr size_t kFirstRadices[] = {3, 4, 5, 6, 8}, kRadix = 4;
  static constexpr size_t kShortestLeg = 16;  // In packs. It holds whole squares of any vector.

  // The line has `legs` legs of `leg` packs, which is kShortestLeg times a power of kRadix.
  CyclicFft(size_t legs, size_t leg) : legs_(legs), leg_(leg) {
    const size_t n = size();
    const Roots roots(n, -1);
    std::vector<size_t> moduli;  // Each segment's modulus is z^m - roots[this].
    for (size_t k = 0; k < legs; ++k) moduli.push_back(k * n / legs);
    for (size_t length = leg; length > 1; length /= kRadix) {
      std::vector<size_t> next;
      auto& twiddles = twiddles_.emplace_back();
      for (const size_t modulus : moduli) {
        for (size_t k = 0; k < kRadix; ++k) {
          if (k > 0) twiddles.push_back(round_to<T>(roots[modulus / kRadix * k]));
          next.push_back((modulus + k * n) / kRadix);
        }
      }
      moduli = std::move(next);
    }
    last_twiddles_.resize(packs());
    for (size_t segment = 0; segment < packs(); ++segment) {
      const size_t lane = segment % kSide;
      for (size_t i = 0; i < kSide; ++i) {
        const Complex<T> root = round_to<T>(roots[moduli[segment] / kSide * i]);
        last_twiddles_[segment - lane + i].re[lane] = root.re;
        last_twiddles_[segment - lane + i].im[lane] = root.im;
      }
    }
  }

  size_t packs() const { return legs_ * leg_; }
  size_t size() const { return packs() * kSide; }

  // The pace for the Prefetcher of `convolve`.
  size_t packs_visited() const { return 2 * twiddles_.size() * packs(); }

  size_t table_bytes() const override {
    size_t bytes = bytes_of(last_twiddles_);
    for (const auto& level : twiddles_) bytes += bytes_of(level);
    return bytes;
  }

  // Replaces the line with its spectrum.
  void forward(Pack<T>* line, Prefetcher& ahead) const {
    split_first(line);
    descend<true, false>(line, 0, 0, legs_, leg_, ahead, [&](size_t at) JFFT_INLINE_LAMBDA {
      split_last(line, at,
                 [&](auto k, Pack<T> bin) JFFT_INLINE_LAMBDA { write_parts(line[at + k], bin); });
    });
  }

  // Replaces a spectrum with n times its line, whose parts are swapped.
  void inverse(Pack<T>* line) const {
    Prefetcher idle;
    descend<false, true>(line, 0, 0, legs_, leg_, idle, [&](size_t at) JFFT_INLINE_LAMBDA {
      join_last(line, at, [&](auto k) JFFT_INLINE_LAMBDA { return read_parts(line[at + k]); });
    });
    split_first(line);
  }

  // Does `inverse` on the product of two spectra, into a third line.
  void inverse_of_product(Pack<T>* line, const Pack<T>* a, const Pack<T>* b) const {
    Prefetcher idle;
    descend<false, true>(line, 0, 0, legs_, leg_, idle, [&](size_t at) JFFT_INLINE_LAMBDA {
      join_last(line, at, [&](auto k) JFFT_INLINE_LAMBDA {
        return read_parts(a[at + k]) * read_parts(b[at + k]);
      });
    });
    split_first(line);
  }

  // Does `forward`, multiplies by the spectrum `response`, and does `inverse`.
  void convolve(Pack<T>* line, const Pack<T>* response, Prefetcher& ahead) const {
    split_first(line);
    descend<true, true>(line, 0, 0, legs_, leg_, ahead, [&](size_t at) JFFT_INLINE_LAMBDA {
      Pack<T> bins[kSide];
      split_last(line, at, [&](auto k, Pack<T> bin) JFFT_INLINE_LAMBDA {
        bins[k] = bin * read_parts(response[at + k]);
      });
      join_last(line, at, [&](auto k) JFFT_INLINE_LAMBDA { return bins[k]; });
    });
    split_first(line);
  }

 private:
  static constexpr size_t kSide = kLanes<T>;
  static constexpr size_t kCachedPacks = (16 << 10) / sizeof(Pack<T>);  // In the first level.

  // Takes `count` segments of `length` packs, from pack `begin` on, down to their squares and back.
  template <bool Splits, bool Joins, class OnSquare>
  void descend(Pack<T>* line, size_t level, size_t begin, size_t count, size_t length,
               Prefetcher& ahead, const OnSquare& on_square) const {
    if (length == 1) {
      for (size_t at = begin; at < begin + count; at += kSide) on_square(at);
      return;
    }
    const size_t together = std::max<size_t>(kCachedPacks / length, 1);
    for (size_t done = 0; done < count; done += together) {
      const size_t at = begin + done * length, some = std::min(together, count - done);
      const Complex<T>* twiddles = &twiddles_[level][at / length * (kRadix - 1)];
      if (Splits) pass<true>(line + at, some, length / kRadix, twiddles, ahead);
      descend<Splits, Joins>(line, level + 1, at, some * kRadix, length / kRadix, ahead, on_square);
      if (Joins) pass<false>(line + at, some, length / kRadix, twiddles, ahead);
    }
  }

  // Splits or joins `count` segments, each of kRadix legs of `leg` packs.
  template <bool Splits>
  static void pass(Pack<T>* line, size_t count, size_t leg, const Complex<T>* twiddles,
                   Prefetcher& shared_ahead) {
    Prefetcher ahead = shared_ahead;  // A local copy stays in registers.
    for (; count > 0; --count, line += (kRadix - 1) * leg, twiddles += kRadix - 1) {
      const Complex<T> factors[] = {twiddles[0], twiddles[1], twiddles[2]};
      const auto twiddled = [&](auto i, Pack<T> value) JFFT_INLINE_LAMBDA {
        if constexpr (i > 0) value = value * factors[i - 1];
        return value;
      };
      for (const Pack<T>* end = line + leg; line < end; ++line) {
        butterfly<T, kRadix>(
            [&](auto i) JFFT_INLINE_LAMBDA {
              const Pack<T> value = read_parts(line[i * leg]);
              return Splits ? twiddled(i, value) : value;
            },
            [&](auto i, Pack<T> value) JFFT_INLINE_LAMBDA {
              write_parts(line[i * leg], Splits ? value : twiddled(i, value));
            });
        ahead.advance<kRadix>();
      }
    }
    shared_ahead = ahead;
  }

  // With no twiddles, this also joins.
  void split_first(Pack<T>* line) const {
    unroll<std::size(kFirstRadices)>([&, leg = leg_](auto choice) {
      constexpr size_t kLegs = kFirstRadices[decltype(choice)::value];
      if (legs_ != kLegs) return;
      for (Pack<T>* at = line; at < line + leg; ++at) {
        butterfly<T, kLegs>([&](auto i) JFFT_INLINE_LAMBDA { return read_parts(at[i * leg]); },
                            [&](auto i, Pack<T> value)
                                JFFT_INLINE_LAMBDA { write_parts(at[i * leg], value); });
      }
    });
  }

  template <class Out>
  JFFT_INLINE void split_last(const Pack<T>* line, size_t at, Out out) const {
    const Pack<T>* twiddles = &last_twiddles_[at];
    Vector<T> re[kSide], im[kSide];
    unroll<kSide>([&](auto i) JFFT_INLINE_LAMBDA { re[i] = line[at + i].re; });
    transpose<T>(re);
    unroll<kSide>([&](auto i) JFFT_INLINE_LAMBDA { im[i] = line[at + i].im; });
    transpose<T>(im);
    butterfly<T, kSide>(
        [&](auto i) JFFT_INLINE_LAMBDA {
          const Pack<T> value{re[i], im[i]};
          return i == 0 ? value : value * read_parts(twiddles[i]);
        },
        out);
  }

  template <class In>
  JFFT_INLINE void join_last(Pack<T>* line, size_t at, In in) const {
    const Pack<T>* twiddles = &last_twiddles_[at];
    Vector<T> re[kSide], im[kSide];
    butterfly<T, kSide>([&](auto k) JFFT_INLINE_LAMBDA { return swap_parts(in(k)); },
                        [&](auto i, Pack<T> value) JFFT_INLINE_LAMBDA {
                          if (i > 0) value = value * read_parts(twiddles[i]);
                          re[i] = value.re, im[i] = value.im;
                        });
    transpose<T>(re);
    unroll<kSide>([&](auto i) JFFT_INLINE_LAMBDA { line[at + i].re = re[i]; });
    transpose<T>(im);
    unroll<kSide>([&](auto i) JFFT_INLINE_LAMBDA { line[at + i].im = im[i]; });
  }

  size_t legs_, leg_;
  std::vector<std::vector<Complex<T>>> twiddles_;  // For each level, kRadix - 1 for each segment.
  std::vector<Pack<T>> last_twiddles_;
};

}  // namespace jfft
