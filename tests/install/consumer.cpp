// A C++17 program that predicts with the installed library.
#include <ebbnet/predictor.hpp>

#include "model.h"

int main() {
  ebbnet::Predictor predictor(graph, {params, sizeof params}, {{"data", {2}}});
  predictor.set_input("data", {-1, 2});
  predictor.forward();
  return predictor.output() == std::vector<float>{0, 2} ? 0 : 1;
}
