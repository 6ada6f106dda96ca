# The layers under src/, and libmxnet.so.

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)
find_package(ZLIB REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)

add_library(ebbnet_settings INTERFACE)
target_include_directories(ebbnet_settings INTERFACE src include)
target_include_directories(ebbnet_settings SYSTEM INTERFACE ${RAPIDJSON_INCLUDE_DIR} ${DLPACK_INCLUDE_DIR})
target_compile_definitions(ebbnet_settings INTERFACE EBB_VERSION="${PROJECT_VERSION}")
target_link_libraries(ebbnet_settings INTERFACE fmt::fmt-header-only ZLIB::ZLIB Threads::Threads ${CMAKE_DL_LIBS})

# Whoever links ebbnet_core gets every object, because nothing refers to an operator's file by name.
add_library(ebbnet_core INTERFACE)
target_link_libraries(ebbnet_core INTERFACE ebbnet_settings)

function(ebb_add_objects name)
  if(NOT ARGN)
    return()
  endif()
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(${name} PRIVATE ebbnet_settings)
  target_sources(ebbnet_core INTERFACE $<TARGET_OBJECTS:${name}>)
endfunction()

foreach(layer base memory profile tensor cpu gpu io trace ops symbol plan data runtime kvstore)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${layer}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/src/cpu/kernels/")
  ebb_add_objects(ebbnet_${layer} ${sources})
endforeach()

# The image codecs are opened on demand, by the names under which a program that linked them would ask for them.
# EBB_CODEC_LIBRARIES lists their paths, for a package that carries its own copies.
set(EBB_CODEC_LIBRARIES "")
function(ebb_use_codec package library folders)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE headers)
  if(NOT headers MATCHES "SONAME +([^ \n]+)")
    message(FATAL_ERROR "${library} is not a shared library")
  endif()
  target_compile_definitions(ebbnet_io PRIVATE EBB_${package}_LIBRARY="${CMAKE_MATCH_1}")
  target_include_directories(ebbnet_io SYSTEM PRIVATE ${folders})
  get_filename_component(folder ${library} DIRECTORY)
  set(EBB_CODEC_LIBRARIES ${EBB_CODEC_LIBRARIES} ${folder}/${CMAKE_MATCH_1} PARENT_SCOPE)
endfunction()
ebb_use_codec(JPEG ${JPEG_LIBRARY_RELEASE} "${JPEG_INCLUDE_DIRS}")
ebb_use_codec(PNG ${PNG_LIBRARY_RELEASE} "${PNG_INCLUDE_DIRS}")

# At -O2, GCC does not vectorise loops over rows of pixels.
# GCC 12 can crash on a header that was precompiled at another level.
set_source_files_properties(src/io/image/interpolation.cpp src/data/image_iterator.cpp
                            PROPERTIES COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)

# RapidJSON 1.1 adds to a null pointer to see whether its empty stack has room.
if(EBB_SANITIZE)
  set_source_files_properties(src/symbol/json_reader.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=pointer-overflow
                                                                    SKIP_PRECOMPILE_HEADERS ON)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/Kernels.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/GpuKernels.cmake)

file(GLOB_RECURSE capi_sources CONFIGURE_DEPENDS src/capi/*.cpp)
add_library(ebbnet_capi OBJECT ${capi_sources})
target_link_libraries(ebbnet_capi PRIVATE ebbnet_settings)

# Puts every layer in a shared library that exports only what the version script lists.
function(ebb_link_library target exports)
  target_link_libraries(${target} PRIVATE ebbnet_capi ebbnet_core)
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports} LINKER:--gc-sections)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${exports})
  if(NOT EBB_SANITIZE)
    # The library has its own operator new, so it needs its own copy of the C++ runtime that calls it.
    target_link_options(${target} PRIVATE -static-libstdc++ LINKER:--no-undefined)
  endif()
endfunction()

add_library(mxnet SHARED)
target_include_directories(mxnet INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
ebb_link_library(mxnet ${PROJECT_SOURCE_DIR}/src/capi/exports.map)
