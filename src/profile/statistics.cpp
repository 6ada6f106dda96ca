#include "profile/statistics.h"

#include <algorithm>

#include "base/text.h"

namespace ebb::profile {
namespace {

constexpr size_t most_rows = 10'000;

std::string on_one_line(std::string name) {
  std::ranges::replace_if(name, [](unsigned char letter) { return letter < 0x20 || letter == 0x7F; }, ' ');
  return name;
}

}  // namespace

void Statistics::Row::add(double value) {
  minimum = count == 0 ? value : std::min(minimum, value);
  maximum = count == 0 ? value : std::max(maximum, value);
  // MXNet quirk: a counter's total is its last value.
  total = is_counter ? value : total + value;
  ++count;
}

double Statistics::Row::figure(SortKey key) const {
  switch (key) {
    case SortKey::total:
      return total;
    // MXNet quirk: a counter's average is half its range.
    case SortKey::average:
      return is_counter ? (maximum - minimum) / 2 : total / static_cast<double>(count);
    case SortKey::minimum:
      return minimum;
    case SortKey::maximum:
      return maximum;
    case SortKey::count:
      break;
  }
  return static_cast<double>(count);
}

Statistics::Row& Statistics::row(std::string_view domain, std::string_view name, bool is_counter) {
  std::string domain_key = clean_name(domain);
  std::string key = clean_name(name);
  if (row_count_ >= most_rows) {
    const auto rows = domains_.find(domain_key);
    if (rows == domains_.end() || !rows->second.contains(key)) {
      domain_key = text("Past the limit of {} names", most_rows);
      key = is_counter ? "other counters" : "other durations";
    }
  }
  const auto [place, is_new] = domains_[std::move(domain_key)].try_emplace(std::move(key), Row{is_counter});
  if (is_new) ++row_count_;
  return place->second;
}

void Statistics::add(const Duration& duration) {
  row(duration.domain, duration.name, false).add(static_cast<double>(duration.end - duration.start) / 1e6);
}

// MXNet quirk: a caller's counter is listed among the times, in thousands.
void Statistics::add(const Count& count) {
  row(count.domain, count.name, true).add(static_cast<double>(count.value) / 1e3);
}

std::vector<const Statistics::Rows::value_type*> Statistics::sorted(const Rows& rows,
                                                                    const PrintOptions& options) {
  std::vector<const Rows::value_type*> order;
  order.reserve(rows.size());
  for (const auto& entry : rows) order.push_back(&entry);
  std::ranges::sort(order, [&](const auto* left, const auto* right) {
    const double first = left->second.figure(options.sort_by);
    const double second = right->second.figure(options.sort_by);
    return first == second ? left->first < right->first : (first < second) == options.ascending;
  });
  return order;
}

std::string Statistics::table(const PrintOptions& options) const {
  std::string page =
      "\nProfile Statistics:\n\tTimes are in milliseconds, and memory in thousands of bytes.\n";
  const auto add_line = [&](std::string_view name, std::span<const std::string> cells) {
    page += text("{:<24}", name);
    for (const std::string& cell : cells) page += text(" {:>16}", cell);
    page += '\n';
  };
  for (const auto& [domain, rows] : domains_) {
    const bool of_memory = domain == memory_domain;
    page += on_one_line(domain) + "\n=================\n";
    std::vector<std::string> cells = {"Total Count", "Time (ms)", "Min Time (ms)", "Max Time (ms)",
                                      "Avg Time (ms)"};
    if (of_memory) cells = {"Total Count", "Min Use  (kB)", "Max Use  (kB)", "Avg Use  (kB)"};
    add_line("Name", cells);
    for (std::string& cell : cells) std::ranges::fill(cell, '-');
    add_line("----", cells);
    for (const auto* entry : sorted(rows, options)) {
      cells = {text("{}", entry->second.count)};
      for (const SortKey key : {SortKey::total, SortKey::minimum, SortKey::maximum, SortKey::average}) {
        if (key != SortKey::total || !of_memory) cells.push_back(text("{:.4f}", entry->second.figure(key)));
      }
      add_line(on_one_line(entry->first), cells);
    }
    page += '\n';
  }
  return page;
}

std::string Statistics::json_section(bool of_memory, const PrintOptions& options) const {
  std::string json = "{";
  const auto add_key = [&](std::string_view indent, std::string_view key) {
    json += json.ends_with('{') ? "\n" : ",\n";
    json += indent;
    append_quoted(json, key);
    json += ": {";
  };
  for (const auto& [domain, rows] : domains_) {
    if ((domain == memory_domain) != of_memory) continue;
    add_key("    ", domain);
    for (const auto* entry : sorted(rows, options)) {
      const Row& row = entry->second;
      add_key("      ", entry->first);
      json += text(R"("Count": {}, )", row.count);
      if (!of_memory) json += text(R"("Total": {:.6f}, )", row.total);
      json += text(R"("Min": {:.6f}, "Max": {:.6f}, "Avg": {:.6f})", row.minimum, row.maximum,
                   row.figure(SortKey::average));
      json += '}';
    }
    json += "\n    }";
  }
  return json + "\n  }";
}

std::string Statistics::print(const PrintOptions& options) const {
  if (options.format == Format::table) return table(options);
  return "{\n  \"Time\": " + json_section(false, options) +
         ",\n  \"Memory\": " + json_section(true, options) +
         ",\n  \"Unit\": {\"Time\": \"ms\", \"Memory\": \"kB\"}\n}\n";
}

}  // namespace ebb::profile
