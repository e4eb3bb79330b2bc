#include "formats/common/cache.h"

#include <stdlib.h>

/* One piece is kept whatever its size, since its reader has just had it in memory. */
#define CACHE_BYTES (96 * SPIM_MIB)

spim_piece *spim_piece_create(void)
{
    spim_piece *piece = calloc(1, sizeof *piece);
    if (piece) piece->holders = 1;
    return piece;
}

void spim_piece_release(spim_piece *piece)
{
    if (!piece || --piece->holders > 0) return;
    free(piece->bytes.data);
    free(piece);
}

void spim_cache_init(spim_cache *cache)
{
    memset(cache, 0, sizeof *cache);
    spim_lock_init(&cache->lock);
}

void spim_cache_share(spim_cache *cache, spim_cache *host)
{
    cache->host = host;
    cache->tenant = ++host->tenants;
}

static spim_cache *keeper_of(spim_cache *cache, spim_piece_key *key)
{
    if (!cache->host) return cache;
    key->owner = spim_hash(spim_hash(0, &cache->tenant, sizeof cache->tenant), &key->owner,
                           sizeof key->owner);
    return cache->host;
}

static void drop_oldest(spim_cache *cache)
{
    spim_piece *piece = cache->pieces[cache->first];
    cache->bytes -= piece->bytes.size;
    spim_piece_release(piece);
    cache->first = (cache->first + 1) % SPIM_CACHE_SLOTS;
    cache->count--;
}

void spim_cache_clear(spim_cache *cache)
{
    while (cache->count) drop_oldest(cache);
    spim_lock_destroy(&cache->lock);
}

spim_piece *spim_cache_find(spim_cache *cache, spim_piece_key key)
{
    spim_piece *found = NULL;
    cache = keeper_of(cache, &key);
    spim_lock_take(&cache->lock);
    for (int age = cache->count - 1; age >= 0 && !found; age--) {
        int slot = (cache->first + age) % SPIM_CACHE_SLOTS;
        if (cache->keys[slot].index == key.index && cache->keys[slot].owner == key.owner)
            found = cache->pieces[slot];
    }
    if (found) found->holders++;
    spim_lock_give(&cache->lock);
    return found;
}

void spim_cache_keep(spim_cache *cache, spim_piece_key key, spim_piece *piece)
{
    cache = keeper_of(cache, &key);
    spim_lock_take(&cache->lock);
    while (cache->count == SPIM_CACHE_SLOTS ||
           (cache->count && cache->bytes + piece->bytes.size > CACHE_BYTES))
        drop_oldest(cache);
    int slot = (cache->first + cache->count++) % SPIM_CACHE_SLOTS;
    cache->keys[slot] = key;
    cache->pieces[slot] = piece;
    cache->bytes += piece->bytes.size;
    piece->holders++;
    spim_lock_give(&cache->lock);
}
