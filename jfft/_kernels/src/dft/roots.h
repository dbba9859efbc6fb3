// Roots of unity, accurate to the last bit of a double.
#pragma once

#include <cmath>
#include <vector>

#include "support/complex.h"

namespace jfft {

using Exact = Complex<long double>;

// exp(-2 pi i k / n), at compile time too. Symmetry brings the angle within an eighth of a turn
// in exact arithmetic, where the Taylor series converges fast and quarter turns come out exact.
constexpr Exact unit_root(size_t k, size_t n) {
  constexpr long double kQuarterTurn = 1.570796326794896619231321691639751442L;
  constexpr int kTerms = 11;
  k %= n;
  const size_t quarters = (8 * k + n) / (2 * n);
  const long double angle = kQuarterTurn * (4.0L * k - 1.0L * quarters * n) / n;
  long double cos = 1, sin = 1;
  for (int term = kTerms; term > 0; --term) {
    cos = 1 - cos * angle * angle / ((2 * term - 1) * (2 * term));
    sin = 1 - sin * angle * angle / ((2 * term) * (2 * term + 1));
  }
  sin *= angle;
  switch (quarters % 4) {
    case 0: return {cos, -sin};
    case 1: return {-sin, -cos};
    case 2: return {-cos, sin};
    default: return {sin, cos};
  }
}

// exp(sign 2 pi i k / n) for any k, as a product of entries from two tables of about sqrt(n).
class Roots {
 public:
  Roots(size_t n, int sign) : n_(n) {
    while ((size_t{1} << 2 * bits_) < n) ++bits_;
    const auto root = [&](size_t k) { return sign < 0 ? unit_root(k, n) : conj(unit_root(k, n)); };
    for (size_t k = 0; k < size_t{1} << bits_; ++k) fine_.push_back(root(k));
    for (size_t k = 0; k < n; k += fine_.size()) coarse_.push_back(root(k));
  }

  Exact operator[](size_t k) const {
    k %= n_;
    return coarse_[k >> bits_] * fine_[k & (fine_.size() - 1)];
  }

 private:
  size_t n_;
  int bits_ = 0;
  std::vector<Exact> coarse_, fine_;
};

}  // namespace jfft
