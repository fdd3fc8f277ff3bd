/* What the models of other allocators share: segments from the driver, cut into chunks. Free chunks
 * lie in numbered caches, in order of size and then of place. */
#pragma once

#include "base/status.h"
#include "base/units.h"

#include <stdbool.h>
#include <stdint.h>

struct chunk {
    uint64_t address, size_bytes;
    uint64_t offset_bytes; /* in its segment */
    uint64_t page_bytes;   /* of an expandable segment, or 0 */
    uint64_t place;   /* breaks ties between equal sizes, as the real allocator's address does */
    uint64_t cache;   /* where it lies, or will return to */
    uint64_t entered; /* the owner's clock when it was last put in its cache */
    struct chunk *below, *above; /* in its segment */
    struct chunk *children[2];
    uint64_t serial;
    uint64_t most_yield_bytes; /* of this chunk and those under it in the tree, if knows_yield */
    uint32_t priority;
    bool is_free, is_unmapped, knows_yield;
};

/* A zeroed struct is empty. */
struct chunks {
    struct chunk *root, *spare;
    struct chunk_batch *batches;
    uint64_t made_count;
    uint32_t spare_count;
};

/* A cache's unmapped chunks are kept apart, in order of place alone. */
#define UNMAPPED_CACHE (UINT64_C(1) << 63)

/* Makes sure that the next few calls below need no host memory. */
enum status chunks_prepare(struct chunks *chunks);
/* A whole segment, which is in no cache yet. */
struct chunk *chunk_new(struct chunks *chunks, struct chunk values);
void chunk_delete(struct chunks *chunks, struct chunk *chunk);

/* Takes a free chunk out of its cache. */
void chunk_take(struct chunks *chunks, struct chunk *chunk);
/* Cuts a chunk that is in no cache down to this size, and returns the rest above it. */
struct chunk *chunk_cut(struct chunks *chunks, struct chunk *chunk, uint64_t size_bytes);
/* Puts a chunk in its cache. It absorbs the neighbours that lie in the same one. */
void chunk_put(struct chunks *chunks, struct chunk *chunk);

/* The smallest in the cache that has at least this size, or NULL. */
struct chunk *chunks_best_fit(const struct chunks *chunks, uint64_t cache, uint64_t size_bytes);
struct chunk *chunks_largest(const struct chunks *chunks, uint64_t cache);
/* The first in this cache or a later one. */
struct chunk *chunks_from(const struct chunks *chunks, uint64_t cache);
/* The next after a free chunk, which may be in a later cache. */
struct chunk *chunk_next(const struct chunks *chunks, const struct chunk *chunk);
/* A free chunk's yield is what the driver could be given back of it. An unmapped chunk's is the run
 * of free and unmapped space around it, or UINT64_MAX if that is in many pieces. These two are like
 * chunks_from and chunk_next, but pass over chunks that yield less, however many there are. */
struct chunk *chunks_yielding_from(struct chunks *chunks, uint64_t cache, uint64_t least_bytes);
struct chunk *chunk_next_yielding(struct chunks *chunks, const struct chunk *chunk,
                                  uint64_t least_bytes);
/* Frees the host memory of every chunk, in a cache or not. */
void chunks_release(struct chunks *chunks);

static inline bool chunk_is_whole(const struct chunk *chunk)
{
    return !chunk->below && !chunk->above;
}

/* What lies before the first page that begins in a chunk of an expandable segment. */
static inline uint64_t chunk_lead_bytes(const struct chunk *chunk)
{
    return (chunk->page_bytes - chunk->offset_bytes % chunk->page_bytes) % chunk->page_bytes;
}

static inline uint64_t chunk_whole_pages_bytes(const struct chunk *chunk)
{
    uint64_t bytes = chunk->size_bytes - min_u64(chunk->size_bytes, chunk_lead_bytes(chunk));
    return bytes - bytes % chunk->page_bytes;
}

/* An unmapped chunk's run begins at the free chunk just below it, if there is one. */
static inline struct chunk *chunk_run_start(struct chunk *hole)
{
    return hole->below && hole->below->is_free ? hole->below : hole;
}
