// Splits a process's resident memory by the shape of its mappings. Pages in swap count as resident.
#pragma once

#include <string_view>

#include "report/report.h"

namespace ebb::watch {

struct Residency {
  double main_arena = 0;  // glibc's heaps
  double thread_arenas = 0;
  double anonymous = 0;  // large blocks from malloc are in here
  double java_heap = 0;
  double generated_code = 0;
  double stacks = 0;
  double files = 0;
  double static_data = 0;
  bool is_jvm = false;
  bool has_probe = false;  // its tables are mapped
};

// From the text of /proc/PID/smaps. It leaves out the probe's tables, shared and private.
Residency residency_from_smaps(std::string_view smaps, uint64_t private_start = 0, uint64_t private_end = 0);
// From /proc/PID/status, which says less, but which any user may read.
Residency residency_from_status(std::string_view status);

// What a probe knows to be allocated, resident or not.
struct Allocated {
  double in_arenas = 0;
  double in_large_blocks = 0;
  double through_brk = 0;
  double in_mappings = 0;
};

Parts split(const Residency& residency, const std::optional<Allocated>& allocated);

}  // namespace ebb::watch
