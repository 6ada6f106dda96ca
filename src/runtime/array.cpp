#include "runtime/array.h"

#include <pthread.h>

#include <cstring>
#include <mutex>
#include <vector>

#include "base/immortal.h"
#include "runtime/sparse_buffer.h"
#include "trace/devices.h"

namespace ebb {

class Array::Failure {
 public:
  explicit Failure(Error cause) : error(std::move(cause)) {}

  const Error error;
  std::atomic<bool> raised = false;
};

struct Array::Buffer {
  Buffer(Tensor&& initial, int64_t count) : tensor(std::move(initial)), elements(count) {}

  bool is_pinned() const { return tensor && tensor.storage->is_exposed(); }

  // Gives the buffer row-major elements that nothing else reads. Without `keep` they may be anything.
  void own(const TensorType& writer, Location location, bool keep) {
    if (is_pinned()) return;
    if (tensor && tensor.storage.use_count() == 1 && tensor.layout.has_order(Order::row_major)) {
      return tensor.storage->renew_id();
    }
    TensorType type = tensor ? TensorType(tensor.layout) : writer;
    if (type.shape.elements() != elements) type.shape = {elements};
    Tensor fresh = keep && !tensor ? Tensor::zeros(type, Use::arrays, location)
                                   : Tensor::empty(type, Use::arrays, location);
    if (keep && tensor) copy(tensor.view(), fresh.view());
    tensor = std::move(fresh);
  }

  std::mutex mutex;
  Tensor tensor;  // of any shape that has `elements`; without storage, all are zero
  const int64_t elements;
  std::unique_ptr<SparseBuffer> sparse;  // in place of the two above
  std::shared_ptr<Failure> failure;
  std::atomic<bool> has_ever_failed = false;  // spares most arrays the lock
  std::atomic<uint64_t> last_deferred_write = 0;
};

namespace {

// Failures that no read has raised yet, oldest first. Only the oldest few can ever be reported.
struct UnseenFailures {
  static constexpr size_t capacity = 8;

  std::mutex mutex;
  std::array<std::shared_ptr<Array::Failure>, capacity> oldest;
};

[[gnu::constructor]] void protect_failures_from_fork() {
  const auto unlock = [] { immortal<UnseenFailures>().mutex.unlock(); };
  pthread_atfork([] { immortal<UnseenFailures>().mutex.lock(); }, unlock, unlock);
}

Tensor copied(const Tensor& tensor, DType dtype, Location location) {
  Tensor result =
      Tensor::allocate(Layout::like({tensor.shape(), dtype}, tensor.layout), Use::arrays, location);
  copy(tensor.view(), result.view());
  return result;
}

// Whether an array may hold the tensor for good, rather than a copy.
bool is_keepable(const Tensor& tensor) {
  constexpr size_t slack = 1024;
  const size_t size = tensor.storage->size();
  return !tensor.storage->is_exposed() && (size <= slack || size <= 2 * tensor.bytes() + slack);
}

}  // namespace

Array::Array(Tensor tensor, Context context) : type_(tensor.layout), context_(context) {
  if (tensor.location() != context.location()) tensor = moved_to(context.location(), tensor);
  if (!is_keepable(tensor)) tensor = copied(tensor, dtype(), context.location());
  buffer_ = std::make_shared<Buffer>(std::move(tensor), type_.shape.elements());
}

Array::Array(const Value& value, Context context)
    : Array(value.sparse() ? zeros(value.type(), context, storage_of(value))
                           : Array(value.tensor(), context)) {
  if (is_sparse()) assign(value);
}

Array Array::zeros(const TensorType& type, Context context, StorageType storage) {
  require(type.shape.is_known(), "an array cannot have shape {}", type.shape);
  Array array;
  array.storage_ = storage;
  array.buffer_ = std::make_shared<Buffer>(Tensor(), array.is_sparse() ? 0 : type.shape.elements());
  if (array.is_sparse())
    array.buffer_->sparse = std::make_unique<SparseBuffer>(sparse_zeros(type, storage).sparse());
  array.type_ = type;
  array.context_ = context;
  return array;
}

Array Array::wrap(Tensor tensor, Context context) {
  Array array = zeros(tensor.layout, context);
  tensor.storage->expose();
  array.buffer_->tensor = std::move(tensor);
  return array;
}

void Array::require_dense(const char* action) const {
  if (is_sparse()) fail("a {} array cannot be {}. Convert it to default storage first", storage_, action);
}

SparseBuffer& Array::sparse_buffer() const {
  require(is_sparse(), "a dense array has no auxiliary arrays");
  return *buffer_->sparse;
}

Value Array::value() const {
  if (!is_sparse()) return Value(read());
  raise_failure();
  return buffer_->sparse->read();
}

void Array::assign(const Value& value) const {
  if (!is_sparse()) return write(value.tensor());
  if (value.shape() != shape()) {
    fail("a result of shape {} cannot be written to an array of shape {}", value.shape(), shape());
  }
  buffer_->sparse->write(value);
  const std::lock_guard lock(buffer_->mutex);
  buffer_->failure.reset();
}

void Array::write_rows(std::span<const int64_t> rows, const Tensor& values) const {
  if (rows.empty()) return;
  const Tensor converted = values.dtype() == dtype() ? moved_to({}, values) : copied(values, dtype(), {});
  if (is_sparse()) return buffer_->sparse->write_rows(rows, converted);
  update(false, [&](std::byte* elements) { copy_rows(converted, rows, elements); });
}

Tensor Array::read() const {
  if (is_sparse()) return value().tensor();
  std::unique_lock lock(buffer_->mutex);
  if (buffer_->failure) {
    lock.unlock();
    raise_failure();
    lock.lock();
  }
  Tensor& whole = buffer_->tensor;
  if (!whole) {
    Tensor zero = Tensor::zeros({Shape(), dtype()}, Use::arrays, context_.location());
    zero.layout = {type_, Dims(shape().size(), 0)};
    return zero;
  }
  if (first_ == 0 && whole.shape() == shape()) return whole;
  if (is_whole()) {
    if (auto layout = whole.layout.reshaped(shape()))
      return {whole.storage, whole.offset, std::move(*layout)};
  }
  whole = in_order(whole, Order::row_major);
  return {whole.storage, whole.offset + first_ * static_cast<int64_t>(size_of(dtype())),
          Layout::row_major(type_)};
}

Tensor Array::read_to_host() const { return row_major_on_host(read()); }

void Array::write(const Tensor& tensor) const {
  if (is_sparse()) return assign(Value(tensor));
  if (tensor.shape() != shape()) {
    fail("a result of shape {} cannot be written to an array of shape {}", tensor.shape(), shape());
  }
  const std::lock_guard lock(buffer_->mutex);
  const bool whole = is_whole();
  if (whole && !buffer_->is_pinned()) {
    const Location location = context_.location();
    buffer_->tensor = tensor.dtype() == dtype() && is_keepable(tensor) ? moved_to(location, tensor)
                                                                       : copied(tensor, dtype(), location);
  } else {
    // Exposed memory may overlap other exposed memory, whichever storage stands for it.
    const bool may_overlap = buffer_->is_pinned() && tensor.storage->is_exposed();
    const Tensor source = may_overlap ? copied(tensor, dtype(), {}) : tensor;
    buffer_->own(type_, context_.location(), true);
    const Layout layout = Layout::row_major(type_);
    copy(source.view(), {buffer_->tensor.data() + first_ * size_of(dtype()), &layout});
  }
  if (whole) buffer_->failure.reset();
}

void Array::update(bool whole, FunctionRef<void(std::byte* elements)> change) const {
  if (!is_sparse() && context_.location().is_host()) return update_in_place(whole, change);
  const Array on_host = whole ? zeros(type_) : Array(read());
  on_host.update_in_place(whole, change);
  write(on_host.read());
}

void Array::update_in_place(bool whole, FunctionRef<void(std::byte* elements)> change) const {
  const std::lock_guard lock(buffer_->mutex);
  const bool replaces_all = whole && is_whole();
  buffer_->own(type_, context_.location(), !replaces_all);
  change(buffer_->tensor.data() + first_ * size_of(dtype()));
  if (replaces_all) buffer_->failure.reset();
}

void Array::forget() const {
  const std::lock_guard lock(buffer_->mutex);
  if (!buffer_->is_pinned() && is_whole()) buffer_->tensor = {};
}

Tensor Array::expose() const {
  require_dense("lent as one block of memory");
  if (!context_.location().is_host()) {
    fail(ErrorKind::not_implemented,
         "an array on {} cannot be lent as a pointer or through DLPack. Copy it to the CPU first", context_);
  }
  raise_failure();
  const std::lock_guard lock(buffer_->mutex);
  buffer_->own(type_, context_.location(), true);
  const Tensor& whole = buffer_->tensor;
  whole.storage->expose();
  return {whole.storage, whole.offset + first_ * static_cast<int64_t>(size_of(dtype())),
          Layout::row_major(type_)};
}

void Array::move_to(std::shared_ptr<Storage> storage) const {
  require_dense("moved to shared memory");
  const std::lock_guard lock(buffer_->mutex);
  const Tensor& old = buffer_->tensor;
  Tensor moved{std::move(storage), 0,
               Layout::row_major(old ? TensorType(old.layout) : TensorType{{buffer_->elements}, dtype()})};
  require(moved.bytes() <= moved.storage->size(), "{} bytes cannot hold an array of {}",
          moved.storage->size(), moved.bytes());
  if (old) {
    copy(old.view(), moved.view());
  } else if (moved.bytes() > 0) {
    std::memset(moved.data(), 0, moved.bytes());
  }
  buffer_->tensor = std::move(moved);
}

std::atomic<uint64_t>& Array::last_deferred_write() const { return buffer_->last_deferred_write; }

bool Array::is_whole() const { return is_sparse() || shape().elements() == buffer_->elements; }

Array Array::view(int64_t first, const Shape& shape) const {
  if (is_sparse() && first == 0 && shape == type_.shape) {
    Array same = *this;
    same.history = {};
    return same;
  }
  require_dense("viewed in part, or under another shape");
  require(shape.is_known() && first >= 0 && first + shape.elements() <= type_.shape.elements(),
          "an array of shape {} has too few elements for a view of shape {}", type_.shape, shape);
  Array result;
  result.buffer_ = buffer_;
  result.first_ = first_ + first;
  result.type_ = {shape, dtype()};
  result.context_ = context_;
  return result;
}

std::shared_ptr<Array::Failure> Array::make_failure(const Error& error) {
  auto failure = std::make_shared<Failure>(error);
  auto& unseen = immortal<UnseenFailures>();
  decltype(unseen.oldest) previous;  // so that nothing is freed under the lock
  const std::lock_guard lock(unseen.mutex);
  previous.swap(unseen.oldest);
  size_t count = 0;
  for (const auto& earlier : previous) {
    if (earlier && !earlier->raised) unseen.oldest[count++] = earlier;
  }
  if (count < UnseenFailures::capacity) unseen.oldest[count] = failure;
  return failure;
}

void Array::set_failure(std::shared_ptr<Failure> failure) const {
  const std::lock_guard lock(buffer_->mutex);
  buffer_->failure = std::move(failure);
  buffer_->has_ever_failed = true;
}

std::shared_ptr<Array::Failure> Array::failure() const {
  if (!buffer_->has_ever_failed.load(std::memory_order_acquire)) return nullptr;
  const std::lock_guard lock(buffer_->mutex);
  return buffer_->failure && !buffer_->failure->raised ? buffer_->failure : nullptr;
}

void Array::raise_failure() const {
  std::unique_lock lock(buffer_->mutex);
  const std::shared_ptr<Failure> failure = std::move(buffer_->failure);
  lock.unlock();
  if (!failure || failure->raised.exchange(true)) return;
  // Having been told of a mistake, a program need not hear of its repeats when it waits for all arrays.
  auto& unseen = immortal<UnseenFailures>();
  decltype(unseen.oldest) repeats;
  {
    const std::lock_guard guard(unseen.mutex);
    for (size_t i = 0; i < repeats.size(); ++i) {
      auto& other = unseen.oldest[i];
      if (other && std::strcmp(other->error.what(), failure->error.what()) == 0) repeats[i].swap(other);
    }
  }
  throw Error(failure->error);
}

void Array::raise_any_failure() {
  auto& unseen = immortal<UnseenFailures>();
  decltype(unseen.oldest) failures;
  {
    const std::lock_guard lock(unseen.mutex);
    failures.swap(unseen.oldest);
  }
  const Failure* first = nullptr;
  for (const auto& failure : failures) {
    if (failure && !failure->raised.exchange(true) && first == nullptr) first = failure.get();
  }
  if (first != nullptr) throw Error(first->error);
}

}  // namespace ebb
