// Decides what applying a primitive means on this thread: executing it, recording it, or finding its type.
#pragma once

#include "tensor/device.h"
#include "trace/generator.h"
#include "trace/value.h"

namespace ebb {

// A tracer is current on its thread from its construction to its destruction. They nest.
class Tracer {
 public:
  Tracer();
  virtual ~Tracer();
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;

  static Tracer& current();

  virtual Values apply(Primitive primitive, std::span<const Value> inputs) = 0;

  // Whether what is applied now can be differentiated later.
  virtual bool is_taping() const { return false; }
  // Each random array of one call, or of one run of a plan, is a stream under the same key.
  virtual Value random_key() = 0;
  virtual int64_t next_random_stream() { return random_streams_++; }

 protected:
  // The tracer that was current when this one was made.
  Tracer& outer() const { return *outer_; }

 private:
  Tracer* outer_;
  int64_t random_streams_ = 0;
};

// A primitive runs on the tracer's device, unless it has inputs on a GPU, which it then follows. Inputs that
// lie elsewhere are copied. So a backward pass may cross devices as its forward pass did.
class EagerTracer final : public Tracer {
 public:
  // The key is drawn from the generator numbered `generator`, when it is first needed.
  explicit EagerTracer(const Device& device, int generator = 0) : device_(device), generator_(generator) {}
  EagerTracer(const Device& device, const RandomKey& key) : device_(device), key_(key) {}

  Values apply(Primitive primitive, std::span<const Value> inputs) override;
  Value random_key() override;

 private:
  const Device& device_;
  int generator_ = 0;
  std::optional<RandomKey> key_;
};

// Computes shapes and types only, so that a lowering can serve as its operator's inference rule.
class TypeTracer final : public Tracer {
 public:
  Values apply(Primitive primitive, std::span<const Value> inputs) override;
  Value random_key() override;
};

TensorTypes output_types(const Primitive& primitive, std::span<const Value> inputs);

// Applies a primitive that has one output, through the current tracer.
Value apply(Primitive primitive, std::span<const Value> inputs);
Value apply(Primitive primitive, std::initializer_list<Value> inputs);

}  // namespace ebb
