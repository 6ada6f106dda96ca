# Tests that see only libmxnet.so, as a host does.

add_library(capi_support OBJECT checkpoints.cpp process.cpp)
target_compile_options(capi_support PRIVATE -O1)

# Not linked with the library, so that dlclose can unload it.
add_executable(capi_host host.cpp)
target_include_directories(capi_host PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(capi_host PRIVATE -O0)
target_link_libraries(capi_host PRIVATE capi_support Threads::Threads ${CMAKE_DL_LIBS})

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
ebb_add_test(capi_tests harness.cpp ${sources})
target_link_libraries(capi_tests PRIVATE mxnet capi_support Threads::Threads)
target_compile_definitions(capi_tests PRIVATE EBB_HOST="$<TARGET_FILE:capi_host>"
                           EBB_LIBRARY="$<TARGET_FILE:mxnet>")
add_dependencies(capi_tests capi_host)

add_test(NAME capi_exports
         COMMAND ${CMAKE_COMMAND} -DLIBRARY=$<TARGET_FILE:mxnet> -DHEADERS=${PROJECT_SOURCE_DIR}/include
                 -DNM=${CMAKE_NM} -DREADELF=${CMAKE_READELF} -DSANITIZED=${EBB_SANITIZE}
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/exports.cmake)

# A sanitized library can be loaded only by a sanitized program.
if(NOT EBB_SANITIZE)
  add_test(NAME install
           COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/install
                   -DGENERATOR=${CMAKE_GENERATOR} -DLIBDIR=${CMAKE_INSTALL_LIBDIR}
                   -DBINDIR=${CMAKE_INSTALL_BINDIR} -DHAS_COMMAND=$<TARGET_EXISTS:ebb>
                   -P ${PROJECT_SOURCE_DIR}/tests/install/check.cmake)
endif()
