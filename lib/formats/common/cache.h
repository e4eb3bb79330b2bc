/* Decoded chunks that one read used only in part, kept for the reads beside it. */
#ifndef SPIM_FORMATS_CACHE_H
#define SPIM_FORMATS_CACHE_H

#include <stdatomic.h>

#include "os/file.h"
#include "os/thread.h"

enum { SPIM_MAX_RANK = 8, SPIM_CACHE_SLOTS = 1024 };

typedef struct {
    uint64_t owner, index;
} spim_piece_key;

typedef struct {
    spim_bytes bytes;             /* no data: the file has no such piece */
    int64_t shape[SPIM_MAX_RANK]; /* of a chunk */
    atomic_int holders;
} spim_piece;

/* NULL if memory runs out. */
spim_piece *spim_piece_create(void);
void spim_piece_release(spim_piece *piece);

/* A ring, from which the oldest piece goes first. Any thread may use it. */
typedef struct spim_cache {
    /* NULL, or the cache that keeps its pieces instead, apart from those of others by `tenant`. */
    struct spim_cache *host;
    uint64_t tenant;
    _Atomic uint64_t tenants;
    spim_lock lock;
    spim_piece_key keys[SPIM_CACHE_SLOTS];
    spim_piece *pieces[SPIM_CACHE_SLOTS];
    int first, count;
    uint64_t bytes;
} spim_cache;

void spim_cache_init(spim_cache *cache);
/* So that many files take the memory of one. The host outlives the cache's use. */
void spim_cache_share(spim_cache *cache, spim_cache *host);
void spim_cache_clear(spim_cache *cache);
/* The caller releases the piece, which is NULL if it is not there. */
spim_piece *spim_cache_find(spim_cache *cache, spim_piece_key key);
/* The caller keeps its own hold. */
void spim_cache_keep(spim_cache *cache, spim_piece_key key, spim_piece *piece);

#endif
