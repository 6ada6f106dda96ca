// The table of stacks, and the estimate of what each holds.

#include <algorithm>

#include "probe/samples.h"

namespace ebb::watch::probe::sites {
namespace {

using shared::most_sites;
using shared::overflow_site;

constexpr unsigned largest_shift = 40;

struct Site {
  uint64_t hash;
  uint64_t last_used;
  uint32_t samples;
  uint32_t tally;       // scratch for thin()
  uint16_t next;        // in its chain, or in the list of free sites; the overflow site ends both
  uint8_t least_shift;  // of its samples
  bool chosen;          // scratch: to be thinned, or given up
};

constinit std::array<Site, most_sites> sites{};
constinit std::array<uint16_t, most_sites> chains{};
constinit uint16_t first_free = overflow_site;
constinit uint64_t clock = 0;

uint64_t hash_of(const shared::Stack& stack) {
  auto hash = static_cast<uint64_t>(stack.source);
  for (size_t i = 0; i < stack.native_count; ++i) hash = mix(hash ^ stack.native[i]);
  for (size_t i = 0; i < stack.managed_count; ++i) hash = mix(hash ^ stack.managed[i]);
  return mix(hash);
}

uint16_t& chain_of(uint64_t hash) { return chains[(hash >> 40U) % most_sites]; }

void link(uint16_t& list, size_t index) {
  sites[index].next = list;
  list = static_cast<uint16_t>(index);
}

void account(const Sample& sample, int64_t sign) {
  shared::Holding& holding = tables->holdings[sample.site];
  const int64_t weight = int64_t{1} << sample.shift;
  const auto bytes = static_cast<double>(sample.bytes);
  holding.bytes.add(sign * static_cast<int64_t>(uint64_t{sample.bytes} << sample.shift));
  holding.blocks.add(sign * weight);
  holding.variance.add(bytes * bytes * static_cast<double>(sign * weight) * static_cast<double>(weight - 1));
  sites[sample.site].samples += sign;
}

void visit_all(Visitor visitor) {
  blocks::visit(visitor);
  ranges::visit(visitor);
}

// Frees the sites that hold nothing. If those are few, it frees the ones used longest ago too, whose blocks
// go to the overflow site. A leak is used all the time, so it stays.
void make_room() {
  const auto goes = [](const Site& site, uint64_t age) {
    return site.samples == 0 || clock - site.last_used > age;
  };
  uint64_t age = clock;
  while (static_cast<size_t>(std::ranges::count_if(
             sites, [&](const Site& site) { return goes(site, age); })) < most_sites / 8) {
    age = age / 4 * 3;
  }
  for (Site& site : sites) site.chosen = goes(site, age);
  visit_all([](Sample& sample) {
    if (!sites[sample.site].chosen) return true;
    debit(sample);
    sample.site = overflow_site;
    credit(sample);
    return true;
  });
  chains = {};
  for (size_t i = overflow_site + 1; i < most_sites; ++i) {
    if (sites[i].chosen) ++tables->holdings[i].generation;
    link(sites[i].chosen ? first_free : chain_of(sites[i].hash), i);
  }
}

}  // namespace

void start(shared::Tables& fresh) {
  fresh.holdings[overflow_site].generation = 1;
  fresh.site_count = 1;
}

uint32_t site_of(const shared::Stack& stack) {
  const uint64_t hash = hash_of(stack);
  uint32_t index = chain_of(hash);
  while (index != overflow_site && (sites[index].hash != hash || tables->stacks[index] != stack)) {
    index = sites[index].next;
  }
  if (index == overflow_site) {
    if (tables->site_count < most_sites) {
      index = tables->site_count++;
    } else {
      if (first_free == overflow_site) make_room();
      index = first_free;
      first_free = sites[index].next;
    }
    sites[index] = {.hash = hash};
    link(chain_of(hash), index);
    tables->stacks[index] = stack;
    tables->holdings[index].variance.set(0);
    ++tables->holdings[index].generation;
  }
  sites[index].last_used = ++clock;
  return index;
}

void credit(const Sample& sample) { account(sample, 1); }

void debit(const Sample& sample) {
  account(sample, -1);
  if (sites[sample.site].samples == 0) tables->holdings[sample.site].variance.set(0);  // of rounding errors
}

void hold(const Sample& sample) { sites[sample.site].last_used = ++clock; }

bool admit(Sample& sample) {
  Site& site = sites[sample.site];
  // A site that has let go of nearly everything deserves a closer look again.
  if (site.samples < 4 && site.least_shift > 0 && wins(4)) --site.least_shift;
  if (sample.shift >= site.least_shift) return true;
  const unsigned further = site.least_shift - sample.shift;
  sample.shift = site.least_shift;
  return wins(further);
}

void thin(void (*visit_table)(Visitor)) {
  for (Site& site : sites) site.tally = 0;
  visit_table([](Sample& sample) { return ++sites[sample.site].tally > 0; });
  const uint32_t most = std::ranges::max_element(sites, {}, &Site::tally)->tally;
  for (Site& site : sites) {
    site.chosen = site.tally > most / 4;
    if (site.chosen && site.least_shift < largest_shift) ++site.least_shift;
  }
  visit_table([](Sample& sample) {
    const Site& site = sites[sample.site];
    if (!site.chosen || (sample.shift >= site.least_shift && site.least_shift < largest_shift)) return true;
    debit(sample);
    const unsigned further = std::max<int>(site.least_shift - sample.shift, 1);
    sample.shift = site.least_shift;
    if (!wins(further)) return false;
    credit(sample);
    return true;
  });
}

void drop_all_from(shared::Source source) {
  for (size_t i = 0; i < tables->site_count; ++i) sites[i].chosen = tables->stacks[i].source == source;
  visit_all([](Sample& sample) {
    if (sites[sample.site].chosen) debit(sample);
    return !sites[sample.site].chosen;
  });
}

void recount() {
  for (size_t i = 0; i < tables->site_count; ++i) {
    sites[i].samples = 0;
    tables->holdings[i].generation = 1;
  }
  for (size_t i = first_free; i != overflow_site; i = sites[i].next) tables->holdings[i].generation = 0;
  visit_all([](Sample& sample) {
    credit(sample);
    return true;
  });
}

}  // namespace ebb::watch::probe::sites
