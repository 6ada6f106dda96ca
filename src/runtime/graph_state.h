// What a GraphRunner shares with the tapes that lead through it: the graph, and its plans.
#pragma once

#include <mutex>

#include "plan/plan_cache.h"
#include "runtime/graph_runner.h"
#include "symbol/lower.h"

namespace ebb {

class GraphRunner::State {
 public:
  // How to read a plan. Its inputs are the variables, then a gradient for each differentiable output. Its
  // outputs are the graph's, then the writes, and after the pause the variables' gradients.
  struct Signature {
    std::vector<Write> writes;  // without values
    std::vector<int> differentiable_outputs;
    std::vector<int> differentiated_variables;
  };

  State(const Symbol& symbol, std::shared_ptr<ArenaPool> pool);

  // Through the current tracer.
  Result lower(std::span<const Value> variables, bool training, LoweringObserver& observer) const;

  // Whether sparse values flow through the graph, in either direction. Plans have none.
  bool has_sparse_values(std::span<const Value> variables) const;
  // It has a backward part if some variable has an edge, and then recomputes as much as the memory limit
  // needs.
  std::shared_ptr<const Plan> plan(std::span<const Value> variables, const Options& options);

  const Graph graph;
  const std::shared_ptr<ArenaPool> arenas;
  const bool is_eager;

 private:
  // Says which elements a variable had.
  struct Version {
    uint64_t storage = 0;  // 0 for a variable that is not taken as a weight
    int64_t offset = 0;
    bool operator==(const Version&) const = default;
  };

  // What is kept for one device. Data-parallel training takes a graph through several in turn.
  struct Plans {
    Plans(const Device& where, size_t steps) : device(where), general(where, steps) {}

    const Device& device;
    PlanCache general;
    std::atomic<int> last_segments = 1;
    // The state's mutex guards these two.
    std::optional<std::vector<Version>> last_weights;
    std::shared_ptr<PlanCache> for_weights;
  };

  Plans& plans_at(Location location);
  std::vector<Version> weight_versions(std::span<const Value> variables, const Options& options) const;
  // The plans in which these weights are constants, or null if they have only just changed.
  std::shared_ptr<PlanCache> plans_for_weights(Plans& plans, const std::vector<Version>& versions);
  std::vector<Value> record(Recorder& recorder, std::span<const Value> variables, bool training,
                            std::span<const Version> constants, int segments) const;
  std::shared_ptr<const Plan> plan_within_limit(Plans& plans, PlanCache::Key key,
                                                std::span<const Value> variables, bool training);

  bool has_open_shapes_;
  bool makes_sparse_values_;
  bool makes_sparse_gradients_;
  std::vector<bool> is_weight_;

  std::mutex mutex_;
  std::array<std::unique_ptr<Plans>, 1 + most_gpus> plans_;  // the host's, then each GPU's
};

}  // namespace ebb
