// Gather and Scatter. Operands: output, source, indices, and a report: a flag, and then one index that is out of
// range.

FUNCTION bool is_usable(Long index, int extent, GLOBAL char* report) {
  if (index >= 0 && index < extent) return true;
  if (CLAIM((GLOBAL int*)report)) AT(Long, report, 1) = index;
  return false;
}

KERNEL(LineArguments) {
  const int position = POSITION;
  if (position >= args.walk.count) return;
  const int to = OFFSET(0, position);
  const int from = OFFSET(1, position);
  const int indices = OFFSET(2, position);
#ifdef GATHER
  // The walk counts the whole output.
  const Long index = AT(Long, OPERAND(2), indices);
  if (!is_usable(index, args.extent, OPERAND(3))) return;
  store(OPERAND(0), args.type, to, load(OPERAND(1), args.type, from + (int)index * args.steps[1]));
#else
  // One thread makes all the updates of a line, so they keep their order.
  for (int i = 0; i < args.length; ++i) {
    const Long index = AT(Long, OPERAND(2), indices + i * args.steps[2]);
    if (!is_usable(index, args.extent, OPERAND(3))) return;
    const int target = to + (int)index * args.steps[0];
    Value value = load(OPERAND(1), args.type, from + i * args.steps[1]);
    if (args.choice) value = WRAPPING(value) + WRAPPING(load(OPERAND(0), args.type, target));
    store(OPERAND(0), args.type, target, value);
  }
#endif
}
