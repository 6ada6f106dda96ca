// For tests of bad input: the message of an expected error, and seeded damage to a file.
#pragma once

#include <gtest/gtest.h>

#include <random>
#include <string>

#include "base/error.h"

namespace ebb {

// Empty if the action succeeds.
template <class Action>
std::string refusal(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

// Gives `read` copies of the file with a few bytes changed, to any value or to one from `alphabet`. Each must
// be read or refused with an Error; any other exception fails the test. Returns how many were refused.
template <class Read>
int count_refused_corruptions(const std::string& file, int rounds, const std::string& alphabet,
                              const Read& read) {
  std::mt19937 random(static_cast<unsigned>(file.size()));
  int refused = 0;
  for (int round = 0; round < rounds; ++round) {
    std::string damaged = file;
    for (int change = 0; change <= round % 3; ++change) {
      const char byte = round % 2 == 0 ? static_cast<char>(random()) : alphabet[random() % alphabet.size()];
      damaged[random() % damaged.size()] = byte;
    }
    refused += refusal([&] { read(damaged); }).empty() ? 0 : 1;
  }
  return refused;
}

}  // namespace ebb
