#include "ops/catalog.h"

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "base/error.h"
#include "base/immortal.h"
#include "ops/mxnet_names.h"

namespace ebb {
namespace {

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of(separators), text.size());
    if (end > 0) parts.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

// It is made on first use, when every file has registered its operators, and only read afterwards.
class Catalog {
 public:
  Catalog() : operators(all_operators()) {
    for (const Operator* op : operators) {
      by_name.emplace(op->name, op);
      for (const std::string& alias : op->aliases) by_name.emplace(alias, op);
    }
    for (const std::string_view word : split(mxnet_operator_names(), " \n")) add(word);
    std::ranges::sort(operators, {}, &Operator::name);
    by_address.assign(operators.begin(), operators.end());
    std::ranges::sort(by_address);
    names.reserve(by_name.size());
    for (const auto& [name, op] : by_name) names.push_back(name.c_str());
  }

  std::vector<const Operator*> operators;
  std::vector<const void*> by_address;
  std::map<std::string, const Operator*, std::less<>> by_name;
  std::vector<const char*> names;

 private:
  void add(std::string_view word) {
    const size_t colon = word.find(':');
    const std::vector<std::string_view> spellings = split(word.substr(0, colon), "=");
    const Operator* op = find_operator(spellings[0]);
    if (op == nullptr) op = &add_stand_in(spellings[0], word.substr(colon + 1));
    for (const std::string_view spelling : spellings) by_name.emplace(spelling, op);
  }

  // Its arguments are all declared as text, so that a generated binding passes on whatever it is given.
  const Operator& add_stand_in(std::string_view name, std::string_view count_text) {
    Operator& op = stand_ins_.emplace_back();
    op.name = name;
    op.summary = "This operator is not implemented.";
    op.is_missing = true;
    op.make_params = [](const void* /*model*/) { return std::shared_ptr<void>(); };
    op.read_attributes = [&op](void* /*params*/, const Attributes& /*attributes*/) {
      fail(ErrorKind::not_implemented, "operator '{}' is not implemented in this library", op.name);
    };
    operators.push_back(&op);
    if (count_text == "*") {
      op.input_names = {"data[]"};
      return op;
    }
    int count = 0;
    parse_attribute(count_text, count);
    for (int i = 0; i < count; ++i) {
      if (std::cmp_equal(i, placeholders_.size())) placeholders_.push_back(text("arg{}", i));
      op.parameters.push_back({placeholders_[i].c_str(), "", "string", {}, 0, ignore});
    }
    return op;
  }

  static void ignore(const Parameter& /*self*/, std::string_view /*text*/, void* /*field*/) {}

  std::deque<Operator> stand_ins_;
  std::deque<std::string> placeholders_;
};

}  // namespace

const Operator* find_in_catalog(std::string_view name) {
  const auto& by_name = immortal<Catalog>().by_name;
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

const Operator* catalog_entry_at(const void* address) {
  const bool is_listed = std::ranges::binary_search(immortal<Catalog>().by_address, address);
  return is_listed ? static_cast<const Operator*>(address) : nullptr;
}

std::span<const Operator* const> catalog_operators() { return immortal<Catalog>().operators; }

std::span<const char* const> catalog_names() { return immortal<Catalog>().names; }

}  // namespace ebb
