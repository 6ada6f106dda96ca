#include "runtime/context.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "gpu/devices.h"
#include "trace/generator.h"

namespace ebb {

Context Context::from_code(int kind, int id) {
  const auto known = static_cast<Kind>(kind);
  require(known == Kind::cpu || known == Kind::gpu || known == Kind::pinned || known == Kind::shared,
          "'dev_type' is {}, which is not a device type", kind);
  // A negative number means the default device. Deep Java Library gives -1 for the CPU.
  id = std::max(id, 0);
  if (known == Kind::gpu) gpu::device(id);
  return {known, id};
}

namespace {

constexpr std::pair<std::string_view, Context::Kind> context_names[] = {
    {"cpu", Context::Kind::cpu},
    {"gpu", Context::Kind::gpu},
    {"cpu_pinned", Context::Kind::pinned},
    {"cpu_shared", Context::Kind::shared}};

}  // namespace

Context Context::parse(std::string_view name) {
  const size_t open = name.find('(');
  for (const auto& [word, kind] : context_names) {
    if (open == std::string_view::npos || name.substr(0, open) != word || !name.ends_with(')')) continue;
    int id = 0;
    const char* end = &name.back();
    if (std::from_chars(&name[open + 1], end, id).ptr == end) return from_code(static_cast<int>(kind), id);
  }
  fail("{} is not a context, such as 'cpu(0)'", quote(name));
}

std::string to_string(const Context& context) {
  const auto* entry = std::ranges::find(context_names, context.kind, [](const auto& e) { return e.second; });
  return text("{}({})", entry->first, context.id);
}

int Context::generator() const {
  return kind == Kind::gpu ? first_gpu_generator + id : id % first_gpu_generator;
}

}  // namespace ebb
