/* The index. A stale bit costs a look; a missing one would lose memory. So bits are set with
 * release after the change that they announce, and cleared with acquire before a second look at
 * what they stand for: whichever comes last, the bit ends up set. */
#pragma once

#include "slab_heap.cuh"

namespace allocgauge
{
namespace slab_detail
{

template <class Machine>
ALLOCGAUGE_SLAB_FN bool heap<Machine>::is_reachable(uint32_t set, uint32_t leaf) const
{
    const uint64_t row = Machine::load(index_word(set, 1, leaf / 64));
    const uint64_t top = Machine::load(index_word(set, 2, leaf / 4096));
    return (row >> leaf % 64) & (top >> leaf / 64 % 64) & 1;
}

template <class Machine>
ALLOCGAUGE_SLAB_FN void heap<Machine>::publish(uint32_t set, uint32_t level, uint32_t word,
                                               uint64_t bits) const
{
    ALLOCGAUGE_SLAB_UNROLL(1)
    for (; level < 3; level++, bits = bit(word), word /= 64) {
        /* Whoever set the word's first bit sees to the levels above, but may be slow to. */
        if (Machine::or_release(index_word(set, level, word), bits) && !level &&
            is_reachable(set, word))
            return;
    }
}

/* Clears the bits above a word that was seen to be zero. */
template <class Machine>
ALLOCGAUGE_SLAB_FN void heap<Machine>::prune(uint32_t set, uint32_t level, uint32_t word) const
{
    ALLOCGAUGE_SLAB_UNROLL(1)
    for (; level < 2; level++, word /= 64) {
        const uint64_t above =
            Machine::and_acquire(index_word(set, level + 1, word / 64), ~bit(word));
        if (Machine::load(index_word(set, level, word)))
            return publish(set, level + 1, word / 64, bit(word));
        if (above != bit(word))
            return;
    }
}

template <class Machine>
ALLOCGAUGE_SLAB_FN void heap<Machine>::withdraw(uint32_t set, uint32_t leaf, uint64_t bits) const
{
    const uint64_t before = Machine::and_acquire(index_word(set, 0, leaf), ~bits);
    if (before && !(before & ~bits))
        prune(set, 0, leaf);
}

/* Joins the new set before leaving the old, so that a search finds the page in one of them. */
template <class Machine>
ALLOCGAUGE_SLAB_FN void heap<Machine>::refile(uint32_t page, uint32_t from, uint32_t to) const
{
    ALLOCGAUGE_SLAB_UNROLL(1)
    while (from != to) {
        if (to != none)
            publish(to, 0, page / 64, bit(page));
        if (from == none)
            return;
        withdraw(from, page / 64, bit(page));
        const uint64_t state = Machine::load(state_of(page));
        /* The page may have emptied meanwhile, and been opened by a warp that relied on that bit.
         */
        const bool is_unsure = from == empty_set && (state & left_listed);
        from = none;
        to = set_for(state) == to && !is_unsure ? none : set_for(state);
    }
}

template <class Machine>
ALLOCGAUGE_SLAB_FN void heap<Machine>::give_back(uint32_t page, uint64_t claim) const
{
    const uint64_t before = Machine::add(state_of(page), 0 - claim);
    refile(page, set_for(before), set_for(before - claim));
}

/* A word of the index for a class's pages with room and the empty pages together. */
template <class Machine>
ALLOCGAUGE_SLAB_FN uint64_t heap<Machine>::usable(uint32_t size_class, uint32_t level,
                                                  uint32_t word) const
{
    return Machine::load(index_word(size_class, level, word)) |
           Machine::load(index_word(empty_set, level, word));
}

template <class Machine>
ALLOCGAUGE_SLAB_FN void heap<Machine>::prune_usable(uint32_t size_class, uint32_t level,
                                                    uint32_t word) const
{
    ALLOCGAUGE_SLAB_UNROLL(1)
    for (uint32_t set = 0; set <= size_class; set += size_class)
        if (Machine::load(index_word(set, level + 1, word / 64)) & bit(word))
            prune(set, level, word);
}

/* The leaf of this rank among the lowest that can serve a class, or none. Staying low keeps
 * the rest of the heap in one piece. */
template <class Machine>
ALLOCGAUGE_SLAB_FN uint32_t heap<Machine>::find_leaf(uint32_t size_class, uint32_t rank) const
{
    for (uint32_t top = 0; top < top_count;) {
        const uint64_t rows = usable(size_class, 2, top);
        if (!rows) {
            top++;
            continue;
        }
        const uint64_t later_rows = rows & (rows - 1);
        const uint32_t first = top * 64 + Machine::lowest_bit(rows);
        const uint32_t second = later_rows ? top * 64 + Machine::lowest_bit(later_rows) : first;
        const uint64_t low = usable(size_class, 1, first), high = usable(size_class, 1, second);
        const uint32_t in_low = Machine::count_bits(low);
        if (in_low) {
            rank %= in_low + Machine::count_bits(high);
            const bool is_low = rank < in_low;
            return (is_low ? first : second) * 64 +
                   nth_bit(is_low ? low : high, is_low ? rank : rank - in_low);
        }
        prune_usable(size_class, 1, first);
    }
    return none;
}

/* For a class that has run out: the next larger one with room in more than `few_leaves`, or none.
 * If any hole would do, small blocks would crowd large ones out of a heap that stays full. */
template <class Machine>
ALLOCGAUGE_SLAB_FN uint32_t heap<Machine>::find_lender(uint32_t size_class,
                                                       uint32_t few_leaves) const
{
    uint64_t with_room = 0;
    for (uint32_t top = 0; top < top_count; top++) {
        ALLOCGAUGE_SLAB_UNROLL(8)
        for (uint32_t set = 1; set <= class_count; set++)
            with_room |= Machine::load(index_word(set, 2, top)) ? bit(set) : 0;
    }
    for (with_room &= ~low_bits(size_class + 1); with_room; with_room &= with_room - 1) {
        const uint32_t lender = Machine::lowest_bit(with_room);
        uint32_t leaves = 0;
        ALLOCGAUGE_SLAB_UNROLL(1)
        for (uint32_t row = 0; row < row_count; row++)
            leaves += Machine::count_bits(Machine::load(index_word(lender, 1, row)));
        if (leaves > few_leaves)
            return lender;
    }
    return none;
}

} // namespace slab_detail
} // namespace allocgauge
