#include "symbol/graph_json.h"

#include <gmock/gmock.h>

#include "base/limits.h"
#include "support/refusal.h"

namespace ebb {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// As MXNet 0.8 saves it: no version, entries of two numbers, no auxiliary inputs.
constexpr std::string_view old_graph = R"json({
  "nodes": [
    {"op": "null", "param": {}, "name": "data", "inputs": [], "backward_source_id": -1},
    {"op": "null", "param": {}, "name": "bn_gamma", "inputs": [], "attr": {"wd_mult": "0"}},
    {"op": "null", "param": {}, "name": "bn_beta", "inputs": [], "backward_source_id": -1},
    {"op": "BatchNorm", "attr": {"beta_lr_mult": "2", "eps": "0.5"},
     "param": {"eps": "0.001", "momentum": "0.9"}, "name": "bn", "inputs": [[0, 0], [1, 0], [2, 0]]},
    {"op": "Softmax", "param": {}, "name": "out", "inputs": [[3, 0]], "backward_source_id": -1}
  ],
  "arg_nodes": [0, 1, 2],
  "heads": [[4, 0]]
})json";

std::string node_json(const std::string& op, const std::string& name, const std::string& inputs,
                      const std::string& attributes = "") {
  return text(R"({{"op":"{}","name":"{}","inputs":[{}],"attrs":{{{}}}}})", op, name, inputs, attributes);
}

std::string relu(const std::string& name, const std::string& inputs) {
  return node_json("Activation", name, inputs, R"("act_type":"relu")");
}

// Node 0 is the variable "x", and the output is node 1 unless `heads` says otherwise.
std::string graph_json(const Names& nodes, const std::string& heads = "[1,0,0]", int version = 10901) {
  std::string list = node_json("null", "x", "");
  for (const std::string& node : nodes) list += "," + node;
  return text(R"({{"nodes":[{}],"heads":[{}],"attrs":{{"mxnet_version":["int",{}]}}}})", list, heads,
              version);
}

std::string graph_error(std::string_view json) {
  return refusal([&] { read_graph_json(json); });
}

Names node_names(std::string_view json) {
  Names names;
  for (const auto& node : read_graph_json(json).nodes()) names.push_back(node->name);
  return names;
}

std::string attribute_of(const Node& node, std::string_view key) {
  const std::string* value = find_attribute(node.attributes, key);
  return value != nullptr ? *value : "absent";
}

std::string utf16(std::u16string_view units, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : units) {
    bytes +=
        {static_cast<char>(big_endian ? unit >> 8 : unit), static_cast<char>(big_endian ? unit : unit >> 8)};
  }
  return bytes;
}

TEST(GraphJson, AddsTheInputsThatAnOldFileLeavesOut) {
  EXPECT_THAT(node_names(old_graph), ElementsAre("data", "bn_gamma", "bn_beta", "bn_moving_mean",
                                                 "bn_moving_var", "bn", "out_label", "out"));
}

TEST(GraphJson, MergesParamWithAttrAndRespellsHiddenKeys) {
  const auto nodes = read_graph_json(old_graph).nodes();
  EXPECT_EQ(attribute_of(*nodes[5], "momentum"), "0.9");
  EXPECT_EQ(attribute_of(*nodes[5], "eps"), "0.5");
  EXPECT_EQ(attribute_of(*nodes[5], "beta_lr_mult"), "absent");
  EXPECT_EQ(attribute_of(*nodes[1], "__wd_mult__"), "0");
  EXPECT_EQ(attribute_of(*nodes[2], "__lr_mult__"), "2");
}

TEST(GraphJson, FindsOperatorsUnderTheirEarlierAndLaterNames) {
  const auto op_of = [](const std::string& op) {
    return read_graph_json(graph_json({node_json(op, "n", "[0,0]")})).outputs[0].node->operation->op().name;
  };
  EXPECT_EQ(op_of("MultiBoxPrior"), "_contrib_MultiBoxPrior");
  EXPECT_EQ(op_of("_npi_sum"), "_np_sum");
}

TEST(GraphJson, AnOldArgmaxOverMinusOneIsOverAllAxes) {
  const Names nodes = {node_json("argmax", "n", "[0,0]", R"("axis":"-1")")};
  EXPECT_EQ(attribute_of(*read_graph_json(graph_json(nodes, "[1,0]", 904)).outputs[0].node, "axis"),
            "absent");
  EXPECT_EQ(attribute_of(*read_graph_json(graph_json(nodes, "[1,0]", 905)).outputs[0].node, "axis"), "-1");
}

TEST(GraphJson, ReadsAttributesThatAreNotStrings) {
  const std::string attributes = R"("kernel":[3,3],"num_filter":8,"no_bias":true,"layout":null,"pad":[])";
  const Symbol symbol = read_graph_json(graph_json({node_json("Convolution", "c", "[0,0]", attributes)}));
  const Node& node = *symbol.outputs[0].node;
  EXPECT_EQ(attribute_of(node, "kernel"), "(3, 3)");
  EXPECT_EQ(attribute_of(node, "num_filter"), "8");
  EXPECT_EQ(attribute_of(node, "layout"), "None");
  EXPECT_EQ(attribute_of(node, "pad"), "()");
  EXPECT_EQ(node.inputs.size(), 2);
}

TEST(GraphJson, ReadsWhatEditorsMakeOfAFile) {
  std::string crlf;
  for (const char letter : old_graph) crlf += letter == '\n' ? "\r\n" : std::string(1, letter);
  EXPECT_EQ(node_names("\xEF\xBB\xBF" + crlf + "\r\n\0\0"s), node_names(old_graph));

  constexpr std::u16string_view wide =
      u"\uFEFF{\"nodes\":[{\"op\":\"null\",\"name\":\"é𝑥\"}],\"heads\":[[0,0]]}";
  for (const bool big_endian : {false, true}) {
    EXPECT_THAT(node_names(utf16(wide, big_endian)), ElementsAre("é𝑥"));
    EXPECT_THAT(node_names(utf16(wide.substr(1), big_endian)), ElementsAre("é𝑥"));
    const std::string bytes = utf16(wide, big_endian);
    EXPECT_THAT(graph_error(bytes.substr(0, bytes.find('\0'))), HasSubstr("UTF-16"));
  }
}

TEST(GraphJson, NodesMayBeOutOfOrderUnusedOrOfOneName) {
  const Names nodes = {relu("x", "[3,0]"), node_json("Unheard", "unused", ""), relu("b", "[0,0]"),
                       node_json("null", "x", "")};
  EXPECT_THAT(node_names(graph_json(nodes, "[1,0],[4,0]")), ElementsAre("x", "b", "x", "x"));
}

TEST(GraphJson, NamesTheNodesOfACycle) {
  EXPECT_THAT(graph_error(graph_json({relu("a", "[2,0]"), relu("b", "[3,0]"), relu("c", "[2,0]")})),
              AllOf(HasSubstr("cycle"), HasSubstr("'b'"), HasSubstr("'c'"), Not(HasSubstr("'a'"))));
  EXPECT_THAT(graph_error(graph_json({relu("a", "[1,0]")})), HasSubstr("cycle: Activation 'a'"));
}

TEST(GraphJson, RefusesIndicesOutOfRange) {
  for (const char* input : {"[2,0]", "[-1,0]", "[0,1]", "[0,-1]", "[4294967296,0]", "[0.5,0]"}) {
    EXPECT_THAT(graph_error(graph_json({relu("a", input)})),
                AllOf(HasSubstr("Activation 'a'"), HasSubstr("out of range")))
        << input;
    EXPECT_THAT(graph_error(graph_json({}, input)), AllOf(HasSubstr("'heads'"), HasSubstr("out of range")))
        << input;
  }
  EXPECT_THAT(graph_error(R"({"arg_nodes":[1],)" + graph_json({}, "[0,0]").substr(1)),
              HasSubstr("'arg_nodes'"));
}

TEST(GraphJson, RefusesTheWrongNumberOfInputs) {
  EXPECT_EQ(graph_error(graph_json({relu("a", "[0,0],[0,0]")})),
            "Activation 'a': it has 2 inputs, but takes 1: 'data'");
  EXPECT_THAT(graph_error(graph_json({relu("a", "")})), HasSubstr("it has 0 inputs"));
  EXPECT_THAT(graph_error(graph_json({node_json("Concat", "a", "[0,0]", R"("num_args":"3")")})),
              HasSubstr("takes 3"));
  EXPECT_THAT(graph_error(graph_json({node_json("null", "v", "[0,0]")})), HasSubstr("variable 'v'"));
}

TEST(GraphJson, NamesTheNodeAndParameterOfABadValue) {
  EXPECT_THAT(graph_error(graph_json({node_json("FullyConnected", "fc", "[0,0]", R"("num_hidden":"many")")})),
              AllOf(HasSubstr("FullyConnected 'fc'"), HasSubstr("'num_hidden'"), HasSubstr("'many'")));
}

TEST(GraphJson, ListsEveryMissingOperator) {
  const std::string json = graph_json({node_json("Alpha", "a", "[2,0]"), node_json("Beta", "b", "[3,0]"),
                                       node_json("Beta", "c", "[4,0]"), relu("d", "[0,0]")});
  EXPECT_THAT(graph_error(json), HasSubstr("'Alpha' (node 'a'), 'Beta' (node 'c')"));

  const GraphSurvey survey = survey_graph_json(json);
  EXPECT_EQ(survey.saved_by, 10901);
  EXPECT_THAT(survey.variables, ElementsAre("x"));
  EXPECT_THAT(survey.operators,
              ElementsAre(testing::FieldsAre("Activation", 1, true), testing::FieldsAre("Alpha", 1, false),
                          testing::FieldsAre("Beta", 2, false)));
}

TEST(GraphJson, ExplainsQuantizedPartitionedAndCustomOperators) {
  EXPECT_THAT(graph_error(graph_json({node_json("_contrib_quantized_conv", "q", "[0,0]")})),
              HasSubstr("Quantized models"));
  EXPECT_THAT(graph_error(graph_json({node_json("_sg_mkldnn_conv", "s", "[0,0]")})),
              HasSubstr("partitioned"));
  EXPECT_THAT(graph_error(graph_json({node_json("Custom", "c", "[0,0]", R"("op_type":"nms")")})),
              HasSubstr("op_type 'nms'"));
  EXPECT_THAT(graph_error(graph_json({R"({"op":"relu","name":"f","subgraphs":[{"nodes":[]}]})"})),
              HasSubstr("subgraphs"));
}

TEST(GraphJson, SaysWhatIsWrongWithOtherFiles) {
  const std::pair<std::string, const char*> cases[] = {
      {" \n", "empty"},
      {"\x12\x01\0\0\0\0\0\0\1"s, "swapped"},
      {"\x12\x01", "swapped"},
      {"version https://git-lfs.github.com/spec/v1\n", "Git LFS"},
      {"<html>", "HTML"},
      {"model-symbol.json", "file name"},
      {"{}", "no 'nodes'"},
      {R"({"nodes":[]})", "'heads'"},
      {R"({"nodes":{}})", "'nodes' is not a list"},
      {R"({"nodes":[3]})", "node 0 is not an object"},
      {R"({"nodes":[{"name":"a"}]})", "no 'op'"},
      {R"({"nodes":[{"op":"null"}]})", "no 'name'"},
      {R"({"nodes":[{"op":3}]})", "not a string"},
      {R"({"heads":[0]})", "not a list"},
      {R"({"heads":[[0]]})", "an output's index"},
      {"{\n\"nodes\": [\n  oops]}", "line 3, column 3: invalid JSON at 'oops]}'"},
      {graph_json({}, "[0,0]") + "\0x"s, "invalid JSON"},
  };
  for (const auto& [json, message] : cases) EXPECT_THAT(graph_error(json), HasSubstr(message)) << json;
}

TEST(GraphJson, RefusesInputPastTheLimits) {
  EXPECT_THAT(graph_error(R"({"a":)" + std::string(1'000'000, '[')),
              HasSubstr("nested past the limit of 64"));
  EXPECT_THAT(graph_error(graph_json({relu(std::string(limits::name_bytes + 1, 'n'), "")})),
              HasSubstr("'name' is past the limit"));
  const std::string value = std::string(limits::attribute_bytes + 1, '1');
  EXPECT_THAT(graph_error(graph_json({node_json("null", "v", "", R"("k":")" + value + "\"")})),
              HasSubstr("'k' is past the limit"));
  std::string heads = "[0,0]";
  for (int i = 0; i < limits::node_operands; ++i) heads += ",[0,0]";
  EXPECT_THAT(graph_error(graph_json({}, heads)), HasSubstr("'heads' is past the limit"));
}

TEST(GraphJson, ReadsALongChainThatIsListedBackwards) {
  constexpr int length = 50'000;
  Names nodes;
  for (int i = 1; i <= length; ++i) nodes.push_back(relu("r", text("[{},0]", i < length ? i + 1 : 0)));
  EXPECT_EQ(read_graph_json(graph_json(nodes)).nodes().size(), length + 1);
}

TEST(GraphJson, EveryTruncationIsCalledOne) {
  for (size_t size = 1; size < old_graph.size(); ++size) {
    ASSERT_THAT(graph_error(old_graph.substr(0, size)), HasSubstr("truncated")) << size;
  }
}

TEST(GraphJson, CorruptFilesAreReadOrRefused) {
  EXPECT_GT(count_refused_corruptions(std::string(old_graph), 4000, "{}[]\",:\\-01349e", read_graph_json),
            2000);
}

}  // namespace
}  // namespace ebb
