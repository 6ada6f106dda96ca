// Finding, reading and writing elements of any type. Conversions are those of base/element.h.

#define AT(Type, array, index) (((GLOBAL Type*)(array))[index])

// The offset, in one operand, of a position over the axes [first, last) of a walk.
FUNCTION int offset_at(const struct Walk* walk, int operand, int first, int last, int position) {
  int offset = 0;
  for (int axis = last - 1; axis > first; --axis) {
    offset += position % walk->extents[axis] * walk->strides[operand][axis];
    position /= walk->extents[axis];
  }
  return last > first ? offset + position * walk->strides[operand][first] : 0;
}
#define OFFSET(operand, position) offset_at(&args.walk, operand, 0, args.walk.rank, position)

FUNCTION float float_of_half(unsigned bits) {
  const unsigned magnitude = (bits & 0x7FFFu) << 13;
  unsigned word = magnitude + 0x38000000u;
  if (magnitude >= 0x0F800000u) word = magnitude | 0x7F800000u;
  if (magnitude < 0x00800000u) word = bits_of_float((float)(bits & 0x3FFu) / 16777216.0f);
  return float_of_bits(word | (bits & 0x8000u) << 16);
}

FUNCTION unsigned half_of_float(float value) {
  const unsigned word = bits_of_float(value);
  const unsigned magnitude = word & 0x7FFFFFFFu;
  unsigned bits = (magnitude - 0x38000000u + 0xFFFu + (magnitude >> 13 & 1u)) >> 13;
  if (magnitude < 0x38800000u) bits = bits_of_float(float_of_bits(magnitude) + 0.5f) - 0x3F000000u;
  if (magnitude >= 0x47800000u) bits = magnitude > 0x7F800000u ? 0x7E00u : 0x7C00u;
  return bits | (word >> 16 & 0x8000u);
}

FUNCTION Long long_of_real(Real value) {
  const Real limit = 9223372036854775808.0f;
  return value >= -limit && value < limit ? (Long)value : (Long)((Bits)1 << 63);
}

FUNCTION void store_float(GLOBAL char* array, int type, int index, float value) {
  const unsigned word = bits_of_float(value);
  if (type == type_float32) {
    AT(float, array, index) = value;
  } else if (type == type_float16) {
    AT(unsigned short, array, index) = (unsigned short)half_of_float(value);
  } else {
    AT(unsigned short, array, index) =
        (unsigned short)(value != value ? 0x7FC0u : (word + 0x7FFFu + (word >> 16 & 1u)) >> 16);
  }
}

FUNCTION void store_integer(GLOBAL char* array, int type, int index, Bits value) {
  if (type == type_int64 || type == type_uint64) {
    AT(Bits, array, index) = value;
  } else if (type == type_int32 || type == type_uint32) {
    AT(unsigned, array, index) = (unsigned)value;
  } else if (type == type_int16 || type == type_uint16) {
    AT(unsigned short, array, index) = (unsigned short)value;
  } else {
    AT(unsigned char, array, index) = (unsigned char)(type == type_bool ? value != 0 : value);
  }
}

// These two take the types that are computed in T.
FUNCTION Value load(GLOBAL const char* array, int type, int index) {
#if defined(T_IS_FLOAT)
  if (type == type_float32) return AT(float, array, index);
  const unsigned bits = AT(unsigned short, array, index);
  return type == type_float16 ? float_of_half(bits) : float_of_bits(bits << 16);
#elif defined(T_IS_DOUBLE)
  return AT(double, array, index);
#else
  if (type == type_int64 || type == type_uint64) return AT(Value, array, index);
  if (type == type_uint32) return AT(unsigned, array, index);
  if (type == type_int32) return AT(int, array, index);
  if (type == type_uint16) return AT(unsigned short, array, index);
  if (type == type_int16) return AT(short, array, index);
  if (type == type_int8) return AT(signed char, array, index);
  const unsigned char byte = AT(unsigned char, array, index);
  return type == type_bool ? byte != 0 : byte;
#endif
}

FUNCTION void store(GLOBAL char* array, int type, int index, Value value) {
#if defined(T_IS_FLOAT)
  store_float(array, type, index, value);
#elif defined(T_IS_DOUBLE)
  AT(double, array, index) = value;
#else
  store_integer(array, type, index, (Bits)value);
#endif
}

// Sums and products of integers wrap, and those of floats are kept in the widest type.
#ifdef T_IS_INTEGER
typedef Value Total;
#define WRAPPING(x) ((Bits)(x))
#else
typedef Real Total;
#define WRAPPING(x) (x)
#endif

#define REDUCED(reduction, total, value)                    \
  ((reduction) == 0   ? WRAPPING(total) + WRAPPING(value)   \
   : (reduction) == 1 ? WRAPPING(total) * WRAPPING(value)   \
   : (value) != (value) || ((reduction) == 2 ? (value) > (total) : (value) < (total)) ? WRAPPING(value) : WRAPPING(total))
