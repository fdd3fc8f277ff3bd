# Builds plugins/NAME.so, with allocgauge or as a project of its own:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.22)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(plugins LANGUAGES C CXX CUDA)
  find_package(allocgauge 0.1 REQUIRED)
  find_package(CUDAToolkit REQUIRED)
  # A plug-in needs the headers, and links to nothing of allocgauge's.
  include_directories($<TARGET_PROPERTY:allocgauge::allocgauge,INTERFACE_INCLUDE_DIRECTORIES>)
  set(CMAKE_CUDA_STANDARD 17)
endif()

# add_plugin(SOURCE LIBRARY...)
function(add_plugin source)
  get_filename_component(name ${source} NAME_WE)
  add_library(${name}_plugin MODULE ${source})
  target_link_libraries(${name}_plugin PRIVATE ${ARGN})
  set_target_properties(${name}_plugin PROPERTIES
    OUTPUT_NAME ${name} PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/plugins")
endfunction()

add_plugin(size_classes.c)
add_plugin(cub.cu)

find_package(rmm CONFIG QUIET)
if(rmm_FOUND)
  add_plugin(rmm.cc rmm::rmm)
endif()

find_path(c10_headers c10/cuda/CUDACachingAllocator.h)
find_library(c10_library c10)
find_library(c10_cuda_library c10_cuda)
if(c10_headers AND c10_library AND c10_cuda_library)
  add_plugin(c10_cuda.cc "${c10_library}" "${c10_cuda_library}" CUDA::cudart_static)
  target_include_directories(c10_cuda_plugin SYSTEM PRIVATE "${c10_headers}")
  target_compile_features(c10_cuda_plugin PRIVATE cxx_std_20) # PyTorch 2.14's headers need it
endif()
