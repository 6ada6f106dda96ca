#include "capi/predictor_object.h"

#include "capi/arguments.h"
#include "capi/array.h"

namespace ebb::capi {

PredictorObject::PredictorObject(std::unique_ptr<Predictor> predictor) : predictor_(std::move(predictor)) {
  output_shapes_.resize(predictor_->output_count());
  for (size_t index = 0; index < output_shapes_.size(); ++index) {
    output_shapes_[index] = narrow_shape<uint32_t>(predictor_->output_type(index).shape);
  }
}

PredictorObject::~PredictorObject() { reclaim_arrays(); }

std::span<uint32_t> PredictorObject::output_shape(size_t index) {
  predictor_->output_type(index);  // checks the index
  return output_shapes_[index];
}

void PredictorObject::set_monitor(PredMonitorCallback callback, void* context, bool inputs_too) {
  Predictor::Monitor monitor;
  if (callback != nullptr) {
    monitor = [this, callback, context](const std::string& name, const Tensor& value) {
      lend(name, value, callback, context);
    };
  }
  predictor_->set_monitor(std::move(monitor), inputs_too);
}

void PredictorObject::lend(const std::string& name, const Tensor& value, PredMonitorCallback callback,
                           void* context) {
  Handle array = issue_array(Array(value));
  try {
    callback(name.c_str(), array, context);
    // Listed only now, so that a pass on another thread cannot take it from under the callback.
    const std::lock_guard lock(lent_mutex_);
    lent_.push_back(array);
  } catch (...) {
    free_handle_if_live(array);
    throw;
  }
}

void PredictorObject::reclaim_arrays() noexcept {
  std::vector<Handle> arrays;
  {
    const std::lock_guard lock(lent_mutex_);
    arrays.swap(lent_);
  }
  for (Handle array : arrays) free_handle_if_live(array);
}

}  // namespace ebb::capi
