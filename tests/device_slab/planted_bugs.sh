#!/bin/bash
# The simulator finds each of these bugs in a copy of the headers, and names the rule that it breaks.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/../cli/common.sh"

sources=$tests_folder/device_slab
cp -r "$tests_folder/../include/allocgauge" .
scenarios=() rules=()

# plant RIGHT WITH_BUG SCENARIO RULE: all go into one program, where BUG is true for one at a time.
plant() {
    local file text
    file=$(grep -lF -- "$1" allocgauge/device_slab/*) || die "the headers no longer have: $1"
    text=$(<"$file")
    printf '%s\n' "${text/"$1"/"${2//BUG/(planted_bug == ${#rules[@]})}"}" >"$file"
    scenarios+=("$3") rules+=("$4")
}

plant '!(taken & bit(slot))' '(BUG || !(taken & bit(slot)))' one_size_fills_the_heap 'blocks do not overlap'
plant 'give_back(held.page, asked - held.count);' '{ if (!BUG) give_back(held.page, asked - held.count); }' \
    no_null_with_room "a page's claims are"
plant 'give_back(--next, whole_page);' '{ --next; if (!BUG) give_back(next, whole_page); }' \
    flickering_pages "a page's claims are"
plant 'to = set_for(state) == to' 'to = BUG || set_for(state) == to' flickering_pages \
    'a page with room is in the index'
plant 'is_unsure = from' 'is_unsure = !BUG && from' reopened_page 'a page with room is in the index'
plant 'if (Machine::load(index_word(set, level, word)))' \
    'if (!BUG && Machine::load(index_word(set, level, word)))' flickering_pages \
    'a page with room is in the index'
plant 'Machine::or_acquire(slot_word' '(BUG ? Machine::or_release : Machine::or_acquire)(slot_word' \
    mixed_calls "the last owner's"
plant 'Machine::sync(warp); /* passes' 'if (!BUG) Machine::sync(warp); /*' mixed_calls "the last owner's"
plant 'Machine::fence(); /* releases' 'if (!BUG) Machine::fence(); /*' flickering_pages "the last owner's"
plant 'if (++at.misses > 1)' 'if (!BUG && ++at.misses > 1)' nobody_waits 'no call waits for another thread'
plant '(size_t{first} << page_shift)' '(BUG ? first << page_shift : size_t{first} << page_shift)' \
    huge_heap 'blocks do not overlap'

refused='a nearly empty heap gives a block'
plant 'if (obstacle == none && is_open &&' 'if (!BUG && obstacle == none && is_open &&' racing_claims \
    'no claim is left open'
plant '            revoke(head, page_count);' 'revoke(head, BUG ? 0 : page_count);' racing_claims \
    'no claim is left open'
plant '<< 32)) !=' '<< 32)) * !BUG + range * BUG !=' racing_claims "a page's claims are"
plant 'seen.has_revoked = head' 'seen.has_revoked = !BUG && head' stalled_claim "$refused"
plant '(!is_careful || run_end' '(BUG || !is_careful || run_end' stalled_claim "$refused"
plant '|| seen.returns != earlier_returns' '|| (!BUG && seen.returns != earlier_returns)' failing_claims "$refused"
plant '&& !has_lost' '&& (BUG || !has_lost)' tripping_claims "$refused"
plant 'seen.returns == returns' '(BUG || seen.returns == returns)' failing_claims "$refused"
plant 'if (set > class_count ||' 'if (BUG || set > class_count ||' stalled_search "$refused"
plant 'if (size_class <= class_count)' 'if (BUG || size_class <= class_count)' large_blocks_pack_tightly \
    'one size fills every page'
plant 'streak || is_careful' 'streak || (is_careful && !BUG)' stalled_search "$refused"
plant 'seen.is_sparse ? 0' 'seen.is_sparse && !BUG ? 0' sparse_pages "$refused"

sed -i '1i #include <cstdlib>\ninline const int planted_bug = std::atoi(std::getenv("PLANTED_BUG"));' \
    allocgauge/device_slab.cuh
printf '#include "%s"\n' "$sources/invariants.cc" "$sources/simulated.cc" >rest.cc
"$CXX" -std=c++17 -I . rest.cc "$build_folder/tests/device_slab/libdevice_slab_simulator.a" -o planted

PLANTED_BUG=-1 expect_exit 0 ./planted 2 mixed_calls
for bug in "${!rules[@]}"; do
    PLANTED_BUG=$bug expect_exit 1 ./planted 4000 "${scenarios[bug]}"
    expect_text stdout "broken rule: ${rules[bug]}"
done
