/* Large blocks: runs of pages, first fit. */
#pragma once

#include "slab_heap.cuh"

namespace allocgauge
{
namespace slab_detail
{

/* The first leaf from this one on that may have an empty page, or one past the last. */
template <class Machine>
ALLOCGAUGE_SLAB_FN uint32_t heap<Machine>::next_empty_leaf(uint32_t leaf) const
{
    for (; leaf < leaf_count; leaf = (leaf | 63) + 1)
        if (const uint64_t ahead = Machine::load(index_word(empty_set, 1, leaf / 64)) >> leaf % 64)
            return leaf + Machine::lowest_bit(ahead);
    return leaf_count;
}

/* The first page, from `from` on, of `length` pages in a row that are listed as empty. A
 * careful search reads every leaf, as the level above may be hiding some. */
template <class Machine>
ALLOCGAUGE_SLAB_FN uint32_t heap<Machine>::find_run(uint32_t from, uint32_t length,
                                                    bool is_careful) const
{
    uint32_t streak = 0; /* empty pages just below this leaf */
    uint64_t skipped = low_bits(from % 64);
    for (uint32_t leaf = from / 64; leaf < leaf_count; skipped = 0) {
        const uint64_t empty = Machine::load(index_word(empty_set, 0, leaf)) & ~skipped;
        if (streak + (~empty ? Machine::lowest_bit(~empty) : 64) >= length)
            return leaf * 64 - streak;
        uint64_t starts = length < 64 ? empty : 0;
        for (uint32_t known = 1; starts && known < length; known *= 2)
            starts &= starts >> least(known, length - known);
        if (starts)
            return leaf * 64 + Machine::lowest_bit(starts);
        streak = ~empty ? 63 - Machine::highest_bit(~empty) : streak + 64;
        leaf = streak || is_careful ? leaf + 1 : next_empty_leaf(leaf + 1);
    }
    return none;
}

/* The bits, in the leaf of `page`, of the pages from there up to `end`. */
template <class Machine>
ALLOCGAUGE_SLAB_FN uint64_t heap<Machine>::leaf_bits(uint32_t page, uint32_t end)
{
    return low_bits(end - page) << page % 64;
}

template <class Machine>
ALLOCGAUGE_SLAB_FN void heap<Machine>::add_empty_pages(uint32_t first, uint32_t end) const
{
    for (uint32_t page = first; page < end; page = (page | 63) + 1)
        publish(empty_set, 0, page / 64, leaf_bits(page, end));
}

/* Claims [first, end) as a run and returns none, or returns where to go on looking. */
template <class Machine>
ALLOCGAUGE_SLAB_FN uint32_t heap<Machine>::claim_run(uint32_t first, uint32_t end,
                                                     bool is_careful) const
{
    const uint64_t head = run_end_field(end) | whole_page;
    uint64_t state = Machine::load(state_of(first));
    uint32_t obstacle = first;
    while (!claims(state)) {
        const uint64_t expected = state;
        state = Machine::swap_acquire(state_of(first), expected, head);
        if (state != expected)
            continue;
        obstacle = claim_pages(first, first + 1, end);
        if (obstacle == none) {
            withdraw(empty_set, first / 64, bit(first));
            return none;
        }
        give_back(first, head);
        state = Machine::load(state_of(obstacle));
        break;
    }
    if (state & left_listed) /* or every later run would stumble here too */
        refile(obstacle, empty_set, set_for(state));
    /* Skip all that a rival is still claiming, or the two would trip each other up. But a longer
     * rival may yet fail, and must not be the cause of a refusal. */
    const bool gives_way =
        run_end(state) && (!is_careful || run_end(state) - obstacle <= end - first);
    return gives_way ? run_end(state) : obstacle + 1;
}

template <class Machine> ALLOCGAUGE_SLAB_FN void *heap<Machine>::take_run(size_t bytes) const
{
    if (bytes > capacity_bytes())
        return nullptr;
    const uint32_t length = uint32_t((bytes - 1) >> page_shift) + 1;
    constexpr uint32_t most_careful_passes = 16;
    uint32_t seed = Machine::seed(), spread = 1, careful_passes = 0, returns = 0;
    /* The losers of a race scatter by whole lengths, which leaves gaps that they can fill.
     * Only a pass that skipped nothing shows that there is no room. */
    for (uint32_t pass = 0;; pass++) {
        const bool is_careful = careful_passes != 0;
        bool skipped = false, has_lost = false;
        for (uint32_t first = 0; (first = find_run(first, length, is_careful)) != none;) {
            const uint32_t next = claim_run(first, first + length, is_careful);
            if (next == none)
                return pages + (size_t{first} << page_shift);
            const uint32_t fits = pass < 4 ? (page_count - next) / length : 0;
            const uint32_t skip = random_below(seed, least(spread, fits));
            first = next + skip * length;
            skipped |= skip != 0;
            has_lost = true;
            spread = least(4 * spread, page_count);
        }
        if (skipped)
            continue;
        /* Whoever won a race may have lost another since, so it is run again. But a rival that
         * stands still wins every time, hence the limit. */
        const sighting seen = last_look(class_count + 1, length);
        const bool is_settled = is_careful && !has_lost && seen.returns == returns;
        if (!seen.has_revoked &&
            (seen.set == none || is_settled || careful_passes == most_careful_passes))
            return nullptr;
        careful_passes = seen.has_revoked ? 1 : careful_passes + 1;
        returns = seen.returns;
    }
}

/* Gives back [first, end) of the run that starts at `head`; all of it if they are the same. */
template <class Machine>
ALLOCGAUGE_SLAB_FN void heap<Machine>::free_run(uint32_t head, uint32_t first, uint32_t end) const
{
    Machine::fence(); /* releases the pages to their next owners */
    Machine::post_add(state_of(head),
                      run_end_field(first == head ? 0 : first) - run_end_field(end));
    for (uint32_t page = first; page < end; page++)
        Machine::post_add(state_of(page), 0 - uint64_t{whole_page});
    add_empty_pages(first, end);
}

template <class Machine>
ALLOCGAUGE_SLAB_FN bool heap<Machine>::resize_in_place(void *block, size_t old_bytes,
                                                       size_t bytes) const
{
    const size_t largest_slot = page_bytes() / 2;
    if (old_bytes <= largest_slot) /* a smaller slot is worth a copy if it saves half */
        return bytes <= old_bytes && (2 * bytes > old_bytes || old_bytes == 16);
    if (bytes <= largest_slot || bytes > capacity_bytes())
        return false;
    const uint32_t head = page_of(block), old_end = head + uint32_t(old_bytes >> page_shift);
    const uint32_t end = head + uint32_t((bytes - 1) >> page_shift) + 1;
    if (end < old_end)
        free_run(head, end, old_end);
    if (end <= old_end)
        return true;
    if (end > page_count || claim_pages(head, old_end, end) != none)
        return false;
    Machine::post_add(state_of(head), run_end_field(end - old_end));
    return true;
}

} // namespace slab_detail
} // namespace allocgauge
