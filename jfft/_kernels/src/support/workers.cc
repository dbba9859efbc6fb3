// The caller is often one of the pool's own threads, and the others may all be callers too, so
// waiting for a queued task could deadlock. Instead the caller takes ranges from the same counter
// as its helpers, and waits only for ranges that a running thread has already taken. A helper
// that starts late finds the counter spent, and touches nothing but the state that it co-owns.
#include "support/workers.h"

#include <atomic>
#include <exception>
#include <memory>
#include <new>
#include <thread>

namespace jfft {
namespace {

class SharedLoop {
 public:
  SharedLoop(size_t items, size_t threads, const Workers::Body& body)
      : items_(items), threads_(threads), body_(&body) {}

  void drain() noexcept {
    size_t begin = next_.load();
    while (begin < items_) {
      // Ranges shrink as the work runs out: long ones stream well, short ones even out the finish.
      const size_t end = begin + std::max<size_t>((items_ - begin) / (2 * threads_), 1);
      if (!next_.compare_exchange_weak(begin, end)) continue;
      try {
        if (!failed_.load()) (*body_)(begin, end);
      } catch (...) {
        if (!failed_.exchange(true)) error_ = std::current_exception();
      }
      done_ += end - begin;
      begin = next_.load();
    }
  }

  void finish() {
    drain();
    while (done_.load() < items_) std::this_thread::yield();
    if (error_) std::rethrow_exception(error_);
  }

 private:
  const size_t items_, threads_;
  const Workers::Body* body_;
  std::atomic<size_t> next_{0}, done_{0};
  std::atomic<bool> failed_{false};
  std::exception_ptr error_;
};

}  // namespace

void Workers::share(size_t items, size_t threads, const Body& body) const {
  const auto loop = std::make_shared<SharedLoop>(items, threads, body);
  try {
    for (size_t helper = 1; helper < threads; ++helper) schedule_([loop] { loop->drain(); });
  } catch (const std::bad_alloc&) {
    // The helpers already scheduled refer to `body`, so the loop has to run to its end.
  }
  loop->finish();
}

}  // namespace jfft
