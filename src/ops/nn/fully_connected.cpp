// FullyConnected and Embedding: the layers whose weight is a table.
#include "base/limits.h"
#include "ops/family.h"
#include "ops/nn/rules.h"
#include "trace/layers.h"

namespace ebb {
namespace {

struct DenseParams {
  int num_hidden;
  bool no_bias;
  bool flatten;
};

void infer_dense(const DenseParams& p, Inference& node) {
  if (!p.no_bias && node.input(2).shape != Shape{p.num_hidden, 1}) node.set_input(2, Shape{p.num_hidden});
  if (!has_rank(node, 0, 1, limits::rank, "(batch, features...)")) return;
  const Shape& data = node.input(0).shape;
  const int64_t features = p.flatten ? data.product(1, data.rank()) : data.back();
  const Shape& weight = node.input(1).shape;
  if (weight.rank() == 2 && conflict(weight[1], features)) {
    fail("the input of shape {} has {} features, but {} has shape {}", data, features, node.describe_input(1),
         weight);
  }
  node.set_input(1, Shape{p.num_hidden, features});
  node.set_output(0, p.flatten ? Shape{data[0], p.num_hidden} : data.with(data.rank() - 1, p.num_hidden));
  if (data[0] < 0 && (p.flatten || data.rank() > 1)) node.set_input(0, data.with(0, node.output().shape[0]));
}

Value lower_dense(const DenseParams& p, const Call& in) {
  const Value& x = in[0];
  const Value weight = transpose(in[1], {1, 0});
  const Value bias = p.no_bias ? Value() : reshape(in[2], {p.num_hidden});
  if (p.flatten) return matmul(reshape(x, {x.dim(0), weight.dim(0)}), weight, bias);
  if (x.rank() == 1) return squeeze(matmul(expand_dims(x, 0), weight, bias), 0);
  return matmul(x, weight, bias);
}

const Registered fully_connected =
    define<DenseParams>("FullyConnected")
        .alias("_npx_fully_connected", "_sparse_FullyConnected")
        .summary("Multiplies the input by the transposed weight and adds the bias.")
        .inputs("data", "weight", "bias")
        .list_inputs([](const DenseParams& p) {
          return p.no_bias ? Names{"data", "weight"} : Names{"data", "weight", "bias"};
        })
        .param("num_hidden", &DenseParams::num_hidden)
        .param("no_bias", &DenseParams::no_bias, "0")
        .param("flatten", &DenseParams::flatten, "1")
        .check([](const DenseParams& p) { require_positive("num_hidden", p.num_hidden); })
        .infer(infer_dense)
        .lower(lower_dense);

struct EmbeddingParams {
  int input_dim;
  int output_dim;
  DType dtype;
  bool sparse_grad;
  bool deterministic;  // the gradient always is
};

void infer_embedding(const EmbeddingParams& p, Inference& node) {
  node.set_input(1, Shape{p.input_dim, p.output_dim});
  Shape shape = node.input(0).shape;
  if (!shape.has_rank()) return;
  shape.push_back(p.output_dim);
  node.set_output(0, shape);
}

void type_embedding(const EmbeddingParams& p, Inference& node) {
  node.set_input(1, node.output().dtype);
  if (node.input(1).dtype == DType::unknown) node.set_input(1, p.dtype);
  node.set_output(0, node.input(1).dtype);
}

// MXNet quirk: an index outside the table reads its nearest row.
Value lower_embedding(const EmbeddingParams& p, const Value& indices, const Value& weight) {
  return take(weight, clamp(cast(indices, DType::int64), 0, p.input_dim - 1), 0);
}

Registered define_embedding(const char* names, const char* summary, const char* flag,
                            bool EmbeddingParams::* field) {
  return define<EmbeddingParams>(names, summary)
      .inputs("data", "weight")
      .param("input_dim", &EmbeddingParams::input_dim)
      .param("output_dim", &EmbeddingParams::output_dim)
      .param("dtype", &EmbeddingParams::dtype, "float32")
      .param(flag, field, "0")
      .check([](const EmbeddingParams& p) {
        require_positive("input_dim", p.input_dim);
        require_positive("output_dim", p.output_dim);
      })
      .infer(infer_embedding)
      .types(type_embedding)
      .lower(lower_embedding);
}

const Registered embedding = define_embedding("Embedding _npx_embedding _sparse_Embedding",
                                              "Replaces each index with that row of the weight.",
                                              "sparse_grad", &EmbeddingParams::sparse_grad);

const Registered sparse_embedding =
    define_embedding("_contrib_SparseEmbedding", "An Embedding whose weight has a row-sparse gradient.",
                     "deterministic", &EmbeddingParams::deterministic);

}  // namespace
}  // namespace ebb
