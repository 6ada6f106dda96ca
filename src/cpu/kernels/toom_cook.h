// The one-dimensional transforms of Winograd's minimal filtering, derived at compile time.
//
// With n points, a filter of r taps gives n - r + 1 outputs. The points are 0, pairs +p and -p, and
// infinity, in that order. A pair shares the even and the odd half of each sum.
#pragma once

#include "cpu/kernels/vector.h"

namespace ebb::cpu::EBB_ISA {

// With fused multiply-adds, whole numbers are no cheaper than these, which lose far less accuracy.
constexpr double positive_point(int points, int pair) {
  constexpr double table[][5] = {
      {1}, {0.625, 1.5}, {0.5, 1, 2}, {0.375, 0.75, 1.3125, 2.5}, {0.3125, 0.625, 1, 1.625, 3},
  };
  return table[points / 2 - 2][pair];
}

template <int Points>
struct ToomCook {
  static constexpr int pairs = Points / 2 - 1;

  float powers[pairs][Points] = {};
  // Polynomials in the square of x: the one that vanishes at every pair, and those that spare one pair.
  float vanishing[pairs + 1] = {};
  float sparing[pairs][pairs + 1] = {};
  // The powers over Lagrange's denominators, which the filter's transform takes on.
  float scaled_powers[pairs][Points] = {};

  constexpr ToomCook() {
    expand(-1, vanishing);
    for (int pair = 0; pair < pairs; ++pair) {
      expand(pair, sparing[pair]);
      const double p = positive_point(Points, pair);
      double denominator = 2 * p * p;
      for (int other = 0; other < pairs; ++other) {
        const double q = positive_point(Points, other);
        if (other != pair) denominator *= p * p - q * q;
      }
      double power = 1;
      for (int k = 0; k < Points; ++k, power *= p) {
        powers[pair][k] = static_cast<float>(power);
        scaled_powers[pair][k] = static_cast<float>(power / denominator);
      }
    }
  }

 private:
  static constexpr void expand(int spared, float (&result)[pairs + 1]) {
    double terms[pairs + 1] = {1};
    for (int pair = 0; pair < pairs; ++pair) {
      if (pair == spared) continue;
      const double p = positive_point(Points, pair);
      for (int k = pairs; k >= 0; --k) terms[k] = (k > 0 ? terms[k - 1] : 0) - terms[k] * p * p;
    }
    for (int k = 0; k <= pairs; ++k) result[k] = static_cast<float>(terms[k]);
  }
};

template <int Points>
inline constexpr ToomCook<Points> toom_cook;

template <int Taps, int Points>
EBB_INLINE void transform_filter(const Floats (&taps)[Taps], Floats (&points)[Points]) {
  if constexpr (Points == 1) {
    points[0] = taps[0];
  } else {
    constexpr auto& rule = toom_cook<Points>;
    points[0] = taps[0] * (1 / rule.vanishing[0]);
    EBB_UNROLL for (int pair = 0; pair < rule.pairs; ++pair) {
      Floats halves[2] = {taps[0] * rule.scaled_powers[pair][0], taps[1] * rule.scaled_powers[pair][1]};
      EBB_UNROLL for (int k = 2; k < Taps; ++k) halves[k % 2] += taps[k] * rule.scaled_powers[pair][k];
      points[2 * pair + 1] = halves[0] + halves[1];
      points[2 * pair + 2] = halves[0] - halves[1];
    }
    points[Points - 1] = taps[Taps - 1];
  }
}

// The sum of terms[k] * values[first + 2 k] over a polynomial whose leading term is 1.
template <int Degree>
EBB_INLINE Floats every_other(const float* terms, const Floats* values, int first) {
  Floats sum = values[first + 2 * Degree];
  EBB_UNROLL for (int k = 0; k < Degree; ++k) sum += values[first + 2 * k] * terms[k];
  return sum;
}

template <int Points>
EBB_INLINE void transform_input(const Floats (&values)[Points], Floats (&points)[Points]) {
  if constexpr (Points == 1) {
    points[0] = values[0];
  } else {
    constexpr auto& rule = toom_cook<Points>;
    points[0] = every_other<rule.pairs>(rule.vanishing, values, 0);
    EBB_UNROLL for (int pair = 0; pair < rule.pairs; ++pair) {
      const Floats even = every_other<rule.pairs - 1>(rule.sparing[pair], values, 2);
      const Floats odd = every_other<rule.pairs - 1>(rule.sparing[pair], values, 1);
      points[2 * pair + 1] = even + odd * rule.powers[pair][1];
      points[2 * pair + 2] = even - odd * rule.powers[pair][1];
    }
    points[Points - 1] = every_other<rule.pairs>(rule.vanishing, values, 1);
  }
}

template <int Points, int Outputs>
EBB_INLINE void transform_output(const Floats (&points)[Points], Floats (&outputs)[Outputs]) {
  outputs[0] = points[0];
  if constexpr (Points > 1) {
    constexpr auto& rule = toom_cook<Points>;
    outputs[Outputs - 1] = points[Points - 1];
    EBB_UNROLL for (int pair = 0; pair < rule.pairs; ++pair) {
      const Floats halves[2] = {points[2 * pair + 1] + points[2 * pair + 2],
                                points[2 * pair + 1] - points[2 * pair + 2]};
      EBB_UNROLL for (int k = 0; k < Outputs; ++k) {
        const Floats term = halves[k % 2] * rule.powers[pair][k];
        outputs[k] = pair == 0 && k > 0 && k < Outputs - 1 ? term : outputs[k] + term;
      }
    }
  }
}

// The transpose of transform_output, which takes the outputs' gradient to the points.
template <int Outputs, int Points>
EBB_INLINE void transform_output_gradient(const Floats (&outputs)[Outputs], Floats (&points)[Points]) {
  points[0] = outputs[0];
  if constexpr (Points > 1) {
    constexpr auto& rule = toom_cook<Points>;
    EBB_UNROLL for (int pair = 0; pair < rule.pairs; ++pair) {
      // The odd half lacks one factor of the point.
      Floats halves[2] = {outputs[0], outputs[1]};
      EBB_UNROLL for (int k = 2; k < Outputs; ++k) halves[k % 2] += outputs[k] * rule.powers[pair][k - k % 2];
      points[2 * pair + 1] = halves[0] + halves[1] * rule.powers[pair][1];
      points[2 * pair + 2] = halves[0] - halves[1] * rule.powers[pair][1];
    }
    points[Points - 1] = outputs[Outputs - 1];
  }
}

// The transpose of transform_filter, which takes the points' gradient to the taps.
template <int Points, int Taps>
EBB_INLINE void transform_filter_gradient(const Floats (&points)[Points], Floats (&taps)[Taps]) {
  if constexpr (Points == 1) {
    taps[0] = points[0];
  } else {
    constexpr auto& rule = toom_cook<Points>;
    taps[0] = points[0] * (1 / rule.vanishing[0]);
    taps[Taps - 1] = points[Points - 1];
    EBB_UNROLL for (int pair = 0; pair < rule.pairs; ++pair) {
      const Floats halves[2] = {points[2 * pair + 1] + points[2 * pair + 2],
                                points[2 * pair + 1] - points[2 * pair + 2]};
      EBB_UNROLL for (int k = 0; k < Taps; ++k) {
        const Floats term = halves[k % 2] * rule.scaled_powers[pair][k];
        taps[k] = pair == 0 && k > 0 && k < Taps - 1 ? term : taps[k] + term;
      }
    }
  }
}

}  // namespace ebb::cpu::EBB_ISA
