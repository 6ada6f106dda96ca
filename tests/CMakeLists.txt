# Two programs: one linked with the layers themselves, and one that sees only libmxnet.so, as a host does.

find_package(GTest REQUIRED)

function(ebb_add_test name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(${name} PRIVATE EBB_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Test bodies gain nothing from optimisation, and compile three times as fast without it.
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE GTest::gtest_main GTest::gmock)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
endfunction()

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER unit_sources EXCLUDE REGEX "/tests/(capi/|faults/|gpu/|install/|tools/|watch/|fuzz/fuzzer)")
if(unit_sources)
  ebb_add_test(unit_tests ${unit_sources})
  target_link_libraries(unit_tests PRIVATE ebbnet_core)
endif()

add_executable(fuzzer EXCLUDE_FROM_ALL fuzz/fuzzer.cpp fuzz/parsers.cpp)
target_include_directories(fuzzer PRIVATE .)
target_compile_definitions(fuzzer PRIVATE EBB_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(fuzzer PRIVATE ebbnet_core)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)

add_subdirectory(capi)
add_subdirectory(faults)
add_subdirectory(gpu)
add_subdirectory(tools)
add_subdirectory(watch)
