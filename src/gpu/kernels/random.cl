// Random: Philox4x32-10, with its words in the CPU's order, so that one key gives the same numbers on both.

FUNCTION void scramble(unsigned key0, unsigned key1, unsigned* counter) {
  for (int turn = 0; turn < 10; ++turn) {
    const Bits a = (Bits)counter[0] * 0xD2511F53u;
    const Bits b = (Bits)counter[2] * 0xCD9E8D57u;
    counter[0] = (unsigned)(b >> 32) ^ counter[1] ^ (key0 + turn * 0x9E3779B9u);
    counter[1] = (unsigned)b;
    counter[2] = (unsigned)(a >> 32) ^ counter[3] ^ (key1 + turn * 0xBB67AE85u);
    counter[3] = (unsigned)a;
  }
}

FUNCTION unsigned word_at(const unsigned* sequence, unsigned number) {
  unsigned counter[4] = {number / 64 * 16 + number % 16, 0, sequence[2], sequence[3]};
  scramble(sequence[0], sequence[1], counter);
  return counter[number % 64 / 16];
}

KERNEL(RandomArguments) {
  const int position = POSITION;
  if (position >= args.count) return;
  const Bits first = AT(Bits, OPERAND(1), 0);
  const Bits second = AT(Bits, OPERAND(1), args.key_step);
  unsigned sequence[4] = {(unsigned)second, (unsigned)(second >> 32), (unsigned)args.stream,
                          (unsigned)(args.stream >> 32)};
  scramble((unsigned)first, (unsigned)(first >> 32), sequence);
  if (args.type == type_float32) {
    AT(float, OPERAND(0), position) = (float)(word_at(sequence, position) >> 8) * (1.0f / 16777216.0f);
    return;
  }
  const Bits bits = (Bits)word_at(sequence, 2u * position + 1) << 32 | word_at(sequence, 2u * position);
  if (args.type == type_int64) {
    AT(Bits, OPERAND(0), position) = bits;
  } else {
    AT(Real, OPERAND(0), position) = (Real)(bits >> 11) * (1.0f / 9007199254740992.0f);
  }
}
