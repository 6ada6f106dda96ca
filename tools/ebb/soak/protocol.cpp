#include "ebb/soak/protocol.h"

#include "base/error.h"
#include "ebb/parse.h"

namespace ebb::cli {

std::vector<std::string> Job::to_arguments() const {
  std::vector<std::string> arguments = {
      scenario, library, graph, params, text("{}", seconds), text("{}", gpu), text("{}", inputs.size())};
  arguments.insert(arguments.end(), inputs.begin(), inputs.end());
  for (const Shape& shape : usual) arguments.push_back(to_string(shape));
  for (const ShapeSet& shapes : varied) {
    for (const Shape& shape : shapes) arguments.push_back(to_string(shape));
  }
  return arguments;
}

Job Job::from_arguments(std::span<char* const> arguments) {
  const auto next = [&] {
    require(!arguments.empty(), "{} is for `ebb soak` alone", soak_child_flag);
    std::string argument = arguments.front();
    arguments = arguments.subspan(1);
    return argument;
  };
  Job job{next(), next(), next(), next(), parse_numbers("seconds", next())[0], std::stoi(next())};
  for (int64_t left = parse_shape("inputs", next())[0]; left > 0; --left) job.inputs.push_back(next());
  const auto next_shapes = [&] {
    ShapeSet shapes(job.inputs.size());
    for (Shape& shape : shapes) shape = parse_shape("shape", next());
    return shapes;
  };
  job.usual = next_shapes();
  while (!arguments.empty()) job.varied.push_back(next_shapes());
  return job;
}

}  // namespace ebb::cli
