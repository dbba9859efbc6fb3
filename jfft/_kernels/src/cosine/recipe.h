// Each cosine or sine transform as one DFT, between two reorderings and two sets of twiddles.
//
// Type 1 is the real DFT of the even or odd extension of x.
//
// Type 2 (Makhoul) lays the even samples and then the odd ones backwards. With V the real DFT of
// that and w = exp(-i pi / 2n), y[k] - i y[n - k] = w^k V[k]. Type 3 is its transpose.
//
// Type 4 of even length is a complex DFT of half the length: it takes (x[2j] + i x[n - 1 - 2j])
// times w^(2j + 1/2), and its bin k times w^2k is y[2k] - i y[n - 1 - 2k]. For odd n, the angle
// 2 pi a b / 8n, with a = 2j + 1 and b = 2k + 1, splits by the Chinese remainder theorem into an
// odd number of eighths of a turn and a multiple of 2 pi / n. The eighths only contribute signs.
//
// A sine transform of type 2 or 4 is the cosine transform of (-1)^j x[j], read backwards.
#pragma once

#include <cmath>
#include <vector>

#include "cosine/cosine.h"
#include "dft/roots.h"

namespace jfft {

template <class T>
struct Recipe {
  // Scalar `inner` of the DFT's input or result is `gain` times sample `outer`, or the reverse.
  struct Link {
    uint32_t outer, inner;
    T gain;
  };

  // The DFT's input is zero where no link leads. Each sample of the result has one link.
  std::vector<Link> inputs, outputs;
  std::vector<Complex<T>> before, after;  // A twiddle for each point, or none.

  explicit Recipe(const CosineSpec& spec) {
    const size_t n = spec.n;
    if (spec.type == 1) {
      extend(spec);
      return;
    }
    if (spec.type == 4) {
      n % 2 == 0 ? halve(n) : split_off_eighths(n);
    } else {
      interleave(n, static_cast<T>(spec.type == 2 ? spec.output_edge : spec.input_edge));
    }
    if (spec.is_sine) {
      for (Link& link : inputs) link.gain *= link.outer % 2 ? -1 : 1;
      for (Link& link : outputs) link.outer = static_cast<uint32_t>(n - 1 - link.outer);
    }
    if (spec.type == 3) {
      std::swap(inputs, outputs);
      std::swap(before, after);
      for (Complex<T>& twiddle : before) twiddle = conj(twiddle);
    }
  }

 private:
  static void link(std::vector<Link>& links, size_t outer, size_t inner, double gain = 1) {
    links.push_back({uint32_t(outer), uint32_t(inner), static_cast<T>(gain)});
  }

  void extend(const CosineSpec& spec) {
    const size_t n = spec.n, period = spec.dft().n;
    for (size_t j = 0; j < n; ++j) {
      const bool is_edge = !spec.is_sine && (j == 0 || j == n - 1);
      const size_t place = j + spec.is_sine;
      // Interior samples appear twice, which the results undo by a half.
      link(inputs, j, place, is_edge ? 2 * spec.input_edge : 1);
      if (!is_edge) link(inputs, j, period - place, spec.is_sine ? -1 : 1);
      link(outputs, j, 2 * place + spec.is_sine,
           (spec.is_sine ? -0.5 : 0.5) * (is_edge ? spec.output_edge : 1));
    }
  }

  void interleave(size_t n, T edge) {
    for (size_t j = 0; j < n; ++j) link(inputs, j, j % 2 ? n - 1 - j / 2 : j / 2);
    const Roots roots(4 * n, -1);
    for (size_t k = 0; k <= n / 2; ++k) {
      after.push_back(round_to<T>(roots[k]));
      link(outputs, k, 2 * k, k == 0 ? edge : 1);
      if (k > 0 && 2 * k < n) link(outputs, n - k, 2 * k + 1, -1);
    }
  }

  void halve(size_t n) {
    const Roots roots(8 * n, -1);
    for (size_t j = 0; j < n / 2; ++j) {
      link(inputs, 2 * j, 2 * j);
      link(inputs, n - 1 - 2 * j, 2 * j + 1);
      before.push_back(round_to<T>(roots[4 * j + 1]));
      after.push_back(round_to<T>(roots[4 * j]));
      link(outputs, 2 * j, 2 * j);
      link(outputs, n - 1 - 2 * j, 2 * j + 1, -1);
    }
  }

  void split_off_eighths(size_t n) {
    // 1 / 8n = u / 8 + v / n, modulo 1. An odd number is its own inverse modulo 8.
    const size_t u = n % 8, v = (n - (u * n - 1) / 8) % n;
    const auto sign_of_cosine = [](size_t eighths) { return (eighths + 2) % 8 < 4 ? 1 : -1; };
    // The cosine is even, so a and u b may each be negated to make them 1 modulo 4.
    const auto residue = [n](size_t value, bool negate) {
      return (negate ? n - value % n : value) % n;
    };
    for (size_t j = 0; j < n; ++j) {
      const size_t odd = 2 * j + 1, bin = residue(v * odd, u * odd % 4 == 3);
      const int sign = sign_of_cosine(u * odd);
      link(inputs, j, residue(odd, odd % 4 == 3), sign_of_cosine(odd));
      2 * bin < n ? link(outputs, j, 2 * bin, sign) : link(outputs, j, 2 * (n - bin) + 1, -sign);
    }
    after.assign(n / 2 + 1, round_to<T>(unit_root(1, 8)));
  }
};

}  // namespace jfft
