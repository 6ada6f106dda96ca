// The table of operators. It is filled while the library loads, and only read afterwards.
#include <algorithm>
#include <deque>
#include <map>

#include "base/immortal.h"
#include "ops/operator.h"

namespace ebb {
namespace {

struct Registry {
  std::deque<Operator> operators;
  std::map<std::string, const Operator*, std::less<>> by_name;
};

}  // namespace

Operator& register_operator(std::string name) {
  Operator& op = immortal<Registry>().operators.emplace_back();
  op.name = std::move(name);
  immortal<Registry>().by_name.emplace(op.name, &op);
  return op;
}

void register_alias(Operator& op, std::string alias) {
  immortal<Registry>().by_name.emplace(alias, &op);
  op.aliases.push_back(std::move(alias));
}

const Operator* find_operator(std::string_view name) {
  const auto& by_name = immortal<Registry>().by_name;
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

std::vector<const Operator*> all_operators() {
  std::vector<const Operator*> result;
  for (const Operator& op : immortal<Registry>().operators) result.push_back(&op);
  std::sort(result.begin(), result.end(),
            [](const Operator* a, const Operator* b) { return a->name < b->name; });
  return result;
}

}  // namespace ebb
