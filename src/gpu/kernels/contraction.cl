// Matmul, convolution and both its gradients, as one product of matrices that are never made: see Matrix.

// What a row or a column adds to an element's place.
typedef struct {
  int offset;
  int at[3];
} Place;

FUNCTION Place place_of(const struct Digits* digits, int index) {
  Place place = {0, {digits->starts[0], digits->starts[1], digits->starts[2]}};
  if (digits->extents[4] > 1) {
    place.offset = index % digits->extents[4] * digits->inner_stride;
    index /= digits->extents[4];
  }
#pragma unroll
  for (int axis = 2; axis >= 0; --axis) {
    if (digits->extents[axis + 1] > 1) {
      place.at[axis] += index % digits->extents[axis + 1] * digits->steps[axis];
      index /= digits->extents[axis + 1];
    }
  }
  place.offset += index * digits->outer_stride;
  return place;
}

// For a matrix that has every element.
FUNCTION int offset_of(const struct Matrix* matrix, Place row, Place column) {
  int offset = row.offset + column.offset;
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) offset += (row.at[axis] + column.at[axis]) * matrix->strides[axis];
  return offset;
}

FUNCTION Value element(GLOBAL const Value* array, const struct Matrix* matrix, Place row, Place column) {
  int offset = row.offset + column.offset;
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    int at = row.at[axis] + column.at[axis];
    if (matrix->divisors[axis] > 1) at = at % matrix->divisors[axis] == 0 ? at / matrix->divisors[axis] : -1;
    if ((unsigned)at >= (unsigned)matrix->bounds[axis]) return 0;
    offset += at * matrix->strides[axis];
  }
  return array[offset];
}

FUNCTION int batch_offset(const struct ContractionArguments* given, int matrix, int item) {
  int offset = 0;
  for (int axis = given->batch_rank - 1; axis >= 0; --axis) {
    offset += item % given->batch_extents[axis] * given->batch_strides[matrix][axis];
    item /= given->batch_extents[axis];
  }
  return offset;
}

#define MATRIX(operand, matrix) ((GLOBAL Value*)OPERAND(operand) + batch_offset(&args, matrix, item))

// Applies the epilogue to `sum`, and stores it.
#define FINISH(sum, row, column)                                                                        \
  {                                                                                                     \
    const int channel = item * args.channel_step + (column);                                            \
    Value y = sum;                                                                                      \
    if (args.has_scale) y *= AT(Value, OPERAND(3), channel);                                            \
    if (args.has_bias) y += AT(Value, OPERAND(4), channel);                                             \
    if (args.has_residual) {                                                                            \
      y += MATRIX(5, 3)[offset_of(&args.residual, place_of(&args.residual.rows, row),                   \
                                  place_of(&args.residual.columns, column))];                           \
    }                                                                                                   \
    if (args.has_slope && !(y > 0)) y *= AT(Value, OPERAND(6), channel);                                \
    if (y < float_of_bits(args.low)) y = float_of_bits(args.low);                                       \
    if (y > float_of_bits(args.high)) y = float_of_bits(args.high);                                     \
    result[offset_of(&args.result, place_of(&args.result.rows, row),                                    \
                     place_of(&args.result.columns, column))] = y;                                      \
  }

#ifdef TILED

// A group computes a square of the result from strips of the factors in shared memory. Each thread has 4 by 4
// sums, `spread` apart.
enum { spread = tile_side / 4 };

KERNEL(ContractionArguments) {
  // The odd width keeps a strip's column out of a single bank.
  SHARED Value left_strip[tile_depth][tile_side + 1];
  SHARED Value right_strip[tile_depth][tile_side + 1];
  const int across = (args.width + tile_side - 1) / tile_side;
  const int down = (args.height + tile_side - 1) / tile_side;
  const int first_column = GROUP % across * tile_side;
  const int first_row = GROUP / across % down * tile_side;
  const int item = GROUP / across / down % args.batch_count;
  const int part = GROUP / across / down / args.batch_count;
  GLOBAL const Value* left = MATRIX(1, 1);
  GLOBAL const Value* right = MATRIX(2, 2);

  // Neighbouring threads fetch neighbouring elements.
  const int near = THREAD % spread;
  const int far = THREAD / spread;
  const int left_level = args.left_is_deep ? near : far;
  const int left_line = args.left_is_deep ? far : near;
  const int right_level = args.right_is_deep ? near : far;
  const int right_line = args.right_is_deep ? far : near;
  Place left_rows[4];
  Place right_rows[4];
  Value sums[4][4];
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    // Past the edge the last row is repeated, and what comes of it is not stored.
    left_rows[i] = place_of(&args.left.rows, min(first_row + left_line + i * spread, args.height - 1));
    right_rows[i] = place_of(&args.right.rows, min(first_column + right_line + i * spread, args.width - 1));
#pragma unroll
    for (int j = 0; j < 4; ++j) sums[i][j] = 0;
  }

  const int start = part * args.part_depth;
  const int end = start + min(args.part_depth, args.depth - start);
  for (int level = start; level < end; level += tile_depth) {
    const Place left_column = place_of(&args.left.columns, min(level + left_level, end - 1));
    const Place right_column = place_of(&args.right.columns, min(level + right_level, end - 1));
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      left_strip[left_level][left_line + i * spread] =
          level + left_level < end ? element(left, &args.left, left_rows[i], left_column) : 0;
      right_strip[right_level][right_line + i * spread] =
          level + right_level < end ? element(right, &args.right, right_rows[i], right_column) : 0;
    }
    BARRIER();
#pragma unroll
    for (int k = 0; k < tile_depth; ++k) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
#pragma unroll
        for (int j = 0; j < 4; ++j) sums[i][j] += left_strip[k][far + i * spread] * right_strip[k][near + j * spread];
      }
    }
    BARRIER();
  }

  // A copy can be indexed by a variable, while the sums stay in registers.
  Value finished[16];
#pragma unroll
  for (int i = 0; i < 16; ++i) finished[i] = sums[i / 4][i % 4];
  GLOBAL Value* result = MATRIX(0, 0) + part * args.part_stride;
#pragma unroll 1
  for (int i = 0; i < 16; ++i) {
    const int row = first_row + far + i / 4 * spread;
    const int column = first_column + near + i % 4 * spread;
    if (row < args.height && column < args.width) FINISH(finished[i], row, column)
  }
}

#else

// A thread for each sum, for the many narrow matrices of a depthwise convolution. The items of the batch are
// its channels, so neighbouring threads take neighbouring items. A part is a whole number of runs along x.
KERNEL(ContractionArguments) {
  const int item = POSITION % args.batch_count;
  const int column = POSITION / args.batch_count % args.width;
  const int row = POSITION / args.width / args.batch_count % args.height;
  const int part = POSITION / args.width / args.batch_count / args.height;
  if (part >= args.parts) return;
  GLOBAL const Value* left = MATRIX(1, 1);
  GLOBAL const Value* right = MATRIX(2, 2);
  const Place left_row = place_of(&args.left.rows, row);
  const Place right_row = place_of(&args.right.rows, column);
  const int run = args.left.columns.extents[3];
  const int inner = args.left.columns.extents[4];
  const int start = part * args.part_depth;
  const int end = start + min(args.part_depth, args.depth - start);
  Value sum = 0;
  for (int level = start; level < end; level += run * inner) {
    for (int channel = 0; channel < inner; ++channel) {
      Place left_column = place_of(&args.left.columns, level + channel);
      Place right_column = place_of(&args.right.columns, level + channel);
      for (int x = 0; x < run; ++x) {
        sum += element(left, &args.left, left_row, left_column) * element(right, &args.right, right_row, right_column);
        left_column.at[2] += args.left.columns.steps[2];
        right_column.at[2] += args.right.columns.steps[2];
      }
    }
  }
  GLOBAL Value* result = MATRIX(0, 0) + part * args.part_stride;
  FINISH(sum, row, column)
}

#endif
