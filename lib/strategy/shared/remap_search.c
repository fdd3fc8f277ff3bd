/* The slow path of vmm-remap, which chooses between growing the heap and using its scattered holes.
 *
 * Holes save memory but cost time, so using them has to pay for itself; see remap_credit.h. When it
 * does not, the heap grows instead, unless the device is full or the slack is 0. */
#include "strategy/shared/remap.h"

#include <stdlib.h>

/* Views may show this many times the heap's pages, and at least the second number, before the older
 * ones are undone. */
enum { SHOWN_PER_PAGE = 8, LEAST_SHOWN_PAGES = 2048 };
/* Holes under this size are not worth listing for a view. */
#define CRUMB_BYTES (64 * KiB)

/* A request that did not fit in its stream's own heap. */
struct search {
    struct remap *remap;
    struct stream *stream;
    uint64_t size_bytes; /* on the grain */
    bool is_device_full; /* then every hole is worth its price */
    struct free_space space;
    struct block *block; /* its address stays 0 until it is placed */
};

static bool is_small(const struct search *search)
{
    return search->size_bytes < REMAP_SMALL_BYTES && !search->is_device_full;
}

static bool pays_any_price(const struct search *search)
{
    return search->is_device_full || !search->remap->slack_percent;
}

static void spend(const struct search *search, uint64_t cost)
{
    search->remap->credit.spent += pays_any_price(search) ? 0 : cost;
}

/* For a small block, a stream takes only a hole that is large beside what it has. Streams with like
 * needs would otherwise pass their spare bytes around for ever, and each time stop all threads. */
static uint64_t least_hole_for_small_bytes(const struct search *search)
{
    return max_u64(REMAP_SMALL_BYTES, search->remap->zones[search->stream->index].size_bytes / 4);
}

static enum status list_holes(struct search *search)
{
    uint64_t least_bytes = search->is_device_full ? 0
                           : is_small(search)     ? least_hole_for_small_bytes(search)
                                                  : CRUMB_BYTES;
    free_space_release(&search->space);
    return stream_heaps_list_free(&search->remap->stream_heaps, least_bytes, &search->space);
}

/* What the stream's zone must grow by, for the block to fit at its end. It is never 0, because the
 * placer can overlook a hole that only just fits. */
static uint64_t shortfall_bytes(const struct search *search)
{
    struct remap *remap = search->remap;
    uint32_t index = search->stream->index;
    uint64_t end_bytes = home_pages_zone_end_bytes(&remap->home, remap->zones[index]);
    uint64_t free_bytes = stream_heaps_free_bytes_before(&remap->stream_heaps, index, end_bytes);
    return search->size_bytes - min_u64(free_bytes, search->size_bytes - 1);
}

/* ST_OK, whether or not the stream's own heap has room. */
static enum status try_own_heap(struct search *search)
{
    struct placement placed;
    enum status st = stream_heaps_alloc_locked(&search->remap->stream_heaps, search->size_bytes,
                                               search->stream, &placed);
    if (st != ST_OK)
        return st == ST_NO_MEMORY ? ST_OK : st;
    search->block->address = search->remap->address + placed.offset_bytes;
    search->block->handle = placed.handle;
    return ST_OK;
}

static enum status try_growth(struct search *search, uint64_t added_bytes)
{
    TRY(remap_grow(search->remap, added_bytes, search->size_bytes, search->stream->index));
    return try_own_heap(search);
}

/* Takes the shortest run of free bytes that is enough, whichever streams have it. */
static enum status try_run(struct search *search)
{
    struct span run = {0, UINT64_MAX};
    for (size_t i = 0; i < search->space.run_count; i++)
        if (search->space.runs[i].size_bytes >= search->size_bytes &&
            search->space.runs[i].size_bytes < run.size_bytes)
            run = search->space.runs[i];
    if (run.size_bytes == UINT64_MAX)
        return ST_OK;
    /* Take half, so that both heaps have room and seldom need this slow path again. */
    run.size_bytes = max_u64(search->size_bytes, run.size_bytes / 2 & ~(SPAN_GRAIN_BYTES - 1));
    TRY(stream_heaps_move(&search->remap->stream_heaps, &search->space, run, search->stream));
    return try_own_heap(search);
}

static enum status try_views(struct search *search)
{
    struct remap *remap = search->remap;
    struct span shown = {.size_bytes = search->size_bytes};
    spend(search, remap->views.page_count * CREDIT_PER_LOOK);
    struct view *view =
        views_find(&remap->views, runs_of(&search->space), shown.size_bytes, &shown.offset_bytes);
    if (!view)
        return ST_OK;
    size_t count = stitch_pieces(view->pages, view->page_count, shown, view->pieces);
    struct stitched_block *stitched =
        malloc(sizeof *stitched + count * sizeof *stitched->part_handles);
    enum status st = stitched
                         ? stream_heaps_claim(&remap->stream_heaps, &search->space, view->pieces,
                                              count, search->stream, stitched->part_handles)
                         : failure(ST_SYSTEM, "the host is out of memory");
    if (st != ST_OK) {
        free(stitched);
        return st;
    }
    *stitched = (struct stitched_block){view, count};
    view->block_count++;
    search->block->address = view->address + shown.offset_bytes;
    search->block->handle = IN_VIEW | (uintptr_t)stitched;
    return ST_OK;
}

static enum status prune_views(struct remap *remap, size_t kept_page_count)
{
    TRY(device_sync(remap->base.device));
    return views_prune(&remap->views, kept_page_count);
}

static enum status add_view(struct search *search, const struct page *pages, size_t count)
{
    struct remap *remap = search->remap;
    size_t most_page_count = max_u64(SHOWN_PER_PAGE * remap->home.count, LEAST_SHOWN_PAGES);
    if (remap->views.page_count > most_page_count)
        TRY(prune_views(remap, most_page_count / 4));
    spend(search, count * CREDIT_PER_ALIAS);
    TRY(views_add(&remap->views, pages, count));
    return try_views(search);
}

/* The holes must have the capacity. If the view costs too much, the heap grows instead. */
static enum status try_new_view(struct search *search)
{
    const struct home_pages *home = &search->remap->home;
    size_t count;
    struct page *chosen = malloc(home->count * sizeof *chosen);
    enum status st = chosen ? stitch_choose(home->pages, home->count, runs_of(&search->space),
                                            search->size_bytes, chosen, &count)
                            : failure(ST_SYSTEM, "the host is out of memory");
    if (st == ST_OK)
        st =
            pays_any_price(search) || credit_allows_view(&search->remap->credit, count, home->count)
                ? add_view(search, chosen, count)
                : try_growth(search, shortfall_bytes(search));
    free(chosen);
    return st;
}

/* Places the block or grows the heap. The ways come from the cheapest. */
static enum status try_to_place(struct search *search)
{
    const struct remap *remap = search->remap;
    uint64_t lacking_bytes = shortfall_bytes(search);
    if (!search->is_device_full &&
        (remap_slack_allows(remap, lacking_bytes, search->size_bytes, search->stream->index) ||
         !credit_allows_search(&remap->credit, remap->home.count)))
        return try_growth(search, lacking_bytes);
    TRY(list_holes(search));
    spend(search, CREDIT_PER_ALLOC + search->space.span_count * CREDIT_PER_HOLE);
    TRY(try_run(search));
    if (search->block->address)
        return ST_OK;
    if (is_small(search))
        return try_growth(search, lacking_bytes);
    TRY(try_views(search));
    if (search->block->address)
        return ST_OK;
    spend(search, remap->home.count * 3 * CREDIT_PER_LOOK);
    uint64_t capacity_bytes = capacity_of(remap, &search->space);
    return capacity_bytes >= search->size_bytes
               ? try_new_view(search)
               : try_growth(search, min_u64(lacking_bytes, search->size_bytes - capacity_bytes));
}

/* Sets the address, or fails. */
static enum status place(struct search *search)
{
    TRY(try_own_heap(search)); /* another thread may have made room */
    while (!search->block->address)
        TRY(try_to_place(search));
    return ST_OK;
}

enum status remap_search(struct remap *remap, uint64_t size_bytes, struct stream *stream,
                         struct block *block)
{
    struct search search = {remap, stream, size_bytes, .block = block};
    block->address = 0;
    uint64_t peak_bytes =
        max_u64(remap->peak_used_bytes, stream_heaps_used_bytes(&remap->stream_heaps) + size_bytes);
    credit_earn(&remap->credit, stream_heaps_alloc_count(&remap->stream_heaps),
                remap->peak_used_bytes, peak_bytes);
    remap->peak_used_bytes = peak_bytes;
    enum status st = place(&search);
    if (st == ST_NO_MEMORY) {
        search.is_device_full = true;
        remap->credit.spent = 0; /* or the next request would ask the device in vain as well */
        st = place(&search);
    }
    if (st == ST_NO_MEMORY && views_have_idle(&remap->views)) { /* mappings may have run out */
        st = prune_views(remap, 0);
        if (st == ST_OK)
            st = place(&search);
    }
    free_space_release(&search.space);
    return st;
}
