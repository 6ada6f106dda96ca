// Pool and its gradient. The gradient of a maximum first has the forward kernel note each window's winner.

FUNCTION void split(int position, const int* extents, int* at) {
#pragma unroll
  for (int axis = digit_count - 1; axis >= 0; --axis) {
    at[axis] = position % extents[axis];
    position /= extents[axis];
  }
}

FUNCTION int offset_of(int image, int z, int y, int x, int channel, const int* strides) {
  return image * strides[0] + z * strides[1] + y * strides[2] + x * strides[3] + channel * strides[4];
}

// What a window's sum is divided by, along one axis.
FUNCTION int divisor(const struct PoolArguments* given, int axis, int window) {
  const int start = window * given->stride[axis] - given->pad[axis];
  const int extent = given->wide_extents[axis + 1];
  if (given->pooling == pool_average) return max(min(start + given->window[axis], extent) - max(start, 0), 1);
  if (given->pooling != pool_padded_average) return 1;
  return max(min(extent + given->pad[axis] - start, given->window[axis]), 1);
}
#define DIVISOR(z, y, x) (T(divisor(&args, 0, z)) * T(divisor(&args, 1, y)) * T(divisor(&args, 2, x)))
#define FOR_EACH_PLACE                           \
  for (int z = first[0]; z < last[0]; ++z)       \
    for (int y = first[1]; y < last[1]; ++y)     \
      for (int x = first[2]; x < last[2]; ++x)
#define PIXEL(z, y, x, extents) (((z) * (extents)[2] + (y)) * (extents)[3] + (x))

KERNEL(PoolArguments) {
  const int position = POSITION;
  if (position >= args.count) return;
  int at[digit_count];
  int first[3];
  int last[3];
  Value total = 0;
#ifdef FORWARD
  split(position, args.narrow_extents, at);
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    const int start = at[axis + 1] * args.stride[axis] - args.pad[axis];
    first[axis] = max(start, 0);
    last[axis] = min(start + args.window[axis], args.wide_extents[axis + 1]);
  }
  int winner = -1;
  if (args.pooling == pool_maximum) total = value_of_bits(sizeof(Value) == 4 ? 0xFF7FFFFFu : ~((Bits)1 << 52));
  FOR_EACH_PLACE {
    const Value value = AT(Value, OPERAND(0), offset_of(at[0], z, y, x, at[4], args.wide_strides));
    if (args.pooling != pool_maximum) {
      total += value;
    } else if (value > total || (value == total && winner < 0)) {
      // MXNet quirk: the maximum passes over NaN.
      total = value;
      winner = PIXEL(z, y, x, args.wide_extents);
    }
  }
  if (args.finds_winners) {
    AT(int, OPERAND(2), position) = winner;
  } else {
    AT(Value, OPERAND(1), offset_of(at[0], at[1], at[2], at[3], at[4], args.narrow_strides)) =
        total / DIVISOR(at[1], at[2], at[3]);
  }
#else
  // Each element sums over the windows that hold it, so no two threads write to one place.
  split(position, args.wide_extents, at);
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    const int padded = at[axis + 1] + args.pad[axis];
    first[axis] = padded < args.window[axis] ? 0 : (padded - args.window[axis]) / args.stride[axis] + 1;
    last[axis] = min(padded / args.stride[axis] + 1, args.narrow_extents[axis + 1]);
  }
  const int own = PIXEL(at[1], at[2], at[3], args.wide_extents);
  FOR_EACH_PLACE {
    const int window = PIXEL(at[0] * args.narrow_extents[1] + z, y, x, args.narrow_extents);
    if (args.pooling != pool_maximum || AT(int, OPERAND(2), window * args.narrow_extents[4] + at[4]) == own) {
      total += AT(Value, OPERAND(1), offset_of(at[0], z, y, x, at[4], args.narrow_strides)) / DIVISOR(z, y, x);
    }
  }
  AT(Value, OPERAND(0), offset_of(at[0], at[1], at[2], at[3], at[4], args.wide_strides)) = total;
#endif
}
