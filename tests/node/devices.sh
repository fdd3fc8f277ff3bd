#!/bin/bash
# Several devices in one command: who runs when, where the runs go, and MIG and MPS.
# shellcheck source=tests/node/common.sh
source "$(dirname "$0")/common.sh"

case=(check contract.random-use --strategy arena)
cell=(bench --workload 'churn:live=20,steps=100' --strategy arena --processes 2)

# ran_alone PATTERN: children of this kind ran in two workers, and none of them beside any other.
ran_alone() {
    awk -v kind="$1" '$1 == "start" { overlaps += alone || (running && $0 ~ kind); running++ }
        $0 ~ kind { alone = $1 == "start"; count += !seen[$3]++ }
        $1 == "end" { running-- }
        END { exit overlaps || count != 2 }' children
}

# A worker's first child in the role $MEET goes on only once the other worker's has started.
MEET=case on_node 0 "${case[@]}" --device host,host --label n1 --out hosts
expect_text stdout 'OK       host2  1 check: 1 pass'
on_node 0 "${cell[@]}" --device $'host\r\n host\r\n' --label n1 --out hosts
ran_alone ' cell ' || die "timings overlapped"
diff <(find hosts -name run.json | sort) <(printf '%s\n' hosts/n1-host{,2}/{bench,check}/run.json | sort)
expect_json hosts/n1-host2/bench/run.json '.label == "n1-host2" and .complete and .loaded_together == false'

MEET=cell on_node 0 "${cell[@]}" --device host,host --label n1 --out together --load-together --json
! ran_alone ' cell ' || die "the GPUs were not loaded together"
expect_json stdout '[.[].loaded_together] == [true, true]'
[ "$(nproc)" = 1 ] || expect_json stdout "all(.[].system; .cpu_count == $(($(nproc) / 2)))"
expect_exit 3 allocgauge compare {hosts,together}/n1-host/bench --json
expect_text stdout "only the new run loaded all of its node's GPUs at once"

# The gate has both kinds of step, and cases that reach for a second GPU. All of it is skipped here.
MEET=case on_node 77 bench --profile gate --device all --processes 1 --out gate
ran_alone ' calls ' || die "timed calls overlapped"
ran_alone ' pool.peer-access \\[\\]' || die "a case disturbed the other GPU, or could not see it"
expect_text children " malloc.round-trip [$second_gpu]"
expect_json gate/*-gpu1/bench/run.json '.cases[0].command | contains("--device 1 ")'

# One bad GPU spoils neither the other's run nor its own line.
LOSES_WRITES=$second_gpu on_node 1 "${case[@]}" --device 1,0 --no-files
expect_text stdout 'FAILED   gpu1  contract.random-use on arena: '
expect_text stdout 'OK       gpu0'
[ ! -e results ] || die "--no-files wrote files"
on_node 2 "${case[@]}" --device host,host,host --label n1 --out hosts
expect_text stdout 'exists'
expect_text stdout 'OK       host3'

for refusal in '0,0:names GPU 0 twice' '0,7:there is no GPU 7; choose from: 0, 1' ',:unknown device' \
    '0,x:unknown device' 'GPU-aaaa:several UUIDs start with' 'MIG-bbbb:there is no GPU MIG-bbbb'; do
    on_node 2 "${case[@]}" --no-files --device "${refusal%%:*}"
    expect_text stderr "${refusal#*:}"
done
on_node 2 "${cell[@]}" --device host --load-together
on_node 2 "${cell[@]}" --device all --label a/b
has_gpu || expect_exit 3 allocgauge "${case[@]}" --device all

on_node 0 "${case[@]}" --no-files --json --device "${second_gpu,,}"
expect_json stdout '(.cases[0].command | contains("--device 1 ")) and .system.mig_profile == null'

export PRETEND=mig
on_node 0 list devices --json
expect_json stdout '[.[].id] == ["MIG-bbbb2222", "GPU-aaaa0000", "MIG-cccc3333", "host"]'
CUDA_VISIBLE_DEVICES=MIG-cccc3333-0000-5000-8000-000000000000,MIG-bbbb2222-0000-5000-8000-000000000000 \
    on_node 0 list devices --json
expect_json stdout '[.[].id] == ["MIG-bbbb2222", "MIG-cccc3333", "host"]'
on_node 0 "${case[@]}" --device all --label n1 --out slices --json
expect_json stdout '[.[].system.mig_profile] == ["1g.10gb", null, "3g.40gb"]
    and ([.[].system.gpu_hash] | unique | length == 3)
    and all(.[].system; .nvml_sees_device and .power_limit_w == 700)
    and (.[2].cases[0].command | contains("--device MIG-cccc3333 "))'
! grep -r -e -8000-0000 slices || die "a run names a UUID"
# Slices pair by what they are, whatever they are called, and whether or not NVML can see them.
PRETEND=mig,no-nvml on_node 0 "${case[@]}" --device MIG-bbbb --out renamed/one
expect_text stderr 'NVML cannot see this device'
expect_json renamed/one/run.json '.system | .nvml_sees_device == false and .mig_profile == "1g.10gb"'
expect_exit 1 allocgauge compare slices renamed --json
expect_json stdout '[.pairs[] | select(.old and .new) | .old.label] == ["n1-MIG-bbbb2222"]'

PRETEND=mps on_node 77 check ctx.fault-sticky --no-files
expect_text stdout 'under MPS'
PRETEND=mps on_node 0 "${cell[@]}" --out mps
PRETEND='' on_node 0 "${cell[@]}" --out direct
expect_exit 3 allocgauge compare direct mps --json
expect_text stdout 'only one of the runs went through MPS'

# Stopping the command stops the worker that runs and the one that waits, and both save their runs.
start_job allocgauge "${cell[@]}" --processes 1000 --device host,host --label n1 --out stopped
wait_until grep -q Timing stderr
workers=$(cat "/proc/$job/task/$job/children")
stop_job TERM 130
for worker in $workers; do has_ended "$worker" || die "a worker is left"; done
expect_json stopped/n1-host2/bench/run.json '.complete == false'
