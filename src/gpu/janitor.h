// A thread that lives only while some GPU holds what nobody uses, and gives that back once it has lain idle.
#pragma once

namespace ebb::gpu::janitor {

using Tidy = bool (*)() noexcept;

// `tidy` is called twice a second, until it returns false and nobody has called this since. Returns false if
// the system refuses a thread.
bool summon(Tidy tidy) noexcept;
// Joins the thread.
void dismiss() noexcept;

}  // namespace ebb::gpu::janitor
