/* Which page a leader tries next, when it wants slots for small blocks. */
#pragma once

#include "slab_heap.cuh"

namespace allocgauge
{
namespace slab_detail
{

template <class Machine> struct heap<Machine>::reservation {
    uint32_t page, size_class, count;
    uint32_t first; /* the earlier claims; until a free, the page's clear bits start here */
};

template <class Machine> struct heap<Machine>::search {
    uint32_t leaf;   /* where to look next, or none to ask the levels above */
    uint32_t set;    /* where the last page was found */
    uint32_t spread; /* how many pages to choose among; grows with each race lost */
    uint32_t start;  /* the place in a leaf from which its pages are counted */
    uint32_t misses, seed;
    bool has_rivals; /* other classes want empty pages too */
    bool is_wide;    /* a whole warp that wants a good part of a page, in a roomy heap */
};

template <class Machine> ALLOCGAUGE_SLAB_FN uint32_t heap<Machine>::spread_growth() const
{
    return is_roomy ? 4 : 2;
}

/* Rivals start from different pages of a leaf. */
template <class Machine> ALLOCGAUGE_SLAB_FN uint32_t heap<Machine>::place_of(uint32_t size_class)
{
    return 2 * size_class + size_class / 32;
}

/* The place in a leaf that this warp would come to, if the shard's warps were served in order and
 * all wanted the same. Going straight there, they fill pages side by side without a race. */
template <class Machine>
ALLOCGAUGE_SLAB_FN uint32_t heap<Machine>::home_of(uint32_t size_class, uint32_t wanted) const
{
    const uint32_t slots = slots_of(size_class);
    const uint32_t warps_per_page = Machine::divide(slots, least(wanted, slots));
    const uint32_t earlier_blocks = Machine::shard() >> Machine::count_bits(shard_mask);
    const uint32_t warp = earlier_blocks * Machine::warps_per_block() + Machine::warp_in_block();
    /* Blocks are written a little faster if the shards do not all start at the same place. */
    return warp / warps_per_page + stagger * (Machine::shard() & shard_mask);
}

template <class Machine>
ALLOCGAUGE_SLAB_FN typename heap<Machine>::search
heap<Machine>::begin_search(uint32_t size_class, uint32_t wanted, bool has_rivals) const
{
    /* Racers for a page that few of them fill do better to open several at once. */
    const uint32_t spread =
        1 + (4 * spread_growth() * wanted * class_bytes(size_class) >> page_shift);
    const bool is_wide = spread > 1 && !has_rivals && is_roomy;
    const uint32_t start = is_wide      ? home_of(size_class, wanted)
                           : has_rivals ? place_of(size_class)
                                        : 0;
    return {none, none, spread, start, 0, Machine::seed(), has_rivals, is_wide};
}

/* Where in its leaf the page to try is. One of the two sets lists a page. */
template <class Machine>
ALLOCGAUGE_SLAB_FN uint32_t heap<Machine>::choose_page(uint32_t size_class, uint64_t with_room,
                                                       uint64_t empty, search &at)
{
    if (at.is_wide && at.set == none) { /* its home, whichever set lists that */
        const uint32_t place = at.start + Machine::lowest_bit(rotate(with_room | empty, at.start));
        at.set = empty & bit(place) ? empty_set : size_class;
        return place % 64;
    }
    const uint32_t room_count = Machine::count_bits(with_room);
    const uint32_t choices = least(at.spread, room_count + Machine::count_bits(empty));
    const uint32_t rank = random_below(at.seed, choices > room_count ? choices : room_count);
    at.set = rank < room_count ? size_class : empty_set;
    const uint64_t listed = at.set == empty_set ? empty : with_room;
    const uint32_t nth = at.set == empty_set ? rank - room_count : rank;
    return (at.start + nth_bit(rotate(listed, at.start), nth)) % 64;
}

/* A page that is listed for a class, those with room before empty ones; or none. */
template <class Machine>
ALLOCGAUGE_SLAB_FN uint32_t heap<Machine>::find_page(uint32_t size_class, uint32_t shard,
                                                     search &at) const
{
    for (;; at.leaf = none) {
        const bool is_from_above = at.leaf == none;
        if (is_from_above)
            at.leaf = find_leaf(size_class, shard + random_below(at.seed, at.spread / 64));
        if (at.leaf == none)
            return none;
        const uint64_t with_room = Machine::load(index_word(size_class, 0, at.leaf));
        const uint64_t empty = Machine::load(index_word(empty_set, 0, at.leaf));
        if (with_room | empty)
            return at.leaf * 64 + choose_page(size_class, with_room, empty, at);
        if (is_from_above)
            prune_usable(size_class, 0, at.leaf);
    }
}

/* As find_page, but looks again, as a page that another thread is refiling can be missed, and
 * then takes a last look, which may settle for a larger class. */
template <class Machine>
ALLOCGAUGE_SLAB_FN bool heap<Machine>::find_any_page(reservation &held, uint32_t shard,
                                                     search &at) const
{
    for (uint32_t looks = 1; held.size_class != none; looks++) {
        held.page = find_page(held.size_class, shard, at);
        if (held.page != none)
            return true;
        if (looks >= 3)
            held.size_class = class_to_try(held.size_class);
    }
    return false;
}

template <class Machine>
ALLOCGAUGE_SLAB_FN void heap<Machine>::learn_from_miss(const reservation &held, uint64_t state,
                                                       search &at) const
{
    if (at.set != none) {
        if (class_of(state) == held.size_class)
            at.spread = least(spread_growth() * at.spread, 64 * max_shards);
        else
            at.has_rivals = true;
        /* Its last user is likely to be refiling the page, but must not be waited for. */
        if (++at.misses > 1)
            refile(held.page, at.set, set_for(state));
    }
    /* Those who missed the same page agree on the next, and their rivals look elsewhere. A small
     * heap would refuse more requests for it. */
    at.start = !at.has_rivals ? 0 : is_roomy ? held.page + stagger : place_of(held.size_class);
    at.leaf = at.spread < 128 ? held.page / 64 : none;
}

} // namespace slab_detail
} // namespace allocgauge
