#include "report/frames.h"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>

namespace ebb::watch {
namespace {

using Names = std::initializer_list<std::string_view>;

bool is_any(std::string_view name, Names names) { return std::ranges::find(names, name) != names.end(); }

bool starts_with_any(std::string_view name, Names prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// From the least telling to the most.
enum class Role : uint8_t { plumbing, support, own };

bool is_allocator(std::string_view function) {
  return is_any(function, {"malloc", "calloc", "realloc", "reallocarray", "memalign", "posix_memalign",
                           "valloc", "aligned_alloc", "mmap", "mmap64", "mremap", "brk", "sbrk", "os::malloc",
                           "os::realloc", "AllocateHeap", "ReallocateHeap"}) ||
         starts_with_any(function,
                         {"operator new", "ebb::slab::", "ebb::Block::", "ebb::charge_and_obtain",
                          "__gnu_cxx::new_allocator", "std::__new_allocator", "std::allocator", "PyMem_",
                          "_PyMem_", "pymalloc_", "_PyObject_Arena", "PyObject_Malloc", "PyObject_Calloc",
                          "PyObject_Realloc", "_PyObject_Malloc", "_PyObject_Calloc", "_PyObject_Realloc"});
}

// Frames that only pass a call on, or start a thread.
bool is_dispatch(std::string_view function) {
  return is_any(function, {"_start", "start_thread", "clone", "clone3", "__clone", "__clone3", "Py_RunMain",
                           "Py_BytesMain", "thread_native_entry", "thread_entry", "Thread::call_run"}) ||
         starts_with_any(function, {"__libc_start",
                                    "ebb::FunctionRef",
                                    "ebb::capi::guarded",
                                    "_PyEval_",
                                    "PyEval_",
                                    "PyObject_Call",
                                    "_PyObject_Call",
                                    "PyObject_Vectorcall",
                                    "_PyObject_Vectorcall",
                                    "_PyObject_MakeTpCall",
                                    "_PyFunction_Vectorcall",
                                    "PyRun_",
                                    "_PyRun_",
                                    "pymain_",
                                    "JavaCalls::",
                                    "JavaThread::",
                                    "jni_invoke_",
                                    "jni_Call",
                                    "Reflection::invoke",
                                    "JVM_InvokeMethod"});
}

Role role_of(const NativeFrame& frame) {
  const std::string function = short_function(frame.function);
  const std::string_view module = file_name(frame.module);
  // Code in no module was made by a compiler at run time, and the managed stack names it.
  if (function.empty() && module.empty()) return Role::plumbing;
  if (is_allocator(function) || is_dispatch(function) || module.starts_with("libjli.")) return Role::plumbing;
  const bool in_support =
      starts_with_any(module, {"python", "libpython", "_ctypes.", "_cffi_backend.", "libffi", "libc.so",
                               "libc-2.", "libpthread", "libstdc++", "libc++", "ld-linux"});
  if (function.empty() && (in_support || module == "libjvm.so")) return Role::plumbing;
  return in_support || starts_with_any(function, {"std::", "__gnu_cxx::"}) ? Role::support : Role::own;
}

// The length of an operator's name at the start of `rest`, whose brackets open nothing; or zero.
size_t operator_length(std::string_view rest) {
  constexpr std::string_view keyword = "operator";
  if (!rest.starts_with(keyword)) return 0;
  for (const std::string_view sign : {"()", "[]", " new[]", " delete[]", "<=>", "<<=", ">>=", "->*", "<<",
                                      ">>", "<=", ">=", "->", "<", ">", " "}) {
    if (rest.substr(keyword.size()).starts_with(sign)) return keyword.size() + sign.size();
  }
  return 0;
}

}  // namespace

std::string short_function(std::string_view demangled) {
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  std::string name;
  int depth = 0;
  bool has_parameters = false;
  for (std::string_view rest = demangled; !rest.empty();) {
    size_t length = 1;
    const char letter = rest.front();
    if (rest.starts_with(anonymous)) {
      length = anonymous.size();
    } else if (const size_t sign = operator_length(rest); sign > 0) {
      length = sign;
      if (depth == 0) name += rest.substr(0, sign);
    } else if (letter == '<' || letter == '(' || letter == '[') {
      has_parameters |= depth == 0 && letter == '(' && !name.empty();
      ++depth;
    } else if (letter == '>' || letter == ')' || letter == ']') {
      depth = std::max(depth - 1, 0);
    } else if (depth == 0 && letter == ' ' && has_parameters) {
      // A qualifier, such as "const".
      length = std::min(rest.find_first_not_of("abcdefghijklmnopqrstuvwxyz&", 1), rest.size());
    } else if (depth == 0 && letter == ' ' && name.find("operator") == std::string::npos) {
      name.clear();  // It was the return type.
    } else if (depth == 0) {
      name += letter;
    }
    rest.remove_prefix(length);
  }
  name.erase(name.find_last_not_of(' ') + 1);
  // Only a C++ signature has anything to drop.
  return has_parameters && depth == 0 && !name.empty() ? name : std::string(demangled);
}

std::string full_text(const NativeFrame& frame) {
  std::string result = frame.function;
  const auto add = [&](const std::string& part) { result += result.empty() ? part : " " + part; };
  if (!frame.module.empty()) {
    add(fmt::format("({}+{:#x})", frame.module, frame.offset));
  } else if (result.empty()) {
    add(fmt::format("({:#x})", frame.offset));
  }
  if (!frame.source.empty()) add(frame.source);
  return result;
}

std::string short_text(const NativeFrame& frame) {
  if (!frame.function.empty()) return short_function(frame.function);
  if (frame.module.empty()) return fmt::format("{:#x}", frame.offset);
  return fmt::format("{}+{:#x}", file_name(frame.module), frame.offset);
}

std::string short_text(const std::string& managed_frame) {
  const size_t open = managed_frame.find(" (");
  const size_t slash = managed_frame.rfind('/');
  if (open == std::string::npos || slash == std::string::npos || slash < open) return managed_frame;
  return managed_frame.substr(0, open + 2) + managed_frame.substr(slash + 1);
}

std::vector<size_t> telling_frames(const std::vector<NativeFrame>& stack) {
  std::vector<Role> roles(stack.size());
  std::ranges::transform(stack, roles.begin(), role_of);
  const auto best = std::ranges::max_element(roles);
  std::vector<size_t> frames;
  for (size_t i = 0; i < stack.size(); ++i) {
    const bool continues_run = !frames.empty() && stack[i].function.empty() &&
                               stack[frames.back()].function.empty() &&
                               stack[i].module == stack[frames.back()].module;
    if (roles[i] == *best && !continues_run) frames.push_back(i);
  }
  return frames;
}

std::string without_package(const std::string& managed_frame) {
  const size_t method = managed_frame.rfind('.', managed_frame.find(" ("));
  if (method == 0 || method == std::string::npos) return managed_frame;
  return managed_frame.substr(managed_frame.rfind('.', method - 1) + 1);
}

size_t own_caller(const std::vector<std::string>& managed_stack) {
  // The package of a native method is a library's binding.
  std::string binding;
  if (!managed_stack.empty() && managed_stack[0].ends_with("(Native Method)")) {
    binding = managed_stack[0].substr(0, managed_stack[0].size() - without_package(managed_stack[0]).size());
  }
  const auto own = std::ranges::find_if(managed_stack, [&](const std::string& frame) {
    return !starts_with_any(frame, {"java.", "javax.", "jdk.", "sun.", "com.sun.", "scala.", "kotlin."}) &&
           (binding.empty() || !frame.starts_with(binding)) && !frame.ends_with("(Native Method)") &&
           frame.find("/lib/python") == std::string::npos && frame.find("(<frozen ") == std::string::npos;
  });
  return own == managed_stack.end() ? 0 : own - managed_stack.begin();
}

bool is_jni_entry(const NativeFrame& frame) { return frame.function.starts_with("Java_"); }

}  // namespace ebb::watch
