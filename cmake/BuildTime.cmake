# What keeps a cold build short. This is included last, when every target exists.

function(ebb_existing_targets result)
  set(found)
  foreach(target ${ARGN})
    if(TARGET ${target})
      list(APPEND found ${target})
    endif()
  endforeach()
  set(${result} ${found} PARENT_SCOPE)
endfunction()

# Gives the TARGETS some OPTIONS, and a HEADER that is compiled once for them all, as the empty library `name`.
# Parsing the standard library is half the cost of most files.
function(ebb_build_alike name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" HEADER "OPTIONS;TARGETS")
  ebb_existing_targets(targets ${given_TARGETS})
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  foreach(target ${name} ${targets})
    target_compile_options(${target} PRIVATE ${given_OPTIONS})
  endforeach()
  # Clang would refuse one header for targets whose options differ at all.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    target_precompile_headers(${name} PRIVATE ${given_HEADER})
    foreach(target ${targets})
      target_precompile_headers(${target} REUSE_FROM ${name})
    endforeach()
  endif()
endfunction()

# Instrumenting one build of the kernels takes longer than compiling all three. They have one source, so the
# sanitizers get the widest that nearly every machine runs.
if(EBB_SANITIZE AND TARGET ebbnet_kernels_avx2)
  target_compile_options(ebbnet_kernels_baseline PRIVATE -fno-sanitize=all -g0)
  target_compile_options(ebbnet_kernels_avx512 PRIVATE -fno-sanitize=all -g0)
endif()

# The other build types set their own optimisation, which a precompiled header would have to match.
if(NOT EBB_QUICK_BUILD OR NOT CMAKE_BUILD_TYPE STREQUAL "Release")
  return()
endif()

set(hot_layers ebbnet_base ebbnet_memory ebbnet_tensor ebbnet_cpu ebbnet_io)
set(warm_layers ebbnet_profile ebbnet_trace ebbnet_plan ebbnet_data ebbnet_runtime ebbnet_capi ebb_commands
                ebb_watch)
# These describe work, and the others do it.
set(cold_layers ebbnet_gpu ebbnet_ops ebbnet_symbol ebbnet_kvstore)

set(unoptimised -O0)
if(EBB_SANITIZE)
  # Optimising the sanitizers' checks more than doubles the time, and so does spelling each one out.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    list(APPEND unoptimised --param=asan-instrumentation-with-call-threshold=0)
  endif()
  ebb_build_alike(precompiled HEADER cmake/precompiled.h TARGETS ${hot_layers})
  ebb_build_alike(precompiled_unoptimised HEADER cmake/precompiled.h OPTIONS ${unoptimised}
                  TARGETS ${warm_layers} ${cold_layers})
  # What remains, the tests and the parser of ebb's options, is mostly other libraries' templates.
  list(APPEND unoptimised -fno-sanitize=undefined)
  target_compile_options(ebb PRIVATE ${unoptimised})
else()
  ebb_build_alike(precompiled HEADER cmake/precompiled.h TARGETS ${hot_layers} ${warm_layers} ${cold_layers})
  ebb_existing_targets(cold_layers ${cold_layers})
  foreach(layer ${cold_layers})
    target_compile_options(${layer} PRIVATE -O1)
  endforeach()
endif()

if(EBB_TESTS)
  ebb_build_alike(precompiled_for_tests HEADER tests/support/precompiled.h OPTIONS ${unoptimised}
                  TARGETS unit_tests capi_tests fault_tests gpu_tests tool_tests watch_tests)
  find_package(GTest REQUIRED)
  target_link_libraries(precompiled_for_tests PRIVATE GTest::gmock)
  # A program's files are compiled with -fPIE, and the header must match.
  set_target_properties(precompiled_for_tests PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(precompiled_for_tests PRIVATE -fPIE)
endif()
