// A C++17 wrapper over the C predict API that owns its handle and reports failures as exceptions.
#ifndef EBBNET_PREDICTOR_HPP_
#define EBBNET_PREDICTOR_HPP_

#include <ebbnet/memory.h>
#include <mxnet/c_predict_api.h>

#include <cstddef>
#include <cstdint>
#include <fstream>
#include <limits>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace ebbnet {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

using Shape = std::vector<uint32_t>;

struct Input {
  std::string name;
  Shape shape;
};

namespace detail {

inline void check(int status) {
  if (status != 0) throw Error(MXGetLastError());
}

template <class Size>
Size narrow(size_t size) {
  if (size > static_cast<size_t>(std::numeric_limits<Size>::max())) {
    throw Error("a size of " + std::to_string(size) + " is too large for the C predict API");
  }
  return static_cast<Size>(size);
}

inline std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  std::vector<char> piece(size_t{1} << 16);
  while (file) {
    file.read(piece.data(), static_cast<std::streamsize>(piece.size()));
    bytes.append(piece.data(), static_cast<size_t>(file.gcount()));
  }
  if (!file.eof()) throw Error("cannot read '" + path + "'");
  return bytes;
}

// Input shapes in the C API's form. It borrows the names.
struct ShapeArguments {
  explicit ShapeArguments(const std::vector<Input>& inputs) : count(narrow<uint32_t>(inputs.size())) {
    for (const Input& input : inputs) {
      keys.push_back(input.name.c_str());
      dims.insert(dims.end(), input.shape.begin(), input.shape.end());
      ends.push_back(narrow<uint32_t>(dims.size()));
    }
  }

  uint32_t count;
  std::vector<const char*> keys;
  std::vector<uint32_t> ends{0};
  std::vector<uint32_t> dims;
};

}  // namespace detail

// A model with float32 inputs and outputs, at one set of input shapes. It can be moved but not copied.
class Predictor {
 public:
  // From the contents of the two files. `outputs` names inner nodes to return instead of the graph's outputs.
  Predictor(const std::string& graph_json, std::string_view params, const std::vector<Input>& inputs,
            const std::vector<std::string>& outputs = {}) {
    detail::ShapeArguments shapes(inputs);
    std::vector<const char*> names;
    names.reserve(outputs.size());
    for (const std::string& output : outputs) names.push_back(output.c_str());
    PredictorHandle created = nullptr;
    detail::check(MXPredCreatePartialOut(graph_json.c_str(), params.data(),
                                         detail::narrow<int>(params.size()), 1, 0, shapes.count,
                                         shapes.keys.data(), shapes.ends.data(), shapes.dims.data(),
                                         detail::narrow<uint32_t>(names.size()), names.data(), &created));
    handle_.reset(created);
  }

  static Predictor load(const std::string& graph_path, const std::string& params_path,
                        const std::vector<Input>& inputs, const std::vector<std::string>& outputs = {}) {
    return {detail::read_file(graph_path), detail::read_file(params_path), inputs, outputs};
  }

  // An independent predictor that shares the weights. With no inputs named, it is a twin for another thread.
  [[nodiscard]] Predictor reshaped(const std::vector<Input>& inputs) const {
    detail::ShapeArguments shapes(inputs);
    PredictorHandle created = nullptr;
    detail::check(MXPredReshape(shapes.count, shapes.keys.data(), shapes.ends.data(), shapes.dims.data(),
                                handle(), &created));
    return Predictor(created);
  }

  void set_input(const std::string& name, const float* data, size_t count) {
    detail::check(MXPredSetInput(handle(), name.c_str(), data, detail::narrow<uint32_t>(count)));
  }
  void set_input(const std::string& name, const std::vector<float>& data) {
    set_input(name, data.data(), data.size());
  }

  void forward() { detail::check(MXPredForward(handle())); }

  Shape output_shape(uint32_t index = 0) const {
    uint32_t* dims = nullptr;
    uint32_t rank = 0;
    detail::check(MXPredGetOutputShape(handle(), index, &dims, &rank));
    return {dims, dims + rank};
  }

  std::vector<float> output(uint32_t index = 0) const {
    int type = 0;
    detail::check(MXPredGetOutputType(handle(), index, &type));
    if (type != 0) throw Error("output " + std::to_string(index) + " is not float32; use MXPredGetOutput");
    size_t count = 1;
    for (const uint32_t dim : output_shape(index)) count *= dim;
    std::vector<float> values(count);
    detail::check(MXPredGetOutput(handle(), index, values.data(), detail::narrow<uint32_t>(count)));
    return values;
  }

  // For the C functions. This object still owns it.
  PredictorHandle handle() const { return handle_.get(); }

 private:
  struct Free {
    void operator()(PredictorHandle owned) const { MXPredFree(owned); }
  };

  explicit Predictor(PredictorHandle owned) : handle_(owned) {}

  std::unique_ptr<void, Free> handle_;
};

inline EbbMemoryStatistics memory_statistics() {
  EbbMemoryStatistics statistics;
  detail::check(EbbGetMemoryStatistics(&statistics, sizeof statistics));
  return statistics;
}

inline void set_memory_limit(uint64_t bytes) { detail::check(EbbSetMemoryLimit(bytes)); }

}  // namespace ebbnet

#endif
