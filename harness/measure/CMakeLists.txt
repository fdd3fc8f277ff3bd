add_subdirectory(in_kernel)

add_library(measure STATIC
  account.c cell.c cell_check.c cell_in_kernel.c cell_time.c checker.c google_benchmark.cc latency.c
  player.c selection.c sizing_pass.c surroundings.c workers.c cell_steps.c
  leak_watch.c calls/call_batch.c calls/call_times.c calls/cpu_choice.c calls/host_pages.c
  calls/loop_runner.c calls/loop_setting.c
  map/map_diagnosis.c map/map_rows.c map/fold.c map/history.c map/panel.c
  map/range_set.c map/recorded.c map/splitters.c map/trace_calls.c)
target_link_libraries(measure PUBLIC in_kernel strategy trace results PRIVATE benchmark::benchmark)
