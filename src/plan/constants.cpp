#include "plan/constants.h"

#include <bit>

#include "tensor/execute.h"

namespace ebb {
namespace {

uint64_t hash_of(const Primitive& primitive, std::span<const Tensor> inputs) {
  uint64_t hash = primitive.kind();
  const auto mix = [&](uint64_t word) { hash = (std::rotl(hash, 29) ^ word) * 0x9E3779B97F4A7C15U; };
  for (const Tensor& input : inputs) {
    mix(input.storage->id());
    mix(static_cast<uint64_t>(input.offset));
  }
  if (const auto* literal = primitive.get_if<primitive::Literal>()) {
    for (const double value : literal->values) mix(std::bit_cast<uint64_t>(value));
  }
  if (const auto* iota = primitive.get_if<primitive::Iota>()) mix(static_cast<uint64_t>(iota->count));
  if (const auto* map = primitive.get_if<primitive::Map>()) {
    for (const Instruction& instruction : map->expression.code)
      mix(std::bit_cast<uint64_t>(instruction.constant));
  }
  return hash;
}

}  // namespace

bool ConstantCache::worth_keeping(size_t result_bytes, size_t source_bytes) {
  return result_bytes <= 4 * source_bytes + (size_t{256} << 10);
}

const Tensors& ConstantCache::fold(const Primitive& primitive, std::span<const Tensor> inputs,
                                   Retained& retained) {
  return find_or_compute(primitive, Order::any, inputs, retained);
}

const Tensor& ConstantCache::in_order(const Tensor& tensor, Order order, Retained& retained) {
  return find_or_compute(primitive::Cast{tensor.dtype()}, order, {&tensor, 1}, retained)[0];
}

const Tensors& ConstantCache::find_or_compute(const Primitive& primitive, Order order,
                                              std::span<const Tensor> inputs, Retained& retained) {
  const uint64_t hash = hash_of(primitive, inputs);
  for (auto [at, end] = folded_.equal_range(hash); at != end; ++at) {
    const Folded& entry = *at->second;
    const auto same = [](const Identity& identity, const Tensor& tensor) { return identity.is(tensor); };
    if (entry.order == order && entry.primitive == primitive &&
        std::equal(entry.inputs.begin(), entry.inputs.end(), inputs.begin(), inputs.end(), same)) {
      retained.push_back(at->second);
      return entry.outputs;
    }
  }
  Tensors outputs = order == Order::any ? execute(device_, primitive, inputs, Use::weights)
                                        : Tensors{ebb::in_order(device_, inputs[0], order, Use::weights)};
  const auto entry = std::make_shared<const Folded>(
      Folded{primitive, order, std::vector<Identity>(inputs.begin(), inputs.end()), std::move(outputs)});
  folded_.emplace(hash, entry);
  retained.push_back(entry);
  return entry->outputs;
}

const Block& ConstantCache::packed(const Primitive& primitive, const Kernel& kernel, const Tensor& source,
                                   Retained& retained) {
  const Packing& packing = kernel.packing;
  for (auto [at, end] = packed_.equal_range(source.storage->id()); at != end; ++at) {
    if (at->second->format != packing.format || !at->second->source.is(source)) continue;
    retained.push_back(at->second);
    return at->second->block;
  }
  Block block(packing.bytes, Use::packed, device_.location());
  packing.pack(primitive, kernel, source.view(), block.data());
  const auto entry = std::make_shared<const Packed>(
      Packed{Identity(source), source.storage, packing.format, std::move(block)});
  packed_.emplace(source.storage->id(), entry);
  retained.push_back(entry);
  return entry->block;
}

void ConstantCache::collect(Keep keep) {
  std::erase_if(folded_, [](const auto& entry) { return entry.second.use_count() == 1; });
  std::erase_if(packed_, [&](const auto& entry) {
    if (entry.second.use_count() > 1) return false;
    const auto storage = entry.second->storage.lock();
    if (keep == Keep::nothing || !storage) return true;
    // Counted in bytes, since one storage may hold many weights, as an RNN's does.
    size_t covered = 0;
    for (auto [at, end] = packed_.equal_range(entry.first); at != end; ++at) {
      covered += at->second->source.layout.bytes();
    }
    return covered > 2 * storage->size();
  });
}

}  // namespace ebb
