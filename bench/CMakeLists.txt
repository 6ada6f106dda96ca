# The benchmark's native programs. Only `make bench` builds them.

add_executable(peaks EXCLUDE_FROM_ALL native/peaks.cpp)
target_compile_options(peaks PRIVATE -ffp-contract=fast)
target_link_libraries(peaks PRIVATE Threads::Threads)

add_executable(small_operators EXCLUDE_FROM_ALL native/small_operators.cpp)
target_include_directories(small_operators PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(small_operators PRIVATE ${CMAKE_DL_LIBS})
