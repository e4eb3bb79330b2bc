/* The volumes that a renderer keeps on the device: those in use, and those that load in the
 * background because they will be. Any other stays only until something has to be loaded. */
#ifndef SPIM_VOLUME_BRICK_CACHE_H
#define SPIM_VOLUME_BRICK_CACHE_H

#include "os/background.h"
#include "volume/volume.h"

/* A volume whose box is empty needs nothing, and is served by NULL. */
typedef struct {
    spim_volume_spec spec;
    bool may_be_larger; /* a box that holds the spec's would do */

} spim_volume_request;

typedef enum {
    SPIM_FOR_NOW = 1,
    SPIM_FOR_NEXT = 2,  /* the next brick, or time points */
    SPIM_FOR_DETAIL = 4 /* coarser and finer voxels of what is on show */
} spim_purpose;

typedef struct {
    struct spim_resident *first;
    spim_background background;
    _Atomic double drawn_until; /* filters in the background give way to frames until then */
    uint64_t serials;
    spim_device *device; /* borrowed; it and the budget are for the owner to set */
    uint64_t budget;
} spim_brick_cache;

void spim_brick_cache_init(spim_brick_cache *cache);
void spim_brick_cache_clear(spim_brick_cache *cache);
void spim_brick_cache_destroy(spim_brick_cache *cache);

/* Frames and filters share the device's queue, where a frame would wait for as long as a filter
 * goes on launching. So filters give way for this many seconds from now, but keep a quarter of the
 * time. */
void spim_brick_cache_give_way(spim_brick_cache *cache, double seconds);

uint64_t spim_brick_cache_bytes(const spim_brick_cache *cache);

/* Makes these the volumes in use, and loads those that are not there. They stay valid until the
 * next such call. */
spim_status spim_brick_cache_require(spim_brick_cache *cache, const spim_volume_request *requests,
                                     int count, spim_progress progress, spim_volume **volumes,
                                     spim_error *err);

/* Makes these the volumes that are kept for a purpose, and starts to load the missing ones in
 * order, as far as they fit. A failure shows when the volume is required. */
void spim_brick_cache_prefetch(spim_brick_cache *cache, spim_purpose purpose,
                               const spim_volume_request *requests, int count);

/* 1 if requiring them would not wait, a fraction while they load, and -1 if one is not coming. */
double spim_brick_cache_readiness(spim_brick_cache *cache, const spim_volume_request *requests,
                                  int count);

#endif
