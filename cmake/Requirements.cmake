# Names everything that the build lacks at once, and how to get it. pip cannot install system packages itself.

function(ebb_report_missing)
  file(STRINGS ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../scripts/packages.txt packages REGEX "^build ")
  string(REGEX REPLACE "^build +" "" packages "${packages}")
  list(JOIN ARGN ", " missing)
  message(FATAL_ERROR
          "Ebbnet is compiled from source, and this machine lacks ${missing}. On Debian or Ubuntu, run\n"
          "  sudo apt-get install ${packages}\n"
          "and try again. On another system, install its equivalents.")
endfunction()

# For before project(), which would fail with less help.
function(ebb_require_compiler)
  if(CMAKE_CXX_COMPILER OR CMAKE_TOOLCHAIN_FILE)
    return()
  endif()
  separate_arguments(chosen UNIX_COMMAND "$ENV{CXX}")
  find_program(compiler NAMES ${chosen} c++ g++ clang++ NO_CACHE)
  if(NOT compiler)
    ebb_report_missing("a C++ compiler")
  endif()
endfunction()

function(ebb_require_headers)
  set(missing)
  foreach(header ${ARGN})
    unset(folder)
    find_path(folder ${header} NO_CACHE)
    if(NOT folder)
      list(APPEND missing <${header}>)
    endif()
  endforeach()
  if(missing)
    ebb_report_missing(${missing})
  endif()
endfunction()
