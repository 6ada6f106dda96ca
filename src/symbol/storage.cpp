#include "symbol/storage.h"

#include "ops/sparse/storage.h"

namespace ebb {
namespace {

SmallVector<StorageType, 8> input_storages(const Graph::Item& item, std::span<const StorageType> entries) {
  SmallVector<StorageType, 8> inputs;
  for (const int entry : item.inputs)
    inputs.push_back(entry == Graph::no_entry ? StorageType::dense : entries[entry]);
  return inputs;
}

bool is_all_dense(std::span<const StorageType> storages) {
  return std::ranges::count(storages, StorageType::dense) == std::ssize(storages);
}

}  // namespace

StorageType declared_storage(const Node& variable) {
  const std::string* given = find_attribute(variable.attributes, "__storage_type__");
  if (given == nullptr) return StorageType::dense;
  try {
    int code = 0;
    parse_attribute(*given, code);
    return code == -1 ? StorageType::dense : storage_type_from_code(code);
  } catch (Error& error) {
    error.locate(variable.describe());
    throw;
  }
}

bool asks_for_sparse(const Graph& graph, bool differentiates) {
  return std::ranges::any_of(graph.items, [&](const Graph::Item& item) {
    return item.node->operation &&
           asks_for_sparse(item.node->operation->op(), item.node->attributes, differentiates);
  });
}

std::vector<StorageType> infer_storage(const Graph& graph, std::span<const StorageType> variables) {
  std::vector<StorageType> entries(graph.entry_count());
  size_t next_variable = 0;
  for (const Graph::Item& item : graph.items) {
    const Node& node = *item.node;
    if (!node.operation) {
      entries[item.first_output] = variables[next_variable++];
      continue;
    }
    const auto inputs = input_storages(item, entries);
    if (is_all_dense(inputs) && !asks_for_sparse(node.operation->op(), node.attributes, false)) continue;
    try {
      for (int output = 0; output < node.output_count(); ++output) {
        entries[item.first_output + output] =
            output_storage({*node.operation, node.attributes, inputs}, output);
      }
    } catch (Error& error) {
      error.locate(node.describe());
      throw;
    }
  }
  return entries;
}

std::vector<StorageType> infer_gradient_storage(const Graph& graph, std::span<const StorageType> entries) {
  std::vector<StorageType> gradients(entries.size());
  std::vector<bool> reached(entries.size());
  const auto add_share = [&](int entry, StorageType share) {
    const bool adds_rows = gradients[entry] == share && share == StorageType::row_sparse;
    gradients[entry] = !reached[entry] || adds_rows ? share : StorageType::dense;
    reached[entry] = true;
  };
  for (const int entry : graph.outputs) add_share(entry, entries[entry]);
  for (size_t index = graph.items.size(); index-- > 0;) {
    const Graph::Item& item = graph.items[index];
    const Node& node = *item.node;
    if (!node.operation) continue;
    const auto inputs = input_storages(item, entries);
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (item.inputs[i] == Graph::no_entry) continue;
      add_share(item.inputs[i], gradient_storage({*node.operation, node.attributes, inputs}, i,
                                                 gradients[item.first_output]));
    }
  }
  return gradients;
}

}  // namespace ebb
