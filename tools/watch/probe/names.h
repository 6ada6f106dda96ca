// The shared table of text, and the modules that it names.
#pragma once

#include <string_view>

#include "probe/probe.h"

namespace ebb::watch::probe {

// A string that is built on the stack, and cut where it is full.
class Text {
 public:
  Text& operator<<(char letter) {
    if (size_ < letters_.size() && letter != '\0') letters_[size_++] = letter;
    return *this;
  }
  Text& operator<<(std::string_view part) {
    for (const char letter : part) *this << letter;
    return *this;
  }
  Text& operator<<(unsigned number) {
    if (number >= 10) *this << number / 10;
    return *this << static_cast<char>('0' + number % 10);
  }

  std::string_view view() const { return {letters_.data(), size_}; }

 private:
  std::array<char, 600> letters_;
  size_t size_ = 0;
};

// The position of a text, which is zero if the table is full. Takes the lock.
uint32_t intern(std::string_view text);

struct Module {
  uintptr_t start = 0;
  uintptr_t end = 0;
  uintptr_t bias = 0;
  const char* path = nullptr;  // null if the address is in none, and empty for the program itself

  bool holds(uintptr_t address) const { return address >= start && address < end; }
  bool holds(const void* address) const { return holds(reinterpret_cast<uintptr_t>(address)); }
};

Module find_module(const void* address);

// A module keeps its index when it is loaded again, wherever that is. Zero if the table is full. Takes the
// lock.
uint32_t index_of(const Module& module);

void start_names(shared::Tables& fresh);

}  // namespace ebb::watch::probe
