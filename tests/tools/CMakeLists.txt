# The ebb command: its parts, the image decoders, and the program itself.

add_library(faulty_library MODULE faulty_library.cpp)
target_include_directories(faulty_library PRIVATE ${PROJECT_SOURCE_DIR}/include)

file(GLOB tool_sources CONFIGURE_DEPENDS *_test.cpp)
ebb_add_test(tool_tests ${tool_sources} workspace.cpp)
target_link_libraries(tool_tests PRIVATE ebb_commands ebbnet_core JPEG::JPEG PNG::PNG)
target_compile_definitions(tool_tests PRIVATE EBB_PROGRAM="$<TARGET_FILE:ebb>"
                           EBB_FAULTY_LIBRARY="$<TARGET_FILE:faulty_library>")
add_dependencies(tool_tests ebb mxnet faulty_library)

set(demo ${PROJECT_SOURCE_DIR}/examples/demo)
add_test(NAME predict_example
         COMMAND predict_example ${demo}/fashion-symbol.json ${demo}/fashion-0003.params ${demo}/sneaker.raw)
set_tests_properties(predict_example PROPERTIES PASS_REGULAR_EXPRESSION "^class 7, with probability (0\\.99|1\\.00)")
