// What a graph derives from its weights alone: folded values and packed copies, shared by all its plans.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "tensor/device.h"
#include "tensor/tensor.h"

namespace ebb {

// Whatever a plan must keep alive so that the next plan finds it in the cache.
using Retained = std::vector<std::shared_ptr<const void>>;

// Results are found by what they were computed from, never by input shape, so a new shape reuses them all.
// Not thread-safe.
class ConstantCache {
 public:
  explicit ConstantCache(const Device& device) : device_(device) {}

  const Device& device() const { return device_; }

  // Whether a result is small enough to keep, beside what it is computed from. A larger one, such as zeros
  // for a whole batch, is cheaper to compute in the arena on each run.
  static bool worth_keeping(size_t result_bytes, size_t source_bytes);

  const Tensors& fold(const Primitive& primitive, std::span<const Tensor> inputs, Retained& retained);
  const Tensor& in_order(const Tensor& tensor, Order order, Retained& retained);
  const Block& packed(const Primitive& primitive, const Kernel& kernel, const Tensor& source,
                      Retained& retained);

  enum class Keep : uint8_t { spare_packings, nothing };
  // Drops what no plan retains. Spare packings may stay for shapes to come, up to two formats of a weight.
  void collect(Keep keep);

 private:
  // Says which elements a tensor holds, without keeping them alive.
  struct Identity {
    uint64_t storage;
    int64_t offset;
    Layout layout;

    explicit Identity(const Tensor& tensor)
        : storage(tensor.storage->id()), offset(tensor.offset), layout(tensor.layout) {}
    bool is(const Tensor& tensor) const {
      return storage == tensor.storage->id() && offset == tensor.offset && layout == tensor.layout;
    }
  };
  struct Folded {
    Primitive primitive;
    Order order;  // any, unless this is a copy made for its order
    std::vector<Identity> inputs;
    Tensors outputs;
  };
  struct Packed {
    Identity source;
    std::weak_ptr<const Storage> storage;
    uint64_t format;
    Block block;
  };

  const Tensors& find_or_compute(const Primitive& primitive, Order order, std::span<const Tensor> inputs,
                                 Retained& retained);

  const Device& device_;
  std::unordered_multimap<uint64_t, std::shared_ptr<const Folded>> folded_;  // by a hash of the computation
  std::unordered_multimap<uint64_t, std::shared_ptr<const Packed>> packed_;  // by the source's storage
};

}  // namespace ebb
