// The watcher's side of one probe's tables. They stay readable after the process has died.
#pragma once

#include <memory>

#include "analysis/history.h"
#include "io/file.h"
#include "observe/residency.h"
#include "tables.h"

namespace ebb::watch {

class ProbeReader {
 public:
  // Null if the descriptor does not hold tables of this version.
  static std::unique_ptr<ProbeReader> open(const Descriptor& file);
  ProbeReader(const ProbeReader&) = delete;
  ProbeReader& operator=(const ProbeReader&) = delete;
  ~ProbeReader();

  const shared::Tables& tables() const { return *tables_; }

  // Brings the sites and the live heap of the last reading up to date.
  Allocated read(Reading& reading);
  // A site's kind and stacks. Its native frames have no names yet.
  Site stacks_of(size_t index) const;
  // The paths of the modules that have appeared in stacks since the last call.
  std::vector<std::string> new_modules();

  // Samples as much as the probe's share of the time allows. `seconds` have passed since the last call.
  void steer(double seconds);
  // The most bytes that one sample has lately stood for.
  double largest_unsampled() const { return largest_unsampled_; }

 private:
  explicit ProbeReader(shared::Tables* tables) : tables_(tables) {}

  std::string text_at(uint32_t position) const;

  shared::Tables* tables_;
  std::vector<double> peaks_;  // by site, the most that has lasted from one reading to the next
  size_t known_modules_ = 1;
  uint64_t nanoseconds_ = 0;
  double allowance_seconds_ = 0;
  double largest_unsampled_ = 0;
};

}  // namespace ebb::watch
