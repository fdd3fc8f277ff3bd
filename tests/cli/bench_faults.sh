#!/usr/bin/env bash
# What a crash, a hang, a signal, a full disk or a missing gnuplot costs a run.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

small=(bench --device host --workload "churn:live=20,steps=50")

expect_exit 1 allocgauge_bad_strategy "${small[@]}" --strategy faulty:fault=crash \
    --strategy faulty:fault=hang --strategy arena --timeout 3 --processes 2 --out survived
expect_json survived/run.json '.complete and [.cells[].verdict] == ["crash", "timeout", "pass"]'
expect_text stdout 'died of signal 6'
expect_text stdout 'allocgauge bench --workload churn:live=20,steps=50 --strategy faulty:fault=hang'

is_running() {
    [ -e "/proc/$1" ] && ! grep -qs '^State:.*Z' "/proc/$1/status"
}

# stop_with SIGNAL STATUS: stops a run while a child hangs, after one cell has finished.
stop_with() {
    local status=0 child=''
    set -m # or the shell would have the job ignore SIGINT
    allocgauge_bad_strategy "${small[@]}" --strategy arena --strategy faulty:fault=hang \
        --out "$1" 2>progress &
    local parent=$!
    set +m
    for _ in $(seq 600); do
        child=$(grep -ls "^PPid:.$parent\$" /proc/[0-9]*/status | cut -d/ -f3 || true)
        grep -qsa 'fault=hang' "/proc/$child/cmdline" && break
        sleep 0.05
    done
    is_running "$child" || die "no child was started"
    kill "-$1" $parent
    wait $parent || status=$?
    [ "$status" = "$2" ] || die "exit $status after SIG$1"
    for _ in $(seq 100); do
        is_running "$child" || break
        sleep 0.05
    done
    ! is_running "$child" || die "SIG$1 left a child behind"
    expect_json "$1/run.json" '.complete == false and .cells[0].verdict == "pass"'
    expect_exit 0 allocgauge report "$1"
    expect_text stdout INCOMPLETE
}
stop_with INT 130
stop_with TERM 130
stop_with KILL 137

# A file-size limit stands in for a full disk: the first, small run.json fits, and later ones do not.
expect_exit 3 bash -c 'ulimit -f 2; exec "$@"' - allocgauge "${small[@]}" --strategy arena --out full
expect_text stderr 'cannot write full/run.json'
expect_json full/run.json '.complete == false'
[ "$(ls full)" = run.json ] || die "a draft was left: $(ls full)"

# The output is checked before anything is measured, and no run replaces another.
touch file
expect_exit 2 allocgauge "${small[@]}" --out file/below
! grep -q round stderr || die "it measured before it checked the folder"
cp survived/run.json before.json
expect_exit 2 allocgauge "${small[@]}" --out survived
expect_text stderr 'survived/run.json already exists'
cmp before.json survived/run.json

expect_exit 3 bash -c 'exec "$@" >/dev/full' - allocgauge "${small[@]}" --strategy arena --out table
expect_text stderr 'cannot write the output: No space left on device'
expect_json table/run.json .complete

folder="it's \$HOME, \`no\` plots"
expect_exit 0 env BENCHMARK_OUT=/nonexistent/file PATH=/nonexistent LC_ALL=de_DE.UTF-8 "$build_folder/allocgauge" "${small[@]}" \
    --strategy arena --processes 1 --out "$folder"
expect_text stderr 'Draw them later with: allocgauge report '
expect_exit 0 bash -c "$(sed -n 's/.*Draw them later with: //p' stderr)"
compgen -G "$folder/*.svg" >/dev/null || die "the pasted command drew nothing"
