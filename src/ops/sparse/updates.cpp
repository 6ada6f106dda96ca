#include "ops/sparse/updates.h"

#include <algorithm>

namespace ebb {
namespace {

// When an operator leaves out the rows that the gradient lacks.
enum class Laziness : uint8_t {
  on_request,     // by its parameter lazy_update
  always,         // a row without a gradient would not change anyway
  sparse_weight,  // MXNet quirk: a dense weight is recomputed from the states in every row
};

struct LazyUpdate {
  const char* name;
  Laziness laziness;
};

constexpr LazyUpdate lazy_updates[] = {
    {"sgd_update", Laziness::on_request},         {"sgd_mom_update", Laziness::on_request},
    {"adam_update", Laziness::on_request},        {"ftrl_update", Laziness::sparse_weight},
    {"_sparse_adagrad_update", Laziness::always}, {"_contrib_group_adagrad_update", Laziness::always},
};

StorageType update_output(const StorageSite& site, size_t /*output*/) {
  const bool is_sparse =
      site.inputs[0] == StorageType::row_sparse && site.inputs[1] == StorageType::row_sparse;
  return is_sparse ? StorageType::row_sparse : StorageType::dense;
}

// Within a graph, where nothing is written in place.
Values lower_update(const StorageSite& site, const Call& call) {
  if (!is_lazy_update(site)) return {};
  const RowUpdate update = update_rows(site.operation, call.inputs);
  for (const Write& state : update.states)
    call.write(state.input, replace_rows(call[state.input], update.rows, state.value));
  return {replace_rows(call[0], update.rows, update.weight)};
}

const Registered rules = define_each(
    lazy_updates, [](const LazyUpdate& row) { define_storage(row.name, {update_output, lower_update}); });

}  // namespace

bool is_lazy_update(const StorageSite& site) {
  const auto* row = std::ranges::find(lazy_updates, site.operation.op().name, &LazyUpdate::name);
  if (row == std::end(lazy_updates) || site.inputs[1] != StorageType::row_sparse) return false;
  if (std::ranges::count(site.inputs, StorageType::csr) > 0) return false;
  if (row->laziness == Laziness::always) return true;
  if (row->laziness == Laziness::sparse_weight) return site.common() == StorageType::row_sparse;
  // MXNet quirk: states whose storage is not the weight's ask for a step on every row.
  const auto states = site.inputs.subspan(2);
  return site.param<bool>("lazy_update") && std::ranges::count(states, site.inputs[0]) == std::ssize(states);
}

RowUpdate update_rows(const Operation& operation, std::span<const Value> inputs) {
  RowUpdate update{stored_places(inputs[1]), {}, {}};
  Values operands;
  for (size_t i = 0; i < inputs.size(); ++i) {
    require(inputs[i].dim(0) == inputs[0].dim(0), "input {} has shape {}, but the weight has {}", i,
            inputs[i].shape(), inputs[0].shape());
    operands.push_back(i == 1 ? stored_values(inputs[i]) : rows_at(inputs[i], update.rows));
  }
  update.weight = operation.lower({.inputs = operands, .writes = &update.states})[0];
  return update;
}

}  // namespace ebb
