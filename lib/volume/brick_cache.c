#include "volume/brick_cache.h"

#include <stdlib.h>

#include "os/system.h"
#include "source/boxes.h"
#include "volume/glimpse.h"

static const double least_turn = 0.01; /* seconds that a filter works before it gives way again */

typedef struct spim_resident {
    struct spim_resident *next;
    spim_brick_cache *cache;
    spim_volume *volume;
    unsigned purposes;
    enum { UNLOADED, IN_BACKGROUND, LOADED } state;
    spim_chore chore;
} resident;

void spim_brick_cache_init(spim_brick_cache *cache)
{
    *cache = (spim_brick_cache){0};
    spim_background_init(&cache->background);
}

static void stop_loading(spim_brick_cache *cache, resident *entry)
{
    if (entry->state != IN_BACKGROUND) return;
    spim_background_cancel(&cache->background, &entry->chore);
    entry->state = UNLOADED;
}

/* Drops the volumes that serve none of the purposes. */
static void keep_only(spim_brick_cache *cache, unsigned purposes)
{
    for (resident **link = &cache->first; *link;) {
        resident *entry = *link;
        if (entry->purposes & purposes) {
            link = &entry->next;
            continue;
        }
        *link = entry->next;
        stop_loading(cache, entry);
        spim_volume_destroy(entry->volume);
        free(entry);
    }
}

void spim_brick_cache_clear(spim_brick_cache *cache)
{
    keep_only(cache, 0);
}

void spim_brick_cache_destroy(spim_brick_cache *cache)
{
    spim_brick_cache_clear(cache);
    spim_background_destroy(&cache->background);
}

uint64_t spim_brick_cache_bytes(const spim_brick_cache *cache)
{
    uint64_t bytes = 0;
    for (const resident *entry = cache->first; entry; entry = entry->next)
        bytes += entry->volume->voxels.memory->bytes + entry->volume->grid->bytes;
    return bytes;
}

static bool serves(const spim_volume *volume, const spim_volume_request *request, bool exact_box)
{
    const spim_volume_spec *held = &volume->spec, *wanted = &request->spec;
    bool reduced = spim_is_reduced(wanted->factors);
    /* Blocks at the faces of a larger box would let voxels from outside the crop show. */
    exact_box |= reduced || !request->may_be_larger;
    return spim_specs_agree(held, wanted) && held->is_labels == wanted->is_labels &&
           (held->keep == wanted->keep || !reduced) &&
           (exact_box ? spim_box_equal : spim_box_holds)(held->region.box, wanted->region.box);
}

static bool is_void(const spim_volume_request *request)
{
    return spim_box_is_empty(request->spec.region.box);
}

/* One with the very box comes first, since a larger one may still be loading. */
static resident *find(const spim_brick_cache *cache, const spim_volume_request *request,
                      bool exact_box)
{
    resident *larger = NULL;
    for (resident *entry = cache->first; entry; entry = entry->next) {
        if (serves(entry->volume, request, true)) return entry;
        if (!larger && serves(entry->volume, request, exact_box)) larger = entry;
    }
    return larger;
}

/* Gives the purpose to the volumes that serve the requests and to no other. Returns how many are
 * missing. */
static int mark(spim_brick_cache *cache, spim_purpose purpose, const spim_volume_request *requests,
                int count, bool exact_box)
{
    int missing = 0;
    for (resident *entry = cache->first; entry; entry = entry->next) entry->purposes &= ~purpose;
    for (int i = 0; i < count; i++) {
        resident *entry = find(cache, &requests[i], exact_box);
        if (entry) entry->purposes |= purpose;
        missing += !entry && !is_void(&requests[i]);
    }
    return missing;
}

static void assign(spim_brick_cache *cache, resident *entry, spim_purpose purpose)
{
    entry->purposes = purpose;
    entry->state = UNLOADED;
    entry->volume->serial = ++cache->serials;
}

/* Gives the missing requests the memory of volumes that have no purpose, and drops the rest of
 * those. Fresh memory would cost a CPU as much in page faults as the reading takes. */
static void recycle(spim_brick_cache *cache, spim_purpose purpose,
                    const spim_volume_request *requests, int count, bool exact_box)
{
    for (resident *entry = cache->first; entry; entry = entry->next)
        if (!entry->purposes) stop_loading(cache, entry);
    for (int i = 0; i < count; i++) {
        if (is_void(&requests[i]) || find(cache, &requests[i], exact_box)) continue;
        resident *entry = cache->first;
        while (entry && (entry->purposes || !spim_volume_reuse(entry->volume, &requests[i].spec)))
            entry = entry->next;
        if (entry) assign(cache, entry, purpose);
    }
    keep_only(cache, ~0U);
}

static bool has_room(const spim_brick_cache *cache, uint64_t bytes)
{
    return spim_size_add(spim_brick_cache_bytes(cache), bytes) <= cache->budget;
}

void spim_brick_cache_give_way(spim_brick_cache *cache, double seconds)
{
    cache->drawn_until = spim_os_seconds() + seconds;
}

typedef struct {
    spim_brick_cache *cache;
    spim_progress caller;
    double since; /* its turn began */
} courtesy;

static bool give_way(void *user, const char *task, double fraction)
{
    courtesy *self = user;
    spim_background *background = &self->cache->background;
    const double now = spim_os_seconds(), latest = now + 3 * (now - self->since);
    if (now < self->since + least_turn)
        return self->caller.callback(self->caller.user, task, fraction);
    bool goes_on;
    while ((goes_on = self->caller.callback(self->caller.user, task, fraction)) &&
           spim_os_seconds() < fmin(self->cache->drawn_until, latest)) {
        spim_lock_take(&background->lock);
        spim_lock_nap(&background->lock, &background->finished);
        spim_lock_give(&background->lock);
    }
    self->since = spim_os_seconds();
    return goes_on;
}

static spim_status load(void *user, spim_progress progress, spim_error *err)
{
    const resident *entry = user;
    courtesy polite = {entry->cache, progress, spim_os_seconds()};
    if (progress.callback && spim_source_is_filtered(entry->volume->spec.source)) {
        progress.callback = give_way;
        progress.user = &polite;
    }
    spim_statistics_clear(&entry->volume->statistics);
    return spim_volume_load(entry->volume, progress, err);
}

static spim_status add(spim_brick_cache *cache, const spim_volume_spec *spec, spim_purpose purpose,
                       spim_error *err)
{
    resident *entry = calloc(1, sizeof *entry);
    if (!entry) return spim_fail_memory(err, "a volume");
    spim_status status = spim_volume_create(cache->device, spec, &entry->volume, err);
    if (status) {
        free(entry);
        return status;
    }
    entry->cache = cache;
    entry->chore = (spim_chore){load, entry};
    entry->next = cache->first;
    cache->first = entry;
    assign(cache, entry, purpose);
    return SPIM_OK;
}

/* Tells whether anything was being loaded there. */
static bool stop_background(spim_brick_cache *cache)
{
    bool any = false;
    for (resident *entry = cache->first; entry; entry = entry->next) {
        any |= entry->state == IN_BACKGROUND;
        stop_loading(cache, entry);
    }
    return any;
}

/* The reduction was chosen for exactly these boxes, so all else makes way if it must. */
static spim_status make_room(spim_brick_cache *cache, const spim_volume_request *requests,
                             int count, spim_error *err)
{
    mark(cache, SPIM_FOR_NOW, requests, count, true);
    recycle(cache, SPIM_FOR_NOW, requests, count, true);
    if (!has_room(cache, 0)) keep_only(cache, SPIM_FOR_NOW);
    for (int i = 0; i < count; i++) {
        if (is_void(&requests[i]) || find(cache, &requests[i], true)) continue;
        if (!has_room(cache, spim_volume_bytes(cache->device, &requests[i].spec)))
            keep_only(cache, SPIM_FOR_NOW);
        spim_status status = add(cache, &requests[i].spec, SPIM_FOR_NOW, err);
        /* A filter in the background may hold the room. */
        if (status == SPIM_ERR_MEMORY && stop_background(cache))
            status = add(cache, &requests[i].spec, SPIM_FOR_NOW, err);
        SPIM_TRY(status);
    }
    return SPIM_OK;
}

static spim_status finish_loading(spim_brick_cache *cache, resident *entry, spim_progress progress,
                                  spim_error *err)
{
    if (entry->state == LOADED) return SPIM_OK;
    spim_background *background = &cache->background;
    const double start = spim_os_seconds(), drawn_until = atomic_exchange(&cache->drawn_until, 0);
    spim_status status = entry->state == IN_BACKGROUND
                             ? spim_background_wait(background, &entry->chore, progress, err)
                             : load(entry, progress, err);
    cache->drawn_until = drawn_until;
    if (status) {
        stop_loading(cache, entry);
        return status;
    }
    entry->state = LOADED;
    const spim_volume_spec *spec = &entry->volume->spec;
    spim_log(&cache->device->logger, SPIM_LOG_DEBUG, "loaded channel %d of '%s' in %.0f ms",
             (int)spec->region.channel, spec->source->name, 1e3 * (spim_os_seconds() - start));
    return SPIM_OK;
}

spim_status spim_brick_cache_require(spim_brick_cache *cache, const spim_volume_request *requests,
                                     int count, spim_progress progress, spim_volume **volumes,
                                     spim_error *err)
{
    bool exact_box = mark(cache, SPIM_FOR_NOW, requests, count, false) || !has_room(cache, 0);
    if (exact_box) SPIM_TRY(make_room(cache, requests, count, err));
    spim_status status = SPIM_OK;
    for (int i = 0; i < count; i++) {
        resident *entry = is_void(&requests[i]) ? NULL : find(cache, &requests[i], exact_box);
        volumes[i] = entry ? entry->volume : NULL;
        if (entry && status) stop_loading(cache, entry);
        if (entry && !status)
            status = finish_loading(cache, entry, spim_progress_share(progress, i, count), err);
    }
    return status;
}

void spim_brick_cache_prefetch(spim_brick_cache *cache, spim_purpose purpose,
                               const spim_volume_request *requests, int count)
{
    if (mark(cache, purpose, requests, count, false))
        recycle(cache, purpose, requests, count, false);
    for (resident *entry = cache->first; entry; entry = entry->next)
        if (!entry->purposes && spim_background_fraction(&cache->background, &entry->chore) < 1)
            stop_loading(cache, entry);

    for (const spim_volume_request *request = requests; request < requests + count; request++) {
        if (is_void(request)) continue;
        if (!find(cache, request, false) &&
            has_room(cache, spim_volume_bytes(cache->device, &request->spec)))
            add(cache, &request->spec, purpose, NULL);
        resident *entry = find(cache, request, false);
        if (!entry || entry->state != UNLOADED) continue;
        entry->state = IN_BACKGROUND;
        spim_background_add(&cache->background, &entry->chore);
    }
}

double spim_brick_cache_readiness(spim_brick_cache *cache, const spim_volume_request *requests,
                                  int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++) {
        const resident *entry = find(cache, &requests[i], false);
        if (!is_void(&requests[i]) && (!entry || entry->state == UNLOADED)) return -1;
        sum += entry ? spim_background_fraction(&cache->background, &entry->chore) : 1;
    }
    return sum / count;
}
