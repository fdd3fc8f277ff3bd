pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# add_unit_test(NAME LIBRARY...) builds unit/NAME.c as the test unit.NAME.
function(add_unit_test name)
  add_executable(unit_${name} unit/${name}.c)
  target_link_libraries(unit_${name} PRIVATE ${ARGN} PkgConfig::cmocka)
  add_test(NAME unit.${name} COMMAND unit_${name})
  set_tests_properties(unit.${name} PROPERTIES LABELS "self;unit" TIMEOUT 120)
endfunction()

# add_script_test(NAME) runs cli/NAME.sh as the test cli.NAME; cli/common.sh says how.
function(add_script_test name)
  add_test(NAME cli.${name}
           COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/cli/${name}.sh" "${PROJECT_BINARY_DIR}")
  set_tests_properties(cli.${name} PROPERTIES LABELS "self;cli" TIMEOUT 300 SKIP_RETURN_CODE 77)
endfunction()

# Has the linker redirect each function that the target's sources name with WRAP; see wrap.h.
function(wrap_functions target)
  get_target_property(sources ${target} SOURCES)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
  foreach(source IN LISTS sources)
    file(READ ${source} text)
    string(REGEX MATCHALL "\nWRAP\\([A-Za-z_]+" names "${text}")
    list(TRANSFORM names REPLACE "\nWRAP\\(" "LINKER:--wrap=")
    target_link_options(${target} PRIVATE ${names})
  endforeach()
endfunction()

# Every case is a test of its own.
file(GENERATE OUTPUT case_tests.cmake CONTENT "set(program [==[$<TARGET_FILE:allocgauge>]==])
include([==[${CMAKE_CURRENT_SOURCE_DIR}/case_tests.cmake]==])\n")
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES
             "${CMAKE_CURRENT_BINARY_DIR}/case_tests.cmake")

add_subdirectory(browser)
add_subdirectory(calls)
add_subdirectory(device_slab)
add_subdirectory(faults)
add_subdirectory(fleet)
add_subdirectory(framework)
add_subdirectory(in_kernel)
add_subdirectory(library)
add_subdirectory(models)
add_subdirectory(node)
add_subdirectory(plugins)
add_subdirectory(record)
add_subdirectory(strategies)

add_unit_test(advice report)
add_unit_test(base base)
add_unit_test(cpu_name system)
add_unit_test(full_device measure)
add_unit_test(workers measure)
add_unit_test(models trace)
add_unit_test(placement placement)
add_unit_test(placement_damage placement)
add_unit_test(remap_costs workloads)
add_unit_test(report_axes report)
add_unit_test(report_table report)
add_unit_test(spawn support)
wrap_functions(unit_spawn)
add_unit_test(stitch placement)
add_unit_test(strategies workloads)
add_unit_test(vmm_remap measure)
if(NOT ALLOCGAUGE_SANITIZE) # thousands of rounds of the code that cli.compare runs
  add_unit_test(compare_rates compare)
endif()

foreach(name bench bench_faults check check_deviations check_interference check_real_cases compare
             compare_files faulty_strategies install_packages record released_formats replay report
             trace trace_diagnosis trace_fuzz trace_public)
  add_script_test(${name})
endforeach()
add_script_test(compare_calls)
add_script_test(fleet)
add_script_test(check_export)
foreach(name check_export_gpu integrated_gpu)
  add_script_test(${name})
  set_tests_properties(cli.${name} PROPERTIES RESOURCE_LOCK gpu LABELS "self;cli;gpu")
endforeach()
add_script_test(compare_real_runs)
foreach(name memory_kinds released_interface require_gpu stopping)
  add_script_test(${name})
endforeach()
add_script_test(manual)
# These use a GPU if there is one, and a case beside them would be disturbed.
set_tests_properties(cli.check_export cli.faulty_strategies PROPERTIES RESOURCE_LOCK gpu)
add_script_test(in_kernel)
add_script_test(in_kernel_gpu)
add_script_test(in_kernel_report)
set_tests_properties(cli.in_kernel_gpu PROPERTIES RESOURCE_LOCK gpu LABELS "self;cli;gpu")
if(NOT ALLOCGAUGE_SANITIZE) # these pack the program, and a sanitized one is not for shipping
  add_script_test(address_limit) # and a sanitizer takes terabytes of addresses
  add_script_test(dist)
  add_script_test(slurm)
  set_tests_properties(cli.slurm PROPERTIES TIMEOUT 900)
endif()

add_script_test(trace_causes)
add_script_test(trace_diff)
add_script_test(trace_messages)
add_executable(trace_fuzz trace/fuzz.c)
target_link_libraries(trace_fuzz PRIVATE trace)
add_executable(trace_generate trace/generate.c)
target_link_libraries(trace_generate PRIVATE base)
add_executable(unseen_steps trace/unseen_steps.c)
target_link_libraries(unseen_steps PRIVATE trace measure)
add_custom_target(benchmark-traces USES_TERMINAL VERBATIM
  COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/trace/benchmark.sh" "${PROJECT_BINARY_DIR}")
add_dependencies(benchmark-traces allocgauge trace_generate)

add_unit_test(map map_report measure)
add_script_test(map)
