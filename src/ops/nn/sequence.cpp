#include "ops/nn/sequence.h"

#include "base/limits.h"
#include "ops/define.h"
#include "ops/nn/rules.h"

namespace ebb {

Value within_length(const Value& lengths, int axis, int64_t steps, DType dtype) {
  return cast(along_axis(iota(steps, DType::int64), axis, lengths.rank()) < cast(lengths, DType::int64),
              dtype);
}

namespace {

struct SequenceParams {
  bool use_sequence_length;
  double value;
  int axis;  // of time; the batch is the other of the first two
};
using P = SequenceParams;

bool infer_lengths(const P& p, Inference& node) {
  if (!has_rank(node, 0, 2, limits::rank, p.axis == 0 ? "(time, batch, ...)" : "(batch, time, ...)"))
    return false;
  if (p.use_sequence_length) node.set_input(1, Shape{node.input(0).shape[1 - p.axis]});
  return true;
}

void infer_same_shape(const P& p, Inference& node) {
  shape_of_first(node);
  infer_lengths(p, node);
}

// The lengths as int64, along the data's batch axis.
Value lengths_of(const P& p, const Call& in) {
  return along_axis(cast(in[1], DType::int64), 1 - p.axis, in[0].rank());
}

Definition<P> define_sequence(const char* name) {
  return define<P>(name)
      .inputs("data", "sequence_length")
      .list_inputs(
          [](const P& p) { return p.use_sequence_length ? Names{"data", "sequence_length"} : Names{"data"}; })
      .param("use_sequence_length", &P::use_sequence_length, "0")
      .check(
          [](const P& p) { require(p.axis == 0 || p.axis == 1, "axis must be 0 or 1, but is {}", p.axis); })
      .types(type_follows_data);
}

const Registered sequence_mask =
    define_sequence("SequenceMask")
        .alias("_npx_sequence_mask")
        .summary("Replaces what follows the end of each sequence with a value.")
        .param("value", &P::value, "0")
        .param("axis", &P::axis, "0")
        .infer(infer_same_shape)
        .lower([](const P& p, const Call& in) -> Value {
          const Value& x = in[0];
          if (!p.use_sequence_length) return x;
          return where(within_length(lengths_of(p, in), p.axis, x.dim(p.axis), x.dtype()), x, p.value);
        });

const Registered sequence_last =
    define_sequence("SequenceLast")
        .summary("Takes the last step of each sequence.")
        .param("axis", &P::axis, "0")
        .infer([](const P& p, Inference& node) {
          if (!infer_lengths(p, node)) return;
          Shape shape = node.input(0).shape;
          shape.erase(shape.begin() + p.axis);
          node.set_output(0, shape);
        })
        .lower([](const P& p, const Call& in) {
          const Value& x = in[0];
          const int64_t steps = x.dim(p.axis);
          return squeeze(p.use_sequence_length ? take_along_axis(x, lengths_of(p, in) - 1, p.axis)
                                               : slice_axis(x, p.axis, steps - 1, steps),
                         p.axis);
        });

const Registered sequence_reverse =
    define_sequence("SequenceReverse")
        .summary("Reverses each sequence, and leaves what follows its end in place.")
        .param("axis", &P::axis, "0")
        .infer(infer_same_shape)
        .lower([](const P& p, const Call& in) {
          const Value& x = in[0];
          if (!p.use_sequence_length) return flip(x, p.axis);
          const Value time = along_axis(iota(x.dim(p.axis), DType::int64), p.axis, x.rank());
          const Value lengths = lengths_of(p, in);
          return take_along_axis(x, where(time < lengths, lengths - 1 - time, time), p.axis);
        });

}  // namespace
}  // namespace ebb
