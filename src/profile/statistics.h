// Sums up durations and counts by domain and name, in bounded memory, and prints them in MXNet's two formats.
#pragma once

#include <map>
#include <vector>

#include "profile/events.h"

namespace ebb::profile {

// Both are numbered as in the C API.
enum class Format : uint8_t { table, json };
enum class SortKey : uint8_t { total, average, minimum, maximum, count };

struct PrintOptions {
  Format format = Format::table;
  SortKey sort_by = SortKey::total;
  bool ascending = false;
};

class Statistics {
 public:
  void add(const Duration& duration);
  void add(const Count& count);

  std::string print(const PrintOptions& options) const;

 private:
  // Values are in the printed unit: milliseconds, or thousands of what is counted.
  struct Row {
    void add(double value);
    double figure(SortKey key) const;

    bool is_counter = false;
    uint64_t count = 0;
    double total = 0;
    double minimum = 0;
    double maximum = 0;
  };
  using Rows = std::map<std::string, Row>;

  Row& row(std::string_view domain, std::string_view name, bool is_counter);
  static std::vector<const Rows::value_type*> sorted(const Rows& rows, const PrintOptions& options);
  std::string table(const PrintOptions& options) const;
  std::string json_section(bool of_memory, const PrintOptions& options) const;

  std::map<std::string, Rows> domains_;
  size_t row_count_ = 0;
};

}  // namespace ebb::profile
