#include "memory/ledger.h"

#include <atomic>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <functional>

#include "base/error.h"

namespace ebb {

std::string_view to_string(Use use) {
  constexpr std::array<std::string_view, use_count> names = {
      "weights", "packed weights", "activations", "arrays", "inputs and outputs", "cached pages", "metadata"};
  return names[static_cast<size_t>(use)];
}

namespace ledger {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

constinit std::array<std::atomic<size_t>, use_count> held{};
constinit std::atomic<size_t> tensor_bytes = 0;
constinit std::atomic<size_t> peak_tensor_bytes = 0;
constinit std::atomic<size_t> limit = 0;
constinit std::atomic<size_t> applied_setting = 0;  // a hash of EBB_MEMORY_LIMIT, or 0 while it is unset
constinit std::atomic<bool> has_read_setting = false;

void charge_tensor(Use use, size_t bytes) {
  if (!has_read_setting.load(std::memory_order_acquire)) {
    read_limit_from_environment();
    has_read_setting.store(true, std::memory_order_release);
  }
  const size_t most = limit.load(relaxed);
  size_t before = tensor_bytes.load(relaxed);
  do {
    if (most != 0 && before + bytes > most) {
      fail(
          ErrorKind::out_of_memory,
          "out of memory: {} ({} bytes) for {} would pass the limit of {} (EBB_MEMORY_LIMIT), with {} in use",
          byte_size(bytes), bytes, use, byte_size(most), byte_size(before));
    }
  } while (!tensor_bytes.compare_exchange_weak(before, before + bytes, relaxed));
  size_t peak = peak_tensor_bytes.load(relaxed);
  while (peak < before + bytes && !peak_tensor_bytes.compare_exchange_weak(peak, before + bytes, relaxed)) {
  }
}

}  // namespace

void charge(Use use, size_t bytes) {
  if (use != Use::metadata) charge_tensor(use, bytes);
  held[static_cast<size_t>(use)].fetch_add(bytes, relaxed);
}

void credit(Use use, size_t bytes) noexcept {
  if (use != Use::metadata) tensor_bytes.fetch_sub(bytes, relaxed);
  held[static_cast<size_t>(use)].fetch_sub(bytes, relaxed);
}

void move(Use from, Use to, size_t bytes) noexcept {
  held[static_cast<size_t>(from)].fetch_sub(bytes, relaxed);
  held[static_cast<size_t>(to)].fetch_add(bytes, relaxed);
}

MemoryStatistics statistics() {
  MemoryStatistics result;
  for (size_t use = 0; use < use_count; ++use) result.bytes[use] = held[use].load(relaxed);
  result.tensor_bytes = tensor_bytes.load(relaxed);
  result.peak_tensor_bytes = peak_tensor_bytes.load(relaxed);
  result.limit = limit.load(relaxed);
  return result;
}

void set_limit(size_t bytes) { limit.store(bytes, relaxed); }

void read_limit_from_environment() {
  const char* variable = std::getenv("EBB_MEMORY_LIMIT");
  const std::string_view setting = variable == nullptr ? "" : variable;
  const size_t hash = setting.empty() ? 0 : std::hash<std::string_view>()(setting) | 1U;
  if (hash == applied_setting.load(relaxed)) return;
  try {
    set_limit(setting.empty() ? 0 : parse_byte_size(setting));
  } catch (Error& error) {
    error.locate("EBB_MEMORY_LIMIT");
    throw;
  }
  applied_setting.store(hash, relaxed);
}

size_t parse_byte_size(std::string_view size) {
  std::string compact;
  for (const char letter : size) {
    const bool upper = letter >= 'A' && letter <= 'Z';
    if (letter != ' ' && letter != '\r') compact += upper ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  double amount = 0;
  const auto [rest, status] = std::from_chars(compact.data(), compact.data() + compact.size(), amount);
  std::string_view unit = rest;
  const size_t power = unit.empty() ? std::string_view::npos : std::string_view("kmgt").find(unit[0]);
  if (power != std::string_view::npos) {
    amount *= static_cast<double>(size_t{1024} << (10 * power));
    unit.remove_prefix(unit.substr(1).starts_with('i') ? 2 : 1);
  }
  const bool in_range = amount == 0 || (amount >= 1 && amount < 0x1p62);
  require(status == std::errc() && (unit.empty() || unit == "b") && in_range,
          "{} is not a size. Write a number of bytes, or a size such as 500M or 1.5G", quote(size));
  return static_cast<size_t>(amount);
}

}  // namespace ledger
}  // namespace ebb
