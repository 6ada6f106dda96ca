// What a PredictorHandle names: a predictor, and what the C API lends out on its behalf.
#pragma once

#include <mxnet/c_predict_api.h>

#include <mutex>
#include <vector>

#include "capi/handles.h"
#include "runtime/predictor.h"

namespace ebb::capi {

class PredictorObject final : public HandleObject {
 public:
  static constexpr HandleKind kind = HandleKind::predictor;

  explicit PredictorObject(std::unique_ptr<Predictor> predictor);
  ~PredictorObject() override;

  Predictor& predictor() { return *predictor_; }

  // Valid as long as this object. Fails for an index out of range.
  std::span<uint32_t> output_shape(size_t index);

  void set_monitor(PredMonitorCallback callback, void* context, bool inputs_too);
  // Frees the arrays that the monitor's callback was given and has not freed.
  void reclaim_arrays() noexcept;

 private:
  void lend(const std::string& name, const Tensor& value, PredMonitorCallback callback, void* context);

  const std::unique_ptr<Predictor> predictor_;
  std::vector<std::vector<uint32_t>> output_shapes_;

  std::mutex lent_mutex_;
  std::vector<Handle> lent_;
};

}  // namespace ebb::capi
