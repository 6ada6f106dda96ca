// Drives any libmxnet.so through the predict API alone, as a host program would.
#pragma once

#include <ebbnet/memory.h>
#include <mxnet/c_predict_api.h>

#include "ebb/soak/protocol.h"

namespace ebb::cli {

// Any thread may call it. It allocates all its own buffers before it is first used, and never closes the
// library. A call that the library refuses throws.
class Client {
 public:
  explicit Client(const Job& job);

  PredictorHandle create(const ShapeSet& shapes) const;
  PredictorHandle reshape(PredictorHandle handle, const ShapeSet& shapes) const;
  // Sets the inputs, runs, and reads the first output, which is what makes MXNet wait.
  void predict(PredictorHandle handle, const ShapeSet& shapes) const;
  void free(PredictorHandle handle) const;
  // By the library's own count, or -1 if it keeps none.
  int64_t gpu_bytes() const;

 private:
  void check(const char* function, int status) const;

  int gpu_;
  std::string graph_;
  std::string params_;
  std::vector<const char*> keys_;  // into the job, which outlives this
  std::vector<float> ones_;

  decltype(&MXGetLastError) last_error_ = nullptr;
  decltype(&MXPredCreate) create_ = nullptr;
  decltype(&MXPredReshape) reshape_ = nullptr;
  decltype(&MXPredSetInput) set_input_ = nullptr;
  decltype(&MXPredForward) forward_ = nullptr;
  decltype(&MXPredGetOutputShape) output_shape_ = nullptr;
  decltype(&MXPredGetOutput) output_ = nullptr;
  decltype(&MXPredFree) free_ = nullptr;
  decltype(&EbbGetMemoryStatistics) statistics_ = nullptr;
};

}  // namespace ebb::cli
