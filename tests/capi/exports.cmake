# The library exports exactly the functions that the headers declare, and needs only the C runtime.

file(GLOB_RECURSE headers ${HEADERS}/*.h)
foreach(header ${headers})
  file(STRINGS ${header} lines REGEX "^MXNET_DLL ")
  string(REGEX MATCHALL "[A-Za-z0-9_]+\\(" names "${lines}")
  list(APPEND declared ${names})
endforeach()
list(TRANSFORM declared REPLACE "\\(" "")
list(SORT declared)

execute_process(COMMAND ${NM} --dynamic --defined-only --format=posix ${LIBRARY} OUTPUT_VARIABLE symbols
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^\n]+" exported "${symbols}")
list(TRANSFORM exported REPLACE " .*" "")
list(SORT exported)
if(NOT declared OR NOT exported STREQUAL declared)
  message(FATAL_ERROR "Declared: ${declared}\nExported: ${exported}")
endif()

# deepjavalibrary/djl#2221: MXNet for ARM needs a maths library that users must install by hand.
if(NOT SANITIZED)
  set(ENV{LC_ALL} C)
  execute_process(COMMAND ${READELF} --dynamic ${LIBRARY} OUTPUT_VARIABLE section COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "Shared library: .[^.]+" needed "${section}")
  list(FILTER needed EXCLUDE REGEX ": .(libc|libm|libdl|libpthread|librt|libgcc_s|ld-linux.*)$")
  if(needed)
    message(FATAL_ERROR "The library needs more than the C runtime: ${needed}")
  endif()
endif()
