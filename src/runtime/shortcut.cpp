#include "runtime/shortcut.h"

#include <bit>

#include "base/immortal.h"
#include "cpu/device.h"
#include "ops/numpy_mode.h"
#include "plan/plan.h"
#include "runtime/array_call.h"
#include "runtime/autograd.h"

namespace ebb::shortcut {
namespace {

constexpr size_t most_inputs = 4;
constexpr int64_t most_elements = 4096;
constexpr size_t most_attribute_bytes = 256;
// Planning costs about as much as this many calls, and some calls never repeat.
constexpr int calls_before_planning = 4;

// All that a lowering may depend on, as words.
class Key {
 public:
  // Returns false if the call is too large to be worth remembering, or is not the CPU's.
  bool describe(const Operator& op, const Attributes& attributes, std::span<const Array> inputs,
                std::span<const Array> outputs) {
    add(reinterpret_cast<uintptr_t>(&op));
    add(inputs.size() << 3 | outputs.size() << 2 | (autograd::is_training() ? 2 : 0) |
        (numpy_shapes() ? 1 : 0));
    for (const std::span<const Array> arrays : {inputs, outputs}) {
      for (const Array& array : arrays) {
        if (!array || array.shape().elements() > most_elements || !array.context().location().is_host())
          return false;
        add(array.shape().size() << 8 | static_cast<size_t>(array.dtype()));
        for (const int64_t extent : array.shape()) add(static_cast<uint64_t>(extent));
      }
    }
    size_t bytes = 0;
    for (const auto& [name, value] : attributes) {
      bytes += name.size() + value.size();
      if (bytes > most_attribute_bytes) return false;
      add(name);
      add(value);
    }
    return true;
  }

  uint64_t hash() const { return hash_; }
  bool operator==(const Key&) const = default;

 private:
  void add(uint64_t word) {
    words_.push_back(word);
    hash_ = (std::rotl(hash_, 29) ^ word) * 0x9E3779B97F4A7C15U;
  }

  void add(std::string_view text) {
    add(text.size());
    for (size_t at = 0; at < text.size(); at += sizeof(uint64_t)) {
      uint64_t word = 0;
      for (const char letter : text.substr(at, sizeof word))
        word = word << 8 | static_cast<unsigned char>(letter);
      add(word);
    }
  }

  uint64_t hash_ = 0;
  SmallVector<uint64_t, 32> words_;
};

struct Known {
  Key key;
  std::unique_ptr<const Plan> plan;  // null for a call that is more than one kernel
};

struct Slot {
  // Nobody waits for it: a call that finds it taken goes the long way. That also makes fork() harmless.
  std::atomic_flag taken;
  std::unique_ptr<const Known> known;
  // The call that may replace the known one, if that is not used meanwhile.
  uint64_t rival = 0;
  int rival_calls = 0;
};

constexpr int slot_bits = 7;
using Slots = std::array<Slot, 1 << slot_bits>;

class Claim {
 public:
  explicit Claim(Slot& slot) : slot_(slot.taken.test_and_set(std::memory_order_acquire) ? nullptr : &slot) {}
  ~Claim() {
    if (slot_ != nullptr) slot_->taken.clear(std::memory_order_release);
  }
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;

  Slot* slot() const { return slot_; }

 private:
  Slot* slot_;
};

// Whether running the plan is just what the lowering does by itself, down to the result's strides.
bool is_one_kernel(const Plan& plan) {
  if (plan.steps().size() != 1 || plan.output_types()[0].shape.elements() > most_elements) return false;
  const Plan::Step& step = plan.steps()[0];
  const auto is_given = [&](int operand) { return plan.operands()[operand].space == Schedule::Space::input; };
  const bool copies_a_view = step.primitive.get_if<primitive::Cast>() != nullptr;
  return !copies_a_view && plan.activation_bytes() == 0 && std::ranges::all_of(step.inputs, is_given);
}

std::unique_ptr<const Plan> make_plan(std::span<const Array> inputs, Lower lower) {
  ConstantCache constants(cpu_device());
  Recorder recorder(constants, 4);
  Values values;
  for (const Array& input : inputs) values.push_back(recorder.add_input(input.type()));
  const Value result = lower(values);
  if (!result) return nullptr;
  auto plan = std::make_unique<const Plan>(recorder, std::span(&result, 1), constants);
  return is_one_kernel(*plan) ? std::move(plan) : nullptr;
}

const Plan* find_plan(Slot& slot, const Key& key, std::span<const Array> inputs, Lower lower) {
  if (!slot.known || slot.known->key != key) {
    slot.rival_calls = std::exchange(slot.rival, key.hash()) == key.hash() ? slot.rival_calls + 1 : 1;
    if (slot.rival_calls < calls_before_planning) return nullptr;
    slot.rival_calls = 0;
    slot.known = std::make_unique<const Known>(Known{key, make_plan(inputs, lower)});
  }
  slot.rival_calls = 0;
  return slot.known->plan.get();
}

bool run(const Plan& plan, std::span<const Array> inputs, std::vector<Array>& outputs) {
  SmallVector<Tensor, most_inputs> tensors;
  for (const Array& input : inputs) {
    if (input.failure()) return false;
    tensors.push_back(input.read());
    if (!tensors.back().layout.has_order(Order::row_major)) return false;
  }
  Tensor result = Tensor::empty(plan.output_types()[0]);
  const Block scratch = plan.scratch_bytes() > 0 ? Block(plan.scratch_bytes(), Use::arrays) : Block();
  plan.run(plan.steps()[0], {scratch.data(), tensors, {&result, 1}});
  if (outputs.empty()) {
    outputs.emplace_back(std::move(result), context_for_results(inputs[0]));
  } else {
    tensors.clear();
    outputs[0].write(result);
  }
  return true;
}

}  // namespace

bool try_call(const Operator& op, const Attributes& attributes, std::span<const Array> inputs,
              std::vector<Array>& outputs, Lower lower) {
  if (inputs.empty() || inputs.size() > most_inputs || outputs.size() > 1 || op.is_eager ||
      op.compares_memory || op.is_assignment || op.reads_destinations) {
    return false;
  }
  if (autograd::is_recording() && (!outputs.empty() || std::ranges::any_of(inputs, autograd::has_history)))
    return false;
  Key key;
  if (!key.describe(op, attributes, inputs, outputs)) return false;
  const Claim claim(immortal<Slots>()[key.hash() >> (64 - slot_bits)]);
  try {
    const Plan* plan = claim.slot() != nullptr ? find_plan(*claim.slot(), key, inputs, lower) : nullptr;
    return plan != nullptr && run(*plan, inputs, outputs);
  } catch (const Error&) {
    return false;  // the long way meets it again, and knows whether to raise it now
  }
}

void clear() noexcept {
  for (Slot& slot : immortal<Slots>()) {
    if (const Claim claim(slot); claim.slot() != nullptr) slot.known.reset();
  }
}

}  // namespace ebb::shortcut
