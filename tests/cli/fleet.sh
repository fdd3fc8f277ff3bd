#!/bin/bash
# compare and report on the runs of many cards. tests/fleet/decisions.c tests the decision itself.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

fleet_generate . 32 1.3 2 "$tests_folder"/data/runs/one-driver/quick-{1,2,3}.json.gz
no_plots=(env PATH=/nowhere "$build_folder/allocgauge")

expect_exit 1 "${no_plots[@]}" compare old new --out out
head -n 5 stdout >first
expect_text first 'Reject the driver. Drain 1 node that got worse.'
expect_text first 'driver: slower solver-loop/malloc-free'
expect_text first 'drain node001 (4 cards): slower'
expect_text first 'missing node003-gpu1'
expect_text first 'inspect node002 (4 cards)'
! grep -E '^  [a-z]+ .*node005' stdout || die "a quiet card takes lines"
grep -q 'Free p99 .*, on 31 of 31 cards' stdout || die "a tail that moved on all cards is not shown"
tail -n 1 stdout >last
expect_text last 'Regression: slower solver-loop/malloc-free'
expect_text last '/arena in 9 runs.'
head -n 8 out/comparison.md >first
expect_text first '**Reject the driver.'
expect_json out/comparison.json '(keys_unsorted[2] == "decision") and .decision.action == "reject-driver"
    and [.decision.nodes[].action] == ["drain", "missing", "inspect"]
    and any(.outliers[]; .card == "node002-gpu0")'
expect_exit 1 allocgauge compare old new --tolerate 100

# With no change of driver, a change on all cards is not put down to it.
mkdir same && cp -r new/node00[04567]-* same && sed -i 's/"999\.1"/"580.178.04"/' same/*/run.json
expect_exit 1 allocgauge compare old same --json
expect_json stdout '.decision | .action == "find-cause" and .shared_changes[0].cause == "common"'

# Each line says which upgrade it is about, and only the guilty drivers are rejected.
mkdir mixed && cp -r new/node00[04567]-* old/node00[123]-* mixed
sed -i 's/"999\.1"/"999.2"/' mixed/node00[67]-*/run.json
expect_exit 1 "${no_plots[@]}" compare old mixed --out out --json
expect_json stdout '[.decision.shared_changes[] | [.old_driver, .new_driver[:5], .card_count]] | sort ==
    [["580.178.04", "999.1", 12], ["580.178.04", "999.2", 8]]'
grep -qE '^\*\*Reject the driver 999\.[12] [^,]*, and the driver 999\.[12] [^,]*$' out/comparison.md || die "$(head out/comparison.md)"
expect_text out/comparison.md '- driver (580.178.04 -\> 999.2 on kernel driver 580.178.04): slower'

# Neither a node nor the driver is blamed for what a run did not try.
mkdir before && cp -r old/node00[04]-* before && cp -r before after
jq '.complete = false | .cells |= .[:2]' before/node004-gpu1/run.json >after/node004-gpu1/run.json
expect_exit 1 allocgauge compare before after --json
expect_json stdout '.decision | .action == "repeat-runs" and (.text | startswith("No card'"'"'s driver changed."))
    and .nodes == [{node: "node004", action: "repeat", cards: ["node004-gpu1"], detail: "the new run was stopped before its end"}]'
sed -i 's/"workload": *"grow"/"workload":"other"/g; s/"580\.178\.04"/"999.1"/g' after/*/run.json
expect_exit 1 allocgauge compare before after --json --tolerate 100
expect_json stdout '.decision | .action == "repeat-runs" and .shared_changes == []'

cp -r old lacking && rm -r lacking/node007-gpu0
gzip lacking/node000-gpu0/run.json
expect_exit 0 allocgauge compare {old,lacking}/node000-gpu0
expect_exit 1 allocgauge compare old lacking --tolerate 0.0
expect_exit 1 allocgauge compare old lacking --tolerate 3
expect_exit 0 allocgauge compare old lacking --tolerate 3.2%
expect_text stdout 'Bad or missing cards are 1 of 32'
expect_exit 2 allocgauge compare old lacking --tolerate 0.05
expect_text stderr ambiguous
rm -r after && cp -r before after
jq '.system.gpu_hash = "other"' before/node000-gpu0/run.json >after/node000-gpu0/run.json
mkdir before/check && jq '.command = "check"' before/node004-gpu0/run.json >before/check/run.json
expect_exit 1 allocgauge compare before after
expect_text stdout 'missing node000-gpu0: it has no new run, and another GPU now has its label'
expect_text stdout 'missing node004-gpu0: it has an old check run, but no new one'
expect_exit 2 allocgauge compare old/node000-gpu0 new/node000-gpu0 --tolerate 5

# Outliers need no earlier run. One is slow, and one fails where the rest pass.
jq '.cells[1] += {verdict: "fail", reason: "blocks overlap"}' old/node006-gpu2/run.json >lacking/node006-gpu2/run.json
expect_exit 0 "${no_plots[@]}" report lacking --json --out fleet
expect_json stdout '.judged_count == 31 and
    (.outliers[0] | .card == "node006-gpu2" and .subject == "solver-loop/prealloc" and .ratio == null) and
    (.outliers[1:] | length > 0 and all(.card[:7] == "node002" and .ratio > 1.5))'
mkdir few && cp -r old/node002-* lacking/node006-gpu2 few && rm -r few/node002-gpu0
expect_exit 0 "${no_plots[@]}" report few --out fleet
expect_text stdout 'No card could be judged'
expect_text stdout '1 run has a failure, in solver-loop/prealloc on node006-gpu2.'
head -c 100 old/node000-gpu0/run.json >few/node002-gpu1/run.json
expect_exit 2 allocgauge report few --out fleet
expect_text stderr 'few/node002-gpu1/run.json: it is truncated'

command -v gnuplot >/dev/null || { echo "skipped: the plots need gnuplot"; exit 77; }
expect_exit 0 allocgauge report old new --out fleet
expect_text fleet/spread.svg 'a card that stands out'
expect_text fleet/history-warm-run.svg 'from 2030-03-01'

# One card's history comes first, and names the call that slowed.
for month in 1 2; do
    mkdir -p card/$month
    zcat "$tests_folder/data/runs/calls/sound-1.json.gz" | jq ".started = \"2030-0$month-15T08:30:00Z\" |
        .cases = [] | .cells |= map(select(.family == \"plain\"))[:3] | .cells[1].call_p50_ns[] *= $month" >card/$month/run.json
done
expect_exit 0 allocgauge report card --out card
grep -q '^The plots show the history from 2030-01-15 to 2030-02-15\.' stdout || die "$(cat stdout)"
expect_text card/history-median-call.svg "plain (top: $(jq -r '.cells[1].title' card/2/run.json))"

# Runs of one card on one driver are told apart by their dates.
for month in 1 2 3; do
    jq ".started = \"2030-0$month-15T08:30:00Z\" | .label = null | .cells |= .[:1]" \
        old/node000-gpu0/run.json >month-$month.json
done
expect_exit 0 allocgauge report month-{3,1,2}.json --out months
[ "$(grep -oE '580.178.04, 2030-0.' months/trend-time.svg | cut -c 19 | xargs)" = '1 2 3' ] ||
    die "the trend does not date its runs"
expect_text months/history-warm-run.svg '>2030-02-'
