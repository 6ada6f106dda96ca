# The ebb command. It holds the layers themselves but not the C API, so that `ebb soak` can load any
# libmxnet.so without a clash of names.

find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)
include(GNUInstallDirs)

file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER command_sources EXCLUDE REGEX "/main\\.cpp$")
add_library(ebb_commands STATIC ${command_sources})
target_include_directories(ebb_commands PUBLIC ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(ebb_commands PUBLIC ebbnet_settings)
target_compile_definitions(ebb_commands PRIVATE EBB_LIBRARY_FOLDER="${CMAKE_INSTALL_LIBDIR}")
# The time goes in the layers; higher optimisation here would only slow the build.
target_compile_options(ebb_commands PRIVATE -Og)

add_executable(ebb main.cpp)
target_include_directories(ebb SYSTEM PRIVATE ${CLI11_INCLUDE_DIR})
target_compile_options(ebb PRIVATE -O0)
target_link_libraries(ebb PRIVATE ebb_commands ebbnet_core)
set_target_properties(ebb PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
