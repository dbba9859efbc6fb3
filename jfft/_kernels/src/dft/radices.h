// How a length is cut into butterflies, and what that is expected to cost.
//
// Costs are counted in vector operations. They only rank the ways of computing one transform.
#pragma once

#include <cstddef>
#include <vector>

namespace jfft {

// Every size up to this has an unrolled butterfly. Larger primes go through Rader's algorithm.
constexpr size_t kLargestButterfly = 16;

// The longest transform that runs across lanes. Its work array takes a pack for each point.
constexpr size_t kLongestInLanes = size_t{1} << 16;

struct Radices {
  std::vector<size_t> sizes;  // In the order of the stages.
  double cost;                // For each point.
};

Radices choose_radices(size_t n);

// The length of the cyclic convolution that stands for a DFT of this prime size.
size_t rader_length(size_t prime);

// The cost of loading, transforming and storing one vector of lines of this length.
double lane_cost(size_t n);

std::vector<size_t> prime_factors(size_t n);

}  // namespace jfft
