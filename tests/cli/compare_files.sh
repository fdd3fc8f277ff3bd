#!/bin/bash
# compare: what it reads (runs, folders, waivers) and what it writes.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

jq -n --argjson workloads 2 -f "$tests_folder/data/invented_run.jq" >old.json
slowed='.cells[1].pass_ns |= map(. * 1.5)'
jq "$slowed" old.json >new.json

refuses() {
    expect_exit 2 allocgauge compare "${@:2}"
    expect_text stderr "$1"
    [ ! -s stdout ] || die "it printed a result"
}

head -c 3000 old.json >cut.json
jq '.format = 2' old.json >newer.json
echo '{"benchmarks": []}' >other.json
mkdir empty
refuses 'cut.json: it is truncated' old.json cut.json
refuses 'upgrade allocgauge' newer.json old.json
refuses 'not a run file' old.json other.json
refuses 'No such file' old.json absent
refuses 'no run.json' old.json empty
refuses 'name two runs' old.json
refuses ambiguous old.json new.json --threshold 0.1
for threshold in ten -5 0 nan 7,5 ''; do
    refuses 'takes a percentage' old.json new.json --threshold "$threshold"
done
refuses 'choose another folder' old.json new.json --out old.json/plots

# Waivers, as people type and save them.
subject=work0/driver-pool:threshold=max
for text in "slower $subject # accepted\n" "\xef\xbb\xbf# Ours\r\n\r\n  SLOWER:\t$subject#accepted\r\n" \
    "\"slower\";\"$subject\";# accepted\n;;\n" '# Ours\rslower\xc2\xa0*/driver-pool* # accepted'; do
    printf '%b' "$text" >waivers
    expect_exit 0 allocgauge compare old.json new.json --waivers waivers --json
    expect_json stdout '.findings[0] | .kind == "slower" and .waived == "accepted" and (.gates | not)'
done
printf 'more-memory *\nslower work1/*\n' >waivers
expect_exit 1 allocgauge compare old.json new.json --waivers waivers
expect_text stdout 'line 2: slower work1/*'
printf '\nslow *\n' >waivers
refuses "line 2: 'slow' is not a kind" old.json new.json --waivers waivers
echo 'slower # all?' >waivers
refuses 'needs a subject' old.json new.json --waivers waivers
echo 'slower *' | iconv -t UTF-16 >waivers
refuses UTF-16 old.json new.json --waivers waivers
refuses 'larger than the limit' old.json new.json --waivers <(yes '#')
refuses 'Is a directory' old.json new.json --waivers empty

# card FOLDER HASH MODEL EDIT
card() {
    mkdir -p "$1"
    jq ".label = \"node-$2\" | .system += {gpu_hash: \"$2\", device: \"$3\"} | $4" old.json \
        >"$1/run.json"
}
for hash in a b c; do
    card "before/$hash/bench" $hash 'Model A' .
done
card before/a/check a 'Model A' '.command = "check" | .cells = []'
card before/d d 'Model B' .
card after/3 a 'Model A' "$slowed"
card after/check a 'Model A' '.command = "check" | .cells = []'
card after/2 b 'Model A' "$slowed | .label = \"renamed\""
card after/1 c 'Model A' .
card after/0 e 'Model B' .
expect_exit 1 allocgauge compare before after --json
expect_json stdout '[.findings[] | [.kind, .card]] == [["missing", "node-d"], ["slower", "node-a"],
    ["slower", "renamed"], ["not-comparable", "node-e"]]'
expect_json stdout '.models == {"Model B": [[0], [3]], "Model A": [[1, 2]]}'
expect_exit 1 allocgauge compare before after --out fleet
expect_text stdout 'on node-a, and also on 1 other card: renamed'
expect_exit 0 allocgauge compare before before
echo 'missing card node-d' >waivers
expect_exit 3 allocgauge compare before/d after --waivers waivers
card after/again b 'Model A' .
refuses 'after/2/run.json and after/again/run.json' before after
cp cut.json after/again/run.json
refuses truncated before after

# A label stays text in every output.
# shellcheck disable=SC2016
hostile='=1+1 <script>x</script> [a](b) | `touch pwned` "; system("touch pwned") #'
jq --arg text "$hostile"$'\n# Heading\e[2J' '.label = $text | .cells[1].workload = $text' old.json \
    >hostile-old.json
jq "$slowed" hostile-old.json >hostile-new.json
expect_exit 1 allocgauge compare hostile-old.json hostile-new.json --out out --junit junit.xml
expect_text stdout "$hostile"
if grep -q -e $'\e' -e '^# Heading' -e '[^\]<script' -e '[^\]\[a' out/comparison.md ||
    grep -q -e $'\e' -e '^# Heading' stdout || grep -q '<script' junit.xml; then
    die "a label became markup"
fi
[ -z "$(find . -name pwned)" ] || die "a label was run"
cmp junit.xml out/comparison.xml
expect_text junit.xml 'failures="1"'
expect_json out/comparison.json '.outcome == "regression"'
expect_exit 1 allocgauge compare hostile-old.json hostile-new.json --markdown
cmp stdout out/comparison.md
jq '.seed = 2' old.json >reseeded.json
expect_exit 3 allocgauge compare old.json reseeded.json --junit junit.xml
expect_text junit.xml 'errors="1"'

expect_exit 1 env PATH=/nowhere "$build_folder/allocgauge" compare old.json new.json --out bare
expect_text stderr 'gnuplot is not installed'
[ -s bare/comparison.md ] || die "without gnuplot, nothing was written"

command -v gnuplot >/dev/null || { echo "skipped: the plots need gnuplot"; exit 77; }
for plot in out/ratios out/overlay-work1 fleet/ratios-node-c; do
    [ -s $plot.png ] || die "no $plot.png"
done
expect_text out/ratios.svg slower
expect_text out/overlay-work1.svg malloc-free
! grep -q '<script' out/*.svg || die "a label became markup in a plot"

# The trend is in the order of the versions, whatever the order of the runs, and keeps devices apart.
jq '.system.user_driver = "10.0"' new.json >ten.json
jq '.system.user_driver = "9.0"' old.json >nine.json
jq '.system += {user_driver: "5.0", device: "Another GPU"}' old.json >another.json
expect_exit 0 allocgauge report ten.json another.json old.json nine.json --out trend
order=$(grep -oE '>[0-9]+\.0<' trend/trend-time.svg | head -n 3 | tr -d '<\n')
[ "$order" = '>1.0>9.0>10.0' ] || die "the trend has the drivers $order"
expect_text trend/trend-memory.svg 'Invented GPU'

# A libcuda with no version in its name is not taken for the installed one, nor for an older one.
jq '.system += {user_driver: "580.1", driver_api: "13.0"}' old.json >installed.json
jq '.system += {user_driver: null, driver_api: "13.2"}' old.json >copied.json
expect_exit 0 allocgauge compare installed.json copied.json
expect_text stdout 'new: driver unknown (CUDA 13.2) on kernel driver 1.0'
expect_exit 0 allocgauge report copied.json installed.json --out unnamed
order=$(grep -oE '>(580\.1|run [12])<' unnamed/trend-time.svg | head -n 2 | tr -d '<\n')
[ "$order" = '>580.1>run 2' ] || die "the trend has the drivers $order"
