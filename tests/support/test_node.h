// Runs one operator's rules and lowering, outside any graph.
#pragma once

#include <gmock/gmock.h>

#include "cpu/device.h"
#include "ops/family.h"
#include "trace/tracer.h"

namespace ebb {

// One node, with its attributes written "key=value key=value".
class TestNode {
 public:
  TestNode(std::string_view op, std::string_view attributes, const std::vector<Shape>& shapes)
      : operation_(*find_operator(op), read_attributes(attributes), shapes.size()) {
    for (const Shape& shape : shapes) inputs.push_back({shape, DType::float32});
    outputs.resize(operation_.output_count());
  }

  void infer() {
    const auto describe = [](size_t index) { return text("input {}", index); };
    const auto in = pointers(inputs);
    const auto out = pointers(outputs);
    for (bool learned = true; learned;) {
      Inference node(in, out, describe);
      operation_.infer_types(node);
      operation_.infer_shapes(node);
      learned = node.learned();
    }
  }

  // Executes the node on inputs whose elements are all `value`.
  Values run(double value = 0) {
    infer();
    const EagerTracer tracer(cpu_device());
    Values values;
    for (const TensorType& type : inputs) values.push_back(full(type.shape, value, type.dtype));
    return operation_.lower({values, outputs});
  }

  // Executes the node on these inputs, through the current tracer.
  Values apply(const Values& values) {
    infer();
    return operation_.lower({values, outputs});
  }

  std::vector<TensorType> inputs;
  std::vector<TensorType> outputs;

 private:
  static Attributes read_attributes(std::string_view words) {
    Attributes attributes;
    for (const std::string& word : split_words(words)) {
      attributes.push_back({word.substr(0, word.find('=')), word.substr(word.find('=') + 1)});
    }
    return attributes;
  }

  static std::vector<TensorType*> pointers(std::vector<TensorType>& types) {
    std::vector<TensorType*> result(types.size());
    for (size_t i = 0; i < types.size(); ++i) result[i] = &types[i];
    return result;
  }

  Operation operation_;
};

struct Mistake {
  const char* op;
  const char* attributes;
  std::vector<Shape> shapes;
  const char* message;
};

inline void expect_refused(const std::vector<Mistake>& mistakes) {
  for (const Mistake& mistake : mistakes) {
    EXPECT_THAT([&] { TestNode(mistake.op, mistake.attributes, mistake.shapes).run(); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(mistake.message)))
        << mistake.op << " " << mistake.attributes;
  }
}

}  // namespace ebb
