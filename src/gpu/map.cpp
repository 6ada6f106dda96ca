// Map.
#include "gpu/primitives.h"

namespace ebb::gpu {
namespace {

// A launch this small takes about as long whatever it does, and far less than a compilation.
constexpr int most_interpreted_elements = 1 << 16;

// Returns false if the formula does not fit.
bool encode(const Expression& expression, MapArguments& arguments) {
  if (expression.code.size() > most_interpreted) return false;
  unsigned constants = 0;
  for (const Instruction& step : expression.code) {
    const Function function = step.function;
    const auto operand = [&](int which) -> unsigned {
      return step.operands[which < operand_count(function) ? which : 0];
    };
    const unsigned first = function == Function::constant ? constants++ : operand(0);
    arguments.code[arguments.length++] =
        static_cast<unsigned>(function) | first << 8 | operand(1) << 16 | operand(2) << 24;
  }
  return constants <= most_constants;
}

void run_map(const KernelCall& call) {
  launch_map(call.primitive.as<primitive::Map>().expression, call.inputs, call.outputs[0]);
}

}  // namespace

Expression without_constants(const Expression& expression, DType type,
                             std::span<Bits, most_constants> constants) {
  Expression rest = expression;
  size_t count = 0;
  for (Instruction& instruction : rest.code) {
    if (instruction.function != Function::constant || count == constants.size()) continue;
    constants[count++] = bits_of(std::exchange(instruction.constant, 0), type);
  }
  return rest;
}

void launch_map(const Expression& expression, std::span<const View> inputs, const View& output) {
  SmallVector<const Layout*, most_strided> layouts = {output.layout};
  Gpu::Operands operands = {output.data};
  for (const View& input : inputs) {
    layouts.push_back(input.layout);
    operands.push_back(input.data);
  }
  MapArguments arguments{.walk = walk_over(output.shape(), layouts),
                         .type = static_cast<int>(output.dtype())};
  const DType type = is_float(output.dtype()) ? compute_type(output.dtype()) : DType::int64;
  Recipe recipe{Source::map, type, without_constants(expression, type, arguments.constants)};
  if (arguments.walk.count <= most_interpreted_elements && encode(expression, arguments)) recipe.formula = {};
  Gpu::at(output.data).launch(recipe, groups_for(arguments.walk.count), arguments, operands);
}

Kernel select_kernel(const primitive::Map&, const KernelRequest&, const Gpu&) { return {"gpu_map", run_map}; }

}  // namespace ebb::gpu
