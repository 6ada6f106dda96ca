# `ebb watch`: the probe that is preloaded into a program, and the watcher that is part of `ebb`.

file(GLOB probe_sources CONFIGURE_DEPENDS probe/*.cpp)
add_library(ebb_probe MODULE ${probe_sources})
target_include_directories(ebb_probe PRIVATE .)
if(EBB_JNI_INCLUDE_DIR)
  target_include_directories(ebb_probe SYSTEM PRIVATE ${EBB_JNI_INCLUDE_DIR} ${EBB_JNI_INCLUDE_DIR}/linux)
endif()
# Its dlsym must end in a jump, whatever the build type. No compiler may turn its calloc into a call of calloc.
target_compile_options(ebb_probe PRIVATE -O2 -foptimize-sibling-calls -fno-sanitize=all -fno-exceptions -fno-rtti
                       -fno-builtin-malloc -fno-builtin-calloc -fno-builtin-free -U_FORTIFY_SOURCE)
# It links the C library alone, so it brings nothing into the program. Its own copy of the unwinder shares no lock
# with the program's exceptions.
set_target_properties(ebb_probe PROPERTIES OUTPUT_NAME ebb-watch-probe LINKER_LANGUAGE C
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/probe/exports.map)
set_target_properties(ebb_probe PROPERTIES LINK_DEPENDS ${exports})
target_link_options(ebb_probe PRIVATE -fno-sanitize=all -static-libgcc LINKER:--as-needed LINKER:--no-undefined
                    LINKER:-z,now LINKER:-Bsymbolic-functions LINKER:--version-script=${exports})
target_link_libraries(ebb_probe PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

find_library(DW_LIBRARY dw REQUIRED)
find_library(ELF_LIBRARY elf REQUIRED)
file(GLOB watcher_sources CONFIGURE_DEPENDS *.cpp analysis/*.cpp observe/*.cpp report/*.cpp)
add_library(ebb_watch STATIC ${watcher_sources})
target_include_directories(ebb_watch PUBLIC .)
target_link_libraries(ebb_watch PUBLIC ebb_commands PRIVATE ${DW_LIBRARY} ${ELF_LIBRARY})
target_compile_definitions(ebb_watch PRIVATE EBB_LIBRARY_FOLDER="${CMAKE_INSTALL_LIBDIR}"
                           EBB_PROBE_NAME="$<TARGET_FILE_NAME:ebb_probe>")
target_compile_options(ebb_watch PRIVATE -O1)
target_link_libraries(ebb PRIVATE ebb_watch)
add_dependencies(ebb ebb_probe)
