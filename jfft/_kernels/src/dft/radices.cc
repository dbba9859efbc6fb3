#include "dft/radices.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/complex.h"

namespace jfft {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// The operations in a butterfly of each size, counting a fused multiply-add as one.
constexpr double kButterflyOperations[kLargestButterfly + 1] = {
    0, 0, 4, 14, 16, 36, 40, 66, 54, 100, 92, 150, 104, 204, 160, 178, 152};
constexpr double kTwiddleCost = 4;
constexpr double kStageCost = 4;      // Loading and storing a pack.
constexpr double kTransferCost = 16;  // Bringing a pack into the work array and out again.
constexpr double kCallCost = 200;

// Only AVX-512 has the registers for more than eight packs; elsewhere the rest are spilled.
constexpr size_t kPacksInRegisters = kVectorBytes == 64 ? 16 : 8;
constexpr double kSpillCost = 4;

// A work array that outgrows a cache makes each of its packs dearer.
constexpr size_t kFirstLevelBytes = 24 << 10, kSecondLevelBytes = 512 << 10;
constexpr double kFirstLevelMissCost = 24, kSecondLevelMissCost = 120;

double butterfly_cost(size_t size) {
  const double spilled = size > kPacksInRegisters ? size - kPacksInRegisters : 0;
  return (kButterflyOperations[size] + kTwiddleCost * (size - 1) + kSpillCost * spilled) / size +
         kStageCost;
}

// The cheapest way to write n as a product of butterflies no larger than `largest`.
Radices cheapest_product(size_t n, size_t largest) {
  Radices best{{}, n == 1 ? 0 : kInfinity};
  for (size_t size = std::min(n, largest); size > 1; --size) {
    if (n % size != 0) continue;
    Radices rest = cheapest_product(n / size, size);
    rest.cost += butterfly_cost(size);
    rest.sizes.insert(rest.sizes.begin(), size);
    if (rest.cost < best.cost) best = std::move(rest);
  }
  return best;
}

bool has_only_butterflies(size_t n) {
  for (size_t factor = 2; factor <= kLargestButterfly; ++factor) {
    while (n % factor == 0) n /= factor;
  }
  return n == 1;
}

double convolution_cost(size_t length) {
  const double transform = cheapest_product(length, kLargestButterfly).cost;
  return length * (2 * transform + kTwiddleCost + 3 * kStageCost) + kCallCost;
}

}  // namespace

std::vector<size_t> prime_factors(size_t n) {
  std::vector<size_t> factors;
  for (size_t factor = 2; factor * factor <= n; ++factor) {
    for (; n % factor == 0; n /= factor) factors.push_back(factor);
  }
  if (n > 1) factors.push_back(n);
  return factors;
}

size_t rader_length(size_t prime) {
  if (has_only_butterflies(prime - 1)) return prime - 1;
  const size_t shortest = 2 * prime - 3;
  size_t best = 0;
  double best_cost = kInfinity;
  for (size_t length = shortest; best == 0 || length <= shortest + shortest / 8; ++length) {
    if (!has_only_butterflies(length)) continue;
    if (const double cost = convolution_cost(length); cost < best_cost) {
      best = length;
      best_cost = cost;
    }
  }
  return best;
}

Radices choose_radices(size_t n) {
  std::vector<size_t> large_primes;
  for (const size_t prime : prime_factors(n)) {
    if (prime <= kLargestButterfly) continue;
    large_primes.push_back(prime);
    n /= prime;
  }
  Radices radices = cheapest_product(n, kLargestButterfly);
  for (const size_t prime : large_primes) {
    radices.sizes.insert(radices.sizes.begin(), prime);
    radices.cost += convolution_cost(rader_length(prime)) / prime;
  }
  return radices;
}

double lane_cost(size_t n) {
  if (n > kLongestInLanes) return kInfinity;
  const Radices radices = choose_radices(n);
  const size_t first = n > 1 ? radices.sizes.front() : 1;
  const size_t packs = n + (first > kLargestButterfly ? 2 * rader_length(first) : 0);
  const size_t bytes = packs * 2 * kVectorBytes;
  const double miss = bytes > kSecondLevelBytes  ? kSecondLevelMissCost
                      : bytes > kFirstLevelBytes ? kFirstLevelMissCost
                                                 : 0;
  return n * (radices.cost + kTransferCost) + packs * miss + kCallCost;
}

}  // namespace jfft
