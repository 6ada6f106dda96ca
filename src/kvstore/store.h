// MXNet's KVStore: it sums gradients, and may apply an optimizer to the weights it holds.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "kvstore/workers.h"
#include "runtime/array.h"

namespace ebb::kvstore {

using Key = std::variant<int, std::string>;

struct Item {
  Key key;
  Array array;
};

// Changes `stored` in place. For a key that is a string, `number` counts the keys that came before it.
using Updater = std::function<void(const Key& key, int number, const Array& sum, const Array& stored)>;

// Any thread may call any function. Each checks all of its items before it changes anything. A distributed
// store defers the work of a push, and of a pull after it, as runtime/deferred.h describes.
class Store : public std::enable_shared_from_this<Store> {
 public:
  explicit Store(std::string type);

  const std::string& type() const { return type_; }
  int rank() const { return workers_ ? workers_->rank() : 0; }
  int worker_count() const { return workers_ ? workers_->count() : 1; }
  void barrier() const;

  void initialize(std::span<const Item> items);
  // A key may come several times, once for each copy of a model.
  void push(std::span<const Item> items);
  // MXNet quirk: this passes over sparse destinations, as they usually want only some rows.
  void pull(std::span<const Item> items);
  void pull_with_sparse(std::span<const Item> items);
  // Gives each row-sparse destination those rows that its array of indices names, in any shape and order.
  void pull_rows(std::span<const Item> items, std::span<const Array> rows);

  void set_updater(Updater updater);
  // From now on each pushed element counts as -threshold, 0 or threshold, and the rest waits for later
  // pushes.
  void compress_to_two_bits(double threshold);

 private:
  struct Entry {
    int number = 0;
    Array value;
    std::vector<Array> residuals;  // what compression has held back, for each copy
  };
  struct Group;

  std::vector<Array> stored_arrays(std::span<const Item> items);
  void apply(const Key& key, const Value& sum);
  void push_to_all(const Key& key, const Value& own);
  // `copy` is given each item's stored array and its destination.
  void deliver(std::span<const Item> items, void (*copy)(const Array& stored, const Array& destination));
  void replace(const Key& key, Array value);

  // These need the lock.
  // A 'device' store keeps a key's value, and updates it, where its first array was.
  Context home_for(const Array& first) const;
  void check_kind(const Key& key) const;
  Entry& entry_of(const Key& key);
  std::vector<Group> group(std::span<const Item> items);

  std::string type_;
  std::mutex mutex_;
  std::map<Key, Entry> entries_;
  Updater updater_;
  std::optional<double> threshold_;
  std::optional<Workers> workers_;
  std::set<Key> last_step_;  // the keys that were pushed in it
  std::set<Key> this_step_;
};

}  // namespace ebb::kvstore
