# scripts/test-gpu.sh runs these, once for each driver.

add_executable(gpu_tests disk_cache_test.cpp memory_test.cpp nvrtc_test.cpp primitives_test.cpp ../support/strided_array.cpp)
target_include_directories(gpu_tests PRIVATE ..)
target_compile_options(gpu_tests PRIVATE -O0)
target_link_libraries(gpu_tests PRIVATE ebbnet_core GTest::gtest_main GTest::gmock)
add_test(NAME gpu_disk_cache COMMAND gpu_tests --gtest_brief=1 --gtest_filter=DiskCache*)

add_library(opencl_counter MODULE opencl_counter.cpp)

# One file that stands in for NVIDIA's four libraries, under each of their names.
add_library(cuda_double MODULE cuda_double/compiler.cpp cuda_double/driver.cpp cuda_double/libraries.cpp)
target_include_directories(cuda_double PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(cuda_double PRIVATE EBB_COMPILER="${CMAKE_CXX_COMPILER}"
                           EBB_KERNEL_SHIM="${CMAKE_CURRENT_SOURCE_DIR}/cuda_double/kernel_shim.inc")
target_compile_options(cuda_double PRIVATE -O1)
target_link_libraries(cuda_double PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(cuda_double PROPERTIES CXX_VISIBILITY_PRESET default)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/double)
foreach(name libcuda.so.1 libnvrtc.so.12 libcublas.so.12 libcudnn.so.9)
  file(CREATE_LINK ../libcuda_double.so ${CMAKE_CURRENT_BINARY_DIR}/double/${name} SYMBOLIC)
endforeach()

add_custom_target(gpu_test_programs DEPENDS gpu_tests opencl_counter cuda_double)
