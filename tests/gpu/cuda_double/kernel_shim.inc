// Lets a C++ compiler build a kernel for the test double. A group's threads are fibers, which take turns at each
// barrier.
#include <math.h>
#include <ucontext.h>

#include <utility>

#define __global__
#define __device__
#define __shared__ static
#define __launch_bounds__(threads)

static struct {
  unsigned x;
} threadIdx, blockIdx;

static int min(int a, int b) { return a < b ? a : b; }
static int max(int a, int b) { return a > b ? a : b; }
static int atomicCAS(int* place, int expected, int value) { return __sync_val_compare_and_swap(place, expected, value); }
#define __uint_as_float(bits) __builtin_bit_cast(float, bits)
#define __float_as_uint(value) __builtin_bit_cast(unsigned, (float)(value))
#define __longlong_as_double(bits) __builtin_bit_cast(double, bits)

namespace shim {

constexpr unsigned threads = 256;
static ucontext_t scheduler;
static ucontext_t fibers[threads];
static char stacks[threads][32768];
static bool has_barriers;
static unsigned finished;
static void (*body)();
static void** parameters;

static void run_group(unsigned count) {
  finished = 0;
  for (unsigned thread = 0; thread < count; ++thread) {
    getcontext(&fibers[thread]);
    fibers[thread].uc_stack = {stacks[thread], 0, sizeof stacks[thread]};
    fibers[thread].uc_link = &scheduler;
    makecontext(&fibers[thread], [] { body(), ++finished; }, 0);
  }
  while (finished == 0) {
    for (threadIdx.x = 0; threadIdx.x < count; ++threadIdx.x) swapcontext(&scheduler, &fibers[threadIdx.x]);
  }
  // Some threads have left while others wait at a barrier.
  if (finished != count) __builtin_trap();
}

template <auto Kernel, class... Parameters, unsigned long... Indices>
void call(void (*)(Parameters...), std::index_sequence<Indices...>) {
  Kernel(*static_cast<Parameters*>(parameters[Indices])...);
}

template <auto Kernel, class... Parameters>
void launch(void (*)(Parameters...), void** given, unsigned groups) {
  parameters = given;
  body = [] { call<Kernel>(Kernel, std::index_sequence_for<Parameters...>()); };
  // Backwards, so that a kernel that counts on the order of groups fails.
  for (blockIdx.x = groups; blockIdx.x-- > 0;) {
    if (has_barriers) run_group(threads);
    for (threadIdx.x = 0; !has_barriers && threadIdx.x < threads; ++threadIdx.x) body();
  }
}

template <class... Parameters>
const unsigned* sizes(void (*)(Parameters...)) {
  static const unsigned list[] = {sizeof(Parameters)..., 0};
  return list;
}

}  // namespace shim

static void __syncthreads() { swapcontext(&shim::fibers[threadIdx.x], &shim::scheduler); }

// This follows the kernel.
#define EXPORT_KERNEL(uses_barriers)                                      \
  extern "C" const unsigned* parameter_sizes() { return shim::sizes(run); } \
  extern "C" void launch(void** parameters, unsigned groups) {            \
    shim::has_barriers = uses_barriers;                                   \
    shim::launch<run>(run, parameters, groups);                           \
  }
