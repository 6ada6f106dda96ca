// Passes arrays between processes through shared memory.
#include <mxnet/c_api/exchange.h>
#include <unistd.h>

#include "base/limits.h"
#include "capi/arguments.h"
#include "capi/array.h"
#include "capi/boundary.h"
#include "capi/reply.h"
#include "io/shared_memory.h"
#include "trace/devices.h"

namespace ebb::capi {
namespace {

int share(const Array& array) {
  const Tensor tensor = array.read();
  const int existing = shared_descriptor(*tensor.storage);
  if (existing >= 0 && tensor.offset == 0) return existing;
  const std::shared_ptr<Storage> storage = make_shared_storage(tensor.bytes());
  if (array.context().kind == Context::Kind::shared && !tensor.storage->is_exposed() && array.is_whole()) {
    array.move_to(storage);
  } else {
    // A descriptor cannot name a part of an array, or another library's memory, so these travel as copies.
    const Layout layout = Layout::row_major(array.type());
    copy(tensor.view(), {storage->data(), &layout});
    Reply().keep(std::vector{storage});
  }
  return shared_descriptor(*storage);
}

template <class Dimension>
int open_shared(int descriptor, const Dimension* dims, int64_t rank, int dtype, NDArrayHandle* out,
                Caller caller = {}) {
  return guarded(caller, [&] {
    auto& handle = result_argument(out, "out");
    require(rank >= 0 && rank <= limits::rank, "argument 'ndim' is {}, but must be from 0 to {}", rank,
            limits::rank);
    Shape shape;
    for (const Dimension dim : array_argument(dims, static_cast<size_t>(rank), "shape")) shape.push_back(dim);
    require(shape.is_known(), "argument 'shape' has a negative dimension");
    const Layout layout = Layout::row_major({shape, dtype_from_code(dtype)});
    handle = issue_array(Array::wrap({open_shared_storage(descriptor, layout.bytes()), 0, layout},
                                     {Context::Kind::shared, 0}));
  });
}

}  // namespace
}  // namespace ebb::capi

using namespace ebb;
using namespace ebb::capi;

int MXNDArrayGetSharedMemHandle(NDArrayHandle handle, int* shared_pid, int* shared_id) {
  return guarded([&] {
    int& process = result_argument(shared_pid, "shared_pid");
    int& descriptor = result_argument(shared_id, "shared_id");
    descriptor = share(array_argument(handle));
    process = getpid();
  });
}

int MXNDArrayCreateFromSharedMem(int /*shared_pid*/, int shared_id, const uint32_t* shape, uint32_t ndim,
                                 int dtype, NDArrayHandle* out) {
  return open_shared(shared_id, shape, ndim, dtype, out);
}

int MXNDArrayCreateFromSharedMemEx(int /*shared_pid*/, int shared_id, const int* shape, int ndim, int dtype,
                                   NDArrayHandle* out) {
  return open_shared(shared_id, shape, ndim, dtype, out);
}
