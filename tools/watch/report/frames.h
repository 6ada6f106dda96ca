// Turns stacks into what a person reads: short names, and the frames that tell most.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/report.h"

namespace ebb::watch {

// "function (module+0xoffset) source", without the parts that the frame lacks.
std::string full_text(const NativeFrame& frame);
// The function without its types, or "libname.so+0xoffset" where it has no name.
std::string short_text(const NativeFrame& frame);
// A Java or Python frame, with its file's name in place of the path.
std::string short_text(const std::string& managed_frame);
// "void a::B<int>::c(int) const" becomes "a::B::c".
std::string short_function(std::string_view demangled);

// Indexes of the frames of the program's own code, innermost first. Where there are none, those of the
// interpreter or the standard library; failing that, all. A run of nameless frames in one module keeps only
// its first.
std::vector<size_t> telling_frames(const std::vector<NativeFrame>& stack);

// "a.b.C.d (C.java:1)" becomes "C.d (C.java:1)".
std::string without_package(const std::string& managed_frame);

// The index of the innermost frame that seems to be the program's own, and not a library's; failing that, 0.
size_t own_caller(const std::vector<std::string>& managed_stack);

// Whether Java calls this function through JNI.
bool is_jni_entry(const NativeFrame& frame);

}  // namespace ebb::watch
