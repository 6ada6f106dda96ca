# The watcher's analysis and reports. scripts/test-watch.sh runs it on real programs.

file(GLOB watch_sources CONFIGURE_DEPENDS *_test.cpp)
ebb_add_test(watch_tests ${watch_sources})
target_link_libraries(watch_tests PRIVATE ebb_watch ebbnet_core)

# A sanitizer's own allocator leaves no room for the probe.
if(NOT EBB_SANITIZE)
  add_subdirectory(programs)
endif()
