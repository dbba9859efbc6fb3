#include "support/table_cache.h"

#include <list>
#include <mutex>

namespace jfft {
namespace {

constexpr size_t kMaxPlans = 128;
constexpr size_t kMaxBytes = size_t{256} << 20;

// However large they are, a transform and its inverse must not evict each other.
constexpr size_t kAlwaysKept = 2;

struct Entry {
  PlanKey key;
  std::shared_ptr<const CachedPlan> plan;
  size_t bytes;
};

struct Cache {
  std::mutex mutex;
  std::list<Entry> entries;  // Most recently used first, so that a search ends early.
  size_t bytes = 0;

  std::shared_ptr<const CachedPlan> find(const PlanKey& key) {
    for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
      if (entry->key.second == key.second && entry->key.first == key.first) {
        entries.splice(entries.begin(), entries, entry);
        return entry->plan;
      }
    }
    return nullptr;
  }

  void insert(Entry entry) {
    entries.push_front(std::move(entry));
    bytes += entries.front().bytes;
    while (entries.size() > kMaxPlans || (bytes > kMaxBytes && entries.size() > kAlwaysKept)) {
      bytes -= entries.back().bytes;
      entries.pop_back();
    }
  }
};

// Never destroyed: XLA's threads may still be running a kernel while the process exits.
Cache& the_cache() {
  static Cache* const cache = new Cache;
  return *cache;
}

}  // namespace

std::shared_ptr<const CachedPlan> find_or_make_plan(
    const PlanKey& key, const std::function<std::shared_ptr<const CachedPlan>()>& make) {
  Cache& cache = the_cache();
  std::unique_lock lock(cache.mutex);
  if (auto plan = cache.find(key)) return plan;

  lock.unlock();  // Building can be slow, and must not stall calls that use other plans.
  const auto plan = make();
  lock.lock();
  if (auto earlier = cache.find(key)) return earlier;
  cache.insert({key, plan, plan->table_bytes()});
  return plan;
}

TableCacheUsage table_cache_usage() {
  Cache& cache = the_cache();
  const std::lock_guard lock(cache.mutex);
  return {cache.entries.size(), cache.bytes, kMaxPlans, kMaxBytes};
}

void clear_table_cache() {
  Cache& cache = the_cache();
  const std::lock_guard lock(cache.mutex);
  cache.entries.clear();
  cache.bytes = 0;
}

}  // namespace jfft
