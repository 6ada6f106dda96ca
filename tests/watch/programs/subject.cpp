// subject SECONDS SCENARIO...: takes a step of each scenario a thousand times a second. Those named leak_
// lose memory, and the others do not.

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <random>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace {

long step = 0;
long steps = 0;
std::minstd_rand random_number(std::random_device{}());

void* touched(void* block, size_t bytes) { return std::memset(block, 1, bytes); }

void* map_pages(size_t bytes) {
  return mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

void* from_plugin(const char* function) {
  void* plugin = dlopen(std::getenv("PLUGIN"), RTLD_NOW);
  if (plugin == nullptr) throw std::runtime_error(dlerror());
  void* result = reinterpret_cast<void* (*)()>(dlsym(plugin, function))();
  dlclose(plugin);
  return result;
}

// Each value of `path` gives another stack.
void* through_many_stacks(unsigned long path, int depth) {
  if (depth == 0) return touched(std::malloc(300), 300);
  if (path % 2 == 0) return through_many_stacks(path / 2, depth - 1);
  return through_many_stacks(path / 2, depth - 1);
}

void leak_malloc() { touched(std::malloc(200), 200); }
void leak_new() { touched(new char[200], 200); }
void leak_calloc() { touched(std::calloc(10, 20), 200); }
void leak_aligned() { touched(std::aligned_alloc(64, 192), 192); }
void leak_mmap() { touched(map_pages(4096), 4096); }
void leak_brk() { touched(sbrk(4096), 4096); }
void leak_in_plugin() { from_plugin("allocate_in_plugin"); }
void leak_from_many_stacks() {
  for (int i = 0; i < 10; ++i) through_many_stacks(random_number(), 20);
}

// Taking malloc's address gives a program at a fixed address a stub of that name.
void leak_through_handle() {
  static decltype(&malloc) allocate = &malloc;
  if (step == 0)
    allocate = reinterpret_cast<decltype(&malloc)>(dlsym(dlopen("libc.so.6", RTLD_NOW), "malloc"));
  touched(allocate != &malloc ? allocate(200) : malloc(200), 200);
}

void leak_slowly() {
  if (step % 10 == 0) touched(std::malloc(100), 100);
}

void leak_in_steps() {
  if (step % 500 == 0) touched(std::malloc(1 << 20), 1 << 20);
}

void leak_realloc() {
  static void* block = nullptr;
  if (void* grown = std::realloc(block, 200 * (step + 1))) block = grown;
}

void leak_mremap() {
  static void* pages = map_pages(4096);
  pages = mremap(pages, 4096 * (step + 1), 4096 * (step + 2), MREMAP_MAYMOVE);
}

void leak_half_of_mapping() { munmap(touched(map_pages(8192), 8192), 4096); }

void leak_into_vector() {
  static std::vector<std::array<char, 1000>> kept;
  kept.emplace_back();
}

// One call in fifty, from the same line as those that are freed.
void leak_now_and_then() {
  for (int i = 0; i < 200; ++i) {
    void* block = touched(std::malloc(50), 50);
    if (random_number() % 50 != 0) std::free(block);
  }
}

void leak_threads() {
  if (step % 20 != 0) return;
  pthread_t thread{};
  const auto use_stack = [](void*) -> void* {
    std::array<char, 32 << 10> buffer;
    touched(buffer.data(), buffer.size());
    pause();
    return nullptr;
  };
  pthread_create(&thread, nullptr, use_stack, nullptr);
}

void leak_descriptors() {
  if (step % 20 == 0) open("/dev/null", O_RDONLY);
}

// 100 MB, in the first two fifths of the run.
void fill_cache() {
  if (step < steps * 2 / 5) touched(std::malloc(250'000'000 / steps), 250'000'000 / steps);
}

// It fills ever more slowly, as fewer keys are new.
void cache_by_key() {
  static std::vector<void*> entries(steps / 12);
  void*& entry = entries[random_number() % entries.size()];
  if (entry == nullptr) entry = touched(std::malloc(30'000), 30'000);
}

void replace_at_random() {
  static std::vector<void*> entries(4000);
  for (int i = 0; i < 20; ++i) {
    void*& entry = entries[random_number() % entries.size()];
    const size_t bytes = 1 + random_number() % 5000;
    std::free(entry);
    entry = touched(std::malloc(bytes), bytes);
  }
}

// Filled by one stack, and then slowly taken over by another.
void refresh_full_cache() {
  static std::vector<void*> entries;
  while (entries.size() < static_cast<size_t>(steps)) entries.push_back(touched(std::malloc(2000), 2000));
  std::free(entries[step]);
  entries[step] = touched(std::malloc(2000), 2000);
}

void collect_in_batches() {
  static std::vector<std::string> batch;
  batch.emplace_back(10'000, 'x');
  if (batch.size() == 1300) batch.clear();
}

void churn() {
  for (size_t i = 0; i < 100; ++i) std::free(std::malloc(1 + random_number() % (size_t{16} << i % 14)));
  munmap(touched(map_pages(16384), 16384), 16384);
}

void churn_threads() {
  if (step % 4 == 0) std::thread(churn).join();
}

void churn_plugin() {
  if (step % 4 == 0) std::free(from_plugin("allocate_in_plugin"));
}

// Another thread is allocating at the moment of each fork.
void churn_forks() {
  if (step % 40 != 0) return;
  std::thread other([] {
    for (int i = 0; i < 10; ++i) churn();
  });
  const pid_t child = fork();
  if (child == 0) {
    churn();
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  other.join();
  if (status != 0) throw std::runtime_error("a child failed");
}

void load_late() {
  if (step == steps * 4 / 5) touched(std::malloc(20 << 20), 20 << 20);
}

void touch_buffer() {
  static auto* buffer = static_cast<char*>(std::malloc(steps * 4096));
  buffer[step * 4096] = 1;
}

// One live block on top keeps the rest from going back to the system.
void pin_the_heap() {
  if (step != 0) return;
  std::vector<void*> blocks(1000);
  for (void*& block : blocks) block = touched(std::malloc(100'000), 100'000);
  blocks.pop_back();
  for (void* block : blocks) std::free(block);
}

// The parent only waits.
void fork_a_worker() {
  if (step != 100) return;
  if (const pid_t child = fork()) {
    waitpid(child, nullptr, 0);
    std::exit(0);
  }
}

void be_killed() {
  if (step == steps - 1) raise(SIGKILL);
}

void look_up_next() {
  if (from_plugin("look_up_next") == nullptr)
    throw std::runtime_error("RTLD_NEXT did not start at the plugin");
}

#define SCENARIO(name) {#name, name}
const std::map<std::string, void (*)()> scenarios = {
    SCENARIO(leak_malloc),        SCENARIO(leak_new),
    SCENARIO(leak_calloc),        SCENARIO(leak_aligned),
    SCENARIO(leak_mmap),          SCENARIO(leak_brk),
    SCENARIO(leak_in_plugin),     SCENARIO(leak_from_many_stacks),
    SCENARIO(leak_slowly),        SCENARIO(leak_through_handle),
    SCENARIO(leak_in_steps),      SCENARIO(leak_realloc),
    SCENARIO(leak_mremap),        SCENARIO(leak_half_of_mapping),
    SCENARIO(leak_into_vector),   SCENARIO(leak_now_and_then),
    SCENARIO(leak_threads),       SCENARIO(leak_descriptors),
    SCENARIO(fill_cache),         SCENARIO(cache_by_key),
    SCENARIO(replace_at_random),  SCENARIO(refresh_full_cache),
    SCENARIO(collect_in_batches), SCENARIO(churn),
    SCENARIO(churn_threads),      SCENARIO(churn_plugin),
    SCENARIO(churn_forks),        SCENARIO(load_late),
    SCENARIO(touch_buffer),       SCENARIO(pin_the_heap),
    SCENARIO(fork_a_worker),      SCENARIO(be_killed),
    SCENARIO(look_up_next)};

}  // namespace

int main(int count, char** arguments) {
  steps = static_cast<long>(std::strtod(arguments[1], nullptr) * 1000);
  std::vector<void (*)()> chosen;
  for (int i = 2; i < count; ++i) chosen.push_back(scenarios.at(arguments[i]));
  // It keeps to the clock, so that a busy machine does not change its rates.
  const auto start = std::chrono::steady_clock::now();
  for (; step < steps; ++step) {
    if (step % 10 == 0) std::this_thread::sleep_until(start + std::chrono::milliseconds(step));
    for (const auto scenario : chosen) scenario();
  }
}
