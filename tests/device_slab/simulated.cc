/* device_slab_simulated [SEEDS [SCENARIO]]: the heap's promises, each under SEEDS schedules. */
#include "checked_heap.h"
#include "nearly_empty.h"

namespace
{

double fill(checked_heap &subject, size_t least, size_t most)
{
    simulator::launch({128}, [&](uint32_t) {
        for (uint32_t refusals = 0; refusals < 4;)
            refusals += !subject.malloc(log_uniform(least, most));
    });
    subject.check();
    return subject.used_share();
}

/* Every call at once, on heaps so small that pages keep changing hands. */
void mixed_calls()
{
    const size_t least = size_t{1} << simulator::random(13), most = least << simulator::random(6);
    checked_heap subject(64 * kib << simulator::random(5));
    if (simulator::random(2))
        subject.make_roomy();
    for (uint32_t round = 0; round < 3; round++) {
        simulator::launch({65 + simulator::random(64), round}, [&](uint32_t) {
            char *block = nullptr;
            for (uint32_t step = simulator::random(8); step; step--) {
                if (simulator::random(4) == 0) {
                    char *moved = subject.realloc(block, log_uniform(least, most) - 1);
                    block = moved ? moved : block;
                } else {
                    subject.free(block);
                    block = subject.malloc(log_uniform(least, most));
                }
            }
            if (simulator::random(8))
                subject.free(block);
        });
        subject.check();
    }
    expect_all_back(subject);
}

/* Few threads and few blocks, so that pages, leaves and rows empty and fill all the time. */
void flickering_pages()
{
    checked_heap subject(64 * kib);
    if (simulator::random(2))
        subject.make_roomy();
    const size_t half_page = subject.page_bytes() / 2;
    for (uint32_t round = 0; round < 200; round++) {
        const uint32_t doublings = 1 + simulator::random(3);
        simulator::launch({2 + simulator::random(4)}, [&](uint32_t) {
            subject.free(subject.malloc(half_page << simulator::random(doublings)));
            if (simulator::random(2))
                subject.malloc(half_page);
        });
        subject.check();
        free_some(subject, 1 + simulator::random(2));
    }
}

/* Racers share the pages that they open, even when some of them stand still. */
void no_null_with_room()
{
    const size_t bytes = size_t{16} << simulator::random(11);
    checked_heap subject(std::max(64 * kib, 4 * 128 * bytes));
    simulator::launch({128, simulator::random(3)}, [&](uint32_t) {
        char *first = subject.malloc(bytes);
        require(first, "a heap with room gives a block");
        subject.free(first);
        require(subject.malloc(bytes), "a heap with room gives a block");
    });
    subject.check();
}

/* The last pages go while some threads stand still in the middle of taking them. */
void nobody_waits()
{
    checked_heap subject(64 * kib);
    if (simulator::random(2))
        subject.make_roomy();
    const size_t bytes = size_t{128} << simulator::random(7);
    simulator::launch({128, 3, 5000}, [&](uint32_t) {
        while (subject.malloc(bytes))
            continue;
    });
    subject.check();
}

void one_size_fills_the_heap()
{
    const size_t bytes = size_t{64} << simulator::random(10);
    checked_heap subject(bytes < 4 * kib ? 128 * kib : 2 * mib);
    if (simulator::random(2))
        subject.make_roomy();
    const size_t fits = subject.capacity_bytes() / bytes;
    for (uint32_t round = 0; round < 2; round++) {
        fill(subject, bytes, bytes);
        require(subject.blocks().size() == fits, "one size fills every page");
        free_some(subject, 2);
    }
    expect_all_back(subject);
}

/* Threads that are refused look again, and must not leave gaps between the others' blocks. */
void large_blocks_pack_tightly()
{
    checked_heap subject(2 * mib);
    const size_t bytes = 8 * subject.page_bytes(), fits = subject.capacity_bytes() / bytes;
    for (uint32_t round = 0; round < 3; round++) {
        simulator::launch({96}, [&](uint32_t) { subject.malloc(bytes); });
        require(subject.blocks().size() == fits, "one size fills every page");
        free_some(subject, 2);
    }
}

void share_survives_churn()
{
    checked_heap subject(8 * mib);
    const double fresh_share = fill(subject, 256, 4 * kib);
    require(fresh_share > 0.8, "mixed sizes fill four fifths of the heap");
    for (uint32_t round = 0; round < 8; round++) {
        free_some(subject, 2);
        require(fill(subject, 256, 4 * kib) > fresh_share - 0.03, "holes are used again");
    }
    expect_all_back(subject);
}

void full_heap()
{
    checked_heap subject(mib);
    fill(subject, kib, kib);
    for (const size_t bytes : {size_t{16}, size_t{16}, kib, 64 * kib}) {
        simulator::launch(
            {1}, [&](uint32_t) { require(!subject.malloc(bytes), "a full heap gives null"); });
        require(simulator::step_count() < 100, "a full heap says so quickly");
    }
    free_some(subject, 8);
    simulator::launch({32}, [&](uint32_t) {
        require(subject.malloc(16), "a small block may have one of many larger holes");
    });
    subject.check();
}

void every_size()
{
    checked_heap subject(4 * gib);
    simulator::launch({1}, [&](uint32_t) {
        for (size_t bytes = 0; bytes <= 64 * kib; bytes += bytes % 16 ? 15 : 1) {
            char *block = subject.malloc(bytes);
            require(block && subject.usable_bytes(block) <= std::max(bytes + 16, bytes * 5 / 4),
                    "a class wastes a fifth at most");
            subject.free(block);
        }
    });
    expect_all_back(subject);
}

void large_blocks_resize_in_place()
{
    checked_heap subject(mib);
    const size_t whole = subject.capacity_bytes();
    simulator::launch({1}, [&](uint32_t) {
        char *block = subject.malloc(whole / 3 * 2);
        require(subject.realloc(block, whole) == block, "a large block grows in place");
        require(!subject.realloc(block, whole + 1), "no block is larger than the heap");
        require(subject.realloc(block, whole / 4) == block, "a large block shrinks in place");
        require(subject.malloc(whole / 2), "shrinking gives pages back");
    });
    expect_all_back(subject);
}

/* Past 4 GiB offsets need 64 bits, and past 32 GiB the index has a second top word. */
void huge_heap()
{
    checked_heap subject(33 * gib);
    simulator::launch({33}, [&](uint32_t thread) {
        require(subject.malloc(thread ? 16 * thread : 100 * kib), "a heap with room gives a block");
    });
    simulator::launch({1}, [&](uint32_t) {
        require(subject.malloc(32 * gib), "small blocks leave the heap in one piece");
    });
    fill(subject, mib, 64 * mib);
    fill(subject, 32 * kib, 64 * kib);
    require(subject.used_share() > 0.98, "a huge heap can be filled");
    expect_all_back(subject);
}

/* In a roomy heap, whole warps that want much of a page go to places of their own. */
void warps_go_home()
{
    checked_heap subject(2 * gib);
    const size_t bytes = log_uniform(256, 32 * kib);
    for (uint32_t round = 0; round < 3; round++) {
        simulator::launch({128, round}, [&](uint32_t) {
            require(subject.malloc(bytes), "a heap with room gives a block");
        });
        subject.check();
        free_some(subject, 2);
    }
    simulator::launch({1}, [&](uint32_t) {
        require(subject.malloc(subject.capacity_bytes() / 16 * 15),
                "small blocks leave the heap in one piece");
    });
}

/* A rival finds a part-used page among the empty ones, and is slow to file it. At some step of
 * that, the page is emptied and opened again. */
void reopened_page()
{
    checked_heap subject(64 * kib);
    subject.make_roomy();
    const size_t page_bytes = subject.page_bytes(), bytes = page_bytes / 4;
    char *block = nullptr;
    simulator::launch({1}, [&](uint32_t) { block = subject.malloc(bytes); });
    launch_plan plan{second_warp + 1};
    plan.stepped_threads = second_warp;
    simulator::launch(plan, [&](uint32_t thread) {
        if (thread == 0)
            subject.malloc(subject.capacity_bytes());
        if (thread < second_warp)
            return;
        simulator::advance(0, simulator::random(12));
        subject.free(block);
        subject.malloc(bytes);
    });
    subject.check();
}

void heaps_share_a_warp()
{
    checked_heap even(mib), odd(mib);
    simulator::launch({64}, [&](uint32_t thread) {
        checked_heap &mine = thread % 2 ? odd : even;
        char *block = nullptr;
        for (uint32_t turn = 0; turn < 4; turn++) {
            mine.free(block);
            block = mine.malloc(16);
            require(block, "a heap with room gives a block");
            simulator::sync(~0U);
        }
    });
    even.check();
    odd.check();
}

struct scenario {
    const char *name;
    void (*run)();
    uint32_t seeds_per_run;
};

const scenario scenarios[] = {
    {"full_heap", full_heap, 100},
    {"large_blocks_resize_in_place", large_blocks_resize_in_place, 100},
    {"every_size", every_size, 100},
    {"flickering_pages", flickering_pages, 1},
    {"mixed_calls", mixed_calls, 1},
    {"no_null_with_room", no_null_with_room, 1},
    {"nobody_waits", nobody_waits, 1},
    {"heaps_share_a_warp", heaps_share_a_warp, 4},
    {"one_size_fills_the_heap", one_size_fills_the_heap, 4},
    {"large_blocks_pack_tightly", large_blocks_pack_tightly, 1},
    {"share_survives_churn", share_survives_churn, 100},
    {"huge_heap", huge_heap, 100},
    {"warps_go_home", warps_go_home, 20},
    {"reopened_page", reopened_page, 1},
    {"stalled_claim", stalled_claim, 1},
    {"failing_claims", failing_claims, 1},
    {"racing_claims", racing_claims, 1},
    {"tripping_claims", tripping_claims, 1},
    {"stalled_search", stalled_search, 100},
    {"sparse_pages", sparse_pages, 20},
    {"every_class_at_once", every_class_at_once, 100},
};

} // namespace

int main(int argc, char **argv)
{
    const auto seed_count = uint32_t(argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 40);
    for (const scenario &each : scenarios) {
        if (argc > 2 && std::strcmp(argv[2], each.name) != 0)
            continue;
        for (uint32_t seed = 0; seed < seed_count; seed += each.seeds_per_run) {
            std::printf("%s, seed %u\n", each.name, seed);
            simulator::reseed(seed);
            each.run();
        }
    }
    return 0;
}
