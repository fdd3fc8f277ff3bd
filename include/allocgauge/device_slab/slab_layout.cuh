/* Where things are in the buffer, the size classes, and what a page's state means. The buffer holds
 * the index, the hints, a record for each page, then the pages. */
#pragma once

#include "slab_heap.cuh"

namespace allocgauge
{
namespace slab_detail
{

/* The heap is ready once [index, pages) is zero and add_empty_pages has covered every page. */
template <class Machine> void heap<Machine>::lay_out(void *buffer, size_t bytes)
{
    page_shift = bytes >> 18 ? 12 : 11; /* there are always more pages than classes */
    while (page_shift < 16 && bytes >> page_shift >= 1024)
        page_shift++;
    if (bytes >> 32) /* pages are opened half as often, and there are still plenty */
        page_shift = 17;
    const size_t most_pages = bytes >> page_shift;
    leaf_count = uint32_t((most_pages + 63) / 64);
    row_count = (leaf_count + 63) / 64;
    top_count = (row_count + 63) / 64;
    record_words = 4 + (1U << page_shift) / 16 / 64;
    /* Shards start in different leaves; keep those to an eighth of the heap. */
    uint32_t shards = 1;
    while (shards < max_shards && shards * 16 <= leaf_count)
        shards *= 2;
    shard_mask = shards - 1;

    const uintptr_t start = reinterpret_cast<uintptr_t>(buffer);
    index = reinterpret_cast<uint64_t *>((start + 255) / 256 * 256);
    hints = index + size_t{leaf_count + row_count + top_count} * set_stride;
    records = hints + size_t{shards} * set_stride;
    const size_t left_bytes = start + bytes - reinterpret_cast<uintptr_t>(records) - 255;
    page_count = uint32_t(left_bytes / ((size_t{1} << page_shift) + record_words * 8));
    is_roomy = page_count >= 16000;
    const uintptr_t end = reinterpret_cast<uintptr_t>(records + size_t{page_count} * record_words);
    pages = reinterpret_cast<char *>((end + 255) / 256 * 256);
}

template <class Machine> ALLOCGAUGE_SLAB_FN uint32_t heap<Machine>::page_bytes() const
{
    return 1U << page_shift;
}

template <class Machine> ALLOCGAUGE_SLAB_FN uint32_t heap<Machine>::page_of(const void *block) const
{
    return uint32_t(size_t(static_cast<const char *>(block) - pages) >> page_shift);
}

template <class Machine>
ALLOCGAUGE_SLAB_FN uint32_t heap<Machine>::offset_of(const void *block) const
{
    return uint32_t(static_cast<const char *>(block) - pages) & (page_bytes() - 1);
}

template <class Machine> ALLOCGAUGE_SLAB_FN uint64_t *heap<Machine>::state_of(uint32_t page) const
{
    return records + page * record_words;
}

template <class Machine>
ALLOCGAUGE_SLAB_FN uint64_t *heap<Machine>::slot_word(uint32_t page, uint32_t word) const
{
    return state_of(page) + 1 + word;
}

template <class Machine>
ALLOCGAUGE_SLAB_FN uint64_t *heap<Machine>::index_word(uint32_t set, uint32_t level,
                                                       uint32_t word) const
{
    const uint32_t first = (level > 0 ? leaf_count : 0) + (level > 1 ? row_count : 0);
    return index + ((first + word) * set_stride + set);
}

/* ---- Classes, from 1: steps of 16 bytes up to 128, then four to each doubling ---- */

template <class Machine> ALLOCGAUGE_SLAB_FN uint32_t heap<Machine>::class_for(uint32_t bytes)
{
    const uint32_t last_unit = bytes ? (bytes - 1) / 16 : 0;
    const uint32_t doublings = Machine::highest_bit(last_unit | 4) - 2;
    return 4 * doublings + (last_unit >> doublings) + 1;
}

template <class Machine> ALLOCGAUGE_SLAB_FN uint32_t heap<Machine>::class_bytes(uint32_t size_class)
{
    return size_class <= 4 ? 16 * size_class
                           : (5 + (size_class - 1) % 4) << ((size_class - 1) / 4 + 3);
}

template <class Machine>
ALLOCGAUGE_SLAB_FN uint32_t heap<Machine>::slots_of(uint32_t size_class) const
{
    return Machine::divide(page_bytes(), class_bytes(size_class));
}

/* ---- A page's state: the end of the run that starts here (24 bits), `left_listed` (1), its class
 * (7), and the claims on it (32). Claims are added first and any excess is given back, so they
 * never understate. With none the page is empty, whatever its class. ---- */

template <class Machine> ALLOCGAUGE_SLAB_FN uint32_t heap<Machine>::claims(uint64_t state)
{
    return uint32_t(state);
}

template <class Machine> ALLOCGAUGE_SLAB_FN uint32_t heap<Machine>::class_of(uint64_t state)
{
    return uint32_t(state >> 32) & 0x7F;
}

template <class Machine> ALLOCGAUGE_SLAB_FN uint32_t heap<Machine>::run_end(uint64_t state)
{
    return uint32_t(state >> 40);
}

template <class Machine> ALLOCGAUGE_SLAB_FN uint64_t heap<Machine>::run_end_field(uint32_t end)
{
    return uint64_t{end} << 40;
}

/* The set that a page in this state belongs to, or none if it is full. */
template <class Machine> ALLOCGAUGE_SLAB_FN uint32_t heap<Machine>::set_for(uint64_t state) const
{
    if (!claims(state))
        return empty_set;
    const uint32_t with_one_more = least(claims(state), whole_page) + 1;
    const uint32_t size_class = class_of(state);
    return size_class && with_one_more * class_bytes(size_class) <= page_bytes() ? size_class
                                                                                 : none;
}

} // namespace slab_detail
} // namespace allocgauge
