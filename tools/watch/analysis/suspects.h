// Sorts a process's sites by what their memory did.
#pragma once

#include "analysis/run.h"

namespace ebb::watch {

// Each list starts with its largest.
struct Suspects {
  std::vector<Site> rising;
  std::vector<Site> unsettled;
  std::vector<Site> settled;
};

Suspects find_suspects(const Run& run, const std::function<Site(size_t)>& stacks_of);

// Those that gained anything from the window `first` on, for growth that no single site shows by itself.
std::vector<Site> find_gainers(const Run& run, const std::function<Site(size_t)>& stacks_of, size_t first);

// Whether the JVM allocated this for itself, and not for a JNI library or a direct buffer.
bool belongs_to_jvm(const Site& site);

}  // namespace ebb::watch
