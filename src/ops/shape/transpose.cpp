// Operators that permute axes.
#include <algorithm>

#include "ops/family.h"

namespace ebb {
namespace {

// Declares the rule and the lowering of an operator whose parameters have a method order(rank).
template <class Params>
Registered permuting(Definition<Params>& definition) {
  return definition
      .infer([](const Params& p, Inference& node) {
        const Shape& input = node.input(0).shape;
        const Shape& output = node.output().shape;
        if (!input.has_rank() && !output.has_rank()) return;
        const Dims order = p.order(input.has_rank() ? input.rank() : output.rank());
        if (input.has_rank()) node.set_output(0, select_axes(input, order));
        if (input.is_known()) return;
        Shape original = output;
        for (size_t axis = 0; axis < order.size(); ++axis) original[order[axis]] = output[axis];
        node.set_input(0, original);
      })
      .lower([](const Params& p, const Value& x) { return transpose(x, p.order(x.rank())); });
}

struct TransposeParams {
  Dims axes;

  Dims order(int rank) const {
    if (axes.empty()) {
      Dims backwards = all_axes(rank);
      std::ranges::reverse(backwards);
      return backwards;
    }
    require(std::ssize(axes) == rank, "axes {} do not list each of the input's {} axes", axes, rank);
    return normalize_axes(axes, rank);
  }
};

void refuse_repeats(const TransposeParams& p) {
  for (const int64_t axis : p.axes) {
    if (std::ranges::count(p.axes, axis) > 1)
      fail(ErrorKind::value, "axis {} is repeated in {}", axis, p.axes);
  }
}

Registered define_transpose(const char* names, const char* input, const char* default_axes,
                            void (*check)(const TransposeParams&)) {
  return permuting(define<TransposeParams>(names, "Puts the axes in the given order, or reverses them.")
                       .inputs(input)
                       .param("axes", &TransposeParams::axes, default_axes)
                       .check(check));
}

const Registered legacy_transpose =
    define_transpose("transpose", "data", "[]", [](const TransposeParams& /*p*/) {});
const Registered numpy_transpose =
    define_transpose("_np_transpose _npi_transpose", "a", "None", refuse_repeats);

struct SwapParams {
  int dim1;
  int dim2;

  Dims order(int rank) const {
    Dims axes = all_axes(rank);
    std::swap(axes[normalize_axis(dim1, rank)], axes[normalize_axis(dim2, rank)]);
    return axes;
  }
};

const Registered swap_axis =
    permuting(define<SwapParams>("SwapAxis swapaxes _npi_swapaxes", "Exchanges two axes.")
                  .inputs("data")
                  .param("dim1", &SwapParams::dim1, "0")
                  .param("dim2", &SwapParams::dim2, "0"));

struct MoveParams {
  Dims source;
  Dims destination;

  Dims order(int rank) const {
    require(source.size() == destination.size(), "source {} and destination {} must be equally long", source,
            destination);
    Dims from = normalize_axes(source, rank);
    Dims to = normalize_axes(destination, rank);
    for (Dims* moved : {&from, &to}) {
      const Dims rest = other_axes(*moved, rank);
      moved->append(rest.begin(), rest.end());
    }
    Dims axes(rank);
    for (int i = 0; i < rank; ++i) axes[to[i]] = from[i];
    return axes;
  }
};

const Registered move_axes = permuting(
    define<MoveParams>("_np_moveaxis _npi_moveaxis", "Moves some axes, and keeps the others in order.")
        .inputs("a")
        .param("source", &MoveParams::source)
        .param("destination", &MoveParams::destination));

struct BlockParams {
  int block_size;

  int64_t block_for(const Value& x) const {
    require(block_size > 0, "block_size must be positive, not {}", block_size);
    require(x.rank() == 4, "the input must be (batch, channels, height, width), but has shape {}", x.shape());
    require(x.elements() > 0, "the input has shape {}, and so no elements", x.shape());
    return block_size;
  }
};

const Registered depth_to_space =
    define<BlockParams>("depth_to_space", "Spreads groups of channels over square blocks of pixels.")
        .inputs("data")
        .param("block_size", &BlockParams::block_size)
        .lower([](const BlockParams& p, const Value& x) {
          const int64_t block = p.block_for(x);
          const int64_t channels = x.dim(1) / (block * block);
          require(channels * block * block == x.dim(1), "{} channels cannot fill blocks of {} by {}",
                  x.dim(1), block, block);
          const Value blocks = reshape(x, {x.dim(0), block, block, channels, x.dim(2), x.dim(3)});
          return reshape(transpose(blocks, {0, 3, 4, 1, 5, 2}),
                         {x.dim(0), channels, x.dim(2) * block, x.dim(3) * block});
        });

const Registered space_to_depth =
    define<BlockParams>("space_to_depth", "Gathers square blocks of pixels into groups of channels.")
        .inputs("data")
        .param("block_size", &BlockParams::block_size)
        .lower([](const BlockParams& p, const Value& x) {
          const int64_t block = p.block_for(x);
          require(x.dim(2) % block == 0 && x.dim(3) % block == 0,
                  "{} by {} pixels do not divide into blocks of {}", x.dim(2), x.dim(3), block);
          const int64_t height = x.dim(2) / block;
          const int64_t width = x.dim(3) / block;
          const Value blocks = reshape(x, {x.dim(0), x.dim(1), height, block, width, block});
          return reshape(transpose(blocks, {0, 3, 5, 1, 2, 4}),
                         {x.dim(0), x.dim(1) * block * block, height, width});
        });

}  // namespace
}  // namespace ebb
