// Reads the graph files of MXNet 0.7 to 2.0.
#pragma once

#include <string_view>

#include "symbol/symbol.h"

namespace ebb {

// Old spellings and missing auxiliary inputs are brought up to date. An error names the node and the cause,
// or the line and column; if operators are missing, it lists them all.
Symbol read_graph_json(std::string_view json);
// The same for a front end, which also reads the variables' hints: their shapes are put in the current
// convention, and those of an old file are told how they are initialised.
Symbol import_graph_json(std::string_view json);

// What a graph file holds, found without needing its operators to exist.
struct GraphSurvey {
  struct OperatorUse {
    std::string name;
    int count = 0;
    bool available = false;
  };
  std::vector<OperatorUse> operators;  // sorted by name
  std::vector<std::string> variables;  // in the file's order
  int saved_by = 0;                    // 10901 for MXNet 1.9.1; 0 if the file does not say
};

GraphSurvey survey_graph_json(std::string_view json);

}  // namespace ebb
