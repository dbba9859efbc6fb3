// Parallel loops on a thread pool that belongs to someone else.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <utility>

namespace jfft {

class Workers {
 public:
  using Schedule = std::function<void(std::function<void()>)>;
  using Body = std::function<void(size_t, size_t)>;

  // The calling thread alone.
  Workers() = default;
  Workers(size_t threads, Schedule schedule)
      : threads_(std::max<size_t>(threads, 1)), schedule_(std::move(schedule)) {}

  // How many threads repay their waking for a loop that passes over this much memory.
  size_t threads_for(size_t bytes) const {
    return std::clamp<size_t>(bytes / kBytesPerThread, 1, threads_);
  }

  // Calls body(begin, end) on disjoint ranges that cover [0, items), and returns when all are
  // done. An exception from any thread is thrown here.
  template <class F>
  void for_each_range(size_t items, size_t item_bytes, F&& body) const {
    const size_t threads = threads_ == 1 ? 1 : std::min(items, threads_for(items * item_bytes));
    if (threads > 1) {
      share(items, threads, std::ref(body));
    } else if (items > 0) {
      body(size_t{0}, items);
    }
  }

  // Calls body(item, within) for each item, where the body can use `within` for loops of its own.
  // Many small items are shared out whole; few or large ones take all the threads in turn, which
  // balances the load and keeps one item's temporaries in memory at a time.
  template <class F>
  void for_each_item(size_t items, size_t item_bytes, F&& body) const {
    const size_t threads = threads_for(item_bytes);
    const bool uneven = items < kItemsPerThread * threads && items % threads != 0;
    if (threads > 1 && (uneven || item_bytes > kLargestSharedItemBytes)) {
      for (size_t item = 0; item < items; ++item) body(item, *this);
      return;
    }
    for_each_range(items, item_bytes, [&](size_t begin, size_t end) {
      const Workers alone;
      for (size_t item = begin; item < end; ++item) body(item, alone);
    });
  }

  bool is_alone() const { return threads_ == 1; }

 private:
  static constexpr size_t kItemsPerThread = 4;
  static constexpr size_t kLargestSharedItemBytes = 4 << 20;
  static constexpr size_t kBytesPerThread = 128 << 10;

  void share(size_t items, size_t threads, const Body& body) const;

  size_t threads_ = 1;
  Schedule schedule_;
};

}  // namespace jfft
