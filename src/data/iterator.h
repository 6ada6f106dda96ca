// MXNet's native data iterators, and the parameters from which they are made.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ops/define.h"
#include "tensor/sparse.h"

namespace ebb::data {

// Every batch has memory of its own, so a caller may keep it.
struct Batch {
  Tensor data;
  Tensor label;
  std::vector<uint64_t> indices;  // which examples it holds
  int padding = 0;                // how many of the last examples only fill it up
  // In canonical form, and in place of the tensors above.
  std::shared_ptr<const SparseTensor> sparse_data;
  std::shared_ptr<const SparseTensor> sparse_label;
};

class Iterator {
 public:
  virtual ~Iterator() = default;

  // Nothing at the end of a pass.
  virtual std::optional<Batch> next() = 0;
  virtual void restart() = 0;
};

// The parameters of one iterator. A derived class declares its fields in its constructor.
class Settings {
 public:
  struct Parameter {
    const char* name;
    const char* type_name;
    const char* default_text;  // null if the parameter is required
    std::function<void(std::string_view text)> parse;
  };

  Settings() = default;
  Settings(const Settings&) = delete;
  Settings& operator=(const Settings&) = delete;
  virtual ~Settings() = default;

  template <class Field>
  void declare(const char* name, Field& field, const char* default_text = nullptr) {
    parameters_.push_back({name, detail::type_name<Field>, default_text,
                           [&field](std::string_view text) { parse_attribute(text, field); }});
  }
  std::span<const Parameter> parameters() const { return parameters_; }

  // MXNet quirk: attributes that are not declared are ignored, and front ends pass their own among them.
  void read(const Attributes& attributes);
  virtual std::unique_ptr<Iterator> open() const = 0;

 private:
  std::vector<Parameter> parameters_;
};

struct IteratorKind {
  const char* name;
  const char* summary;
  std::unique_ptr<Settings> (*make_settings)();

  std::unique_ptr<Iterator> open(const Attributes& attributes) const;
};

std::span<const IteratorKind> iterator_kinds();

}  // namespace ebb::data
