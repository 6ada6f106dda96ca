#include <gmock/gmock.h>

#include "cpu/contraction/comparison.h"
#include "cpu/contraction/kernels.h"
#include "cpu/device.h"

namespace ebb::cpu {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Not;

struct Problem {
  int64_t batch = 1;
  int64_t groups = 1;
  int64_t depth = 1;
  int64_t columns = 1;
  Dims extent;
  Dims kernel;
  primitive::Window window{{1, 1}, {0, 0}, {1, 1}};

  Shape input() const { return with_front(batch, groups * depth, extent); }
  Shape weight() const { return with_front(groups * columns, depth, kernel); }

  static Shape with_front(int64_t first, int64_t second, const Dims& rest) {
    Shape shape{first, second};
    shape.append(rest.begin(), rest.end());
    return shape;
  }
};

class TunedConvolution : public ContractionComparison {
 protected:
  // Gives the problem random padding, and an input on which the window fits with up to `slack` to spare.
  Problem sized(Problem problem, int64_t slack) {
    problem.window.pad.clear();
    for (size_t axis = 0; axis < problem.kernel.size(); ++axis) {
      const int64_t span = (problem.kernel[axis] - 1) * problem.window.dilation[axis] + 1;
      const int64_t pad = one_of({0, span / 2, span / 2, between(0, span)});
      problem.window.pad.push_back(pad);
      problem.extent.push_back(std::max<int64_t>(span - 2 * pad, 1) + between(0, slack));
    }
    return problem;
  }

  Problem any_window(Problem problem, size_t rank) {
    problem.window = {};
    for (size_t axis = 0; axis < rank; ++axis) {
      problem.kernel.push_back(between(1, rank == 2 ? 4 : 3));
      problem.window.stride.push_back(one_of({1, 1, 2, 2, 3, 4}));
      problem.window.dilation.push_back(one_of({1, 1, 2, 3}));
    }
    return sized(problem, rank == 2 ? 9 : 3);
  }

  void forward(const Problem& problem, bool constant_weight) {
    compare(primitive::Conv{problem.window, problem.groups, random_epilogue()},
            channels_last(problem.input()), row_major(problem.weight()), constant_weight);
  }

  Shape output_of(const Problem& problem) const {
    const Layout input = row_major(problem.input());
    const Layout weight = row_major(problem.weight());
    return output_types(primitive::Conv{problem.window, problem.groups}, std::array{&input, &weight})[0]
        .shape;
  }

  void backward(const Problem& problem, bool constant_weight) {
    compare(primitive::ConvInputGradient{problem.window, problem.groups, problem.input()},
            channels_last(output_of(problem)), row_major(problem.weight()), constant_weight);
  }

  Kernel weight_gradient(const Problem& problem, const Layout& input) {
    return compare(primitive::ConvWeightGradient{problem.window, problem.groups, problem.weight()}, input,
                   channels_last(output_of(problem)), false);
  }

  Kernel weight_gradient(const Problem& problem) {
    return weight_gradient(problem, channels_last(problem.input()));
  }

  void both_ways(const Problem& problem) {
    forward(problem, coin());
    backward(problem, coin());
  }
};

TEST_P(TunedConvolution, MatchesTheReferenceOnAnyWindowAndGroups) {
  for (int i = 0; i < 60; ++i) {
    both_ways(
        any_window({between(1, 2), one_of({1, 1, 2, 3}), between(1, 19), between(1, 35)}, one_of({2, 2, 3})));
  }
  EXPECT_THAT(chosen_, Contains("conv_indirect"));
}

TEST_P(TunedConvolution, MatchesTheReferenceOnPointwiseFilters) {
  for (int i = 0; i < 30; ++i) {
    both_ways({between(1, 2),
               one_of({1, 1, 3}),
               between(8, 50),
               between(1, 70),
               {between(1, 9), between(1, 9)},
               {1, 1}});
  }
  EXPECT_THAT(chosen_, ElementsAre("conv_1x1"));
}

TEST_P(TunedConvolution, MatchesTheReferenceWhenWeightsExceedTheCache) {
  both_ways({1, 1, 520, 130, {11, 11}, {1, 1}});
  both_ways({1, 1, 70, 100, {13, 12}, {3, 3}, {{2, 2}, {1, 1}, {1, 1}}});
  forward({2, 1, 130, 40, {24, 13}, {3, 3}, {{1, 1}, {1, 1}, {1, 1}}}, true);
  EXPECT_THAT(chosen_, ElementsAre("conv_1x1", "conv_indirect", "winograd_4x4_3x3"));
}

TEST_P(TunedConvolution, MatchesTheReferenceOnFewChannelsInAnyLayout) {
  for (int i = 0; i < 30; ++i) {
    const Problem problem = any_window({between(1, 2), 1, between(1, 7), between(1, 40)}, 2);
    Layout input = coin() ? row_major(problem.input()) : channels_last(problem.input());
    input.strides[between(0, 3)] *= one_of({1, -1, 0});
    compare(primitive::Conv{problem.window, 1, random_epilogue()}, input, row_major(problem.weight()),
            coin());
  }
  EXPECT_THAT(chosen_, ElementsAre("conv_first_layer"));
}

TEST_P(TunedConvolution, MatchesTheReferenceOnTheGradientOfFewChannels) {
  for (int i = 0; i < 30; ++i) {
    const Problem problem = any_window({between(1, 2), 1, between(1, 4), between(17, 40)}, 2);
    if (problem.weight().product(2, 4) > 1) backward(problem, coin());
  }
  backward({1, 1, 3, 16, {45, 113}, {7, 7}, {{2, 2}, {3, 3}, {1, 1}}}, false);
  EXPECT_THAT(chosen_, ElementsAre("conv_first_layer_gradient"));
}

TEST_P(TunedConvolution, TransformsALargeChangingWeightPieceByPiece) {
  const Problem problem{2, 1, 171, 173, {7, 8}, {3, 3}, {{1, 1}, {1, 1}, {1, 1}}};
  const Layout weight = row_major(problem.weight());
  const Layout input = channels_last(problem.input());
  EXPECT_EQ(
      compare(primitive::Conv{problem.window, 1, random_epilogue()}, input, weight, false).packing.bytes, 0);
  EXPECT_EQ(compare(primitive::ConvInputGradient{problem.window, 1, input.shape},
                    channels_last(output_of(problem)), weight, false)
                .packing.bytes,
            0);
  EXPECT_THAT(chosen_, ElementsAre("winograd_4x4_3x3"));
}

TEST_P(TunedConvolution, MatchesTheReferenceWhenItFoldsAStrideOfTwo) {
  for (int i = 0; i < 12; ++i) {
    Problem problem = sized({between(1, 2),
                             1,
                             between(3, 7),
                             between(17, 35),
                             {},
                             {between(7, 8), between(7, 8)},
                             {{2, 2}, {}, {1, 1}}},
                            5);
    for (int64_t& extent : problem.extent) extent += 24;
    compare(primitive::Conv{problem.window, 1, random_epilogue()},
            coin() ? row_major(problem.input()) : channels_last(problem.input()), row_major(problem.weight()),
            true);
  }
  EXPECT_THAT(chosen_, Contains("winograd_first_layer"));
}

TEST_P(TunedConvolution, MatchesTheReferenceOnDepthwiseFilters) {
  for (int i = 0; i < 30; ++i) {
    const Problem channels{between(1, 2), between(2, 40)};
    Problem square = channels;
    square.kernel = Dims(2, one_of({3, 5}));
    square.window.stride = {between(1, 2), between(1, 2)};
    both_ways(sized(square, 17));
    both_ways(any_window(channels, one_of({2, 2, 3})));
  }
  EXPECT_THAT(chosen_, ElementsAre("depthwise", "depthwise_3x3", "depthwise_5x5"));
}

TEST_P(TunedConvolution, MatchesTheReferenceInEveryWinogradForm) {
  for (const WinogradForm& form : winograd_forms) {
    // Short filters save less, so they need more channels to be chosen.
    const int64_t least = form.kernel_height * form.kernel_width < 5 ? 48 : 16;
    for (const int64_t extra : {0, 3, 6, 12}) {
      Problem problem = sized({between(1, 2),
                               1,
                               between(least, least + 11),
                               between(least, least + 21),
                               {},
                               {form.kernel_height, form.kernel_width}},
                              4);
      for (int64_t& extent : problem.extent) extent += extra;
      forward(problem, true);
      backward(problem, coin());
    }
    EXPECT_THAT(chosen_, Contains(form.name));
  }
}

TEST_P(TunedConvolution, MatchesTheReferenceInWinogradFormWithGroupsAndDilation) {
  for (int i = 0; i < 8; ++i) {
    const int64_t dilation = between(1, 3);
    Problem problem = sized(
        {1, between(2, 3), between(8, 17), between(14, 19), {}, {3, 3}, {{1, 1}, {}, {dilation, dilation}}},
        5);
    for (int64_t& extent : problem.extent) extent += 19;
    forward(problem, true);
    backward(problem, true);
  }
  EXPECT_THAT(chosen_, ElementsAre("winograd_4x4_3x3"));
}

TEST_P(TunedConvolution, MatchesTheReferenceOnGroupsNarrowerThanAVector) {
  for (int i = 0; i < 30; ++i) {
    const int64_t columns = one_of({2, 4});
    Problem problem =
        any_window({between(1, 2), between(2, 19), between(1, columns), columns}, one_of({2, 2, 3}));
    forward(problem, coin());
    std::swap(problem.depth, problem.columns);
    backward(problem, coin());
  }
  EXPECT_THAT(chosen_, ElementsAre("conv_narrow_groups"));
}

TEST_P(TunedConvolution, GivesOnlyTheEpilogueWhenThereIsNothingToSum) {
  for (int i = 0; i < 4; ++i) forward({2, 1, 0, 5, {4, 4}, {3, 3}}, coin());
  backward({2, 1, 5, 0, {4, 4}, {3, 3}}, false);
  EXPECT_THAT(chosen_, ElementsAre("conv_input_gradient_plain", "conv_plain"));
}

TEST_P(TunedConvolution, PacksAConstantWeightInAtMostTwoFormatsOverAllShapes) {
  const Primitive conv = primitive::Conv{{{1, 1}, {3, 3}, {1, 1}}};
  for (const WinogradForm& form : winograd_forms) {
    const Layout weight = row_major({64, 64, form.kernel_height, form.kernel_width});
    std::set<uint64_t> formats;
    for (int64_t side = 1; side < 80; ++side) {
      const Layout input = channels_last({one_of({1, 16}), 64, side, side});
      const std::array inputs{&input, &weight};
      const Layout output = channels_last(output_types(conv, inputs)[0].shape);
      formats.insert(cpu_device().select({conv, inputs, std::array{&output}, 2}).packing.format);
    }
    EXPECT_LE(formats.size(), 2) << form.name;
  }
}

EBB_ON_EVERY_ISA(TunedConvolution);

using TunedWeightGradient = TunedConvolution;

const primitive::Window same_size{{1, 1}, {1, 1}, {1, 1}};

TEST_P(TunedWeightGradient, MatchesTheReferenceOnAnyWindowAndGroups) {
  for (int i = 0; i < 60; ++i) {
    weight_gradient(
        any_window({between(1, 3), one_of({1, 1, 2, 3}), between(1, 37), between(5, 15)}, one_of({2, 2, 3})));
  }
  EXPECT_THAT(chosen_, ElementsAre("weight_gradient_direct", "weight_gradient_few_channels"));
}

TEST_P(TunedWeightGradient, MatchesTheReferenceOnPointwiseFilters) {
  for (int i = 0; i < 30; ++i) {
    weight_gradient({between(1, 3),
                     one_of({1, 1, 3}),
                     between(8, 50),
                     between(1, 40),
                     {between(1, 9), between(1, 9)},
                     {1, 1}});
  }
  EXPECT_THAT(chosen_, ElementsAre("weight_gradient_direct"));
}

TEST_P(TunedWeightGradient, MatchesTheReferenceOnFewChannelsInAnyLayout) {
  for (int i = 0; i < 40; ++i) {
    Problem problem = any_window({between(1, 2), 1, between(1, 7), between(1, 20)}, one_of({2, 2, 3}));
    if (i % 4 == 0) problem = sized({2, 1, 3, 9, {}, {7, between(5, 9)}, {{2, 2}, {}, {1, 1}}}, 20);
    Layout input = coin() ? row_major(problem.input()) : channels_last(problem.input());
    input.strides[between(0, 3)] *= one_of({1, 1, -1, 0});
    weight_gradient(problem, input);
  }
  EXPECT_THAT(chosen_, ElementsAre("weight_gradient_few_channels"));
}

TEST_P(TunedWeightGradient, MatchesTheReferenceOnDepthwiseFilters) {
  for (int i = 0; i < 30; ++i) {
    const Problem channels{between(1, 2), between(2, 40)};
    Problem square = channels;
    square.kernel = Dims(2, one_of({3, 5}));
    square.window.stride = {between(1, 2), between(1, 2)};
    weight_gradient(sized(square, 22));
    weight_gradient(any_window(channels, one_of({2, 2, 3})));
  }
  EXPECT_THAT(chosen_, ElementsAre("weight_gradient_depthwise"));
}

TEST_P(TunedWeightGradient, MatchesTheReferenceOnGroupsNarrowerThanAVector) {
  for (int i = 0; i < 30; ++i) {
    const int64_t depth = between(1, 4);
    weight_gradient(any_window({between(1, 2), between(2, 19), depth, between(depth == 1 ? 2 : 1, 4)},
                               one_of({2, 2, 3})));
  }
  weight_gradient({4, 130, 3, 4, {6, 19}, {3, 3}, same_size});
  EXPECT_THAT(chosen_, ElementsAre("weight_gradient_narrow_groups"));
}

TEST_P(TunedWeightGradient, MatchesTheReferenceInEveryWinogradForm) {
  std::set<int> forms;
  const auto check = [&](const Problem& problem) {
    const Kernel kernel = weight_gradient(problem);
    if (std::string_view(kernel.name) == "winograd_weight_gradient") forms.insert(kernel.tuning[0]);
  };
  for (const WinogradForm& form : winograd_forms) {
    const int64_t least = form.kernel_height * form.kernel_width < 5 ? 48 : 16;
    for (const int64_t extra : {0, 3, 9}) {
      Problem problem = sized({between(2, 3),
                               1,
                               between(least, least + 11),
                               between(least, least + 11),
                               {},
                               {form.kernel_height, form.kernel_width}},
                              3);
      for (int64_t& extent : problem.extent) extent += extra;
      check(problem);
    }
  }
  check({20, 1, 33, 35, {2, 2}, {3, 3}, same_size});
  EXPECT_EQ(forms.size(), winograd_form_count);
}

TEST_P(TunedWeightGradient, MatchesTheReferenceInWinogradFormWithGroupsAndDilation) {
  for (const int64_t dilation : {1, 2, 3}) {
    weight_gradient({2,
                     2,
                     between(16, 21),
                     between(16, 21),
                     {23, 21},
                     {3, 3},
                     {{1, 1}, {between(0, 3), dilation}, {dilation, dilation}}});
  }
  EXPECT_THAT(chosen_, ElementsAre("winograd_weight_gradient"));
}

TEST_P(TunedWeightGradient, MatchesTheReferenceAcrossBlocksChunksAndSlices) {
  weight_gradient({16, 1, 341, 135, {3, 3}, {1, 1}});
  weight_gradient({40, 1, 19, 21, {9, 7}, {1, 1}});
  weight_gradient({30, 1, 53, 7, {13, 12}, {3, 3}, {{2, 2}, {1, 1}, {1, 1}}});
  weight_gradient({9, 1, 7, 5, {31, 29}, {7, 7}, {{2, 2}, {3, 3}, {1, 1}}});
  weight_gradient({9, 1050, 1, 1, {5, 5}, {3, 3}, same_size});
  EXPECT_THAT(chosen_, Not(Contains("winograd_weight_gradient")));
  chosen_.clear();
  weight_gradient({5, 1, 135, 133, {4, 4}, {3, 3}, same_size});
  weight_gradient({110, 1, 17, 18, {7, 7}, {3, 3}, same_size});
  EXPECT_THAT(chosen_, ElementsAre("winograd_weight_gradient"));
}

TEST_P(TunedWeightGradient, IsZeroWhenThereIsNothingToSum) {
  weight_gradient({0, 1, 9, 5, {4, 4}, {3, 3}});
  EXPECT_THAT(chosen_, ElementsAre("conv_weight_gradient_plain"));
}

TEST_P(TunedWeightGradient, TakesNoMoreScratchForALargerBatch) {
  for (Problem problem :
       {Problem{1, 1, 64, 64, {56, 56}, {3, 3}, same_size}, Problem{1, 1, 256, 128, {56, 56}, {1, 1}},
        Problem{1, 1, 3, 64, {224, 224}, {7, 7}}, Problem{1, 64, 1, 1, {56, 56}, {3, 3}}}) {
    const auto scratch_at = [&](int64_t batch) {
      problem.batch = batch;
      const Layout input = channels_last(problem.input());
      const Layout gradient = channels_last(output_of(problem));
      const Layout weight = row_major(problem.weight());
      const Primitive primitive = primitive::ConvWeightGradient{problem.window, problem.groups, weight.shape};
      return cpu_device()
          .select({primitive, std::array{&input, &gradient}, std::array{&weight}})
          .scratch_bytes;
    };
    EXPECT_EQ(scratch_at(2048), scratch_at(16'384));
  }
}

EBB_ON_EVERY_ISA(TunedWeightGradient);

}  // namespace
}  // namespace ebb::cpu
