// Storage that several processes map. It has no name in /dev/shm, so it ends with its last user, however that
// process ends.
#pragma once

#include <memory>

#include "tensor/tensor.h"

namespace ebb {

// Filled with zeros.
std::shared_ptr<Storage> make_shared_storage(size_t bytes);

// Takes ownership of `descriptor`, unless another storage of this process has it already. Fails, and leaves
// the descriptor alone, if it does not name that much memory.
std::shared_ptr<Storage> open_shared_storage(int descriptor, size_t bytes);

// Valid while the storage lives. -1 if the storage cannot be passed on as it is.
int shared_descriptor(const Storage& storage);

}  // namespace ebb
