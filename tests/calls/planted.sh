#!/bin/bash
# Tests the gate against faults that are planted in the real driver. docs/gate.md has the results.
#
#   planted.sh measure BUILD FOLDER [RUN...]   makes the runs, or only the named ones; needs a GPU
#   planted.sh judge BUILD FOLDER              compares them; needs jq, and no GPU
#
# A run's label lists what was planted in it.
set -euo pipefail
action=$1 program=$2/allocgauge planter=$(realpath -m "$2/tests/calls/libplant.so") folder=$3
shift 3

# The driver's name for a call, or the call by which a first touch is slowed.
as_planted='s/"driver_call": *"first-touch-on-cpu/"driver_call":"explicit_bzero/g
    s/"driver_call": *"first-touch-on-gpu/"driver_call":"cuCtxSynchronize/g'
# One call of each family, which no other family makes.
leakers=(cuMemAllocPitch cuMemMap cuMemPoolTrimTo cuMemHostRegister cuMemAdvise cuGraphDestroy
    cuIpcOpenMemHandle cuCtxSetLimit cuModuleUnload)
leakers+=(cuMemAlloc) # for `plain`; two loops of `ipc` make it too

# slow_part PERCENT PART: every other call. The four that take a tenth of a second get 50%.
slow_part() {
    "$program" list calls --json | sed "$as_planted" | grep -o '"driver_call": *"[^"]*' |
        cut -d'"' -f4 | LC_ALL=C sort -u | awk -v percent="$1" -v part="$2" 'NR % 2 == part % 2 {
            printf "%s:slow=%d ", $0, /^cu(Init|DevicePrimaryCtxRetain|CtxCreate|CtxDestroy)$/ ? 50 : percent }'
}

measure() {
    local name=$1 faults='' calls=leaks launch=(env)
    case $name in
    sound-*) calls=all ;;
    slow-*) calls='[cf]*' faults=$(IFS=- read -r _ percent part <<<"$name" && slow_part "$percent" "$part") ;;
    heap) faults=$(printf '%s:heap=256 ' "${leakers[@]}") ;;
    descriptor) faults=$(printf '%s:descriptor=100 ' "${leakers[@]}") ;;
    device) calls=leaks:family=vmm faults=cuMemRelease:device=100 ;;
    kernel) calls=leaks:family=startup faults=cuInit:kernel=1000000 launch=(unshare --ipc env) ;;
    esac
    [ -z "$faults" ] || launch+=("LD_PRELOAD=$planter" "PLANT=$faults")
    "${launch[@]}" "$program" bench --profile gate --call "$calls" \
        --label "${faults:-nothing}" --out "$folder/$name" --json >/dev/null || [ $? = 1 ]
}

if [ "$action" = measure ]; then
    [ $# -gt 0 ] || set -- sound-{1..10} slow-{15,10}-{1,2} heap descriptor device kernel
    for name; do measure "$name"; done
    exit
fi

# compare OLD NEW [OPTION...]: the comparison's JSON, with the exit status as `status`.
compare() {
    local json status=0
    json=$("$program" compare "$@" --json) || status=$?
    jq -c ". + {status: $status}" <<<"$json"
}

# Prints a line for each kind of run, and fails if a fault was missed or a sound call was blamed.
failed=0
report() {
    local summary
    summary=$(jq -s "${@:3}" "$2")
    echo "$1: $(jq -c . <<<"$summary")"
    jq -e '[.missed, .blamed] | add // [] | length == 0' <<<"$summary" >/dev/null || failed=1
}

shopt -s nullglob
sound=("$folder"/sound-*)
[ ${#sound[@]} -ge 2 ] || { echo "$folder has no sound runs to compare with" >&2 && exit 2; }

for threshold in 10 5; do
    report "sound runs, --threshold $threshold" '{comparisons: length, exits: map(.status) | unique,
        undecided: (map(.pairs[0].cell_counts.undecided) | sort | {median: .[length / 2 | floor], most: max}),
        blamed: [.[].findings[] | select(.gates) | .subject]}' < <(
        for old in "${sound[@]}"; do
            for new in "${sound[@]}"; do
                [ "$old" = "$new" ] || compare "$old" "$new" --threshold $threshold
            done
        done
    )
done

for run in "$folder"/slow-*; do
    name=${run##*/} threshold=10
    [[ $name != slow-10-* ]] || threshold=5
    # shellcheck disable=SC2016 # variables of jq
    report "$name" '
        ($run[0].cells | map({key: (.workload + "/driver"), value: .driver_call}) | from_entries) as $call_of
        | [$run[0].label | splits(" ") | select(. != "") | split(":")[0]] as $planted
        | map([.findings[] | select(.kind == "slower") | $call_of[.subject]] | unique)
        | {comparisons: length, planted: ($planted | length),
           missed: map($planted - .) | add | group_by(.) | map("\(.[0]) x\(length)"),
           blamed: map(. - $planted) | add}' \
        --slurpfile run <(zcat -f "$run"/run.json* | sed "$as_planted") < <(
            for old in "${sound[@]}"; do compare "$old" "$run" --threshold $threshold; done
        )
done

for run in "$folder"/{heap,descriptor,device,kernel}*; do
    name=${run##*/}
    # shellcheck disable=SC2016 # variables of jq
    report "$name" '[$run[0].cells[].workload + "/driver"] as $planted
        | {planted: ($planted | length), missed: ($planted - [.[0].findings[] | select(.gates) | .subject])}' \
        --slurpfile run <(zcat -f "$run"/run.json*) < <(compare "${sound[0]}" "$run")
done
exit $failed
