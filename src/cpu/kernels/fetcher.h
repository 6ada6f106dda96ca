// Fetches memory that a later product reads, a little between each two tiles of the present one.
#pragma once

#include "cpu/kernels/tile.h"

namespace ebb::cpu::EBB_ISA {

inline constexpr int64_t line_floats = 16;

// Fetches runs into the second-level cache in `steps` even portions, four lines at a time.
class Fetcher {
 public:
  EBB_INLINE Fetcher(const Runs& runs, int64_t steps) : run_(reinterpret_cast<uintptr_t>(runs.data)) {
    if (runs.count <= 0) return;
    const bool joined = runs.pitch == runs.length;
    left_ = joined ? 1 : runs.count;
    length_ = (joined ? runs.count * runs.length : runs.length) * sizeof(float);
    pitch_ = runs.pitch * sizeof(float);
    portion_ = (left_ * static_cast<int64_t>((length_ + stretch - 1) / stretch) + steps - 1) / steps;
  }

  EBB_INLINE void step() {
    for (int64_t i = portion_; i > 0 && left_ > 0; --i) {
      Lookahead ahead{run_ + at_, 64};
      EBB_UNROLL for (uintptr_t done = 0; done < stretch; done += 64) ahead.fetch();
      at_ += stretch;
      if (at_ < length_) continue;
      at_ = 0;
      run_ += pitch_;
      --left_;
    }
  }

 private:
  static constexpr uintptr_t stretch = 256;

  uintptr_t run_;
  uintptr_t at_ = 0;
  uintptr_t length_ = 0;
  uintptr_t pitch_ = 0;
  int64_t left_ = 0;
  int64_t portion_ = 0;
};

}  // namespace ebb::cpu::EBB_ISA
