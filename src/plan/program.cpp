#include "plan/program.h"

namespace ebb {

void Program::count_readers() {
  for (Slot& slot : slots) slot.readers = 0;
  for (const int slot : outputs) ++slots[slot].readers;
  const auto is_read = [&](int slot) { return slots[slot].readers > 0; };
  for (size_t index = steps.size(); index-- > 0;) {
    Step& step = steps[index];
    step.removed = step.removed || std::ranges::none_of(step.outputs, is_read);
    if (step.removed) continue;
    for (const int input : step.inputs) ++slots[input].readers;
  }
}

}  // namespace ebb
