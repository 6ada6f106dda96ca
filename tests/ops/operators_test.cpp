// What the recorded cases cannot show of the tensor operators: their errors, and inference from partial
// shapes.
#include "support/test_node.h"

namespace ebb {
namespace {

using testing::ElementsAre;
using testing::Property;
using testing::Throws;

constexpr int64_t any = unknown_dim;

TEST(TensorOperators, RefuseParametersThatNoInputCouldSatisfy) {
  expect_refused({
      {"clip", "a_min=0", {{2}}, "'a_max': it is required"},
      {"Cast", "dtype=None", {{2}}, "dtype cannot be None"},
      {"Reshape", "", {{2}}, "either shape or target_shape"},
      {"Reshape", "shape=(-1,-1)", {{2, 3}}, "only one extent"},
      {"Reshape", "shape=(-7,)", {{2}}, "-7 is neither an extent nor a shape code"},
      {"Reshape", "shape=(-4,2)", {{2}}, "followed by two extents"},
      {"_np_reshape", "newshape=(2,) order=F", {{2}}, "order must be 'C'"},
      {"SliceChannel", "num_outputs=0", {{2, 2}}, "number of outputs"},
      {"SliceChannel", "num_outputs=2000000000", {{2, 2}}, "number of outputs"},
      {"slice", "begin=(0,) end=(1,) step=(0,)", {{2}}, "step cannot be 0"},
      {"slice", "begin=(0,0) end=(1,)", {{2, 2}}, "equally long"},
      {"transpose", "axes=(1,-1)", {{2, 3}}, "axis 1 is repeated"},
      {"depth_to_space", "block_size=0", {{1, 4, 2, 2}}, "block_size must be positive"},
      {"repeat", "repeats=-1", {{2}}, "repeated -1 times"},
      {"norm", "ord=3", {{2}}, "ord must be 1 or 2"},
      {"topk", "ret_typ=all", {{2}}, "'all' is not one of"},
      {"one_hot", "depth=-1", {{2}}, "depth cannot be -1"},
      {"_zeros", "shape=(-5,)", {}, "(-5,) is not a shape"},
      {"_arange", "start=0 stop=4 step=0", {}, "step cannot be 0"},
      {"_arange", "start=4 repeat=0", {}, "repeat must be positive"},
  });
}

TEST(TensorOperators, RefuseShapesThatDoNotFit) {
  expect_refused({
      {"elemwise_add", "", {{2, 3}, {3, 2}}, "input 1 has shape (3, 2)"},
      {"broadcast_mul", "", {{2, 3}, {2}}, "(2,), which cannot be broadcast with (2, 3)"},
      {"where", "", {{3}, {2, 3}, {2, 3}}, "input 0 has shape (3,)"},
      {"Reshape", "shape=(4,-1)", {{2, 3}}, "6 elements cannot take shape (4, -1)"},
      {"Reshape", "shape=(0,-1)", {{0, 3}}, "0 elements cannot take shape"},
      {"Reshape", "shape=(0,0,0)", {{2, 3}}, "needs more axes"},
      {"Reshape", "shape=(-4,0,-1)", {{6}}, "cannot be split into 0 and -1"},
      {"reshape_like", "lhs_begin=3", {{2, 3}, {6}}, "not a range within 2 dimensions"},
      {"squeeze", "axis=1", {{1, 3}}, "does not have extent 1"},
      {"expand_dims", "axis=3", {{1, 3}}, "axis 3 is out of range"},
      {"Concat", "", {{2, 3}, {4, 3}}, "input 1 has shape (4, 3), but to join the others along axis 1"},
      {"Concat", "", {{2, 3}, {2}}, "input 1 has shape (2,)"},
      {"SliceChannel", "num_outputs=2", {{2, 3}}, "cannot be split into 2 equal parts"},
      {"_split_v2", "indices=(0,5)", {{2, 3}}, "do not ascend within an axis of extent 3"},
      {"slice", "begin=(0,0) end=(1,1)", {{2}}, "begin has 2 entries"},
      {"slice_axis", "axis=0 begin=1 end=5", {{3}}, "[1, 5) is empty or does not lie within axis 0"},
      {"slice_like", "", {{2, 3}, {2, 4}}, "cannot be cut to shape (2, 4)"},
      {"broadcast_to", "shape=(4,3)", {{2, 3}}, "(2, 3)"},
      {"space_to_depth", "block_size=2", {{1, 1, 3, 4}}, "do not divide into blocks of 2"},
      {"sum", "axis=2", {{2, 3}}, "axis 2 is out of range"},
      {"max", "axis=1", {{2, 0}}, "no element to choose"},
      {"topk", "k=4", {{3}}, "only 3 elements"},
      {"pick", "", {{2, 3}, {3}}, "one index for each line"},
      {"gather_nd", "", {{2}, {2, 1}}, "one row for each"},
      {"scatter_nd", "shape=(4,2)", {{3}, {1, 3}}, "these indices need (3, 2)"},
      {"dot", "", {{2, 3}, {2, 3}}, "do not match"},
      {"batch_dot", "", {{2, 3, 4}, {1, 4, 3}}, "cannot be multiplied"},
      {"_zeros", "shape=(0,4)", {}, "the rest of shape (?, 4)"},
  });
}

TEST(TensorOperators, RefuseResultsPastTheSizeLimit) {
  expect_refused({
      {"tile", "reps=(2000000000,2000000000)", {{2, 2}}, "past the limit"},
      {"Reshape", "shape=(4294967296,4294967296,-1)", {{2}}, "past the limit"},
      {"_ones", "shape=(4294967296,4294967296)", {}, "past the limit"},
      {"_arange", "start=0 stop=1e30", {}, "past the limit"},
  });
}

TEST(TensorOperators, RaiseAnIndexErrorOutsideAnAxis) {
  const auto index_error = Throws<Error>(Property(&Error::kind, ErrorKind::index));
  // Here MXNet raises its general error, and for any negative index.
  const auto general_error = Throws<Error>(Property(&Error::kind, ErrorKind::general));
  EXPECT_THAT([] { TestNode("take", "mode=raise", {{3}, {1}}).run(3); }, general_error);
  EXPECT_THAT([] { TestNode("take", "mode=raise", {{3}, {1}}).run(-1); }, general_error);
  EXPECT_THAT([] { TestNode("take", "mode=wrap", {{0}, {1}}).run(); }, index_error);
  // The point (2, 2) is outside the array, though its offset is not.
  EXPECT_THAT([] { TestNode("gather_nd", "", {{5, 2}, {2, 1}}).run(2); }, index_error);
}

TEST(TensorOperators, MulticastChoosesTheWidestOrNarrowestType) {
  for (const bool narrow : {false, true}) {
    TestNode node("amp_multicast", narrow ? "cast_narrow=1" : "", {{2}, {3}});
    node.inputs[0].dtype = DType::float16;
    const DType expected = narrow ? DType::float16 : DType::float32;
    EXPECT_THAT(node.run(),
                ElementsAre(Property(&Value::dtype, expected), Property(&Value::dtype, expected)));
  }
}

TEST(TensorOperators, PromotionKeepsEveryValueOfBothIntegerTypes) {
  EXPECT_EQ(promote(DType::uint8, DType::int8), DType::int32);
  EXPECT_EQ(promote(DType::uint8, DType::int32), DType::int32);
  EXPECT_EQ(promote(DType::int8, DType::uint32), DType::int64);
  EXPECT_EQ(promote(DType::boolean, DType::int8), DType::int8);
}

struct Deduction {
  const char* op;
  const char* attributes;
  std::vector<Shape> inputs;
  Shape last_output;
  const char* first_input_after;
  const char* first_output_after;
};

TEST(TensorOperators, InferFromPartialShapesInBothDirections) {
  const Shape none = Shape::unknown();
  const std::vector<Deduction> deductions = {
      {"elemwise_add", "", {{any, 3}, {2, any}}, none, "(2, 3)", "(2, 3)"},
      {"_mul_scalar", "scalar=2", {none}, {2, 3}, "(2, 3)", "(2, 3)"},
      {"broadcast_add", "", {{any, 1, any}, {4, 5}}, none, "(?, 1, ?)", "(?, 4, 5)"},
      {"Reshape", "shape=(0,-1)", {{any, 3, 4}}, {2, 12}, "(2, 3, 4)", "(2, 12)"},
      {"Reshape", "shape=(-3,0)", {{any, 3, 4}}, none, "(?, 3, 4)", "(?, 4)"},
      {"Flatten", "", {{any, 3, 4}}, {5, any}, "(5, 3, 4)", "(5, 12)"},
      {"expand_dims", "axis=-1", {none}, {2, 3, 1}, "(2, 3)", "(2, 3, 1)"},
      {"squeeze", "axis=0", {{1, any, 4}}, {3, 4}, "(1, 3, 4)", "(3, 4)"},
      {"transpose", "axes=(1,2,0)", {{2, any, any}}, {3, 4, any}, "(2, 3, 4)", "(3, 4, 2)"},
      {"Concat", "", {{any, 3}, {2, 4}}, none, "(2, 3)", "(2, 7)"},
      {"Concat", "", {none, {any, 4}}, {2, 7}, "(2, 3)", "(2, 7)"},
      {"stack", "", {{any, 3}, {2, any}}, none, "(2, 3)", "(2, 2, 3)"},
      {"SliceChannel", "num_outputs=4", {{any, 8}}, {5, any}, "(5, 8)", "(5, 2)"},
      {"SliceChannel", "num_outputs=2 axis=0 squeeze_axis=1", {none}, {5, 3}, "(2, 5, 3)", "(5, 3)"},
      {"slice_axis", "axis=0 begin=1 end=2", {{2, any, 3}}, {1, 5, 3}, "(2, 5, 3)", "(1, 5, 3)"},
  };
  for (const Deduction& deduction : deductions) {
    TestNode node(deduction.op, deduction.attributes, deduction.inputs);
    node.outputs.back().shape = deduction.last_output;
    node.infer();
    EXPECT_EQ(to_string(node.inputs[0].shape), deduction.first_input_after) << deduction.op;
    EXPECT_EQ(to_string(node.outputs[0].shape), deduction.first_output_after) << deduction.op;
  }
}

TEST(TensorOperators, ZerosTakeAnUnknownBatchFromTheirReaders) {
  TestNode node("_zeros", "shape=(2,0,4)", {});
  node.outputs[0].shape = {any, 7, any};
  EXPECT_EQ(to_string(node.run()[0].shape()), "(2, 7, 4)");
}

}  // namespace
}  // namespace ebb
