// Reads CPython's frames in place. Its functions for that need the interpreter's lock, which ctypes has
// released, and they allocate. A thread's own frames cannot change while that thread is here.

#include <cstdlib>
#include <cstring>

#include "probe/managed.h"
#include "probe/names.h"

namespace ebb::watch::probe::python {
namespace {

constexpr int absent = -1;

// Offsets in CPython's structures, on a 64-bit machine.
struct Layout {
  int minor;
  int state_frame;    // in the thread state: the current frame, or the C frame that holds it
  int c_frame_frame;  // in the C frame
  int frame_previous, frame_code, frame_instruction, frame_owner;
  int code_name, code_file, code_instructions;
  int ascii_letters, other_letters;  // in a compact string
};

constexpr Layout layouts[] = {
    {8, 24, absent, 24, 32, 104, absent, 112, 104, absent, 48, 72},
    {9, 24, absent, 24, 32, 104, absent, 112, 104, absent, 48, 72},
    {10, 24, absent, 24, 32, 96, absent, 112, 104, absent, 48, 72},
    {11, 56, 8, 48, 32, 56, absent, 128, 112, 184, 48, 72},
    {12, 56, 0, 8, 0, 56, 70, 128, 112, 192, 40, 56},
    {13, 72, absent, 8, 0, 56, 70, 128, 112, 200, 40, 56},
};
constexpr int object_type = 8;
constexpr int object_size = 16;
constexpr int string_state = 32;
constexpr char owned_by_c_stack = 3;

constinit std::atomic<const Layout*> known_layout = nullptr;
int (*is_initialized)() = nullptr;
const char* (*this_thread_state)() = nullptr;
int (*line_at)(const char* code, int offset) = nullptr;
constinit const char* code_type = nullptr;

template <class T = const char*>
T field(const char* object, ptrdiff_t offset) {
  T value;
  std::memcpy(static_cast<void*>(&value), object + offset, sizeof value);
  return value;
}

void add_utf8(Text& text, uint32_t point) {
  const unsigned tail = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  constexpr std::array<uint32_t, 4> leads = {0, 0xc0, 0xe0, 0xf0};
  text << static_cast<char>(leads[tail] | point >> 6 * tail);
  for (unsigned i = tail; i-- > 0;) text << static_cast<char>(0x80U | (point >> 6 * i & 0x3fU));
}

// Keeps the end of a long one, which in a path says the most.
void add_string(Text& text, const Layout& layout, const char* string) {
  const auto state = field<uint32_t>(string, string_state);
  const unsigned width = state >> 2U & 7U;
  const bool compact = (state >> 5U & 1U) != 0;
  const bool ascii = (state >> 6U & 1U) != 0;
  if (!compact) {
    text << '?';
    return;
  }
  const char* letters = string + (ascii ? layout.ascii_letters : layout.other_letters);
  const auto length = field<ptrdiff_t>(string, object_size);
  constexpr ptrdiff_t longest = 280;
  for (ptrdiff_t i = length > longest ? length - longest : 0; i < length; ++i) {
    add_utf8(text, width == 1   ? field<uint8_t>(letters, i)
                   : width == 2 ? field<uint16_t>(letters, 2 * i)
                                : field<uint32_t>(letters, 4 * i));
  }
}

// In bytes, or negative if the frame has not begun.
ptrdiff_t instruction_offset(const Layout& layout, const char* frame, const char* code) {
  if (layout.code_instructions == absent) {
    return ptrdiff_t{field<int>(frame, layout.frame_instruction)} * (layout.minor == 10 ? 2 : 1);
  }
  const ptrdiff_t offset = field(frame, layout.frame_instruction) - (code + layout.code_instructions);
  return offset < 2 * field<ptrdiff_t>(code, object_size) ? offset : -1;
}

template <class T>
bool bind(T& target, void* handle, const char* name) {
  target = reinterpret_cast<T>(look_up(handle, name));
  return target != nullptr;
}

}  // namespace

void find(void* handle) {
  const char* (*get_version)() = nullptr;
  if (known_layout != nullptr || !bind(get_version, handle, "Py_GetVersion")) return;
  const char* version = get_version();
  // These two kinds of build have larger objects.
  const bool usual = sizeof(void*) == 8 && std::strstr(version, "free-threading") == nullptr &&
                     look_up(handle, "_Py_ForgetReference") == nullptr;
  if (usual && std::strncmp(version, "3.", 2) == 0 && bind(is_initialized, handle, "Py_IsInitialized") &&
      bind(this_thread_state, handle, "PyGILState_GetThisThreadState") &&
      bind(line_at, handle, "PyCode_Addr2Line") && bind(code_type, handle, "PyCode_Type")) {
    for (const Layout& layout : layouts) {
      if (layout.minor == std::strtol(version + 2, nullptr, 10)) known_layout = &layout;
    }
  }
  tables->has_unknown_python.set(known_layout == nullptr);
}

void add_frames(shared::Stack& stack) {
  const Layout* layout = known_layout;
  // Finalization clears this before it frees any thread's state.
  if (layout == nullptr || is_initialized() == 0) return;
  const char* state = this_thread_state();
  const char* frame = state != nullptr ? field(state, layout->state_frame) : nullptr;
  if (frame != nullptr && layout->c_frame_frame != absent) frame = field(frame, layout->c_frame_frame);

  for (; frame != nullptr && stack.managed_count < shared::managed_depth;
       frame = field(frame, layout->frame_previous)) {
    if (layout->frame_owner != absent && frame[layout->frame_owner] == owned_by_c_stack) continue;
    const char* code = field(frame, layout->frame_code);
    if (code == nullptr || field(code, object_type) != code_type) return;
    Text text;
    add_string(text, *layout, field(code, layout->code_name));
    text << " (";
    add_string(text, *layout, field(code, layout->code_file));
    const ptrdiff_t offset = instruction_offset(*layout, frame, code);
    if (const int line = line_at(code, offset < 0 ? -1 : static_cast<int>(offset)); line > 0) {
      text << ':' << static_cast<unsigned>(line);
    }
    stack.managed[stack.managed_count++] = intern((text << ')').view());
  }
}

}  // namespace ebb::watch::probe::python
