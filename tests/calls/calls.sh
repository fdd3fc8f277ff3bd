#!/bin/bash
# Timed calls and leak checks, on the loops of pretend_calls.c.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/../cli/common.sh"

# run FAULT STATUS NAME OPTION...: leaves the run in NAME/ and in stdout. No gnuplot is on its path.
run() {
    FAULT=$1 expect_exit "$2" env PATH= "$build_folder/tests/allocgauge_pretend_calls" bench \
        --device host --json --out "$3" "${@:4}"
}
# shellcheck disable=SC2016 # a variable of jq
cell='def cell($id): .cells[] | select(.workload == $id);'

run none 0 sound --call all --processes 3
expect_json stdout "$cell"' cell("take:size=8MiB") | .title == "take, 8 MiB" and .family == "plain"
    and .strategy == "driver" and (.call_p50_ns | length == 3 and min >= 83886)
    and .command == "allocgauge bench --call take:size=8MiB --device host"'
expect_json stdout "$cell"' cell("take:size=1MiB").call_p50_ns | min >= 10485 and min < 40000'
expect_json stdout "$cell"' [cell("give:size=1MiB", "give:size=8MiB", "load").page_fill_ns]
    | map(length) == [3, 3, 0] and (.[0] | min > 0) and (.[0] | min) < (.[1] | min)'
expect_json stdout "$cell"' [cell("start", "borrow", "absent").verdict] == ["pass", "pass", "skip"]'
expect_json stdout "$cell"' cell("leaks:family=other") | .verdict == "pass" and (.reason | test("absent was not checked"))'
expect_json stdout "$cell"' cell("leaks:family=startup").leaked_kernel_bytes_per_process == [0]'

# judged NAME STATUS FILTER: compares steady times with the same after the filter.
jq '.cells |= map(select(.workload == "give:size=1MiB") | .call_p50_ns = [range(8) | 40000] |
    .control_ns = [range(8) | 400000] | .disturbed = [range(8) | null] | del(.call_p99_ns, .page_fill_ns))' stdout >steady.json
judged() {
    jq ".cells[0] |= ($3)" steady.json >"$1.json"
    expect_exit "$2" allocgauge compare steady.json "$1.json"
}
judged slower 1 '.call_p50_ns[] *= 1.15'
judged slower-cpu 0 '.call_p50_ns[] *= 1.15 | .control_ns[] *= 1.15'
judged hidden-by-faster-cpu 1 '.call_p50_ns[] *= 1.15 * 0.94 | .control_ns[] *= 0.94'
judged waits-for-gpu 3 '.control_ns[] *= 0.9'
expect_text stdout "the CPU's speed changed too"
judged under-least-change 0 '.call_p50_ns[] *= 1.15 | .least_change = 0.25'
expect_text stdout 'changes of up to 25% in 1 noisy call'

# The CPU's speed varies between processes. It is divided out unless the call does not follow it.
# change_steady FILTER: for the comparisons that follow. `varied` slows every other process by 5%.
change_steady() {
    # shellcheck disable=SC2016 # a variable of jq
    jq 'def varied: . as $ns | [range(8) | $ns[.] * (1 + . % 2 * 0.05)]; '".cells[0] |= ($1)" \
        steady.json >changed.json
    mv changed.json steady.json
}
change_steady '.control_ns[0] += 40'
judged no-evidence-and-slower-cpu 0 '.call_p50_ns[] *= 1.15 | .control_ns[] *= 1.06'
change_steady '.control_ns |= varied'
judged waiting-and-faster-cpu 0 '.call_p50_ns[] *= 1.07 | .control_ns[] *= 0.94'
judged waiting-and-slower 1 '.call_p50_ns[] *= 1.15 | .control_ns[] *= 1.06'
change_steady '.call_p50_ns |= varied'
judged working-and-faster-cpu 1 '.call_p50_ns[] *= 1.07 | .control_ns[] *= 0.94'
judged working-and-slower-cpu 0 '.call_p50_ns[] *= 1.15 | .control_ns[] *= 1.06'
judged working-and-unchanged 3 '.control_ns[] *= 0.85'

# A call that fills host pages is scaled by that control alone, if both runs have it.
judged page-fill-in-one-run 0 '.call_p50_ns[] *= 1.15 | .control_ns[] *= 1.15 | .page_fill_ns = [range(8) | 30000]'
change_steady '.page_fill_ns = ([range(8) | 30000] | varied)'
judged filling-and-slower 1 '.call_p50_ns[] *= 1.15 | .control_ns[] *= 1.15'
judged filling-and-slower-memory 0 '.call_p50_ns[] *= 1.12 | .page_fill_ns[] *= 1.12'
judged hidden-by-faster-memory 1 '.call_p50_ns[] *= 1.15 * 0.94 | .page_fill_ns[] *= 0.94'
judged only-faster-memory 3 '.page_fill_ns[] *= 0.85'
expect_exit 3 allocgauge compare steady.json only-faster-memory.json --json
expect_text stdout 'the time to fill host pages changed too, so it may be the machine'
judged far-slower-memory 3 '.call_p50_ns[] *= 1.3 | .page_fill_ns[] *= 1.3'
expect_exit 3 allocgauge compare steady.json far-slower-memory.json --json
expect_text stdout 'the time to fill host pages changed, which may hide a change'

# Choosing.
run none 0 chosen --call CUTAKE --call 'give:*8MiB' --call leaks:family=plain --processes 1
expect_json stdout '[.cells[].workload] == ["take:size=1MiB", "take:size=8MiB", "give:size=8MiB", "leaks:family=plain"]'
run none 2 unknown --call cuNothing
expect_text stderr "no call matches 'cuNothing'; give all, leaks, a family (plain, other, startup)"
run none 2 no-workloads --profile gate --strategy arena
expect_text stderr 'the profile gate has no workloads'

# A call that fails or kills its process costs only its own loop.
for fault in crash:1 error:3; do
    run "${fault%:*}" "${fault#*:}" "${fault%:*}" --call plain --call borrow --processes 2
    expect_json stdout "[.cells[] | select(.family == \"plain\").verdict] | unique == [\"${fault%:*}\"]"
    expect_json stdout "$cell"' cell("borrow").call_p50_ns | length == 2'
done

# leaks FAULT FILTER: only the one family fails, and the filter is true of it.
leaks() {
    run "$1" 1 "$1" --call leaks
    expect_json stdout "[.cells[] | select(.verdict != \"pass\")] | length == 1 and (.[0] | $2)"
}
leaks heap '(.leaked_heap_bytes_per_call[0] | . >= 256 and . < 300) and .leaked_descriptors_per_call == [0]
    and (.reason | startswith("the loop of take and give leaks"))'
leaks descriptor '(.leaked_descriptors_per_call[0] - 0.01 | fabs < 0.002) and .leaked_heap_bytes_per_call == [0]'
leaks kernel '.family == "startup" and .leaked_kernel_bytes_per_process == [1048576]'
if [[ $(ldd "$build_folder/allocgauge") != *lib[at]san* ]]; then # a sanitizer's own would hide them
    leaks mapping '.leaked_mappings_per_call[0] > 0.9 and .leaked_resident_bytes_per_call[0] > 4000'
fi
# None of these goes on, or can be laid on the driver.
for fault in step cache once restless; do
    run $fault 0 $fault --call leaks
done
expect_json stdout '.cells[-1] | (has("leaked_kernel_bytes_per_process") | not) and (.reason | test("not judged"))'

# The real loops, which the host cannot run.
expect_exit 77 allocgauge bench --profile gate --device host --json --out gate
expect_json stdout '(.cells | length > 100 and length == (map(.workload) | unique | length))
    and (.cases | length > 0 and all(.basis == "documented")) and (.leaves_out | index("workloads"))'
