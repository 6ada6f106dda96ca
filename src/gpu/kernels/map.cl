// Map. The host supplies either FORMULA, which computes `result`, or evaluate() and CHOSEN_INPUT to interpret any
// formula with.

#define INPUT(number, operand) load(OPERAND(operand), args.type, OFFSET(number, position))
#define CONSTANT(number) value_of_bits(args.constants[number])

KERNEL(MapArguments) {
  const int position = POSITION;
  if (position >= args.walk.count) return;
#ifdef FORMULA
  FORMULA
#else
  Value values[most_interpreted];
  Value result = 0;
  for (int step = 0; step < args.length; ++step) {
    const unsigned word = args.code[step];
    const int function = word & 255;
    const int first = word >> 8 & 255;
    if (function == 0) {
      result = load(CHOSEN_INPUT(first), args.type, OFFSET(first + 1, position));
    } else if (function == 1) {
      result = CONSTANT(first);
    } else {
      result = evaluate(function, values[first], values[word >> 16 & 255], values[word >> 24]);
    }
    values[step] = result;
  }
#endif
  store(OPERAND(0), args.type, OFFSET(0, position), result);
}
