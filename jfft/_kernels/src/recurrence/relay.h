// Runs a time-varying filter with a row in each lane, or a leg of a row where the rows are few.
//
// No fixed matrix carries the state across a leg, as one does in segments.h. But most filters
// forget their state. So every leg first runs from rest, and notes its state at intervals. Then it
// runs again from the state that the leg before it left, and stops as soon as it agrees with a
// note, since all that follows is right already. A leg that never agrees has changed its last
// state, and the next one has to run once more. A filter that forgets nothing therefore takes about
// as long as if its row had not been cut.
#pragma once

#include <cmath>
#include <vector>

#include "recurrence/streams.h"

namespace jfft {

// `step(spots, count, state, scratch)` advances the state over a block of `count` samples, at most
// kKeptBlock, which lie in memory from each lane's spot onwards. It writes that block's results.
template <class T, class Step>
class Relay {
 public:
  Relay(const Varying& filter, size_t states, size_t scratch_vectors, bool is_backwards,
        const Workers& workers, Step step)
      : filter_(filter),
        states_(states),
        scratch_vectors_(scratch_vectors),
        is_backwards_(is_backwards),
        workers_(workers),
        step_(step) {}

  // Both states are (rows, states).
  void run(const T* initial, T* final) {
    if (filter_.rows == 0) return;
    std::vector<double> states(initial, initial + filter_.rows * states_);
    const size_t count = legs_in_a_row(), length = count > 1 ? filter_.length / count : 0;
    if (count > 1) run_in_legs(count, length, states);
    std::vector<Leg> rests(filter_.rows);
    for (size_t row = 0; row < filter_.rows; ++row) {
      rests[row] = {row, count * length, &states[row * states_]};
    }
    run_legs(rests, filter_.length - count * length);
    std::copy(states.begin(), states.end(), final);
  }

 private:
  using Wide = lanes::Wide;
  static constexpr size_t kWidth = lanes::kWidth, kBlock = lanes::kKeptBlock;
  static constexpr size_t kShortestLeg = 1024, kBetweenNotes = 4 * kBlock;
  // After so many passes, a row runs one leg at a time, since the others would run in vain.
  static constexpr size_t kParallelPasses = 3;
  // States agree if they differ by less than this part, which is below the rounding of T.
  static constexpr double kAgreement = sizeof(T) == sizeof(float) ? 0x1p-32 : 0x1p-51;

  struct Leg {
    size_t row, elapsed;
    double* state;
    double* notes = nullptr;  // The state at intervals, and lastly at the end.
    bool is_repeated = false, has_agreed = false;
  };

  size_t sample_bytes() const { return (filter_.width + 2) * sizeof(T); }

  size_t legs_in_a_row() const {
    const size_t threads = workers_.threads_for(filter_.rows * filter_.length * sample_bytes());
    return std::min(threads * kWidth / filter_.rows, filter_.length / kShortestLeg);
  }

  // Advances `states` over the first `count * length` samples of each row.
  void run_in_legs(size_t count, size_t length, std::vector<double>& states) const {
    const size_t total = filter_.rows * count, noted = ceil_div(length, kBetweenNotes) * states_;
    std::vector<double> starts(total * states_), notes(total * noted);
    const auto end_of = [&](size_t leg) { return notes.data() + (leg + 1) * noted - states_; };
    for (size_t row = 0; row < filter_.rows; ++row) {
      std::copy_n(&states[row * states_], states_, &starts[row * count * states_]);
    }

    std::vector<bool> is_due(total, true);
    for (size_t pass = 0;; ++pass) {
      std::vector<Leg> legs;
      for (size_t i = 0; i < total; ++i) {
        const bool waits = pass >= kParallelPasses && !legs.empty() && legs.back().row == i / count;
        if (!is_due[i] || waits) continue;
        is_due[i] = false;
        if (pass > 0) std::copy_n(end_of(i - 1), states_, &starts[i * states_]);
        legs.push_back(
            {i / count, i % count * length, &starts[i * states_], &notes[i * noted], pass > 0});
      }
      if (legs.empty()) break;
      run_legs(legs, length);
      for (const Leg& leg : legs) {
        const size_t next = leg.elapsed / length + 1;
        if (!leg.has_agreed && next < count) is_due[leg.row * count + next] = true;
      }
    }
    for (size_t row = 0; row < filter_.rows; ++row) {
      std::copy_n(end_of((row + 1) * count - 1), states_, &states[row * states_]);
    }
  }

  void run_legs(std::vector<Leg>& legs, size_t length) const {
    const size_t groups = ceil_div(legs.size(), kWidth);
    workers_.for_each_range(
        groups, kWidth * length * sample_bytes(), [&](size_t begin, size_t end) {
          const FlushDenormals flush;
          const Scratch scratch((states_ + scratch_vectors_) * sizeof(Wide));
          for (size_t first = begin * kWidth; first < end * kWidth; first += kWidth) {
            run_group(&legs[first], std::min(kWidth, legs.size() - first), length,
                      scratch.as<Wide>());
          }
        });
  }

  // Spare lanes repeat the last leg, and write the same values again.
  void run_group(Leg* legs, size_t count, size_t length, Wide* state) const {
    const auto leg_in = [&](size_t lane) -> Leg& { return legs[std::min(lane, count - 1)]; };
    for (size_t i = 0; i < kWidth; ++i) {
      for (size_t k = 0; k < states_; ++k) state[k][i] = leg_in(i).state[k];
    }
    for (size_t done = 0; done < length;) {
      const size_t size = std::min(kBlock, length - done);
      Spot spots[kWidth];
      for (size_t i = 0; i < kWidth; ++i) {
        const size_t elapsed = leg_in(i).elapsed + done;
        spots[i] = {leg_in(i).row, is_backwards_ ? filter_.length - elapsed - size : elapsed};
      }
      step_(spots, size, state, state + states_);
      done += size;
      const bool is_noted = legs->notes && (done % kBetweenNotes == 0 || done == length);
      if (is_noted && note(legs, count, (done - 1) / kBetweenNotes, state)) return;
    }
    for (size_t i = 0; i < count; ++i) {
      for (size_t k = 0; k < states_; ++k) legs[i].state[k] = state[k][i];
    }
  }

  // Replaces a note of each leg, and returns whether all legs have now agreed with one.
  bool note(Leg* legs, size_t count, size_t index, const Wide* state) const {
    for (size_t i = 0; i < count; ++i) {
      double* const noted = legs[i].notes + index * states_;
      bool agrees = legs[i].is_repeated;
      for (size_t k = 0; k < states_; ++k) {
        agrees = agrees && agree(state[k][i], noted[k]);
        noted[k] = state[k][i];
      }
      legs[i].has_agreed |= agrees;
    }
    return std::all_of(legs, legs + count, [](const Leg& leg) { return leg.has_agreed; });
  }

  static bool agree(double a, double b) {
    return a == b || std::abs(a - b) < kAgreement * std::abs(a) || (std::isnan(a) && std::isnan(b));
  }

  const Varying& filter_;
  size_t states_, scratch_vectors_;
  bool is_backwards_;
  const Workers& workers_;
  Step step_;
};

template <class T, class Step>
void run_relay(const Varying& filter, size_t states, size_t scratch_vectors, bool is_backwards,
               const T* initial, T* final, const Workers& workers, Step step) {
  Relay<T, Step>(filter, states, scratch_vectors, is_backwards, workers, step).run(initial, final);
}

}  // namespace jfft
