// A real number with more digits than a double, on every processor.
#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

namespace jfft {

// The unevaluated sum of two doubles. Its error is about 2^-104 of the largest operand.
class TwoDouble {
 public:
  TwoDouble(double value = 0) : high_(value), low_(0) {}
  explicit operator double() const { return high_; }

  friend TwoDouble operator+(TwoDouble a, TwoDouble b) {
    const TwoDouble sum = exact_sum(a.high_, b.high_);
    return exact_sum(sum.high_, sum.low_ + (a.low_ + b.low_));
  }
  friend TwoDouble operator-(TwoDouble a, TwoDouble b) { return a + TwoDouble(-b.high_, -b.low_); }
  friend TwoDouble operator*(TwoDouble a, TwoDouble b) {
    // The compiler could fuse a plain product into the sum below, which would then not be exact.
    const double product = std::fma(a.high_, b.high_, 0.0);
    const double remainder = std::fma(a.high_, b.high_, -product);
    return exact_sum(product, remainder + (a.high_ * b.low_ + a.low_ * b.high_));
  }
  TwoDouble& operator+=(TwoDouble other) { return *this = *this + other; }
  TwoDouble& operator-=(TwoDouble other) { return *this = *this - other; }

 private:
  TwoDouble(double high, double low) : high_(high), low_(low) {}

  static TwoDouble exact_sum(double a, double b) {
    const double total = a + b, taken = total - a;
    return {total, (a - (total - taken)) + (b - taken)};
  }

  double high_, low_;
};

// Only x86 has a long double in hardware. Elsewhere it is emulated, or is no wider than a double.
constexpr bool kHasFastLongDouble = std::numeric_limits<long double>::digits == 64;

using Extended = std::conditional_t<kHasFastLongDouble, long double, TwoDouble>;

}  // namespace jfft
