# libebbnet_jni.so: the whole library behind JNI alone, so that it cannot be confused with a libmxnet.so that
# the same JVM has loaded.

find_program(EBB_JAVAC javac HINTS $ENV{JAVA_HOME}/bin)
if(EBB_JAVAC)
  file(REAL_PATH ${EBB_JAVAC} javac)
  find_path(EBB_JNI_INCLUDE_DIR jni.h HINTS ${javac}/../../include NO_DEFAULT_PATH)
endif()
if(NOT EBB_JNI_INCLUDE_DIR)
  add_custom_target(ebbnet_jni COMMAND ${CMAKE_COMMAND} -E echo "There is no jni.h: install a JDK, or set JAVA_HOME"
                    COMMAND ${CMAKE_COMMAND} -E false)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(ebbnet_jni MODULE EXCLUDE_FROM_ALL ${sources})
target_include_directories(ebbnet_jni SYSTEM PRIVATE ${EBB_JNI_INCLUDE_DIR} ${EBB_JNI_INCLUDE_DIR}/linux)
set_target_properties(ebbnet_jni PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/jni)
ebb_link_library(ebbnet_jni ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
