# A user's project. check.cmake builds it against an installed copy, found in both ways.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C CXX)

set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 17)
add_compile_options(-Wall -Wextra -Wpedantic -Werror)
# Or warnings in the installed headers would be hidden.
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)

find_package(ebbnet 0.1 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(ebbnet_pc REQUIRED IMPORTED_TARGET ebbnet>=0.1)

enable_testing()
function(add_consumer name source library)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${library})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

add_consumer(c_by_cmake consumer.c ebbnet::mxnet)
add_consumer(cpp_by_cmake consumer.cpp ebbnet::mxnet)
add_consumer(c_by_pkg_config consumer.c PkgConfig::ebbnet_pc)
add_consumer(cpp_by_pkg_config consumer.cpp PkgConfig::ebbnet_pc)
