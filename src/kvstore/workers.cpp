#include "kvstore/workers.h"

#include "base/setting.h"
#include "cpu/device.h"
#include "kvstore/mpi/job.h"
#include "trace/arrays.h"
#include "trace/devices.h"
#include "trace/sparse.h"
#include "trace/tracer.h"

namespace ebb::kvstore {
namespace {

using Kind = mpi::Exchange::Kind;

mpi::Job& join_job() {
  for (const char* name : {"DMLC_ROLE", "DMLC_PS_ROOT_URI", "DMLC_NUM_SERVER"}) {
    if (!setting(name).empty()) refuse_parameter_servers(text("a launch that sets {}", name));
  }
  return mpi::Job::join();
}

std::string action(std::string_view verb, const std::string& subject, const Value& x) {
  return text("{} {} ({}{} of shape {})", verb, subject, x.sparse() ? text("{} ", storage_of(x)) : "",
              x.dtype(), x.shape());
}

// The program may write to exposed memory while it is on its way.
Tensor snapshot(const Value& x) { return Array(row_major_on_host(x.tensor())).read_to_host(); }

Value typed(Tensor bytes, const TensorType& type) {
  if (!bytes) return Value(Tensor::empty(type));
  bytes.layout = Layout::row_major(type);
  return Value(std::move(bytes));
}

// Sparse arrays on their way from the ranks that give one.
class SparseGather {
 public:
  SparseGather(mpi::Job& job, const std::string& what, const Value& own, bool gives)
      : job_(job),
        type_(own.type()),
        storage_(storage_of(own)),
        values_shape_(stored_values(own).shape()),
        places_(job.start(Kind::gather, what, gives ? index_tensor(stored_places(own)) : Tensor())),
        values_(job.start(Kind::gather, what, gives ? snapshot(stored_values(own)) : Tensor())) {}

  Value sum() const {
    const std::vector<Tensor> places = job_.wait(places_);
    const std::vector<Tensor> values = job_.wait(values_);
    const EagerTracer tracer(cpu_device());
    Values terms;
    for (size_t rank = 0; rank < places.size(); ++rank) {
      if (!places[rank]) continue;
      const IndexSpan list(places[rank].as<int64_t>(), places[rank].bytes() / sizeof(int64_t));
      terms.push_back(
          from_places(storage_, type_.shape, list,
                      typed(values[rank], {values_shape_.with(0, std::ssize(list)), type_.dtype})));
    }
    return terms.empty() ? sparse_zeros(type_, storage_) : sparse_sum(terms);
  }

 private:
  mpi::Job& job_;
  TensorType type_;
  StorageType storage_;
  Shape values_shape_;
  mpi::Job::Ticket places_;
  mpi::Job::Ticket values_;
};

}  // namespace

void refuse_parameter_servers(std::string_view what) {
  fail(ErrorKind::not_implemented,
       "{} needs parameter servers, and Ebbnet has none. Use the KVStore 'dist_sync', and start only the "
       "workers, with no DMLC_ variables: mpirun -n 4 python train.py",
       what);
}

Workers::Workers() : job_(join_job()) {}
bool Workers::exist() { return mpi::Job::is_joined(); }
int Workers::rank() const { return job_.rank(); }
int Workers::count() const { return job_.size(); }

void Workers::barrier() const { job_.wait(job_.start(Kind::gather, "waits at a barrier")); }

Value Workers::from_first(const std::string& subject, const Value& own) const {
  const EagerTracer tracer(cpu_device());
  const std::string what = action("initializes", subject, own);
  if (own.sparse()) return SparseGather(job_, what, own, rank() == 0).sum();
  return typed(job_.wait(job_.start(Kind::gather, what, rank() == 0 ? snapshot(own) : Tensor()))[0],
               own.type());
}

std::function<Value()> Workers::start_sum(const std::string& subject, const Value& own) const {
  const EagerTracer tracer(cpu_device());
  const std::string what = action("pushes", subject, own);
  if (own.sparse()) return [gather = SparseGather(job_, what, own, true)] { return gather.sum(); };
  const DType dtype = own.dtype();
  const DType wide = size_of(dtype) >= sizeof(float) ? dtype
                     : is_float(dtype)               ? DType::float32
                                                     : DType::int32;
  return [&job = job_, dtype, ticket = job_.start(Kind::sum, what, snapshot(cast(own, wide)))] {
    const Value total(job.wait(ticket)[0]);
    const EagerTracer on_host(cpu_device());
    return cast(total, dtype);
  };
}

}  // namespace ebb::kvstore
