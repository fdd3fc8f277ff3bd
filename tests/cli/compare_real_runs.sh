#!/usr/bin/env bash
# On runs from a real H100, `compare` raises no false alarm, and names each planted change.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

cp "$tests_folder"/data/runs/one-driver/*.json.gz .
gunzip ./*.json.gz
for old in quick-{1..5}.json; do
    for new in quick-{1..5}.json; do
        expect_exit 0 allocgauge compare "$old" "$new" --json
        expect_json stdout '.findings | length <= 2 and all(.kind == "inconclusive")'
    done
done

# expect_finding OLD NEW KIND SUBJECT
expect_finding() {
    expect_exit 1 allocgauge compare "$1.json" "$2.json" --json
    expect_json stdout "any(.findings[]; .kind == \"$3\" and .subject == \"$4\")"
}
expect_finding unplanted slow-malloc slower solver-loop/malloc-free
expect_finding unplanted leaking-free more-memory grow/malloc-free
expect_finding unplanted-check wrong-oom-code promise-broken malloc.oom-code

# A claim that is no longer counted as promised changes its verdict's name, which is no finding.
mv promised-check.json promised.json
demote='(.cases[] | select(.basis == "documented" and .verdict != "skip")) |=
    (.basis = "observed" | .observed.holds = (.verdict == "pass") | .verdict = "noted")'
jq "$demote" promised.json >demoted.json
expect_exit 0 allocgauge compare promised.json demoted.json --gate-behaviour --json
expect_json stdout '.findings == []'
jq '(.cases[] | select(.id == "vmm.map-offset")) |= (.observed.holds = false | .mismatch = {})' \
    demoted.json >changed.json
expect_exit 1 allocgauge compare promised.json changed.json --gate-behaviour --json
expect_json stdout '.findings | length > 0 and all(.subject == "vmm.map-offset")'

# Timed calls and leak checks. In sound-8, a call with two modes is nearly always in the slower.
calls=$tests_folder/data/runs/calls
for threshold in 10 5; do
    expect_exit 0 allocgauge compare "$calls"/sound-{1,8}.json.gz --threshold $threshold
    expect_exit 0 allocgauge compare "$calls"/sound-{8,1}.json.gz --threshold $threshold
done
# The CPU was 6% faster in the second run, which does nothing for a call that waits for memory.
expect_exit 0 allocgauge compare "$tests_folder"/data/runs/cpu-speed-moves/sound-{2,6}.json.gz
# Here it was 8% faster, which hides half of a planted 15% in a call that is seen to follow it.
expect_exit 1 allocgauge compare "$tests_folder"/data/runs/cpu-far-faster/{sound-1,slow-15-1}.json.gz
expect_text stdout 'slower cudaGraphAddMemAllocNode'
mkdir planted
for run in "$calls"/*; do
    name=$(basename "$run" .json.gz)
    mkdir "planted/$name"
    gunzip <"$run" >"planted/$name/run.json"
done
expect_exit 0 bash "$tests_folder/calls/planted.sh" judge "$build_folder" planted
expect_text stdout 'slow-15-1: {"comparisons":2,"planted":28,"missed":[],"blamed":[]}'
expect_text stdout 'heap: {"planted":10,"missed":[]}'
