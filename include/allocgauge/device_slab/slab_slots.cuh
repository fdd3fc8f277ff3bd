/* Small blocks. The lanes of a warp that want one class send one leader, which reserves slots by
 * the page's state. For each there is then a clear bit to be found. */
#pragma once

#include "slab_search.cuh"

namespace allocgauge
{
namespace slab_detail
{

/* Reserves up to `wanted` slots of a page last seen in `state`, which is brought up to date. */
template <class Machine>
ALLOCGAUGE_SLAB_FN bool heap<Machine>::try_page(reservation &held, uint32_t wanted,
                                                const search &at, uint64_t &state) const
{
    const uint32_t slots = slots_of(held.size_class);
    uint64_t before = state;
    uint32_t asked = least(wanted, slots);
    /* A wide warp leaves a page among the empty ones while the next such warp can use it. Listing
     * it anew takes a fence, which is slow beside many stores, and the page may be full by then. */
    const bool leaves_listed = at.is_wide && 2 * wanted <= slots;
    bool opened = false;
    while (!claims(state) && !opened) {
        const uint64_t first_claim =
            (leaves_listed ? left_listed : 0) | uint64_t{held.size_class} << 32 | asked;
        before = Machine::swap_acquire(state_of(held.page), state, first_claim);
        opened = before == state;
        state = opened ? first_claim : before;
    }
    if (!opened) {
        if (class_of(state) != held.size_class || claims(state) >= slots)
            return false;
        asked = least(wanted, slots - claims(state));
        before = Machine::add_acquire(state_of(held.page), asked);
        state = before + asked;
    }
    if (class_of(state) == held.size_class && claims(before) < slots)
        held.count = least(asked, slots - claims(before));
    if (held.count < asked)
        give_back(held.page, asked - held.count);
    const bool is_last = at.is_wide && at.set == empty_set && claims(state) + wanted > slots;
    const uint32_t from = is_last ? empty_set : set_for(before), to = set_for(state);
    refile(held.page, opened && (state & left_listed) ? to : from, to);
    held.first = claims(before);
    return held.count != 0;
}

/* Reserves from 1 to `wanted` slots in one page, or none if the heap is full. Every lane of
 * `warp` calls it, most wanting nothing, so that the leaders' round trips are made together. */
template <class Machine>
ALLOCGAUGE_SLAB_FN typename heap<Machine>::reservation
heap<Machine>::reserve(uint32_t warp, uint32_t size_class, uint32_t wanted, bool has_rivals) const
{
    const uint32_t shard = Machine::shard() & shard_mask;
    uint64_t *const hint = hints + (shard * set_stride + size_class);
    reservation held = {wanted ? uint32_t(Machine::load(hint)) : 0, size_class, 0, 0};
    search at = begin_search(size_class, wanted, has_rivals);
    for (bool is_asking = wanted != 0;;) {
        if (is_asking) {
            uint64_t state = Machine::load(state_of(held.page));
            /* A hint to an emptied page would scatter new blocks over the heap. */
            const bool is_in_use = claims(state) && class_of(state) == size_class;
            if (at.is_wide && at.set == none) {
                at.leaf = is_in_use ? held.page / 64 : none;
            } else if (at.set != none || is_in_use) {
                is_asking = !try_page(held, wanted, at, state);
                if (is_asking)
                    learn_from_miss(held, state, at);
            }
        }
        if (!Machine::any(warp, is_asking))
            break;
        is_asking = is_asking && find_any_page(held, shard, at);
        Machine::sync(warp);
    }
    if (held.count && at.set != none && held.size_class == size_class)
        Machine::store(hint, held.page);
    return held;
}

/* The bits of a reservation's first guess that lie in one word. */
template <class Machine>
ALLOCGAUGE_SLAB_FN uint64_t heap<Machine>::guessed_bits(const reservation &held)
{
    return low_bits(held.count) << held.first % 64;
}

/* Sets a clear bit of a page in which one is reserved. `slot` is a first try, or none. */
template <class Machine>
ALLOCGAUGE_SLAB_FN uint32_t heap<Machine>::hunt_slot(uint32_t page, uint32_t slots,
                                                     uint32_t slot) const
{
    constexpr uint32_t batch = 4; /* loads in flight at once */
    const uint32_t words = (slots + 63) / 64;
    uint32_t seed = Machine::seed();
    uint32_t next = random_below(seed, words) / batch * batch;
    while (slot == none || Machine::or_acquire(slot_word(page, slot / 64), bit(slot)) & bit(slot)) {
        uint64_t taken[batch], clear = 0;
        uint32_t word = 0;
        ALLOCGAUGE_SLAB_UNROLL(4)
        for (uint32_t i = 0; i < batch; i++)
            taken[i] = next + i < words ? Machine::load(slot_word(page, next + i)) : ~uint64_t{0};
        ALLOCGAUGE_SLAB_UNROLL(4)
        for (uint32_t i = 0; i < batch; i++) {
            const uint64_t here = ~taken[i] & low_bits(slots - 64 * (next + i));
            if (Machine::count_bits(here) > Machine::count_bits(clear)) {
                clear = here;
                word = next + i;
            }
        }
        const uint32_t nth = random_below(seed, Machine::count_bits(clear));
        slot = clear ? 64 * word + nth_bit(clear, nth) : none;
        next = next + batch < words ? next + batch : 0;
    }
    return slot;
}

/* The slot of one lane of a group, given the word that its leader found under the guess. */
template <class Machine>
ALLOCGAUGE_SLAB_FN uint32_t heap<Machine>::settle_slot(const reservation &held, uint32_t rank,
                                                       uint64_t taken) const
{
    uint32_t slot = held.first + rank;
    const uint32_t word = held.first / 64;
    if (slot / 64 == word && !(taken & bit(slot)))
        return slot;
    const uint32_t slots = slots_of(held.size_class);
    if (slot / 64 == word) {
        const uint64_t spare = ~(taken | guessed_bits(held)) & low_bits(slots - 64 * word);
        const uint32_t losers_ahead =
            Machine::count_bits(taken & guessed_bits(held) & (bit(slot) - 1));
        slot = losers_ahead < Machine::count_bits(spare) ? 64 * word + nth_bit(spare, losers_ahead)
                                                         : none;
    }
    return hunt_slot(held.page, slots, slot);
}

template <class Machine>
ALLOCGAUGE_SLAB_FN void *heap<Machine>::take_slot(uint32_t size_class) const
{
    const uint32_t warp = Machine::active_lanes();
    /* Both keys are addresses, as the lanes may be in different heaps. */
    const uint32_t group = Machine::match(warp, uintptr_t(hints) + size_class);
    const uint32_t leader = Machine::lowest_bit(group);
    uint32_t rank = Machine::count_bits(group & ((1U << Machine::lane()) - 1));
    uint32_t wanted = Machine::count_bits(group);
    void *block = nullptr;
    do {
        reservation held =
            reserve(warp, size_class, Machine::lane() == leader ? wanted : 0, group != warp);
        uint64_t taken = 0;
        if (held.count)
            taken = Machine::or_acquire(slot_word(held.page, held.first / 64), guessed_bits(held));
        Machine::sync(warp); /* passes the leader's acquires on to its group */
        const uint32_t packed =
            held.count ? held.first << 16 | held.count << 8 | held.size_class : 0;
        const uint32_t shared = Machine::shuffle(warp, packed, leader);
        held = {Machine::shuffle(warp, held.page, leader), shared & 0xFF, shared >> 8 & 0xFF,
                shared >> 16};
        taken = Machine::shuffle(warp, taken, leader);
        if (rank < held.count)
            block = pages + (size_t{held.page} << page_shift) +
                    settle_slot(held, rank, taken) * class_bytes(held.size_class);
        rank -= held.count; /* wraps far out of range once this lane is served */
        wanted = held.count ? wanted - held.count : 0;
    } while (Machine::any(warp, wanted != 0));
    return block;
}

template <class Machine>
ALLOCGAUGE_SLAB_FN void heap<Machine>::free_slot(uint32_t page, uint32_t slot) const
{
    const uint32_t warp = Machine::active_lanes();
    const uint32_t group = Machine::match(warp, uintptr_t(state_of(page)));
    /* Atomics on one word take turns, so the first lane clears all the bits in its own. */
    const uint32_t first_lane = Machine::lowest_bit(warp);
    const uint32_t first_word = Machine::shuffle(warp, slot / 64, first_lane);
    const bool shares_word = first_word == slot / 64 && (group >> first_lane & 1);
    const uint64_t shared_bits = Machine::or_lanes(warp, shares_word ? bit(slot) : 0);
    Machine::sync(warp); /* so that one lane's fence covers the others' accesses */
    Machine::fence();
    if (!shares_word || Machine::lane() == first_lane)
        Machine::post_and(slot_word(page, slot / 64), shares_word ? ~shared_bits : ~bit(slot));
    Machine::sync(warp); /* a slot that can be reserved must not wait for its bit */
    if (Machine::lane() == Machine::lowest_bit(group))
        give_back(page, Machine::count_bits(group));
    Machine::sync(warp); /* or the lanes would make their next calls apart */
}

} // namespace slab_detail
} // namespace allocgauge
