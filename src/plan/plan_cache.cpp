#include "plan/plan_cache.h"

namespace ebb {

std::shared_ptr<const Plan> PlanCache::find(const Key& key) {
  const std::lock_guard lock(recent_mutex_);
  const auto found =
      std::find_if(recent_.begin(), recent_.end(), [&](const Entry& entry) { return entry.key == key; });
  if (found == recent_.end()) return nullptr;
  std::rotate(found, found + 1, recent_.end());
  return recent_.back().plan;
}

std::shared_ptr<const Plan> PlanCache::get(const Key& key, Record record) {
  if (auto plan = find(key)) return plan;
  const std::lock_guard planning(planning_mutex_);
  std::shared_ptr<const Plan> plan = find(key);
  if (plan) return plan;
  try {
    Recorder recorder(constants_, expected_steps_);
    plan = std::make_shared<const Plan>(recorder, record(recorder), constants_);
  } catch (...) {
    constants_.collect(ConstantCache::Keep::nothing);
    throw;
  }
  {
    const std::lock_guard lock(recent_mutex_);
    if (recent_.size() == capacity) recent_.erase(recent_.begin());
    recent_.push_back({key, plan});
  }
  constants_.collect(ConstantCache::Keep::spare_packings);
  return plan;
}

void PlanCache::discard(const Key& key) {
  const std::lock_guard planning(planning_mutex_);
  {
    const std::lock_guard lock(recent_mutex_);
    std::erase_if(recent_, [&](const Entry& entry) { return entry.key == key; });
  }
  constants_.collect(ConstantCache::Keep::nothing);
}

}  // namespace ebb
