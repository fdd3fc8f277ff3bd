foreach(name calls streams)
  add_executable(library_${name} ${name}.c)
  target_link_libraries(library_${name} PRIVATE library PkgConfig::cmocka Threads::Threads)
endforeach()
target_link_libraries(library_streams PRIVATE device)

add_test(NAME unit.library COMMAND library_calls)
set_tests_properties(unit.library PROPERTIES LABELS "self;unit" RESOURCE_LOCK gpu TIMEOUT 120)

add_executable(library_host_copy host_copy.c ../../lib/api/shared_device.c)
target_link_libraries(library_host_copy PRIVATE pending_frees PkgConfig::cmocka)
add_test(NAME unit.library_host_copy COMMAND library_host_copy)
set_tests_properties(unit.library_host_copy PROPERTIES LABELS "self;unit" TIMEOUT 120)

add_executable(library_version_0_1 version_0_1/program.c)
target_link_libraries(library_version_0_1 PRIVATE library PkgConfig::cmocka ${CMAKE_DL_LIBS})
add_test(NAME unit.library_version_0_1 COMMAND library_version_0_1)
set_tests_properties(unit.library_version_0_1 PROPERTIES LABELS "self;unit" TIMEOUT 120)

add_executable(library_torch_calls torch_calls.cc)
target_link_libraries(library_torch_calls PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(library_torch_calls allocgauge-torch)
add_test(NAME unit.torch_calls COMMAND library_torch_calls $<TARGET_FILE:allocgauge-torch>)
set_tests_properties(unit.torch_calls PROPERTIES LABELS "self;unit" TIMEOUT 120)

# The library's own objects, on pretend GPUs.
add_library(pretend_cuda OBJECT pretend_cuda.c pretend_vmm.c)
target_link_libraries(pretend_cuda PUBLIC library_objects $<TARGET_OBJECTS:library_objects>)
wrap_functions(pretend_cuda)
get_target_property(wraps pretend_cuda LINK_OPTIONS)
target_link_options(pretend_cuda INTERFACE ${wraps})
add_library(pretend_pytorch SHARED pretend_pytorch.cc)
set_target_properties(pretend_pytorch PROPERTIES OUTPUT_NAME torch_cuda)

set(sources record_stream.c peer_access.c torch_hooks.cc)
# UBSan objects to Thrust itself.
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.4 AND NOT ALLOCGAUGE_SANITIZE)
  list(APPEND sources memory_resource.cc)
endif()
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(library_${name} ${source})
  target_link_libraries(library_${name} PRIVATE pretend_cuda PkgConfig::cmocka)
  add_test(NAME unit.library_${name} COMMAND library_${name})
  set_tests_properties(unit.library_${name} PROPERTIES LABELS "self;unit" TIMEOUT 120)
endforeach()
target_link_libraries(library_torch_hooks PRIVATE torch_objects pretend_pytorch)
target_compile_options(library_torch_hooks PRIVATE -O0) # it is quicker to run than to optimise
set_target_properties(library_torch_hooks PROPERTIES CXX_EXTENSIONS OFF)

if(TARGET library_memory_resource)
  list(TRANSFORM CUDAToolkit_INCLUDE_DIRS APPEND /cccl OUTPUT_VARIABLE cccl_folders) # from CUDA 13
  target_include_directories(library_memory_resource SYSTEM PRIVATE ${cccl_folders})
  target_compile_options(library_memory_resource PRIVATE -O0) # Thrust is slow to optimise
  add_executable(library_thrust_sort EXCLUDE_FROM_ALL thrust_sort.cu)
  target_link_libraries(library_thrust_sort PRIVATE library)
  add_test(NAME library.thrust
           COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/thrust_sort.sh" "${PROJECT_BINARY_DIR}")
  set_tests_properties(library.thrust PROPERTIES
    LABELS gpu RESOURCE_LOCK gpu TIMEOUT 600 SKIP_RETURN_CODE 77)
endif()

# Only to be checked as our own code is: cli.library builds it against an installed copy.
add_executable(library_example ../../examples/library/example.c)
target_link_libraries(library_example PRIVATE library CUDA::cudart_static)

add_test(NAME library.streams COMMAND library_streams)
set(python bash "${CMAKE_CURRENT_SOURCE_DIR}/python.sh" "${PROJECT_BINARY_DIR}")
add_test(NAME library.pytorch COMMAND ${python} torch pytorch_training.py)
add_test(NAME library.pytorch_safety COMMAND ${python} torch pytorch_safety.py)
add_test(NAME library.cupy COMMAND ${python} cupy cupy_recipe.py)
set_tests_properties(library.streams library.pytorch library.pytorch_safety library.cupy PROPERTIES
  LABELS gpu RESOURCE_LOCK gpu TIMEOUT 300 SKIP_RETURN_CODE 77)

add_executable(library_cost cost.c cost_subjects.c)
target_link_libraries(library_cost PRIVATE base CUDA::cudart_static Threads::Threads)
set(other_allocators "")
foreach(plugin c10_cuda_plugin rmm_plugin cub_plugin)
  if(TARGET ${plugin})
    list(APPEND other_allocators $<TARGET_FILE:${plugin}>)
  endif()
endforeach()
add_custom_target(benchmark-library COMMAND library_cost "${PROJECT_BINARY_DIR}" ${other_allocators}
                  DEPENDS allocgauge-torch USES_TERMINAL VERBATIM)

if(NOT ALLOCGAUGE_SANITIZE) # an example that is not sanitized could not load the library
  add_test(NAME unit.cupy_recipe COMMAND ${python} ctypes cupy_recipe.py --host)
  set_tests_properties(unit.cupy_recipe PROPERTIES LABELS "self;unit" TIMEOUT 120 SKIP_RETURN_CODE 77)
  add_test(NAME cli.library COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/installed.sh"
                                    "${PROJECT_BINARY_DIR}")
  set_tests_properties(cli.library PROPERTIES LABELS "self;cli" RESOURCE_LOCK gpu TIMEOUT 300
    ENVIRONMENT "CUDAToolkit_ROOT=${CUDAToolkit_BIN_DIR}/..;CUDACXX=${CMAKE_CUDA_COMPILER}")
endif()
