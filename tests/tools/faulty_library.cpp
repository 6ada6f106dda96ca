// A stand-in for libmxnet.so with the one fault that the variable FAULT names, for `ebb soak` to find.

#include <mxnet/c_predict_api.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string_view>
#include <thread>

namespace {

bool has_fault(std::string_view name) {
  const char* fault = std::getenv("FAULT");
  return fault != nullptr && name == fault;
}

void lose(size_t bytes) {
  if (mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) ==
      MAP_FAILED)
    _exit(1);
}

uint32_t output_size = 1;
int passes = 0;

}  // namespace

const char* MXGetLastError() { return "no reason"; }

int MXPredCreate(const char*, const void*, int, int, int, uint32_t, const char**, const uint32_t*,
                 const uint32_t*, PredictorHandle* out) {
  *out = &output_size;
  return 0;
}

int MXPredReshape(uint32_t, const char**, const uint32_t*, const uint32_t*, PredictorHandle handle,
                  PredictorHandle* out) {
  *out = handle;
  return 0;
}

int MXPredForward(PredictorHandle) {
  ++passes;
  usleep(5000);
  if (has_fault("leak")) lose(1 << 20);
  if (passes != 2) return 0;
  if (has_fault("pool")) lose(64 << 20);
  if (has_fault("thread")) std::thread(pause).detach();
  if (has_fault("freeze")) pause();
  if (has_fault("crash")) std::raise(SIGKILL);
  return has_fault("error") ? -1 : 0;
}

int MXPredGetOutputShape(PredictorHandle, uint32_t, uint32_t** dims, uint32_t* rank) {
  *dims = &output_size;
  *rank = 1;
  return 0;
}

int MXPredSetInput(PredictorHandle, const char*, const float*, uint32_t) { return 0; }
int MXPredGetOutput(PredictorHandle, uint32_t, float*, uint32_t) { return 0; }
int MXPredFree(PredictorHandle) { return 0; }
