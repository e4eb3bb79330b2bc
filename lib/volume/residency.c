#include "volume/residency.h"

#include <stdlib.h>

#include "base/os.h"
#include "source/boxes.h"

typedef struct spim_resident {
    struct spim_resident *next;
    spim_volume *volume;
    unsigned purposes;
    enum { UNLOADED, IN_BACKGROUND, LOADED } state;
    spim_chore chore;
} resident;

void spim_residency_init(spim_residency *residency)
{
    *residency = (spim_residency){0};
    spim_background_init(&residency->background);
}

static void stop_loading(spim_residency *residency, resident *entry)
{
    if (entry->state != IN_BACKGROUND) return;
    spim_background_cancel(&residency->background, &entry->chore);
    entry->state = UNLOADED;
}

/* Drops the volumes that serve none of the purposes. */
static void keep_only(spim_residency *residency, unsigned purposes)
{
    for (resident **link = &residency->first; *link;) {
        resident *entry = *link;
        if (entry->purposes & purposes) {
            link = &entry->next;
            continue;
        }
        *link = entry->next;
        stop_loading(residency, entry);
        spim_volume_destroy(entry->volume);
        free(entry);
    }
}

void spim_residency_clear(spim_residency *residency)
{
    keep_only(residency, 0);
}

void spim_residency_destroy(spim_residency *residency)
{
    spim_residency_clear(residency);
    spim_background_destroy(&residency->background);
}

uint64_t spim_residency_bytes(const spim_residency *residency)
{
    uint64_t bytes = 0;
    for (const resident *entry = residency->first; entry; entry = entry->next)
        bytes += entry->volume->voxels.memory->bytes + entry->volume->grid->bytes;
    return bytes;
}

static bool serves(const spim_volume *volume, const spim_volume_wish *wish, bool exact_box)
{
    const spim_volume_spec *held = &volume->spec, *wanted = &wish->spec;
    bool reduced = spim_is_reduced(wanted->factors);
    /* Blocks at the faces of a larger box would let voxels from outside the crop show. */
    exact_box |= reduced || !wish->may_be_larger;
    return spim_specs_agree(held, wanted) && held->is_labels == wanted->is_labels &&
           (held->keep == wanted->keep || !reduced || wish->any_keep) &&
           (exact_box ? spim_box_equal : spim_box_holds)(held->region.box, wanted->region.box);
}

static bool is_void(const spim_volume_wish *wish)
{
    return spim_box_is_empty(wish->spec.region.box);
}

static resident *find(const spim_residency *residency, const spim_volume_wish *wish, bool exact_box)
{
    resident *entry = residency->first;
    while (entry && !serves(entry->volume, wish, exact_box)) entry = entry->next;
    return entry;
}

/* Gives the purpose to the volumes that serve the wishes and to no other. Returns how many are
 * missing. */
static int mark(spim_residency *residency, spim_purpose purpose, const spim_volume_wish *wishes,
                int count, bool exact_box)
{
    int missing = 0;
    for (resident *entry = residency->first; entry; entry = entry->next)
        entry->purposes &= ~purpose;
    for (int i = 0; i < count; i++) {
        resident *entry = find(residency, &wishes[i], exact_box);
        if (entry) entry->purposes |= purpose;
        missing += !entry && !is_void(&wishes[i]);
    }
    return missing;
}

static void assign(spim_residency *residency, resident *entry, spim_purpose purpose)
{
    entry->purposes = purpose;
    entry->state = UNLOADED;
    entry->volume->serial = ++residency->serials;
}

/* Gives the missing wishes the memory of volumes that have no purpose, and drops the rest of those.
 * Fresh memory would cost a CPU as much in page faults as the reading takes. */
static void recycle(spim_residency *residency, spim_purpose purpose, const spim_volume_wish *wishes,
                    int count, bool exact_box)
{
    for (resident *entry = residency->first; entry; entry = entry->next)
        if (!entry->purposes) stop_loading(residency, entry);
    for (int i = 0; i < count; i++) {
        if (is_void(&wishes[i]) || find(residency, &wishes[i], exact_box)) continue;
        resident *entry = residency->first;
        while (entry && (entry->purposes || !spim_volume_reuse(entry->volume, &wishes[i].spec)))
            entry = entry->next;
        if (entry) assign(residency, entry, purpose);
    }
    keep_only(residency, ~0U);
}

static bool has_room(const spim_residency *residency, uint64_t bytes)
{
    return spim_size_add(spim_residency_bytes(residency), bytes) <= residency->budget;
}

static spim_status load(void *user, spim_progress progress, spim_error *err)
{
    spim_volume *volume = user;
    spim_survey_clear(&volume->survey);
    return spim_volume_load(volume, progress, err);
}

static spim_status add(spim_residency *residency, const spim_volume_spec *spec,
                       spim_purpose purpose, spim_error *err)
{
    resident *entry = calloc(1, sizeof *entry);
    if (!entry) return spim_fail_memory(err, "a volume");
    spim_status status = spim_volume_create(residency->device, spec, &entry->volume, err);
    if (status) {
        free(entry);
        return status;
    }
    entry->chore = (spim_chore){load, entry->volume};
    entry->next = residency->first;
    residency->first = entry;
    assign(residency, entry, purpose);
    return SPIM_OK;
}

/* Tells whether anything was being loaded there. */
static bool stop_background(spim_residency *residency)
{
    bool any = false;
    for (resident *entry = residency->first; entry; entry = entry->next) {
        any |= entry->state == IN_BACKGROUND;
        stop_loading(residency, entry);
    }
    return any;
}

/* The reduction was chosen for exactly these boxes, so all else makes way if it must. */
static spim_status make_room(spim_residency *residency, const spim_volume_wish *wishes, int count,
                             spim_error *err)
{
    mark(residency, SPIM_FOR_NOW, wishes, count, true);
    recycle(residency, SPIM_FOR_NOW, wishes, count, true);
    if (!has_room(residency, 0)) keep_only(residency, SPIM_FOR_NOW);
    for (int i = 0; i < count; i++) {
        if (is_void(&wishes[i]) || find(residency, &wishes[i], true)) continue;
        if (!has_room(residency, spim_volume_bytes(residency->device, &wishes[i].spec)))
            keep_only(residency, SPIM_FOR_NOW);
        spim_status status = add(residency, &wishes[i].spec, SPIM_FOR_NOW, err);
        /* A filter in the background may hold the room. */
        if (status == SPIM_ERR_MEMORY && stop_background(residency))
            status = add(residency, &wishes[i].spec, SPIM_FOR_NOW, err);
        SPIM_TRY(status);
    }
    return SPIM_OK;
}

static spim_status finish_loading(spim_residency *residency, resident *entry,
                                  spim_progress progress, spim_error *err)
{
    if (entry->state == LOADED) return SPIM_OK;
    spim_background *background = &residency->background;
    double start = spim_os_seconds();
    spim_status status = entry->state == IN_BACKGROUND
                             ? spim_background_wait(background, &entry->chore, progress, err)
                             : load(entry->volume, progress, err);
    if (status) {
        stop_loading(residency, entry);
        return status;
    }
    entry->state = LOADED;
    const spim_volume_spec *spec = &entry->volume->spec;
    spim_log(&residency->device->logger, SPIM_LOG_DEBUG, "loaded channel %d of '%s' in %.0f ms",
             (int)spec->region.channel, spec->source->name, 1e3 * (spim_os_seconds() - start));
    return SPIM_OK;
}

spim_status spim_residency_require(spim_residency *residency, const spim_volume_wish *wishes,
                                   int count, spim_progress progress, spim_volume **volumes,
                                   spim_error *err)
{
    bool exact_box = mark(residency, SPIM_FOR_NOW, wishes, count, false) || !has_room(residency, 0);
    if (exact_box) SPIM_TRY(make_room(residency, wishes, count, err));
    spim_status status = SPIM_OK;
    for (int i = 0; i < count; i++) {
        resident *entry = is_void(&wishes[i]) ? NULL : find(residency, &wishes[i], exact_box);
        volumes[i] = entry ? entry->volume : NULL;
        if (entry && status) stop_loading(residency, entry);
        if (entry && !status)
            status = finish_loading(residency, entry, spim_progress_share(progress, i, count), err);
    }
    return status;
}

void spim_residency_foresee(spim_residency *residency, spim_purpose purpose,
                            const spim_volume_wish *wishes, int count)
{
    if (mark(residency, purpose, wishes, count, false))
        recycle(residency, purpose, wishes, count, false);
    for (resident *entry = residency->first; entry; entry = entry->next)
        if (!entry->purposes && spim_background_fraction(&residency->background, &entry->chore) < 1)
            stop_loading(residency, entry);

    for (const spim_volume_wish *wish = wishes; wish < wishes + count; wish++) {
        if (is_void(wish)) continue;
        if (!find(residency, wish, false) &&
            has_room(residency, spim_volume_bytes(residency->device, &wish->spec)))
            add(residency, &wish->spec, purpose, NULL);
        resident *entry = find(residency, wish, false);
        if (!entry || entry->state != UNLOADED) continue;
        entry->state = IN_BACKGROUND;
        spim_background_add(&residency->background, &entry->chore);
    }
}

double spim_residency_readiness(spim_residency *residency, const spim_volume_wish *wishes,
                                int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++) {
        const resident *entry = find(residency, &wishes[i], false);
        if (!is_void(&wishes[i]) && (!entry || entry->state == UNLOADED)) return -1;
        sum += entry ? spim_background_fraction(&residency->background, &entry->chore) : 1;
    }
    return sum / count;
}
