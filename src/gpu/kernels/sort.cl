// One round of a merge sort, with a thread for each element, which finds its place in the neighbouring run by
// bisection. Operands: output, input, the last round's order, and room for this round's.

FUNCTION bool precedes(Value a, Value b, int downwards) {
  const Value low = downwards ? b : a;
  const Value high = downwards ? a : b;
  return low < high || (low == low && high != high);
}

KERNEL(LineArguments) {
  const int line = POSITION / args.length;
  const int at = POSITION % args.length;
  if (line >= args.walk.count) return;
  const int width = args.extent;
  const int from = OFFSET(1, line);
#define INDEX(place) (width == 1 ? (place) : AT(int, OPERAND(2), line * args.length + (place)))
#define KEY(index) load(OPERAND(1), args.type, from + (index) * args.steps[1])

  const int index = INDEX(at);
  const Value key = KEY(index);
  const int own = at / width * width;
  const bool is_second = at / width % 2 == 1;
  const int other = is_second ? own - width : own + min(width, args.length - own);
  int low = 0;
  int high = min(width, args.length - other);
  while (low < high) {
    const int middle = (low + high) / 2;
    const Value rival = KEY(INDEX(other + middle));
    // Among equals, the first run's elements stay first.
    if (is_second ? !precedes(key, rival, args.choice) : precedes(rival, key, args.choice)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  const int place = min(own, other) + at - own + low;
  if (width >= args.length - width) {
    AT(Long, OPERAND(0), OFFSET(0, line) + place * args.steps[0]) = index;
  } else {
    AT(int, OPERAND(3), line * args.length + place) = index;
  }
}
