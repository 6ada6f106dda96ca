#include "kvstore/store.h"

#include <algorithm>
#include <cctype>

#include "cpu/device.h"
#include "runtime/deferred.h"
#include "trace/arrays.h"
#include "trace/sparse.h"
#include "trace/tracer.h"

namespace ebb::kvstore {
namespace {

std::string describe(const Key& key) {
  const int* number = std::get_if<int>(&key);
  return number != nullptr ? text("key {}", *number) : text("key {}", quote(std::get<std::string>(key)));
}

bool has(std::string_view type, std::string_view word) { return type.find(word) != std::string_view::npos; }

void check_shape(const Item& item, const Array& stored) {
  if (item.array.shape() == stored.shape()) return;
  fail("{} has shape {}, but the array given for it has shape {}", describe(item.key), stored.shape(),
       item.array.shape());
}

Value quantize(const Value& gradient, const Array& residual, double threshold) {
  const Value total = gradient + Value(residual.read());
  Value sent = ((total >= threshold) - (total <= -threshold)) * threshold;
  residual.write(Value(total - sent).tensor());
  return sent;
}

// `residuals` has an array for each part if there is a threshold.
Value add_up(std::span<const Array> parts, std::span<const Array> residuals,
             std::optional<double> threshold) {
  const EagerTracer tracer(cpu_device());
  if (std::ranges::all_of(parts, &Array::is_sparse)) {
    Values terms;
    for (const Array& part : parts) terms.push_back(cast_stored(part.value(), parts[0].dtype()));
    return sparse_sum(terms);
  }
  Value total;
  for (size_t i = 0; i < parts.size(); ++i) {
    Value part = cast(Value(parts[i].read()), parts[0].dtype());
    if (threshold) part = quantize(part, residuals[i], *threshold);
    total = total ? Value(total + part) : part;
  }
  return total;
}

}  // namespace

struct Store::Group {
  Key key;
  Entry entry;
  std::vector<Array> parts;
};

Store::Store(std::string type) : type_(std::move(type)) {
  for (char& letter : type_) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (has(type_, "nccl"))
    fail(ErrorKind::not_implemented, "the KVStore type {} is not implemented. Use 'device'", quote(type_));
  // MXNet quirk: every other name means a local store.
  if (!has(type_, "dist")) return;
  if (has(type_, "async")) refuse_parameter_servers(text("the KVStore type {}", quote(type_)));
  workers_.emplace();
}

void Store::check_kind(const Key& key) const {
  if (entries_.empty() || entries_.begin()->first.index() == key.index()) return;
  fail("{} is of the wrong kind: a store's keys are all numbers or all strings", describe(key));
}

Store::Entry& Store::entry_of(const Key& key) {
  check_kind(key);
  const auto found = entries_.find(key);
  if (found == entries_.end())
    fail("{} has not been initialized. Call init or broadcast first", describe(key));
  return found->second;
}

Context Store::home_for(const Array& first) const {
  return has(type_, "device") ? Context::at(first.context().location()) : Context();
}

void Store::initialize(std::span<const Item> items) {
  // Arrays are read, and dropped, outside the lock: the end of a borrowed array is a callback.
  std::vector<Array> copies;
  for (const Item& item : items) {
    const Value own = item.array.value();
    copies.emplace_back(workers_ ? workers_->from_first(describe(item.key), own) : own, home_for(item.array));
  }
  const std::scoped_lock lock(mutex_);
  std::set<Key> seen;
  for (const Item& item : items) {
    check_kind(item.key);
    if (entries_.contains(item.key) || !seen.insert(item.key).second) {
      fail("{} is initialized twice. Call init or broadcast once for each key", describe(item.key));
    }
  }
  for (size_t i = 0; i < items.size(); ++i) {
    const int* number = std::get_if<int>(&items[i].key);
    entries_.emplace(items[i].key,
                     Entry{number != nullptr ? *number : static_cast<int>(entries_.size()), copies[i]});
  }
}

std::vector<Store::Group> Store::group(std::span<const Item> items) {
  std::map<int, Group> by_number;
  for (const Item& item : items) {
    const Entry& entry = entry_of(item.key);
    check_shape(item, entry.value);
    require(item.array.storage() != StorageType::csr, "a csr array cannot be pushed to {}",
            describe(item.key));
    Group& same_key = by_number[entry.number];
    same_key.key = item.key;
    same_key.parts.push_back(item.array);
  }
  std::vector<Group> groups;
  for (auto& [number, same_key] : by_number) {
    Entry& entry = entry_of(same_key.key);
    while (threshold_ && entry.residuals.size() < same_key.parts.size()) {
      entry.residuals.push_back(Array::zeros(same_key.parts[0].type(), entry.value.context()));
    }
    same_key.entry = entry;
    groups.push_back(std::move(same_key));
  }
  return groups;
}

void Store::push(std::span<const Item> items) {
  std::unique_lock lock(mutex_);
  const std::vector<Group> groups = group(items);
  const std::optional<double> threshold = threshold_;
  lock.unlock();
  for (const auto& [key, entry, parts] : groups) {
    const Value sum = add_up(parts, entry.residuals, threshold);
    workers_ ? push_to_all(key, sum) : apply(key, sum);
  }
}

void Store::apply(const Key& key, const Value& sum) {
  std::unique_lock lock(mutex_);
  const Entry entry = entry_of(key);
  const Updater updater = updater_;
  lock.unlock();
  if (updater) {
    updater(key, entry.number, Array(sum, entry.value.context()), entry.value);
  } else if (storage_of(sum) == entry.value.storage()) {
    entry.value.assign(sum);
  } else {
    Array replacement = Array::zeros(entry.value.type(), entry.value.context(), storage_of(sum));
    replacement.assign(sum);
    replace(key, std::move(replacement));
  }
}

// An optimizer's settings and states are the front end's, which may change or save them between steps without
// a word to us. So updates are not deferred past the end of a step: the push that completes the last step's
// keys, or brings another.
void Store::push_to_all(const Key& key, const Value& own) {
  std::unique_lock lock(mutex_);
  const bool repeats = this_step_.contains(key);
  if (repeats) last_step_ = std::exchange(this_step_, {});
  this_step_.insert(key);
  const bool may_end_step = updater_ && (!last_step_.contains(key) || this_step_.size() >= last_step_.size());
  lock.unlock();
  // This bounds what is queued.
  if (repeats) deferred::finish_all();
  deferred::add([self = shared_from_this(), key, sum = workers_->start_sum(describe(key), own)] {
    self->apply(key, sum());
  });
  if (may_end_step) deferred::finish_all();
}

void Store::barrier() const {
  if (!workers_) return;
  deferred::finish_all();
  workers_->barrier();
}

void Store::replace(const Key& key, Array value) {
  const std::scoped_lock lock(mutex_);
  std::swap(entry_of(key).value, value);
}

std::vector<Array> Store::stored_arrays(std::span<const Item> items) {
  std::vector<Array> sources;
  const std::scoped_lock lock(mutex_);
  for (const Item& item : items) {
    sources.push_back(entry_of(item.key).value);
    check_shape(item, sources.back());
  }
  return sources;
}

void Store::deliver(std::span<const Item> items,
                    void (*copy)(const Array& stored, const Array& destination)) {
  const std::vector<Array> sources = stored_arrays(items);
  for (size_t i = 0; i < items.size(); ++i) {
    const Item& item = items[i];
    if (workers_ && deferred::has_work()) {
      deferred::add(
          [self = shared_from_this(), item, copy] { copy(self->stored_arrays({&item, 1})[0], item.array); },
          {&item.array, 1});
    } else {
      copy(sources[i], item.array);
    }
  }
}

void Store::pull(std::span<const Item> items) {
  deliver(items, [](const Array& stored, const Array& destination) {
    if (!destination.is_sparse()) destination.write(stored.read());
  });
}

void Store::pull_with_sparse(std::span<const Item> items) {
  deliver(items, [](const Array& stored, const Array& destination) { destination.assign(stored.value()); });
}

void Store::pull_rows(std::span<const Item> items, std::span<const Array> rows) {
  deferred::finish_all();
  const std::vector<Array> sources = stored_arrays(items);
  const EagerTracer tracer(cpu_device());
  std::vector<IndexList> lists;
  for (size_t i = 0; i < items.size(); ++i) {
    require(items[i].array.storage() == StorageType::row_sparse,
            "rows of {} can be pulled only into a row_sparse array, but this one has {} storage",
            describe(items[i].key), items[i].array.storage());
    const IndexList& list = lists.emplace_back(distinct(host_indices(rows[i].value())));
    if (!list.empty() && (list.front() < 0 || list.back() >= sources[i].shape()[0])) {
      fail("{} has shape {}, and so no row {}", describe(items[i].key), sources[i].shape(),
           list.front() < 0 ? list.front() : list.back());
    }
  }
  for (size_t i = 0; i < items.size(); ++i) {
    const Value source = sources[i].value();
    items[i].array.assign(
        from_places(StorageType::row_sparse, source.shape(), lists[i], rows_at(source, lists[i])));
  }
}

void Store::set_updater(Updater updater) {
  deferred::finish_all();
  const std::scoped_lock lock(mutex_);
  updater_ = std::move(updater);
}

void Store::compress_to_two_bits(double threshold) {
  require(threshold > 0, "the threshold of gradient compression is {}, but must be positive", threshold);
  const std::scoped_lock lock(mutex_);
  // MXNet quirk: other stores accept the setting and ignore it.
  if (has(type_, "device") || workers_) threshold_ = threshold;
}

}  // namespace ebb::kvstore
