#include "ebb/soak/client.h"

#include <dlfcn.h>
#include <sys/mman.h>

#include <algorithm>
#include <climits>

#include "ebb/files.h"

namespace ebb::cli {
namespace {

constexpr int cpu_type = 1;
constexpr int gpu_type = 2;

struct FlatShapes {
  std::vector<uint32_t> ends = {0};
  std::vector<uint32_t> dims;

  explicit FlatShapes(const ShapeSet& shapes) {
    for (const Shape& shape : shapes) {
      for (const int64_t dim : shape) dims.push_back(static_cast<uint32_t>(dim));
      ends.push_back(static_cast<uint32_t>(dims.size()));
    }
  }
};

int64_t largest_input(const Job& job) {
  int64_t elements = 0;
  const auto include = [&](const ShapeSet& shapes) {
    for (const Shape& shape : shapes) elements = std::max(elements, shape.elements());
  };
  include(job.usual);
  std::ranges::for_each(job.varied, include);
  return elements;
}

}  // namespace

// Ones are valid as pixels, indices and lengths alike.
Client::Client(const Job& job)
    : gpu_(job.gpu),
      graph_(read_file(job.graph)),
      params_(read_file(job.params, INT_MAX)),
      ones_(static_cast<size_t>(largest_input(job)), 1.F) {
  for (const std::string& name : job.inputs) keys_.push_back(name.c_str());
  void* library = dlopen(job.library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) fail("cannot load the library: {}", dlerror());
  const auto find = [&]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    require(function != nullptr, "{} is not a libmxnet.so with the predict API: it lacks {}",
            quote_path(job.library), name);
  };
  find(create_, "MXPredCreate");
  find(reshape_, "MXPredReshape");
  find(set_input_, "MXPredSetInput");
  find(forward_, "MXPredForward");
  find(output_shape_, "MXPredGetOutputShape");
  find(output_, "MXPredGetOutput");
  find(free_, "MXPredFree");
  find(last_error_, "MXGetLastError");
  statistics_ = reinterpret_cast<decltype(statistics_)>(dlsym(library, "EbbGetMemoryStatistics"));
}

int64_t Client::gpu_bytes() const {
  EbbMemoryStatistics held{};
  return statistics_ != nullptr && statistics_(&held, sizeof held) == 0 ? static_cast<int64_t>(held.gpu_bytes)
                                                                        : -1;
}

void Client::check(const char* function, int status) const {
  if (status == 0) return;
  std::string message = last_error_();
  message.resize(std::min(message.find("\nStack trace:"), message.size()));
  std::ranges::replace(message, '\n', ' ');
  // Some builds of MXNet put the stack trace first, and the cause last.
  const size_t cause = message.starts_with("Traceback") ? message.rfind("Error: ") : 0;
  fail("{} failed: {}", function,
       message.substr(cause == std::string::npos ? 0 : message.rfind(' ', cause) + 1));
}

PredictorHandle Client::create(const ShapeSet& shapes) const {
  const FlatShapes flat(shapes);
  PredictorHandle handle = nullptr;
  check("MXPredCreate",
        create_(graph_.c_str(), params_.data(), static_cast<int>(params_.size()),
                gpu_ < 0 ? cpu_type : gpu_type, std::max(gpu_, 0), static_cast<uint32_t>(keys_.size()),
                const_cast<const char**>(keys_.data()), flat.ends.data(), flat.dims.data(), &handle));
  return handle;
}

PredictorHandle Client::reshape(PredictorHandle handle, const ShapeSet& shapes) const {
  const FlatShapes flat(shapes);
  PredictorHandle reshaped = nullptr;
  check("MXPredReshape", reshape_(static_cast<uint32_t>(keys_.size()), const_cast<const char**>(keys_.data()),
                                  flat.ends.data(), flat.dims.data(), handle, &reshaped));
  return reshaped;
}

void Client::predict(PredictorHandle handle, const ShapeSet& shapes) const {
  for (size_t i = 0; i < keys_.size(); ++i) {
    check("MXPredSetInput",
          set_input_(handle, keys_[i], ones_.data(), static_cast<uint32_t>(shapes[i].elements())));
  }
  check("MXPredForward", forward_(handle));
  uint32_t* dims = nullptr;
  uint32_t rank = 0;
  check("MXPredGetOutputShape", output_shape_(handle, 0, &dims, &rank));
  const int64_t elements = Shape(Dims(dims, dims + rank)).elements();

  // Pages of its own keep this buffer out of the heap that is being measured. It has room for any type.
  const size_t bytes = static_cast<size_t>(elements + 1) * sizeof(double);
  void* output = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(output != MAP_FAILED, "there is no memory for an output of {} elements", elements);
  const int status = output_(handle, 0, static_cast<float*>(output), static_cast<uint32_t>(elements));
  munmap(output, bytes);
  check("MXPredGetOutput", status);
}

void Client::free(PredictorHandle handle) const { check("MXPredFree", free_(handle)); }

}  // namespace ebb::cli
