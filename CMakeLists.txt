cmake_minimum_required(VERSION 3.22)
include(cmake/Requirements.cmake)
ebb_require_compiler()
project(ebbnet VERSION 0.1.0 DESCRIPTION "A drop-in libmxnet.so that gives its memory back" LANGUAGES C CXX)

option(EBB_TESTS "Build the tests" OFF)
option(EBB_WERROR "Treat compiler warnings as errors" OFF)
set(EBB_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
# A compiler cache, which is what a launcher usually is, does better without precompiled headers.
string(COMPARE EQUAL "${CMAKE_CXX_COMPILER_LAUNCHER}" "" has_no_launcher)
option(EBB_QUICK_BUILD "Precompile headers, and optimise the layers that hold no loops less" ${has_no_launcher})

ebb_require_headers(fmt/format.h rapidjson/reader.h zlib.h CLI/CLI.hpp jpeglib.h png.h dlpack/dlpack.h
                    elfutils/libdwfl.h CL/cl.h)
include(cmake/Toolchain.cmake)
include(cmake/Library.cmake)
add_subdirectory(tools/ebb)
add_subdirectory(jvm/native)
add_subdirectory(tools/watch)
add_subdirectory(examples)
add_subdirectory(bench)
include(cmake/Install.cmake)
include(cmake/Wheel.cmake)

if(EBB_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/BuildTime.cmake)
