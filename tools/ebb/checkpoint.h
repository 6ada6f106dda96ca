// Finds a model's two files from whatever a person calls it, and loads them.
#pragma once

#include <memory>

#include "ebb/options.h"
#include "runtime/model.h"

namespace ebb::cli {

struct Checkpoint {
  std::string prefix;
  std::string graph;
  std::string params;  // empty if there is none
};

// The model may be a prefix, either file, or a folder with one model. The latest epoch is the default.
Checkpoint find_checkpoint(const CommonOptions& options);

// Fails if the checkpoint has no weights file.
void require_params(const Checkpoint& checkpoint);

// Applies --layer and --dtype. A checkpoint without a weights file gives a model without weights.
std::shared_ptr<Model> load_model(const Checkpoint& checkpoint, const CommonOptions& options);

// Both are in the graph's order.
std::vector<std::string> input_names(const Model& model);
std::vector<std::string> missing_weights(const Model& model);

// Checks the name in an option's "name=". An empty one stands for the model's only input, or for 'data'.
std::string resolve_input(const Model& model, const std::string& name);

}  // namespace ebb::cli
