// MXNet's KVStore within one process: it sums gradients, and may apply an optimizer to the weights it holds.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "runtime/array.h"

namespace ebb::kvstore {

using Key = std::variant<int, std::string>;

struct Item {
  Key key;
  Array array;
};

// Changes `stored` in place. For a key that is a string, `number` counts the keys that came before it.
using Updater = std::function<void(const Key& key, int number, const Array& sum, const Array& stored)>;

// Any thread may call any function. Each checks all of its items before it changes anything.
class Store {
 public:
  // Fails for a type that needs other processes.
  explicit Store(std::string type);

  const std::string& type() const { return type_; }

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
};

}  // namespace ebb::kvstore
