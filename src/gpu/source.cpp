#include "gpu/source.h"

#include <bit>
#include <cstring>

#include "base/element.h"
#include "gpu/kernels/arguments.h"

namespace ebb::gpu {
namespace {

// The files of kernels/, as cmake/GpuKernels.cmake embeds them.
#include "gpu/kernels.inc"

struct SourceRow {
  std::string_view file;
  std::string_view variant;
  size_t operands;  // beside a formula's inputs
};

constexpr SourceRow sources[source_count] = {
    {copy_cl, "COPY", 2},
    {map_cl, "MAP", 1},
    {fold_cl, "FOLD_REDUCE", 4},
    {fold_cl, "FOLD_SEARCH", 4},
    {fold_cl, "FOLD_MOMENTS", 4},
    {fold_cl, "FOLD_EXPONENTIALS", 4},
    {fold_cl, "FOLD_CROSS_SUMS", 3},
    {scan_cl, "SCAN", 2},
    {sort_cl, "SORT", 4},
    {indexing_cl, "GATHER", 4},
    {indexing_cl, "SCATTER", 4},
    {random_cl, "RANDOM", 2},
    {contraction_cl, "TILED", 7},
    {contraction_cl, "DIRECT", 7},
    {pool_cl, "FORWARD", 3},
    {pool_cl, "BACKWARD", 3},
};

struct FunctionRow {
  Function function;
  std::string_view name;
  std::string_view formula;
};

constexpr FunctionRow functions[] = {
#define EBB_ROW(name, ...) {Function::name, #name, #__VA_ARGS__},
    EBB_SCALAR_FUNCTIONS(EBB_ROW)
#undef EBB_ROW
};

const SourceRow& row_of(Source source) { return sources[static_cast<size_t>(source)]; }
const FunctionRow& row_of(Function function) {
  return *std::ranges::find(functions, function, &FunctionRow::function);
}

bool interprets(const Recipe& recipe) { return recipe.source == Source::map && recipe.formula.code.empty(); }

// As on the CPU, arithmetic wraps. Empty for a function that has no exact form, and goes through Real.
std::string_view integer_formula(const FunctionRow& row) {
  // clang-format off
  switch (row.function) {
    case Function::negate: return "0 - (Bits)a";
    case Function::abs: return "a < 0 ? 0 - (Bits)a : (Bits)a";
    case Function::add: return "(Bits)a + (Bits)b";
    case Function::subtract: return "(Bits)a - (Bits)b";
    case Function::multiply: return "(Bits)a * (Bits)b";
    case Function::divide: return "b == 0 || b == -1 ? (Bits)a * (Bits)b : (Bits)(a / b)";
    case Function::power: return "integer_power(a, b)";
    case Function::leaky_relu: return "a > 0 ? (Bits)a : (Bits)a * (Bits)b";
    case Function::atan2:
    case Function::hypot: return {};
    default: break;
  }
  // clang-format on
  if (row.function <= Function::relu || row.function >= Function::add) return row.formula;
  return row.function <= Function::rint ? "a" : "";
}

std::string definition(const FunctionRow& row, DType type) {
  const std::string_view exact = is_float(type) ? row.formula : integer_formula(row);
  if (!exact.empty())
    return text("FUNCTION Value {}_of(Value a, Value b, Value c) {{ return {}; }}\n", row.name, exact);
  return text("FUNCTION Value {}_of(Real a, Real b, Real c) {{ return long_of_real({}); }}\n", row.name,
              row.formula);
}

std::string interpreter(DType type) {
  std::string source;
  for (const FunctionRow& row : functions) source += definition(row, type);
  source += "FUNCTION Value evaluate(int function, Value a, Value b, Value c) {\n  switch (function) {\n";
  for (const FunctionRow& row : functions) {
    source += text("    case {}: return {}_of(a, b, c);\n", static_cast<int>(row.function), row.name);
  }
  source += "  }\n  return a;\n}\n#define CHOSEN_INPUT(i) (";
  for (size_t i = 1; i < Expression::most_inputs; ++i) source += text("i == {} ? OPERAND({}) : ", i, i + 1);
  return source + "OPERAND(1))\n";
}

std::string straight_line(const Recipe& recipe) {
  const auto& code = recipe.formula.code;
  std::string source;
  for (const FunctionRow& row : functions) {
    if (std::ranges::find(code, row.function, &Instruction::function) != code.end())
      source += definition(row, recipe.type);
  }
  source += "#define FORMULA";
  int constants = 0;
  for (size_t index = 0; index < code.size(); ++index) {
    const auto& [function, operands, constant] = code[index];
    source += text(" const Value v{} = ", index);
    if (function == Function::input) {
      source += text("INPUT({}, {});", operands[0] + 1, operands[0] + row_of(recipe.source).operands);
    } else if (function != Function::constant) {
      const int count = operand_count(function);
      source += text("{}_of(v{}, v{}, v{});", row_of(function).name, operands[0], operands[count > 1 ? 1 : 0],
                     operands[count > 2 ? 2 : 0]);
    } else if (constants < most_constants) {
      source += text("CONSTANT({});", constants++);
    } else {
      source += text("value_of_bits((Bits){:#x}ul);", bits_of(constant, recipe.type));
    }
  }
  return source + text(" const Value result = v{};\n", code.size() - 1);
}

std::string_view type_macro(DType type) {
  if (is_float(type)) return type == DType::float32 ? "T_IS_FLOAT" : "T_IS_DOUBLE";
  return type == DType::int64 ? "T_IS_LONG" : "T_IS_BITS";
}

}  // namespace

DType compute_type(DType dtype) {
  if (dtype == DType::float64 || dtype == DType::uint64) return dtype;
  return is_float(dtype) ? DType::float32 : DType::int64;
}

uint64_t bits_of(double number, DType dtype) {
  uint64_t bits = 0;
  visit_element(dtype, [&]<class T>() {
    const T value = convert<T>(number);
    std::memcpy(&bits, &value, sizeof value);
  });
  return bits;
}

size_t Recipe::operand_count() const {
  size_t inputs = interprets(*this) ? Expression::most_inputs : 0;
  if (source == Source::cross_sums) inputs = 2;
  for (const Instruction& instruction : formula.code) {
    if (instruction.function == Function::input)
      inputs = std::max<size_t>(inputs, instruction.operands[0] + 1);
  }
  return row_of(source).operands + inputs;
}

size_t Recipe::hash() const {
  uint64_t mixed = static_cast<uint64_t>(source) << 8 | static_cast<uint64_t>(type);
  for (const Instruction& instruction : formula.code) {
    const auto word = static_cast<uint64_t>(instruction.function) << 8 | instruction.operands[0];
    mixed = (std::rotl(mixed, 29) ^ word) * 0x9E3779B97F4A7C15U;
  }
  return mixed;
}

std::string source_of(const Recipe& recipe) {
  const SourceRow& row = row_of(recipe.source);
  std::string source = text("#define EBB_KERNEL\n#define {}\n#define {}\n#define OPERANDS ", row.variant,
                            type_macro(recipe.type));
  for (size_t i = 0; i < recipe.operand_count(); ++i) {
    source += text("{}GLOBAL char* buffer{}, const Long offset{}", i == 0 ? "" : ", ", i, i);
  }
  source += "\nenum {";
  for (int code = 0; code <= static_cast<int>(DType::bfloat16); ++code) {
    source += text("{} type_{} = {}", code == 0 ? "" : ",", static_cast<DType>(code), code);
  }
  source.append(" };\n").append(dialect_cl).append(arguments_h).append(elements_cl);
  if (interprets(recipe)) source.append(functions_cl).append(interpreter(recipe.type));
  if (!recipe.formula.code.empty()) source.append(functions_cl).append(straight_line(recipe));
  return source.append(row.file);
}

}  // namespace ebb::gpu
