// The random numbers of augmentation.
#pragma once

#include <cstdint>

namespace ebb::data {

// One image's random numbers. They depend on nothing but the two keys, so not on which thread decodes it.
class Draws {
 public:
  Draws(uint64_t seed, uint64_t example);

  // In [low, high).
  double real(double low = 0, double high = 1);
  // In [-range, range).
  double around_zero(double range) { return real(-range, range); }
  // In [low, high].
  int64_t integer(int64_t low, int64_t high);
  double normal(double deviation);

 private:
  uint64_t next();

  uint64_t state_;
};

}  // namespace ebb::data
