# Embeds the GPU kernels' source, which is compiled at run time, as one string for each file.

file(GLOB gpu_kernel_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/gpu/kernels/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${gpu_kernel_files})
set(gpu_kernel_strings "")
foreach(path ${gpu_kernel_files})
  get_filename_component(name ${path} NAME)
  string(MAKE_C_IDENTIFIER ${name} name)
  file(READ ${path} contents)
  string(APPEND gpu_kernel_strings "constexpr std::string_view ${name} = R\"kernel(${contents})kernel\";\n")
endforeach()
file(CONFIGURE OUTPUT generated/gpu/kernels.inc CONTENT "@gpu_kernel_strings@" @ONLY)
target_include_directories(ebbnet_gpu SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)
