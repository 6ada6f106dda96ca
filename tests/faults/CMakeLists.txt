# The library's own objects, linked so that the test stands between them and their two sources of memory.

ebb_add_test(fault_tests allocation_test.cpp)
target_include_directories(fault_tests PRIVATE ..)
target_link_libraries(fault_tests PRIVATE ebbnet_capi ebbnet_core capi_support)
target_link_options(fault_tests PRIVATE LINKER:--wrap=_ZN3ebb4slab8allocateEm
                                        LINKER:--wrap=_ZN3ebb10page_cache6chargeENS_3UseEm)
if(NOT EBB_SANITIZE)
  target_link_options(fault_tests PRIVATE -static-libstdc++)
endif()
