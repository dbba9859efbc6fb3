// The sliding median, at a cost for each output that does not grow with the length of a run.
//
// The samples that a tile of outputs reads are sorted once, which gives each a rank. A window is
// then a set of ranks, held as one bit for each. A step clears one bit and sets one for each run,
// so the median moves past that many members at most, and is found by counting bits from where it
// was.
#include "median/median.h"

#include <algorithm>
#include <array>
#include <utility>

#include "support/scratch.h"

namespace jfft {
namespace {

// A longer tile sorts fewer samples twice, and a shorter one keeps the window's bits closer.
constexpr size_t kTileInRuns = 6;
constexpr size_t kFewestSorted = 1024;  // This many repay the tables of the sort.
constexpr size_t kShortestTile = 64;

template <class Key>
struct Sample {
  Key key;
  uint32_t slot;  // Its place in the tile, where the samples of the runs lie end to end.
};

// A stable radix sort. It returns whichever of the two buffers holds the result.
template <class Key>
Sample<Key>* sort_samples(Sample<Key>* samples, Sample<Key>* spare, size_t count) {
  const auto digit = [](Key key, size_t place) { return static_cast<uint8_t>(key >> 8 * place); };
  uint32_t counts[sizeof(Key)][256] = {};
  for (size_t i = 0; i < count; ++i) {
    const Key key = samples[i].key;
#pragma GCC unroll 8
    for (size_t place = 0; place < sizeof(Key); ++place) ++counts[place][digit(key, place)];
  }
  for (size_t place = 0; place < sizeof(Key); ++place) {
    uint32_t* const next = counts[place];
    if (next[digit(samples[0].key, place)] == count) continue;  // All keys share this digit.
    for (uint32_t value = 0, total = 0; value < 256; ++value) {
      total += std::exchange(next[value], total);
    }
    for (size_t i = 0; i < count; ++i) {
      const Sample<Key> sample = samples[i];
      spare[next[digit(sample.key, place)]++] = sample;
    }
    std::swap(samples, spare);
  }
  return samples;
}

// For each byte, the positions of its set bits.
constexpr auto kSetBits = [] {
  std::array<std::array<uint8_t, 8>, 256> table{};
  for (int byte = 0; byte < 256; ++byte) {
    for (int bit = 0, found = 0; bit < 8; ++bit) {
      if (byte >> bit & 1) table[byte][found++] = bit;
    }
  }
  return table;
}();

// The position of the set bit that has `lower` others below it. Branches would be mispredicted.
inline size_t nth_set_bit(uint64_t word, uint64_t lower) {
  constexpr uint64_t kOnes = 0x0101010101010101, kTops = kOnes << 7;
  uint64_t counts = word - (word >> 1 & 0x55 * kOnes);
  counts = (counts & 0x33 * kOnes) + (counts >> 2 & 0x33 * kOnes);
  const uint64_t totals = ((counts + (counts >> 4)) & 0x0f * kOnes) * kOnes;  // Up to each byte.
  const size_t shift = __builtin_ctzll(~((lower * kOnes | kTops) - totals) & kTops) - 7;
  return shift + kSetBits[word >> shift & 0xff][lower - (totals << 8 >> shift & 0xff)];
}

// A set of ranks that finds a member quickly if it is near the one that was found last.
class RankSet {
 public:
  RankSet(uint64_t* words, size_t count) : words_(words) { std::fill_n(words, count, 0); }

  void add(uint32_t rank) { flip(rank), below_ += rank / 64 < word_; }
  void remove(uint32_t rank) { flip(rank), below_ -= rank / 64 < word_; }

  // The member that has `lower` others below it.
  size_t nth(size_t lower) {
    while (below_ > lower) below_ -= members_in(--word_);
    while (below_ + members_in(word_) <= lower) below_ += members_in(word_++);
    return 64 * word_ + nth_set_bit(words_[word_], lower - below_);
  }

 private:
  void flip(uint32_t rank) { words_[rank / 64] ^= uint64_t{1} << rank % 64; }
  size_t members_in(size_t word) const { return __builtin_popcountll(words_[word]); }

  uint64_t* const words_;
  size_t word_ = 0, below_ = 0;  // The words before `word_` hold `below_` members.
};

// Locates the medians of one row's outputs from `begin` up to `end`.
template <class Key>
void run_tile(const std::vector<WindowRun>& runs, size_t window, const Key* keys, int32_t* places,
              size_t begin, size_t end) {
  const size_t steps = end - begin - 1, count = window + runs.size() * steps;
  const Scratch buffers(2 * count * sizeof(Sample<Key>)), tables(2 * count * sizeof(uint32_t));
  Sample<Key>* const samples = buffers.as<Sample<Key>>();
  uint32_t *const place_of_slot = tables.as<uint32_t>(), *const rank_of_slot =
                                                             place_of_slot + count;
  uint32_t slot = 0;
  for (const WindowRun run : runs) {
    const size_t first = begin + run.start, last = first + run.length + steps;
    for (size_t place = first; place < last; ++place, ++slot) {
      samples[slot] = {keys[place], slot};
      place_of_slot[slot] = place;
    }
  }
  const Sample<Key>* const sorted = sort_samples(samples, samples + count, count);
  for (size_t rank = 0; rank < count; ++rank) rank_of_slot[sorted[rank].slot] = rank;

  const size_t words = count / 64 + 1;
  const Scratch bits(words * sizeof(uint64_t));
  RankSet members(bits.as<uint64_t>(), words);
  const uint32_t* ranks = rank_of_slot;
  for (const WindowRun run : runs) {
    for (size_t i = 0; i < run.length; ++i) members.add(ranks[i]);
    ranks += run.length + steps;
  }
  for (size_t step = 0;; ++step) {
    places[begin + step] = place_of_slot[sorted[members.nth(window / 2)].slot];
    if (step == steps) return;
    ranks = rank_of_slot + step;
    for (const WindowRun run : runs) {
      members.remove(ranks[0]);
      members.add(ranks[run.length]);
      ranks += run.length + steps;
    }
  }
}

}  // namespace

template <class Key>
void locate_medians(const Median& median, const Key* keys, int32_t* places,
                    const Workers& workers) {
  const size_t runs = median.runs.size();
  size_t window = 0;
  for (const WindowRun run : median.runs) window += run.length;
  const size_t tile = std::max({kTileInRuns * window / runs, kFewestSorted / runs, kShortestTile});
  const size_t tiles = (median.outputs + tile - 1) / tile;
  const size_t tile_bytes =
      (window + runs * std::min(tile, median.outputs)) * sizeof(Sample<Key>) * sizeof(Key);
  workers.for_each_range(median.rows * tiles, tile_bytes, [&](size_t first, size_t last) {
    for (size_t item = first; item < last; ++item) {
      const size_t row = item / tiles, begin = item % tiles * tile;
      run_tile(median.runs, window, keys + row * median.inputs, places + row * median.outputs,
               begin, std::min(begin + tile, median.outputs));
    }
  });
}

template void locate_medians(const Median&, const uint32_t*, int32_t*, const Workers&);
template void locate_medians(const Median&, const uint64_t*, int32_t*, const Workers&);

}  // namespace jfft
