// What the host tells each kernel. This text is compiled as C++, as OpenCL C and as CUDA, so it holds only
// 32-bit and 64-bit integers, the wider first. With its operands, each structure fits in the 1,024 bytes that
// every OpenCL device accepts.
#ifndef EBB_GPU_ARGUMENTS_H_
#define EBB_GPU_ARGUMENTS_H_

#ifndef EBB_KERNEL
#include <cstdint>
namespace ebb::gpu {
using Bits = uint64_t;
#endif

enum {
  group_size = 256,
  most_axes = 8,
  most_strided = 13,  // operands of one walk
  most_constants = 16,
  most_interpreted = 48,  // instructions
  most_words = 32,
  tile_side = 64,
  tile_depth = 16,
  digit_count = 5
};

// Positions in row-major order over up to `most_axes` axes, and each operand's stride along them.
struct Walk {
  int rank;
  int count;
  int extents[most_axes];
  int strides[most_strided][most_axes];
};

enum { from_operand, from_position, from_words };

// Operands: destination, source.
struct CopyArguments {
  Bits words[most_words];
  struct Walk walk;
  int source;
  int from_type;
  int to_type;
};

// Operands: output, inputs.
struct MapArguments {
  Bits constants[most_constants];
  struct Walk walk;
  int type;
  int length;
  unsigned code[most_interpreted];  // from the low byte: the function, and then its operands
};

// Operands: the two results, which have the first strides of the walk, the partial results, and the inputs.
// The walk's first `kept_rank` axes are kept, and it counts those.
struct FoldArguments {
  Bits constants[most_constants];
  Bits identity;
  struct Walk walk;
  int kept_rank;
  int length;  // of the other axes
  int lanes;   // threads of a group that take different results
  int parts;   // groups that share one result
  int merges_parts;
  int type;
  int choice;  // the reduction, or whether to seek the largest
};

// For kernels that go along one axis. The walk counts the other axes, unless the kernel says otherwise.
struct LineArguments {
  Bits identity;
  struct Walk walk;
  int length;
  int steps[3];  // each operand's stride along the axis
  int type;
  int choice;  // the reduction, or whether to sort downwards
  int extent;  // what indices must stay below, or the length of the runs that are sorted
};

// Operands: output, key.
struct RandomArguments {
  Bits stream;
  int count;
  int key_step;
  int type;
};

// An index that is read as the digits (outer, z, y, x, inner). The middle three move a window.
struct Digits {
  int extents[digit_count];
  int outer_stride;
  int inner_stride;
  int steps[3];
  int starts[3];
};

// An array as a matrix. The coordinates of a row and of a column add up. An element is zero unless each sum
// is a multiple of its divisor, and the quotient is within its bound.
struct Matrix {
  struct Digits rows;
  struct Digits columns;
  int strides[3];
  int bounds[3];
  int divisors[3];
};

// Operands: result, left, right, scale, bias, residual, slope. `right` is given transposed, so the columns of
// both factors are what is summed over. The batch has strides for each of the four matrices.
struct ContractionArguments {
  struct Matrix result;
  struct Matrix left;
  struct Matrix right;
  struct Matrix residual;
  int batch_rank;
  int batch_count;
  int batch_extents[most_axes];
  int batch_strides[4][most_axes];
  int height;
  int width;
  int depth;
  int part_depth;  // each part of the sum has a result of its own, `part_stride` elements from the last
  int part_stride;
  int parts;
  int left_is_deep;  // whether neighbours in memory lie along the depth
  int right_is_deep;
  int channel_step;  // of the epilogue's vectors, from one item of the batch to the next
  int has_scale;
  int has_bias;
  int has_residual;
  int has_slope;
  unsigned low;  // the bits of two floats
  unsigned high;
};

enum { pool_maximum, pool_sum, pool_average, pool_padded_average };

// Operands: the wide array, which is a pool's input or its gradient, the narrow one, and the winners. Axes
// are (image, z, y, x, channel).
struct PoolArguments {
  int wide_extents[digit_count];
  int wide_strides[digit_count];
  int narrow_extents[digit_count];
  int narrow_strides[digit_count];
  int window[3];
  int stride[3];
  int pad[3];
  int pooling;
  int count;
  int finds_winners;
};

#ifndef EBB_KERNEL
}  // namespace ebb::gpu
#endif
#endif
