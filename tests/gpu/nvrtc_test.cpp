// Compiles every kernel with NVIDIA's real compiler, which needs no GPU.
#include <gtest/gtest.h>

#include <vector>

#include "base/error.h"
#include "gpu/cuda/compiler.h"
#include "gpu/kernels/arguments.h"
#include "gpu/source.h"

namespace ebb::gpu {
namespace {

// Every function, with more constants than the arguments hold.
std::vector<Expression> formulas_of_every_function() {
  std::vector<Expression> formulas;
  for (int row = static_cast<int>(Function::negate); row <= static_cast<int>(Function::clamp); ++row) {
    if (formulas.empty() || formulas.back().code.size() > 60)
      formulas.push_back({{{Function::input, {0}}, {Function::input, {1}}}});
    Expression& formula = formulas.back();
    const auto last = static_cast<uint8_t>(formula.code.size() - 1);
    formula.append(
        {static_cast<Function>(row), {last, formula.append({Function::constant, {}, row + 0.5}), 0}});
  }
  return formulas;
}

std::vector<Recipe> every_recipe() {
  std::vector<Recipe> recipes;
  for (const DType type : {DType::float32, DType::float64, DType::int64, DType::uint64}) {
    const auto add = [&](std::initializer_list<Source> sources) {
      for (const Source source : sources) recipes.push_back({source, type});
    };
    add({Source::copy, Source::reduce, Source::search, Source::scan, Source::sort, Source::scatter});
    if (type == DType::uint64) continue;
    add({Source::map});
    for (const Expression& formula : formulas_of_every_function())
      recipes.push_back({Source::map, type, formula});
    if (type != DType::float64) add({type == DType::int64 ? Source::gather : Source::random});
    if (type == DType::int64) continue;
    add({Source::moments, Source::exponentials, Source::tiled_product, Source::direct_product, Source::pool,
         Source::pool_gradient});
    recipes.push_back({Source::cross_sums, type, {{{Function::input, {2}}}}});
  }
  return recipes;
}

void compile_all(int major, int architecture) {
  const cuda::Compiler compiler(major);
  std::vector<bool> seen(source_count);
  for (const Recipe& recipe : every_recipe()) {
    seen[static_cast<size_t>(recipe.source)] = true;
    EXPECT_TRUE(compiler.compile(source_of(recipe), architecture).starts_with("\177ELF"));
  }
  EXPECT_EQ(std::ranges::count(seen, false), 0);
}

TEST(Nvrtc, Version12CompilesEveryKernelForSm75) { compile_all(12, 75); }
TEST(Nvrtc, Version13CompilesEveryKernelForSm90) { compile_all(13, 90); }

TEST(Nvrtc, AGpuThatIsNewerThanTheCompilerGetsPtx) {
  EXPECT_NE(cuda::Compiler(12).compile(source_of({Source::copy, DType::float32}), 990).find(".entry run"),
            std::string::npos);
}

TEST(Nvrtc, AGpuThatIsTooOldIsRefused) {
  EXPECT_FALSE(cuda::Compiler(13).can_target(61));
  EXPECT_TRUE(cuda::Compiler(12).can_target(61));
}

TEST(KernelArguments, FitInWhatEveryOpenclDeviceAccepts) {
  constexpr size_t operand = 16;
  EXPECT_LE(sizeof(CopyArguments) + 2 * operand, 1024U);
  EXPECT_LE(sizeof(MapArguments) + (1 + Expression::most_inputs) * operand, 1024U);
  EXPECT_LE(sizeof(FoldArguments) + (3 + Expression::most_inputs) * operand, 1024U);
  EXPECT_LE(sizeof(ContractionArguments) + 7 * operand, 1024U);
}

}  // namespace
}  // namespace ebb::gpu
