// Scan: a thread for each line. Operands: output, input.

KERNEL(LineArguments) {
  const int line = POSITION;
  if (line >= args.walk.count) return;
  const int to = OFFSET(0, line);
  const int from = OFFSET(1, line);
  Total total = value_of_bits(args.identity);
  for (int i = 0; i < args.length; ++i) {
    const Total value = load(OPERAND(1), args.type, from + i * args.steps[1]);
    total = REDUCED(args.choice, total, value);
    store(OPERAND(0), args.type, to + i * args.steps[0], T(total));
  }
}
