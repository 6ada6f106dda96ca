// The tracer that records a program. What depends only on constants is computed instead, once.
#pragma once

#include "plan/program.h"
#include "trace/tracer.h"

namespace ebb {

// Every real value that it meets is taken to be constant.
class Recorder final : public Tracer {
 public:
  // `expected_steps` only saves reallocations.
  Recorder(ConstantCache& constants, size_t expected_steps);

  // The next input of the program. At run time it is row-major.
  Value add_input(const TensorType& type);
  // Tags the steps that follow.
  void set_origin(int origin) { origin_ = origin; }
  // Ends the first part of the program, which computes this many of the leading outputs. With more
  // `segments`, less of it is kept and more is computed twice.
  void pause(size_t early_outputs, int segments) {
    program_.segments = segments;
    program_.pause = static_cast<int>(program_.steps.size());
    program_.early_outputs = early_outputs;
  }
  // Whatever the caller needs to know about the plan each time it is used.
  void attach(std::shared_ptr<const void> notes) { program_.notes = std::move(notes); }

  Values apply(Primitive primitive, std::span<const Value> inputs) override;
  Value random_key() override;

  // Removes the steps that the outputs do not need, and counts each slot's readers. The recorder stays
  // current, so passes over the program can still compute with constants.
  Program& finish(std::span<const Value> outputs);

  // The value's slot, which is a new one for a constant.
  int slot_of(const Value& value);

 private:
  // Empty if the primitive should be recorded after all.
  Values fold(const Primitive& primitive, std::span<const Value> inputs, const TensorTypes& types);

  ConstantCache& constants_;
  Program program_;
  Value key_;
  int input_count_ = 0;
  int origin_ = Program::none;
};

}  // namespace ebb
