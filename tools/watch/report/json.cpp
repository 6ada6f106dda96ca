// The report for programs. docs/watch-json.md lists its fields.
#include "ebb/json.h"

#include <cmath>

#include "report/frames.h"
#include "report/writers.h"

namespace ebb::watch {
namespace {

using cli::Json;

constexpr int format_version = 1;

Json whole(double number) { return std::abs(number) < 1e18 ? Json(std::llround(number)) : Json(); }

template <class Item, class Convert>
Json list_of(const std::vector<Item>& items, Convert convert) {
  std::vector<Json> values;
  values.reserve(items.size());
  for (const Item& item : items) values.emplace_back(convert(item));
  return values;
}

Json interval_of(const Rate& rate) { return Json::object({{"low", rate.low}, {"high", rate.high}}); }

constexpr std::array<const char*, part_count> part_keys = {"heap",    "slack",  "mappings", "java_heap",
                                                           "runtime", "stacks", "files",    "other"};

template <class Convert>
Json by_part(const Parts& parts, Convert convert) {
  const auto member = [&](size_t i) {
    return std::pair<const char*, Json>(part_keys.at(i), convert(parts[i]));
  };
  static_assert(part_count == 8);
  return Json::object(
      {member(0), member(1), member(2), member(3), member(4), member(5), member(6), member(7)});
}

Json site_json(const Site& site) {
  return Json::object({{"bytes_per_second", site.rate.bytes_per_second},
                       {"interval", interval_of(site.rate)},
                       {"blocks_per_second", site.blocks_per_second},
                       {"live_bytes", whole(site.live_bytes)},
                       {"kind", to_string(site.kind)},
                       {"pid", site.pid},
                       {"native_stack", list_of(site.native_stack, full_text)},
                       {"managed_stack", site.managed_stack},
                       {"live_bytes_history", list_of(site.history, whole)}});
}

Json process_json(const ProcessReport& process) {
  const auto moment_json = [&](const Moment& moment) {
    return Json::object({{"seconds", moment.seconds},
                         {"resident_bytes", by_part(moment.parts, whole)},
                         {"threads", whole(moment.threads)},
                         {"descriptors", whole(moment.descriptors)},
                         {"gpu_bytes", process.has_gpu ? whole(moment.gpu_bytes) : Json()}});
  };
  return Json::object(
      {{"pid", process.pid},
       {"command", process.command},
       {"probed", process.probed},
       {"has_gpu", process.has_gpu},
       {"verdict", to_string(process.verdict)},
       {"reason", process.reason},
       {"bytes_per_second", process.rate.bytes_per_second},
       {"interval", interval_of(process.rate)},
       {"smallest_visible_bytes_per_second", process.smallest_visible},
       {"warm_up_end_seconds", process.warm_up_end},
       {"growing_part",
        process.growing_part ? Json(part_keys.at(static_cast<size_t>(*process.growing_part))) : Json()},
       {"part_bytes_per_second", by_part(process.part_rates, [](double rate) { return Json(rate); })},
       {"timeline", list_of(process.timeline, moment_json)}});
}

}  // namespace

std::string json_text(const Report& report) {
  const Json document = Json::object({{"format_version", format_version},
                                      {"verdict", to_string(report.verdict)},
                                      {"reason", report.reason},
                                      {"advice", report.advice},
                                      {"bytes_per_second", report.rate.bytes_per_second},
                                      {"interval", interval_of(report.rate)},
                                      {"smallest_visible_bytes_per_second", report.smallest_visible},
                                      {"run_longer_seconds", report.run_longer_seconds},
                                      {"command", report.command},
                                      {"seconds", report.seconds},
                                      {"ending", report.ending},
                                      {"notes", report.notes},
                                      {"sites", list_of(report.sites, site_json)},
                                      {"settled", list_of(report.settled, site_json)},
                                      {"processes", list_of(report.processes, process_json)}});
  return document.str() + '\n';
}

}  // namespace ebb::watch
