// The pages of large arrays. Those that an array leaves are kept briefly for the next, because faulting in a
// page costs more than computing its contents does.
#pragma once

#include <cstddef>

#include "memory/ledger.h"

// Live arrays and cached pages together never exceed the recent peak of the live arrays.
namespace ebb::page_cache {

enum class Contents : unsigned char { any, zeros };

// `bytes` is a whole number of pages, and is charged to Use::arrays. Fails past the limit, and returns null
// if the system refuses. In either case the cache has first been emptied.
std::byte* take(size_t bytes, Contents contents);
// Takes back what take() returned.
void give(std::byte* start, size_t bytes) noexcept;

// As ledger::charge, but the cache is emptied before the limit refuses.
void charge(Use use, size_t bytes);

// Unmaps this much, if there is as much, to make room for memory of another use.
void give_way(size_t bytes) noexcept;

// Unmaps all that is cached, and joins the thread that watches for idleness.
void empty() noexcept;

}  // namespace ebb::page_cache
