# The kernel tests alone, as a project of their own, for `make test-arm` and `make test-wide`. It compiles only
# the layers up to src/cpu, and links no library that a cross compiler lacks.
cmake_minimum_required(VERSION 3.22)
project(ebbnet_kernel_tests LANGUAGES CXX)

option(EBB_WERROR "Treat compiler warnings as errors" OFF)
option(EBB_WIDE_ON_AVX2 "Build the 16-lane kernels for AVX2, to test them without AVX-512" OFF)
set(GOOGLETEST_SOURCE /usr/src/googletest CACHE PATH "GoogleTest's source, which a cross build compiles")

cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../..)
include(${root}/cmake/Toolchain.cmake)
# GCC notes each use of a type that it passed differently before release 10.
add_compile_options(-Wno-psabi)
add_compile_definitions(FMT_HEADER_ONLY)
include_directories(${root}/src)
find_package(Threads REQUIRED)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(kernel_tests ${test_sources} ${root}/tests/support/strided_array.cpp)
target_include_directories(kernel_tests PRIVATE ${root}/tests)
target_compile_options(kernel_tests PRIVATE -O0)
target_precompile_headers(kernel_tests PRIVATE ${root}/tests/support/precompiled.h)
target_link_libraries(kernel_tests PRIVATE Threads::Threads)

if(CMAKE_CROSSCOMPILING)
  set(gtest ${GOOGLETEST_SOURCE}/googletest)
  set(gmock ${GOOGLETEST_SOURCE}/googlemock)
  add_library(googletest STATIC ${gtest}/src/gtest-all.cc ${gtest}/src/gtest_main.cc ${gmock}/src/gmock-all.cc)
  target_include_directories(googletest SYSTEM PUBLIC ${gtest}/include ${gmock}/include PRIVATE ${gtest} ${gmock})
  target_compile_options(googletest PRIVATE -O0 -w)
  target_link_libraries(kernel_tests PRIVATE googletest)
else()
  find_package(GTest REQUIRED)
  target_link_libraries(kernel_tests PRIVATE GTest::gtest_main GTest::gmock)
endif()

function(ebb_add_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(kernel_tests PRIVATE ${name})
endfunction()

# The kernels are optimised as in the library. What surrounds them is optimised less, to build sooner.
foreach(layer base memory tensor cpu)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${root}/src/${layer}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/src/cpu/kernels/")
  ebb_add_objects(ebbnet_${layer} ${sources})
  target_compile_options(ebbnet_${layer} PRIVATE -O1)
  if(layer STREQUAL base)
    target_precompile_headers(ebbnet_base PRIVATE ${root}/cmake/precompiled.h)
  else()
    target_precompile_headers(ebbnet_${layer} REUSE_FROM ebbnet_base)
  endif()
endforeach()
include(${root}/cmake/Kernels.cmake)

enable_testing()
add_test(NAME kernel_tests COMMAND kernel_tests --gtest_brief=1)
set_tests_properties(kernel_tests PROPERTIES TIMEOUT 3600)
