/* What the scenarios share. */
#pragma once

#include "simulator.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <sys/mman.h>

constexpr size_t kib = 1024, mib = 1024 * kib, gib = 1024 * mib;

inline size_t log_uniform(size_t least, size_t most)
{
    const double share = simulator::random(1 << 20) / double(1 << 20);
    return size_t(double(least) * std::pow(double(most) / double(least), share));
}

/* A heap, with an account of its blocks that checks each call against all the others. */
class checked_heap
{
  public:
    explicit checked_heap(size_t bytes) : buffer_bytes(bytes)
    {
        buffer = mmap(nullptr, bytes + 256, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        require(buffer != MAP_FAILED, "the buffer can be mapped");
        heap = simulator::create(static_cast<char *>(buffer) + simulator::random(256), bytes);
    }

    checked_heap(const checked_heap &) = delete;
    checked_heap &operator=(const checked_heap &) = delete;

    ~checked_heap()
    {
        munmap(buffer, buffer_bytes + 256);
    }

    void make_roomy()
    {
        simulator::make_roomy(heap);
    }

    char *malloc(size_t bytes)
    {
        simulator::now();
        char *block = static_cast<char *>(heap.malloc(bytes));
        if (block)
            enter(block, bytes);
        return block;
    }

    void free(char *block)
    {
        if (block)
            leave(block);
        heap.free(block);
    }

    char *realloc(char *block, size_t bytes)
    {
        const size_t old_bytes = block ? live.at(block) : 0;
        const char tag = char(simulator::random(256));
        if (block) {
            std::memset(block, tag, old_bytes);
            leave(block);
        }
        char *moved = static_cast<char *>(heap.realloc(block, bytes));
        require(moved || bytes > old_bytes || !block, "shrinking never fails");
        char *kept = moved ? moved : block;
        if (kept)
            enter(kept, moved ? bytes : old_bytes);
        require(
            std::all_of(kept, kept + std::min(old_bytes, bytes), [=](char c) { return c == tag; }),
            "realloc keeps the contents");
        return moved;
    }

    std::vector<char *> blocks() const
    {
        std::vector<char *> all;
        all.reserve(live.size());
        for (const auto &block : live)
            all.push_back(block.first);
        return all;
    }

    uint32_t check() const
    {
        return simulator::check(heap, blocks());
    }

    double used_share() const
    {
        size_t live_bytes = 0;
        for (const auto &block : live)
            live_bytes += block.second;
        return double(live_bytes) / double(buffer_bytes);
    }

    size_t capacity_bytes() const
    {
        return heap.capacity_bytes();
    }

    bool is_claimed(uint32_t page) const
    {
        return simulator::is_claimed(heap, page);
    }

    size_t page_bytes() const
    {
        return simulator::page_bytes(heap);
    }

    size_t usable_bytes(const char *block) const
    {
        return heap.usable_bytes(block);
    }

  private:
    struct freed_range {
        char *end;
        moment last_use;
    };

    void enter(char *block, size_t bytes)
    {
        char *const first = simulator::first_page(heap), *const end =
                                                             block + std::max<size_t>(bytes, 1);
        require(reinterpret_cast<uintptr_t>(block) % 16 == 0, "blocks are aligned");
        require(block >= first && end <= first + heap.capacity_bytes(), "blocks lie in the heap");
        const auto next = live.lower_bound(block);
        require(
            (next == live.end() || next->first >= end) &&
                (next == live.begin() || std::prev(next)->first + std::prev(next)->second <= block),
            "blocks do not overlap");
        live.emplace(block, bytes);
        auto old = freed.upper_bound(block);
        if (old != freed.begin() && std::prev(old)->second.end > block)
            --old;
        for (; old != freed.end() && old->first < end; old = freed.erase(old))
            require(simulator::has_happened(old->second.last_use),
                    "the last owner's accesses happen before the next one's");
        require(heap.usable_bytes(block) >= bytes, "a block is as large as was asked");
    }

    void leave(char *block)
    {
        freed[block] = {block + live.at(block), simulator::now()};
        live.erase(block);
    }

    simulator::heap heap{};
    void *buffer;
    size_t buffer_bytes;
    std::map<char *, size_t> live;
    std::map<char *, freed_range> freed;
};

/* Frees one block in `one_in`, each by a thread that has nothing to do with its first owner. */
inline void free_some(checked_heap &subject, uint32_t one_in)
{
    std::vector<char *> blocks = subject.blocks();
    for (size_t i = 1; i < blocks.size(); i++)
        std::swap(blocks[i], blocks[simulator::random(uint32_t(i + 1))]);
    const size_t count = blocks.size() / one_in;
    simulator::launch({uint32_t(std::min<size_t>(count, 96))}, [&](uint32_t thread) {
        for (size_t i = thread; i < count; i += 96)
            subject.free(blocks[i]);
    });
    subject.check();
}

inline void expect_all_back(checked_heap &subject)
{
    free_some(subject, 1);
    simulator::launch({1}, [&](uint32_t) {
        require(!subject.malloc(subject.capacity_bytes() + 1) && !subject.malloc(SIZE_MAX),
                "no block is larger than the heap");
        char *whole = subject.malloc(subject.capacity_bytes());
        require(whole, "an emptied heap gives one block of its whole size");
        subject.free(whole);
    });
    require(subject.check() == 0, "an emptied heap uses no page");
}
