// One bounded, thread-safe cache for the precomputed tables of every kernel. A plan is the object
// that owns the tables of one transform.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <typeindex>
#include <utility>
#include <vector>

namespace jfft {

class CachedPlan {
 public:
  virtual ~CachedPlan() = default;
  virtual size_t table_bytes() const = 0;
};

template <class... Tables>
size_t bytes_of(const Tables&... tables) {
  return ((tables.capacity() * sizeof(typename Tables::value_type)) + ...);
}

using PlanParameters = std::array<int64_t, 5>;
using PlanKey = std::pair<std::type_index, PlanParameters>;

// The plan for the key, built by `make` if it is missing. The least recently used plans are
// dropped to keep within the limits; one that is still running lives until its call ends.
std::shared_ptr<const CachedPlan> find_or_make_plan(
    const PlanKey& key, const std::function<std::shared_ptr<const CachedPlan>()>& make);

// The plan for these parameters, constructed from the arguments if it is missing.
template <class Plan, class... Arguments>
std::shared_ptr<const Plan> cached_plan(const PlanParameters& parameters,
                                        const Arguments&... arguments) {
  const auto make = [&] { return std::make_shared<Plan>(arguments...); };
  return std::static_pointer_cast<const Plan>(
      find_or_make_plan({typeid(Plan), parameters}, std::cref(make)));
}

struct TableCacheUsage {
  size_t plans, bytes, max_plans, max_bytes;
};

TableCacheUsage table_cache_usage();
void clear_table_cache();

}  // namespace jfft
