// Loses a megabyte a second for seven seconds, where no probe can be loaded.

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <thread>

int main() {
  const auto start = std::chrono::steady_clock::now();
  for (int step = 0; step < 700; ++step) {
    std::this_thread::sleep_until(start + std::chrono::milliseconds(10 * step));
    std::memset(std::malloc(10'000), 1, 10'000);
  }
}
