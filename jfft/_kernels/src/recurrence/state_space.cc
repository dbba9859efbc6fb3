// Each row is one scalar loop, whose time is the latency of the few operations from one state to
// the next. Everything that does not depend on the state is kept out of that chain.
#include "recurrence/state_space.h"

#include <array>

#include "support/denormals.h"
#include "support/scratch.h"
#include "support/simd.h"

namespace jfft {
namespace {

// A sample takes about as long as moving this many bytes.
constexpr size_t kBytesPerSample = 16;

template <class F>
void for_each_row(const StateSpace& task, const Workers& workers, F body) {
  workers.for_each_range(task.rows, task.length * kBytesPerSample, [&](size_t begin, size_t end) {
    const FlushDenormals flush;
    for (size_t row = begin; row < end; ++row) body(row);
  });
}

template <size_t States, class T>
void evolve_row(const StateSpace task, bool is_backwards, const T* drive, const T* changes,
                T* result) {
  const size_t stride = task.steps > 1;
  std::array<double, States> state{};
  for (size_t step = 0; step < task.length; ++step) {
    const size_t t = is_backwards ? task.length - 1 - step : step;
    std::array<double, States> next;
    unroll<States>([&](size_t i) JFFT_INLINE_LAMBDA {
      double sum = drive[i * task.length + t];
      unroll<States>([&](size_t j) JFFT_INLINE_LAMBDA {
        const double change = changes[(i * States + j) * task.steps + t * stride];
        sum += (i == j ? 1 + change : change) * state[j];
      });
      next[i] = sum;
      result[i * task.length + t] = static_cast<T>(sum);
    });
    unroll<States>([&](size_t i) JFFT_INLINE_LAMBDA { state[i] = next[i]; });
  }
}

}  // namespace

template <class T>
void evolve(const StateSpace& task, size_t states, bool is_backwards, const T* drive,
            const T* changes, T* result, const Workers& workers) {
  prefer_huge_pages(result, task.rows * states * task.length * sizeof(T));
  for_each_row(task, workers, [&](size_t row) {
    const size_t first = row * states * task.length;
    const auto run = states == 1 ? evolve_row<1, T> : evolve_row<2, T>;
    run(task, is_backwards, drive + first, changes + row * states * states * task.steps,
        result + first);
  });
}

// The faster rate moves further towards the input. So if that is the rise, the right result
// is always the higher of the two, and otherwise the lower. That needs no branch on the signal.
template <class T>
void follow(const StateSpace& task, const T* x, const T* rises, const T* falls, const T* starts,
            T* y, const Workers& workers) {
  prefer_huge_pages(y, task.rows * task.length * sizeof(T));
  for_each_row(task, workers, [=](size_t row) {
    const size_t length = task.length;
    const double rise = rises[row], fall = falls[row];
    double level = starts[row];
    for (size_t t = 0; t < length; ++t) {
      const double input = x[row * length + t];
      const double risen = (1 - rise) * level + rise * input;
      const double fallen = (1 - fall) * level + fall * input;
      level = rise >= fall ? std::max(risen, fallen) : std::min(risen, fallen);
      y[row * length + t] = static_cast<T>(level);
    }
  });
}

template void evolve(const StateSpace&, size_t, bool, const float*, const float*, float*,
                     const Workers&);
template void evolve(const StateSpace&, size_t, bool, const double*, const double*, double*,
                     const Workers&);
template void follow(const StateSpace&, const float*, const float*, const float*, const float*,
                     float*, const Workers&);
template void follow(const StateSpace&, const double*, const double*, const double*, const double*,
                     double*, const Workers&);

}  // namespace jfft
