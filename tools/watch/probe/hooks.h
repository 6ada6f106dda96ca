// What the functions that stand in for the C library's need from each other.
#pragma once

#include "probe/probe.h"

namespace ebb::watch::probe {

// Finds out whose malloc the program uses.
shared::Allocator identify_allocator();
// Whether this is the code of an allocator other than glibc's, whose blocks the probe sees one by one.
bool is_in_allocator(const void* address);

// Looks up now what a later call could not, from inside an allocator.
void find_mapping_functions();

// Keeps what a program that this one starts will need in its environment.
void remember_environment(const char* address);

}  // namespace ebb::watch::probe
