#include "observe/probe_reader.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace ebb::watch {
namespace {

using shared::Tables;

// Of one core.
constexpr double sampling_share = 0.01;
constexpr uint8_t favoured_readings = 20;

Site::Kind kind_of(shared::Source source) {
  switch (source) {
    case shared::Source::mapping:
    case shared::Source::file_mapping:
      return Site::Kind::mapping;
    case shared::Source::brk:
      return Site::Kind::brk;
    case shared::Source::ledger:
      return Site::Kind::ledger;
    default:
      return Site::Kind::malloc;
  }
}

double amount(double value) { return std::isfinite(value) ? std::max(value, 0.0) : 0; }

}  // namespace

std::unique_ptr<ProbeReader> ProbeReader::open(const Descriptor& file) {
  struct stat status{};
  const int seals = fcntl(file.number(), F_GET_SEALS);
  // Without the seal, the target could shrink the file, and reading it would kill the watcher.
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || fstat(file.number(), &status) != 0 ||
      status.st_size != sizeof(Tables)) {
    return nullptr;
  }
  void* start = mmap(nullptr, sizeof(Tables), PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), 0);
  if (start == MAP_FAILED) return nullptr;
  return std::unique_ptr<ProbeReader>(new ProbeReader(static_cast<Tables*>(start)));
}

ProbeReader::~ProbeReader() { munmap(tables_, sizeof(Tables)); }

Allocated ProbeReader::read(Reading& reading) {
  Allocated allocated;
  for (const shared::Counter& counter : tables_->counters) {
    allocated.in_arenas += static_cast<double>(counter.arena_bytes.get());
    allocated.in_large_blocks += static_cast<double>(counter.mapped_bytes.get());
  }
  reading.live_heap = amount(allocated.in_arenas + allocated.in_large_blocks);

  reading.sites.resize(std::min<size_t>(tables_->site_count, shared::most_sites));
  peaks_.resize(reading.sites.size());
  for (size_t i = 0; i < reading.sites.size(); ++i) {
    const shared::Holding& holding = tables_->holdings[i];
    Reading::Site& site = reading.sites[i];
    if (const uint32_t generation = holding.generation; generation != site.generation) {
      site = {generation, kind_of(tables_->stacks[i].source)};
      peaks_[i] = 0;
    }
    const double before = std::exchange(site.bytes, amount(static_cast<double>(holding.bytes.get())));
    if (const double lasting = std::min(before, site.bytes); lasting > peaks_[i]) {
      peaks_[i] = lasting;
      tables_->strata[holding.stratum.get() % shared::stratum_count].favour.set(favoured_readings);
    }
    site.blocks = amount(static_cast<double>(holding.blocks.get()));
    site.variance = amount(holding.variance.get());
    if (site.kind == Site::Kind::malloc) continue;
    if (site.kind == Site::Kind::brk) {
      allocated.through_brk += site.bytes;
    } else if (tables_->stacks[i].source != shared::Source::file_mapping) {
      allocated.in_mappings += site.bytes;
    }
  }
  return allocated;
}

std::string ProbeReader::text_at(uint32_t position) const {
  if (position >= shared::text_bytes) return {};
  const char* start = &tables_->text[position];
  return {start, strnlen(start, std::min<size_t>(shared::text_bytes - position, 4096))};
}

Site ProbeReader::stacks_of(size_t index) const {
  const shared::Stack stack = tables_->stacks.at(index);
  Site site{.kind = kind_of(stack.source)};
  if (index == shared::overflow_site)
    site.managed_stack = {"(many stacks, too rarely used to be kept apart)"};
  for (size_t i = 0; i < std::min<size_t>(stack.native_count, shared::native_depth); ++i) {
    const size_t module = shared::module_of(stack.native[i]);
    site.native_stack.push_back(
        {.module = module < shared::most_modules ? text_at(tables_->modules[module]) : "",
         .offset = shared::offset_of(stack.native[i])});
  }
  for (size_t i = 0; i < std::min<size_t>(stack.managed_count, shared::managed_depth); ++i) {
    uint32_t position = stack.managed[i];
    if ((position & shared::java_frame_bit) != 0) {
      position = tables_->java_frames[position % shared::most_java_frames];
    }
    site.managed_stack.push_back(position != 0 ? text_at(position) : "?");
  }
  return site;
}

std::vector<std::string> ProbeReader::new_modules() {
  std::vector<std::string> paths;
  for (; known_modules_ < std::min<size_t>(tables_->module_count, shared::most_modules); ++known_modules_) {
    paths.push_back(text_at(tables_->modules[known_modules_]));
  }
  return paths;
}

// A stratum's shift rises each time that it uses up its quota, so left alone the sampling dies away. Renewing
// the quotas, and lowering the shifts of quiet strata, is what keeps it going.
void ProbeReader::steer(double seconds) {
  const uint64_t nanoseconds = tables_->nanoseconds.get();
  const double spent = static_cast<double>(nanoseconds - std::exchange(nanoseconds_, nanoseconds)) / 1e9;
  const double share = sampling_share * seconds;
  allowance_seconds_ = std::clamp(allowance_seconds_ + share - spent, -sampling_share, sampling_share / 4);
  const int quota = tables_->quota.get();
  if (spent > share) tables_->quota.set(std::max(quota * 3 / 4, 3));
  if (spent < share * 0.7) tables_->quota.set(std::min(quota + quota / 4 + 1, 1000));
  // The strata that may hold a leak are the last to go short.
  if (allowance_seconds_ < 0 && spent > 2 * share) return;

  double largest = 0;
  for (shared::Stratum& stratum : tables_->strata) {
    const unsigned samples = stratum.samples.get();
    const unsigned shift = stratum.shift.get() & 31U;
    if (const uint8_t favour = stratum.favour.get(); favour > 0) stratum.favour.set(favour - 1);
    if ((samples == 0 && shift == 0) || (allowance_seconds_ < 0 && stratum.favour.get() == 0)) continue;
    if (samples < shared::quota_for(quota, stratum) / 3 && shift > 0) stratum.shift.set(shift - 1);
    stratum.samples.set(0);
    if (shift > 0) largest = std::max(largest, std::ldexp(stratum.bytes.get(), static_cast<int>(shift)));
  }
  if (allowance_seconds_ >= 0) largest_unsampled_ += (largest - largest_unsampled_) / 16;
}

}  // namespace ebb::watch
