#include "data/draws.h"

#include <cmath>
#include <numbers>

namespace ebb::data {

Draws::Draws(uint64_t seed, uint64_t example) : state_(seed) {
  state_ = next() + example;
  state_ = next();
}

// SplitMix64.
uint64_t Draws::next() {
  uint64_t bits = state_ += 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

double Draws::real(double low, double high) {
  return low + static_cast<double>(next() >> 11) * 0x1p-53 * (high - low);
}

int64_t Draws::integer(int64_t low, int64_t high) {
  return low + static_cast<int64_t>(next() % static_cast<uint64_t>(high - low + 1));
}

double Draws::normal(double deviation) {
  const double radius = std::sqrt(-2 * std::log1p(-real()));
  return deviation * radius * std::cos(2 * std::numbers::pi * real());
}

}  // namespace ebb::data
