/* One treap holds all the caches. A change only marks the yields on its path as unknown, and the
 * next search by yield works them out again. */
#include "placement/models/chunks.h"

#include "base/rng.h"

#include <stdlib.h>

enum { SPARE_CHUNKS = 6, MOST_CHUNKS_IN_RUN = 16, CHUNKS_IN_BATCH = 512 };

/* With a malloc for each chunk, a long search of settings takes up to three times as long. */
struct chunk_batch {
    struct chunk_batch *earlier;
    struct chunk chunks[CHUNKS_IN_BATCH];
};

struct key {
    uint64_t cache, size_bytes, place, serial;
};

static struct key key_of(const struct chunk *chunk)
{
    if (chunk->is_unmapped)
        return (struct key){chunk->cache | UNMAPPED_CACHE, 0, chunk->place, chunk->serial};
    return (struct key){chunk->cache, chunk->size_bytes, chunk->place, chunk->serial};
}

static bool is_before(const struct chunk *chunk, struct key key)
{
    struct key own = key_of(chunk);
    if (own.cache != key.cache)
        return own.cache < key.cache;
    if (own.size_bytes != key.size_bytes)
        return own.size_bytes < key.size_bytes;
    return own.place != key.place ? own.place < key.place : own.serial < key.serial;
}

static struct chunk *nearest(const struct chunks *chunks, struct key key, bool before)
{
    struct chunk *found = NULL;
    for (struct chunk *at = chunks->root; at;) {
        bool is_earlier = is_before(at, key);
        found = is_earlier == before ? at : found;
        at = at->children[is_earlier];
    }
    return found;
}

static struct chunk **descend(struct chunk *chunk, bool side)
{
    chunk->knows_yield = false;
    return &chunk->children[side];
}

static struct chunk **link_to(struct chunks *chunks, struct chunk *chunk)
{
    struct key key = key_of(chunk);
    struct chunk **link = &chunks->root;
    while (*link && *link != chunk)
        link = descend(*link, is_before(*link, key));
    chunk->knows_yield = false;
    return link;
}

/* Marks the unmapped chunks whose runs this one lengthens or cuts short. */
static void touch_runs(struct chunks *chunks, const struct chunk *chunk)
{
    if (!chunk->page_bytes)
        return;
    if (chunk->above && chunk->above->is_free && chunk->above->is_unmapped)
        link_to(chunks, chunk->above);
    struct chunk *at = chunk->below;
    for (unsigned i = 0; at && at->is_free && i < MOST_CHUNKS_IN_RUN; i++, at = at->below)
        if (at->is_unmapped)
            link_to(chunks, at);
}

static void insert(struct chunks *chunks, struct chunk *chunk)
{
    struct key key = key_of(chunk);
    struct chunk **link = &chunks->root;
    while (*link && (*link)->priority > chunk->priority)
        link = descend(*link, is_before(*link, key));
    struct chunk *rest = *link, **sides[2] = {descend(chunk, false), descend(chunk, true)};
    *link = chunk;
    while (rest) {
        bool is_earlier = is_before(rest, key);
        *sides[!is_earlier] = rest;
        sides[!is_earlier] = descend(rest, is_earlier);
        rest = rest->children[is_earlier];
    }
    *sides[0] = *sides[1] = NULL;
    chunk->is_free = true;
    touch_runs(chunks, chunk);
}

void chunk_take(struct chunks *chunks, struct chunk *chunk)
{
    struct chunk **link = link_to(chunks, chunk);
    struct chunk *sides[2] = {chunk->children[0], chunk->children[1]};
    while (sides[0] && sides[1]) {
        bool side = sides[1]->priority > sides[0]->priority;
        *link = sides[side];
        link = descend(sides[side], !side);
        sides[side] = *link;
    }
    *link = sides[0] ? sides[0] : sides[1];
    chunk->is_free = false;
    touch_runs(chunks, chunk);
}

void chunk_delete(struct chunks *chunks, struct chunk *chunk)
{
    chunk->above = chunks->spare;
    chunks->spare = chunk;
    chunks->spare_count++;
}

enum status chunks_prepare(struct chunks *chunks)
{
    if (chunks->spare_count >= SPARE_CHUNKS)
        return ST_OK;
    struct chunk_batch *batch = malloc(sizeof *batch);
    if (!batch)
        return failure(ST_SYSTEM, "the host is out of memory");
    batch->earlier = chunks->batches;
    chunks->batches = batch;
    for (size_t i = CHUNKS_IN_BATCH; i-- > 0;)
        chunk_delete(chunks, &batch->chunks[i]);
    return ST_OK;
}

struct chunk *chunk_new(struct chunks *chunks, struct chunk values)
{
    struct chunk *chunk = chunks->spare;
    chunks->spare = chunk->above;
    chunks->spare_count--;
    *chunk = values;
    chunk->serial = ++chunks->made_count;
    chunk->priority = (uint32_t)mix64(chunk->serial);
    return chunk;
}

struct chunk *chunk_cut(struct chunks *chunks, struct chunk *chunk, uint64_t size_bytes)
{
    struct chunk *rest = chunk_new(chunks, *chunk);
    rest->address += size_bytes;
    rest->place += size_bytes;
    rest->offset_bytes += size_bytes;
    rest->size_bytes -= size_bytes;
    rest->below = chunk;
    if (rest->above)
        rest->above->below = rest;
    chunk->above = rest;
    chunk->size_bytes = size_bytes;
    return rest;
}

static bool merges(const struct chunk *chunk, const struct chunk *other)
{
    return other && other->is_free && other->cache == chunk->cache &&
           other->is_unmapped == chunk->is_unmapped;
}

void chunk_put(struct chunks *chunks, struct chunk *chunk)
{
    struct chunk *below = chunk->below, *above = chunk->above;
    if (merges(chunk, below)) {
        chunk_take(chunks, below);
        chunk->address = below->address;
        chunk->place = below->place;
        chunk->offset_bytes = below->offset_bytes;
        chunk->size_bytes += below->size_bytes;
        if ((chunk->below = below->below))
            chunk->below->above = chunk;
        chunk_delete(chunks, below);
    }
    if (merges(chunk, above)) {
        chunk_take(chunks, above);
        chunk->size_bytes += above->size_bytes;
        if ((chunk->above = above->above))
            chunk->above->below = chunk;
        chunk_delete(chunks, above);
    }
    insert(chunks, chunk);
}

struct chunk *chunks_best_fit(const struct chunks *chunks, uint64_t cache, uint64_t size_bytes)
{
    struct chunk *found = nearest(chunks, (struct key){cache, size_bytes, 0, 0}, false);
    return found && key_of(found).cache == cache ? found : NULL;
}

struct chunk *chunks_largest(const struct chunks *chunks, uint64_t cache)
{
    struct chunk *found = nearest(chunks, (struct key){cache + 1, 0, 0, 0}, true);
    return found && key_of(found).cache == cache ? found : NULL;
}

struct chunk *chunks_from(const struct chunks *chunks, uint64_t cache)
{
    return nearest(chunks, (struct key){cache, 0, 0, 0}, false);
}

static struct key key_after(const struct chunk *chunk)
{
    struct key key = key_of(chunk);
    key.serial++;
    return key;
}

struct chunk *chunk_next(const struct chunks *chunks, const struct chunk *chunk)
{
    return nearest(chunks, key_after(chunk), false);
}

static uint64_t yield_bytes(struct chunk *chunk)
{
    if (!chunk->page_bytes)
        return chunk_is_whole(chunk) ? chunk->size_bytes : 0;
    if (!chunk->is_unmapped)
        return chunk_whole_pages_bytes(chunk);
    uint64_t bytes = 0;
    const struct chunk *at = chunk_run_start(chunk);
    for (unsigned i = 0; at && at->is_free; at = at->above) {
        if (++i > MOST_CHUNKS_IN_RUN)
            return UINT64_MAX;
        bytes += at->size_bytes;
    }
    return bytes;
}

static uint64_t most_yield_bytes(struct chunk *tree)
{
    if (tree && !tree->knows_yield) {
        tree->most_yield_bytes =
            max_u64(yield_bytes(tree), max_u64(most_yield_bytes(tree->children[0]),
                                               most_yield_bytes(tree->children[1])));
        tree->knows_yield = true;
    }
    return tree ? tree->most_yield_bytes : 0;
}

static struct chunk *first_yielding(struct chunk *tree, struct key from, uint64_t least_bytes)
{
    for (; tree && most_yield_bytes(tree) >= least_bytes; tree = tree->children[1]) {
        if (is_before(tree, from))
            continue;
        struct chunk *earlier = first_yielding(tree->children[0], from, least_bytes);
        if (earlier || yield_bytes(tree) >= least_bytes)
            return earlier ? earlier : tree;
    }
    return NULL;
}

struct chunk *chunks_yielding_from(struct chunks *chunks, uint64_t cache, uint64_t least_bytes)
{
    return first_yielding(chunks->root, (struct key){cache, 0, 0, 0}, least_bytes);
}

struct chunk *chunk_next_yielding(struct chunks *chunks, const struct chunk *chunk,
                                  uint64_t least_bytes)
{
    return first_yielding(chunks->root, key_after(chunk), least_bytes);
}

void chunks_release(struct chunks *chunks)
{
    for (struct chunk_batch *batch; (batch = chunks->batches); free(batch))
        chunks->batches = batch->earlier;
    *chunks = (struct chunks){0};
}
