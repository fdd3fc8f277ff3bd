/* The part of the simulator that looks inside the heap. */
#include "simulator.h"

#include <cstring>

simulator::heap simulator::create(void *zeroed_buffer, size_t bytes)
{
    heap created{};
    created.lay_out(zeroed_buffer, bytes);
    require(created.pages + created.capacity_bytes() <= static_cast<char *>(zeroed_buffer) + bytes,
            "the heap lies in its buffer");
    created.add_empty_pages(0, created.page_count);
    return created;
}

void simulator::make_roomy(heap &subject)
{
    subject.is_roomy = true;
}

char *simulator::first_page(const heap &subject)
{
    return subject.pages;
}

size_t simulator::page_bytes(const heap &subject)
{
    return subject.page_bytes();
}

bool simulator::is_claimed(const heap &subject, uint32_t page)
{
    return heap::claims(*subject.state_of(page)) != 0;
}

uint32_t simulator::check(const heap &subject, const std::vector<char *> &live)
{
    std::vector<uint32_t> claims(subject.page_count), slot_counts(subject.page_count);
    for (char *block : live) {
        const uint32_t page = subject.page_of(block);
        const uint64_t state = *subject.state_of(page);
        for (uint32_t in_run = page; in_run < heap::run_end(state); in_run++)
            claims[in_run] += heap::whole_page;
        if (heap::run_end(state))
            continue;
        require(heap::class_of(state) != 0, "a live block's page has a class");
        const uint32_t slot = subject.offset_of(block) / heap::class_bytes(heap::class_of(state));
        require(*subject.slot_word(page, slot / 64) & heap::bit(slot), "a live block's bit is set");
        claims[page]++;
        slot_counts[page]++;
    }
    const auto is_listed = [&](uint32_t set, uint32_t page) {
        return (*subject.index_word(set, 0, page / 64) & heap::bit(page)) &&
               subject.is_reachable(set, page / 64);
    };
    uint32_t used_pages = 0;
    for (uint32_t page = 0; page < subject.page_count; page++) {
        const uint64_t state = *subject.state_of(page);
        require(heap::claims(state) == claims[page], "a page's claims are its live blocks");
        uint32_t set_bits = 0;
        static const uint64_t no_slots[heap::whole_page / 64] = {};
        const uint32_t words = subject.page_bytes() / 16 / 64;
        if (std::memcmp(subject.slot_word(page, 0), no_slots, words * sizeof(uint64_t)) != 0)
            for (uint32_t word = 0; word < words; word++)
                set_bits += count_bits(*subject.slot_word(page, word));
        require(set_bits == slot_counts[page], "only live blocks' bits are set");
        /* Any search that meets a page among the empty ones files it properly. */
        const uint32_t set = subject.set_for(state);
        require(set == heap::none || is_listed(set, page) || is_listed(heap::empty_set, page),
                "a page with room is in the index");
        const uint64_t range = *subject.open_range(page);
        require(range >> 32 == uint32_t(range) &&
                    !*subject.index_word(heap::open_set, 0, page / 64) &&
                    !uint32_t(*subject.claim_counts()),
                "no claim is left open");
        used_pages += claims[page] != 0;
    }
    return used_pages;
}
