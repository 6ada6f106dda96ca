// The two products of multi-head attention, over projections that are interleaved head by head.
#include <cmath>

#include "ops/define.h"
#include "ops/nn/rules.h"
#include "trace/layers.h"

namespace ebb {
namespace {

struct AttentionParams {
  int heads;
};
using P = AttentionParams;

// From (time, batch, heads * parts * width), takes one part as (batch * heads, time, width).
Value projection(const P& p, const Value& x, int64_t part, int64_t parts) {
  require(x.rank() == 3 && x.dim(2) % (p.heads * parts) == 0,
          "an input of shape {} is not (time, batch, features) with {} projections for each of {} heads",
          x.shape(), parts, p.heads);
  const int64_t width = x.dim(2) / (p.heads * parts);
  const Value heads = reshape(x, {x.dim(0), times(x.dim(1), p.heads), parts * width});
  return swap_axes(slice_axis(heads, 2, part * width, (part + 1) * width), 0, 1);
}

Value scores(const Value& queries, const Value& keys) {
  require(queries.dim(0) == keys.dim(0), "the queries and the keys differ in their batch size");
  return matmul(queries * (1 / std::sqrt(static_cast<double>(queries.dim(2)))), swap_axes(keys, 1, 2));
}

// Gives (time, batch, heads * width).
Value attend(const P& p, const Value& attention, const Value& values) {
  require(attention.rank() == 3 && attention.dim(0) == values.dim(0) && attention.dim(2) == values.dim(1),
          "the attention has shape {}, but the values call for ({}, queries, {})", attention.shape(),
          values.dim(0), values.dim(1));
  return reshape(swap_axes(matmul(attention, values), 0, 1),
                 {attention.dim(1), values.dim(0) / p.heads, p.heads * values.dim(2)});
}

Definition<P> define_attention(const std::string& name) {
  return define<P>("_contrib_interleaved_matmul_" + name)
      .alias("_npx_interleaved_matmul_" + name)
      .param("heads", &P::heads)
      .check([](const P& p) { require_extent("heads", p.heads); });
}

const Registered self_scores = define_attention("selfatt_qk")
                                   .summary("The scaled products of a sequence's queries with its own keys.")
                                   .inputs("queries_keys_values")
                                   .lower([](const P& p, const Value& x) {
                                     return scores(projection(p, x, 0, 3), projection(p, x, 1, 3));
                                   });

const Registered self_values = define_attention("selfatt_valatt")
                                   .summary("Sums a sequence's values, weighted by its attention to itself.")
                                   .inputs("queries_keys_values", "attention")
                                   .lower([](const P& p, const Value& x, const Value& attention) {
                                     return attend(p, attention, projection(p, x, 2, 3));
                                   });

const Registered cross_scores =
    define_attention("encdec_qk")
        .summary("The scaled products of one sequence's queries with another's keys.")
        .inputs("queries", "keys_values")
        .lower([](const P& p, const Value& queries, const Value& x) {
          return scores(projection(p, queries, 0, 1), projection(p, x, 0, 2));
        });

const Registered cross_values =
    define_attention("encdec_valatt")
        .summary("Sums a sequence's values, weighted by another's attention to it.")
        .inputs("keys_values", "attention")
        .lower([](const P& p, const Value& x, const Value& attention) {
          return attend(p, attention, projection(p, x, 1, 2));
        });

}  // namespace
}  // namespace ebb
