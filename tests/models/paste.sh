#!/usr/bin/env bash
# A job runs out of memory. With the line that replay recommends pasted before it, it finishes.
# shellcheck source=tests/models/common.sh
source "$(dirname "$0")/common.sh"
need_module torch
need_module cupy
job=(python3 "$tests_folder/models/pytorch_jobs.py" message_passing 1627 job.pickle)

expect_exit 10 "${job[@]}"
expect_exit 0 allocgauge replay job.pickle --strategy pytorch --device host --out run
sed -n '/^Recommendation/,+8p' stdout
line=$(grep -E '^ +export PYTORCH' stdout) || die "there is no line to paste: $(cat stdout)"
eval "$line"
expect_exit 0 "${job[@]}"

job=(python3 "$tests_folder/models/cupy_staging.py" job.csv)
expect_exit 10 "${job[@]}"
expect_exit 0 allocgauge replay job.csv --cap 400MiB --strategy cupy --device host --out cupy-run
line=$(grep -oE 'cupy\.cuda\.alloc\([0-9]+\)$' stdout) || die "there is no line to paste: $(cat stdout)"
expect_exit 0 "${job[@]}" "$line"
