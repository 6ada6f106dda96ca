# What the tests watch. They are not optimised, so that each allocation stays where it was written.

add_compile_options(-O0 -g1)
set(CMAKE_CXX_VISIBILITY_PRESET default)

add_library(scenarios OBJECT subject.cpp)
add_executable(subject $<TARGET_OBJECTS:scenarios>)
add_executable(subject_with_allocator $<TARGET_OBJECTS:scenarios> allocator.cpp)
add_executable(subject_at_fixed_address subject.cpp)
set_target_properties(subject_at_fixed_address PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_compile_options(subject_at_fixed_address PRIVATE -fno-pie)
target_link_options(subject_at_fixed_address PRIVATE -no-pie)
add_executable(static_subject static_subject.cpp)
target_link_options(static_subject PRIVATE -static)
add_library(allocator MODULE allocator.cpp)
add_library(plugin MODULE plugin.cpp)
add_library(stripped_plugin MODULE plugin.cpp)
target_link_options(stripped_plugin PRIVATE -s)
add_library(mock_nvml MODULE mock_nvml.cpp)
set_target_properties(mock_nvml PROPERTIES OUTPUT_NAME nvml/libnvidia-ml PREFIX "" SUFFIX .so.1)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/nvml)
add_custom_target(watch_subjects DEPENDS subject subject_with_allocator static_subject allocator plugin
                                         stripped_plugin mock_nvml subject_at_fixed_address)

if(EBB_JNI_INCLUDE_DIR)
  add_library(subject_jni MODULE subject_jni.cpp)
  target_include_directories(subject_jni SYSTEM PRIVATE ${EBB_JNI_INCLUDE_DIR} ${EBB_JNI_INCLUDE_DIR}/linux)
  add_dependencies(watch_subjects subject_jni)
endif()
