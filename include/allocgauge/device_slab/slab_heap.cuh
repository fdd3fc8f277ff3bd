/* The heap's handle and its calls. Its private functions are defined in the files named below. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#include <cuda_runtime.h>
#define ALLOCGAUGE_SLAB_FN __device__ __forceinline__
#define ALLOCGAUGE_SLAB_ANYWHERE __host__ __device__
#define ALLOCGAUGE_SLAB_UNROLL(count) _Pragma(ALLOCGAUGE_SLAB_TEXT(unroll count))
#define ALLOCGAUGE_SLAB_TEXT(words) #words
#else
#define ALLOCGAUGE_SLAB_FN inline
#define ALLOCGAUGE_SLAB_ANYWHERE
#define ALLOCGAUGE_SLAB_UNROLL(count)
#endif

namespace allocgauge
{
namespace slab_detail
{

/* Machine supplies atomics, warp collectives and bit counts: `gpu` below, or a test's simulator. */
template <class Machine> class heap
{
  public:
    static constexpr size_t min_buffer_bytes = size_t{64} << 10;
    static constexpr size_t max_buffer_bytes = size_t{1} << 40;

    /* A block aligned to 16 bytes, or null if there is no room. Zero bytes get a block too. */
    ALLOCGAUGE_SLAB_FN void *malloc(size_t bytes) const
    {
        return bytes > page_bytes() / 2 ? take_run(bytes) : take_slot(class_for(uint32_t(bytes)));
    }

    /* Any thread may free. Its accesses to the block happen before the next owner's. */
    ALLOCGAUGE_SLAB_FN void free(void *block) const
    {
        if (!block)
            return;
        const uint32_t page = page_of(block);
        const uint64_t state = Machine::load(state_of(page));
        if (run_end(state))
            free_run(page, page, run_end(state));
        else
            free_slot(page, Machine::divide(offset_of(block), class_bytes(class_of(state))));
    }

    /* As in C, but zero bytes keep a block. Null leaves the old one valid. Shrinking cannot
     * fail. */
    ALLOCGAUGE_SLAB_FN void *realloc(void *block, size_t bytes) const
    {
        const size_t old_bytes = usable_bytes(block);
        if (block && resize_in_place(block, old_bytes, bytes))
            return block;
        void *moved = malloc(bytes);
        if (!moved)
            return bytes <= old_bytes ? block : nullptr;
        Machine::copy(moved, block, ((bytes < old_bytes ? bytes : old_bytes) + 15) / 16);
        free(block);
        return moved;
    }

    /* How much of a live block may be used: at least what was asked for. Zero for null. */
    ALLOCGAUGE_SLAB_FN size_t usable_bytes(const void *block) const
    {
        if (!block)
            return 0;
        const uint32_t page = page_of(block);
        const uint64_t state = Machine::load(state_of(page));
        return run_end(state) ? size_t{run_end(state) - page} << page_shift
                              : class_bytes(class_of(state));
    }

    /* The largest block that the heap can give: the buffer less the metadata. */
    ALLOCGAUGE_SLAB_ANYWHERE size_t capacity_bytes() const
    {
        return size_t{page_count} << page_shift;
    }

  private:
    friend Machine;

    static constexpr uint32_t none = ~0U;
    static constexpr uint32_t empty_set = 0; /* a class's set has its number */
    static constexpr uint32_t class_count = 44;
    static constexpr uint32_t open_set = 45; /* the heads of open claims, in its leaves only */
    static constexpr uint32_t set_stride = 48;
    static constexpr uint32_t max_shards = 128;
    static constexpr uint32_t whole_page = 8192; /* a run's claim: no class has more slots */
    static constexpr uint32_t claim_batch = 8;   /* atomics in flight at once */
    static constexpr uint32_t stagger = 29; /* steps of this many pages spread evenly over a leaf */
    /* In a page's state: whoever opened it left it among the empty pages of the index. */
    static constexpr uint64_t left_listed = uint64_t{1} << 39;

    /* [word][set], in three levels: a bit per page, per leaf of 64 pages, per row of 64 leaves. */
    uint64_t *index;
    uint64_t *hints;   /* [shard][class]: the page that last served those thread blocks */
    uint64_t *records; /* [page]: the state, a bit for each slot that is taken, an open claim */
    char *pages;
    uint32_t page_count, page_shift, record_words, shard_mask;
    uint32_t leaf_count, row_count, top_count; /* words of a set at levels 0, 1 and 2 */
    /* Spreading out is quicker, but leaves more pages part used, which a small heap would feel. */
    bool is_roomy;

    /* ---- slab_bits.cuh ---- */

    static ALLOCGAUGE_SLAB_FN uint32_t least(uint32_t a, uint32_t b);
    static ALLOCGAUGE_SLAB_FN uint64_t bit(uint32_t position);
    static ALLOCGAUGE_SLAB_FN uint64_t low_bits(uint32_t count);
    static ALLOCGAUGE_SLAB_FN uint64_t rotate(uint64_t bits, uint32_t down);
    static ALLOCGAUGE_SLAB_FN uint32_t nth_bit(uint64_t bits, uint32_t rank);
    static ALLOCGAUGE_SLAB_FN uint32_t random_below(uint32_t &seed, uint32_t limit);

    /* ---- slab_layout.cuh ---- */

    void lay_out(void *buffer, size_t bytes);
    ALLOCGAUGE_SLAB_FN uint32_t page_bytes() const;
    ALLOCGAUGE_SLAB_FN uint32_t page_of(const void *block) const;
    ALLOCGAUGE_SLAB_FN uint32_t offset_of(const void *block) const;
    ALLOCGAUGE_SLAB_FN uint64_t *state_of(uint32_t page) const;
    ALLOCGAUGE_SLAB_FN uint64_t *slot_word(uint32_t page, uint32_t word) const;
    ALLOCGAUGE_SLAB_FN uint64_t *index_word(uint32_t set, uint32_t level, uint32_t word) const;
    static ALLOCGAUGE_SLAB_FN uint32_t class_for(uint32_t bytes);
    static ALLOCGAUGE_SLAB_FN uint32_t class_bytes(uint32_t size_class);
    ALLOCGAUGE_SLAB_FN uint32_t slots_of(uint32_t size_class) const;
    static ALLOCGAUGE_SLAB_FN uint32_t claims(uint64_t state);
    static ALLOCGAUGE_SLAB_FN uint32_t class_of(uint64_t state);
    static ALLOCGAUGE_SLAB_FN uint32_t run_end(uint64_t state);
    static ALLOCGAUGE_SLAB_FN uint64_t run_end_field(uint32_t end);
    ALLOCGAUGE_SLAB_FN uint32_t set_for(uint64_t state) const;

    /* ---- slab_index.cuh ---- */

    ALLOCGAUGE_SLAB_FN bool is_reachable(uint32_t set, uint32_t leaf) const;
    ALLOCGAUGE_SLAB_FN void publish(uint32_t set, uint32_t level, uint32_t word,
                                    uint64_t bits) const;
    ALLOCGAUGE_SLAB_FN void prune(uint32_t set, uint32_t level, uint32_t word) const;
    ALLOCGAUGE_SLAB_FN void withdraw(uint32_t set, uint32_t leaf, uint64_t bits) const;
    ALLOCGAUGE_SLAB_FN void refile(uint32_t page, uint32_t from, uint32_t to) const;
    ALLOCGAUGE_SLAB_FN void give_back(uint32_t page, uint64_t claim) const;
    ALLOCGAUGE_SLAB_FN uint64_t usable(uint32_t size_class, uint32_t level, uint32_t word) const;
    ALLOCGAUGE_SLAB_FN void prune_usable(uint32_t size_class, uint32_t level, uint32_t word) const;
    ALLOCGAUGE_SLAB_FN uint32_t find_leaf(uint32_t size_class, uint32_t rank) const;
    ALLOCGAUGE_SLAB_FN uint32_t find_lender(uint32_t size_class, uint32_t few_leaves) const;

    /* ---- slab_search.cuh ---- */

    struct reservation;
    struct search;
    ALLOCGAUGE_SLAB_FN uint32_t spread_growth() const;
    static ALLOCGAUGE_SLAB_FN uint32_t place_of(uint32_t size_class);
    ALLOCGAUGE_SLAB_FN uint32_t home_of(uint32_t size_class, uint32_t wanted) const;
    ALLOCGAUGE_SLAB_FN search begin_search(uint32_t size_class, uint32_t wanted,
                                           bool has_rivals) const;
    static ALLOCGAUGE_SLAB_FN uint32_t choose_page(uint32_t size_class, uint64_t with_room,
                                                   uint64_t empty, search &at);
    ALLOCGAUGE_SLAB_FN uint32_t find_page(uint32_t size_class, uint32_t shard, search &at) const;
    ALLOCGAUGE_SLAB_FN bool find_any_page(reservation &held, uint32_t shard, search &at) const;
    ALLOCGAUGE_SLAB_FN void learn_from_miss(const reservation &held, uint64_t state,
                                            search &at) const;

    /* ---- slab_slots.cuh ---- */

    ALLOCGAUGE_SLAB_FN bool try_page(reservation &held, uint32_t wanted, const search &at,
                                     uint64_t &state) const;
    ALLOCGAUGE_SLAB_FN reservation reserve(uint32_t warp, uint32_t size_class, uint32_t wanted,
                                           bool has_rivals) const;
    static ALLOCGAUGE_SLAB_FN uint64_t guessed_bits(const reservation &held);
    ALLOCGAUGE_SLAB_FN uint32_t hunt_slot(uint32_t page, uint32_t slots, uint32_t slot) const;
    ALLOCGAUGE_SLAB_FN uint32_t settle_slot(const reservation &held, uint32_t rank,
                                            uint64_t taken) const;
    ALLOCGAUGE_SLAB_FN void *take_slot(uint32_t size_class) const;
    ALLOCGAUGE_SLAB_FN void free_slot(uint32_t page, uint32_t slot) const;

    /* ---- slab_runs.cuh ---- */

    ALLOCGAUGE_SLAB_FN uint32_t next_empty_leaf(uint32_t leaf) const;
    ALLOCGAUGE_SLAB_FN uint32_t find_run(uint32_t from, uint32_t length, bool is_careful) const;
    static ALLOCGAUGE_SLAB_FN uint64_t leaf_bits(uint32_t page, uint32_t end);
    ALLOCGAUGE_SLAB_FN void add_empty_pages(uint32_t first, uint32_t end) const;
    ALLOCGAUGE_SLAB_FN uint32_t claim_run(uint32_t first, uint32_t end, bool is_careful) const;
    ALLOCGAUGE_SLAB_FN void *take_run(size_t bytes) const;
    ALLOCGAUGE_SLAB_FN void free_run(uint32_t head, uint32_t first, uint32_t end) const;
    ALLOCGAUGE_SLAB_FN bool resize_in_place(void *block, size_t old_bytes, size_t bytes) const;

    /* ---- slab_claims.cuh ---- */

    ALLOCGAUGE_SLAB_FN uint64_t *open_range(uint32_t head) const;
    static ALLOCGAUGE_SLAB_FN uint32_t pages_in(uint64_t range);
    ALLOCGAUGE_SLAB_FN uint64_t *open_length(uint32_t head) const;
    ALLOCGAUGE_SLAB_FN uint64_t *claim_counts() const;
    ALLOCGAUGE_SLAB_FN void open_claim(uint32_t head, uint32_t first, uint32_t end) const;
    ALLOCGAUGE_SLAB_FN void revoke(uint32_t head, uint32_t wanted) const;
    ALLOCGAUGE_SLAB_FN uint32_t find_longer_claim(uint32_t length) const;
    ALLOCGAUGE_SLAB_FN uint32_t claim_pages(uint32_t head, uint32_t first, uint32_t end) const;

    /* ---- slab_last_look.cuh ---- */

    struct sighting;
    ALLOCGAUGE_SLAB_FN sighting sample_pages(uint32_t size_class) const;
    ALLOCGAUGE_SLAB_FN sighting last_look(uint32_t size_class, uint32_t length) const;
    ALLOCGAUGE_SLAB_FN uint32_t class_to_try(uint32_t size_class) const;
};

} // namespace slab_detail
} // namespace allocgauge
