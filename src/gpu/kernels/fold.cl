// Everything that folds some axes away. Each thread folds its share into a state, a group merges its threads'
// states, and where several groups share a result, a second launch merges theirs.

typedef struct {
  Value first;
  Value second;
  Long count;  // of the elements so far; for a search, the best one's index, plus one
} State;

FUNCTION State merged(State a, State b, int choice) {
  if (a.count == 0) return b;
  if (b.count == 0) return a;
#if defined(FOLD_SEARCH)
  // The first NaN wins, and then the first of the best.
  const bool a_is_nan = a.first != a.first;
  const bool b_is_nan = b.first != b.first;
  if (a.first == b.first || (a_is_nan && b_is_nan)) return a.count < b.count ? a : b;
  return a_is_nan || (choice ? a.first > b.first : a.first < b.first) ? a : b;
#else
#if defined(FOLD_REDUCE)
  a.first = REDUCED(choice, a.first, b.first);
#elif defined(FOLD_MOMENTS)
  // The mean, and the sum of squares about it, by the update of Chan, Golub and LeVeque.
  const Value gap = b.first - a.first;
  const Value share = T(b.count) / T(a.count + b.count);
  a.first += gap * share;
  a.second += b.second + gap * gap * share * T(a.count);
#elif defined(FOLD_EXPONENTIALS)
  // The largest element, and the sum of the exponentials of the elements less it.
  const Value top = fmax(a.first, b.first);
  a.second = a.second * (a.first == top ? T(1) : exp(a.first - top)) +
             b.second * (b.first == top ? T(1) : exp(b.first - top));
  a.first = top;
#else
  a.first += b.first;
  a.second += b.second;
#endif
  a.count += b.count;
  return a;
#endif
}

#define INPUT(number, operand)                                                  \
  load(OPERAND(operand), args.type,                                             \
       offset_at(&args.walk, number, 0, args.kept_rank, place) +                \
           offset_at(&args.walk, number, args.kept_rank, args.walk.rank, along))
#define CONSTANT(number) value_of_bits(args.constants[number])

KERNEL(FoldArguments) {
  SHARED State states[group_size];
  const int sharers = group_size / args.lanes;
  const int parts = args.merges_parts ? 1 : args.parts;
  const int part = GROUP % parts;
  const int place = GROUP / parts * args.lanes + THREAD % args.lanes;
  const int length = place >= args.walk.count ? 0 : args.merges_parts ? args.parts : args.length;
  State state = {0, 0, 0};
  for (int along = part * sharers + THREAD / args.lanes; along < length; along += parts * sharers) {
    State next = {0, 0, 1};
    if (args.merges_parts) {
      next = AT(State, OPERAND(2), along * args.walk.count + place);
    } else {
#if defined(FOLD_CROSS_SUMS)
      FORMULA
      next.first = result;
      next.second = result * (INPUT(1, 3) - INPUT(2, 4));
#else
      next.first = INPUT(1, 3);
#endif
#if defined(FOLD_SEARCH)
      next.count = along + 1;
#elif defined(FOLD_EXPONENTIALS)
      next.second = 1;
#endif
    }
    state = merged(state, next, args.choice);
  }

  states[THREAD] = state;
  BARRIER();
  for (int distance = group_size / 2; distance >= args.lanes; distance /= 2) {
    if (THREAD < distance) states[THREAD] = merged(states[THREAD], states[THREAD + distance], args.choice);
    BARRIER();
  }
  if (THREAD >= args.lanes || place >= args.walk.count) return;

  state = states[THREAD];
  const int to = offset_at(&args.walk, 0, 0, args.kept_rank, place);
  if (parts > 1) {
    AT(State, OPERAND(2), part * args.walk.count + place) = state;
    return;
  }
#if defined(FOLD_SEARCH)
  AT(Long, OPERAND(0), to) = state.count - 1;
#elif defined(FOLD_REDUCE)
  store(OPERAND(0), args.type, to, state.count == 0 ? value_of_bits(args.identity) : state.first);
#else
#ifdef FOLD_MOMENTS
  state.second /= T(state.count);
  if (state.count == 0) state.first = state.second;
#endif
  AT(Value, OPERAND(0), to) = state.first;
  AT(Value, OPERAND(1), to) = state.second;
#endif
}
