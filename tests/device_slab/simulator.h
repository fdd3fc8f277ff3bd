/* Runs device_slab.cuh on the host. Each GPU thread is a fiber, and a seeded scheduler may switch
 * at every atomic, split warps, and leave threads standing. Memory is sequentially consistent, so
 * ordering is checked apart: vector clocks follow only the releases and acquires that were made. */
#pragma once

#include <allocgauge/device_slab.cuh>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <vector>

inline void require(bool holds, const char *rule)
{
    if (holds)
        return;
    std::printf("broken rule: %s\n", rule);
    std::fflush(stdout);
    std::_Exit(1);
}

/* A moment in one thread's life. */
struct moment {
    uint32_t launch, thread;
    int32_t tick;
};

struct launch_plan {
    uint32_t thread_count = 0;
    uint32_t frozen_warps = 0; /* stop in mid-call, and go on only when the rest have ended */
    uint32_t most_steps_in_a_call = 1000000; /* enough to claim every page of the largest heap */
    uint32_t stepped_threads =
        0; /* the first ones: until the rest end, only advance() moves them */
};

struct simulator {
    using heap = allocgauge::slab_detail::heap<simulator>;

    static void reseed(uint32_t seed);
    static uint32_t random(uint32_t limit);
    static void launch(launch_plan plan, const std::function<void(uint32_t thread)> &kernel);
    static uint64_t step_count(); /* memory operations in the last launch */
    /* Has a stepped thread make so many memory operations. False if it has ended. */
    static bool advance(uint32_t thread, uint32_t steps);
    static void idle(uint32_t steps);

    static moment now();
    static bool has_happened(moment earlier); /* before now, by the rules of the memory model */

    static heap create(void *zeroed_buffer, size_t bytes);
    static void make_roomy(heap &subject); /* a small heap then behaves as a large one does */
    static char *first_page(const heap &subject);
    static size_t page_bytes(const heap &subject);
    static bool is_claimed(const heap &subject, uint32_t page);
    /* Between launches: the metadata describes these blocks and no others. Returns the pages used.
     */
    static uint32_t check(const heap &subject, const std::vector<char *> &live);

    /* What the heap asks of its machine. */
    static uint64_t load(const uint64_t *word);
    static void store(uint64_t *word, uint64_t value);
    static uint64_t add(uint64_t *word, uint64_t amount);
    static uint64_t add_acquire(uint64_t *word, uint64_t amount);
    static uint64_t or_acquire(uint64_t *word, uint64_t bits);
    static uint64_t or_release(uint64_t *word, uint64_t bits);
    static uint64_t and_acquire(uint64_t *word, uint64_t bits);
    static uint64_t swap_acquire(uint64_t *word, uint64_t expected, uint64_t value);
    static void post_and(uint64_t *word, uint64_t bits);
    static void post_add(uint64_t *word, uint64_t amount);
    static void fence();

    static uint32_t active_lanes();
    static uint32_t lane();
    static uint32_t shard();
    static uint32_t warp_in_block();
    static uint32_t seed();
    static void sync(uint32_t lanes);
    static bool any(uint32_t lanes, bool condition);
    static uint32_t match(uint32_t lanes, uint64_t key);
    static uint64_t or_lanes(uint32_t lanes, uint64_t bits);
    static uint64_t shuffle(uint32_t lanes, uint64_t value, uint32_t from_lane);
    static uint32_t shuffle(uint32_t lanes, uint32_t value, uint32_t from_lane);

    static uint32_t warps_per_block()
    {
        return 2;
    }

    static uint32_t divide(uint32_t dividend, uint32_t divisor)
    {
        require(dividend <= 1 << 17 && divisor, "a GPU would divide exactly");
        return dividend / divisor;
    }

    static uint32_t count_bits(uint64_t bits)
    {
        return uint32_t(__builtin_popcountll(bits));
    }

    static uint32_t lowest_bit(uint64_t bits)
    {
        return uint32_t(__builtin_ctzll(bits));
    }

    static uint32_t highest_bit(uint64_t bits)
    {
        return uint32_t(63 - __builtin_clzll(bits));
    }

    static void copy(void *to, const void *from, size_t units_of_16_bytes)
    {
        if (units_of_16_bytes)
            std::memcpy(to, from, 16 * units_of_16_bytes);
    }
};
