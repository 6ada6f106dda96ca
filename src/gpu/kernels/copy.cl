// Cast, and all that only places numbers: literals, iota, concatenation and padding.

KERNEL(CopyArguments) {
  const int position = POSITION;
  if (position >= args.walk.count) return;
  const int from = OFFSET(1, position);
  const Value value = args.source == from_operand    ? load(OPERAND(1), args.from_type, from)
                      : args.source == from_position ? T(from)
                                                     : T(args.words[from]);
  const int to = OFFSET(0, position);
  const int type = args.to_type;
  if (type == type_float32 || type == type_float16 || type == type_bfloat16) {
    store_float(OPERAND(0), type, to, (float)value);
  } else if (type == type_float64) {
    AT(Real, OPERAND(0), to) = (Real)value;
  } else {
#ifdef T_IS_INTEGER
    store_integer(OPERAND(0), type, to, value);
#else
    store_integer(OPERAND(0), type, to, type == type_bool ? value != 0 : long_of_real(value));
#endif
  }
}
