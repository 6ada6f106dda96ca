// A graph's recent plans, and the constants that they share.
#pragma once

#include <mutex>

#include "base/function_ref.h"
#include "plan/plan.h"

namespace ebb {

// Thread-safe. Looking a plan up never waits for another thread's planning.
class PlanCache {
 public:
  static constexpr size_t capacity = 8;

  // Everything that a plan depends on, such as input shapes, as numbers.
  using Key = SmallVector<int64_t, 12>;
  // Applies the graph's operators, and returns the outputs.
  using Record = FunctionRef<std::vector<Value>(Recorder& recorder)>;

  PlanCache(const Device& device, size_t expected_steps)
      : constants_(device), expected_steps_(expected_steps) {}

  std::shared_ptr<const Plan> get(const Key& key, Record record);

  // For when a plan proved unusable: drops it, and every constant that no other plan uses.
  void discard(const Key& key);

 private:
  struct Entry {
    Key key;
    std::shared_ptr<const Plan> plan;
  };

  std::shared_ptr<const Plan> find(const Key& key);

  std::mutex planning_mutex_;  // guards constants_, and is taken before recent_mutex_
  ConstantCache constants_;
  size_t expected_steps_;
  std::mutex recent_mutex_;
  std::vector<Entry> recent_;  // the most recently used is last
};

}  // namespace ebb
