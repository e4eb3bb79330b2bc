#include "volume/glimpse.h"

#include <stdlib.h>

#include "filter/pipeline.h"
#include "os/system.h"
#include "scene/sight.h"
#include "source/boxes.h"

/* Seconds: that a load is watched, that the rest of it may take, and that a glimpse should. */
static const double trial = 0.4, bearable = 1.5, glimpse_seconds = 0.7;
/* A smaller box would be mostly halo. */
enum { LEAST_SIDE = 64 };

static bool watch(void *user, const char *task, double fraction)
{
    spim_patience *self = user;
    if (self->share > 0) return false;
    if (self->caller.callback && !self->caller.callback(self->caller.user, task, fraction))
        return false;
    if (strcmp(task, "filtering") != 0) {
        self->since = 0;
        return true;
    }
    if (self->since == 0) self->since = spim_os_seconds();
    const double taken = spim_os_seconds() - self->since;
    if (taken > trial && taken * (1 - fraction) > bearable * fraction)
        self->share = fmin(fmax(glimpse_seconds * fraction / taken, 1.0 / 256), 0.25);
    return self->share == 0;
}

spim_progress spim_patience_begin(spim_patience *self, spim_progress caller)
{
    *self = (spim_patience){caller};
    return spim_progress_begin(watch, self, caller.task);
}

bool spim_source_is_filtered(const spim_source *source)
{
    while (source && !spim_source_has_steps(source)) source = source->input;
    return source;
}

uint64_t spim_glimpse_key(const spim_render_desc *desc)
{
    uint64_t key = 1;
    for (const spim_instance *each = desc->instances; each < desc->instances + desc->instance_count;
         each++) {
        key = spim_hash(spim_source_hash(key, each->source), &each->region, sizeof each->region);
        key = spim_hash(key, &each->version, sizeof each->version);
    }
    return key;
}

double spim_filtered_voxels(const spim_instance *instances, int count)
{
    double voxels = 0;
    for (int i = 0; i < count; i++)
        if (spim_source_is_filtered(instances[i].source))
            voxels += (double)spim_box_voxels(instances[i].region.box);
    return voxels;
}

static spim_box sight_of(const spim_render_desc *desc, const spim_instance *instance)
{
    const spim_box all = instance->region.box;
    if (spim_box_is_empty(all) || !spim_source_is_filtered(instance->source)) return all;
    return spim_box_in_sight(desc, instance, all, (const int64_t[]){4, 4, 4});
}

/* Shortens the longest side, since a cube needs the least halo. */
static spim_box middle_of(spim_box box, double share)
{
    const double most = share * (double)spim_box_voxels(box);
    while ((double)spim_box_voxels(box) > most) {
        int longest = 0;
        for (int axis = 1; axis < 3; axis++)
            if (spim_box_side(box, axis) >= spim_box_side(box, longest)) longest = axis;
        if (spim_box_side(box, longest) <= LEAST_SIDE) break;
        const int64_t cut = spim_box_side(box, longest) / 16;
        box.start[longest] += cut;
        box.stop[longest] -= cut;
    }
    return box;
}

spim_status spim_glimpse_aim(spim_glimpse *self, const spim_render_desc *desc, spim_error *err)
{
    const int count = desc->instance_count;
    spim_glimpse_clear(self);
    spim_box *boxes = self->boxes = malloc(2 * (size_t)count * sizeof *boxes);
    if (!boxes) return spim_fail_memory(err, "a preview");
    double seen = 0;
    for (int i = 0; i < count; i++) {
        boxes[i] = boxes[count + i] = sight_of(desc, &desc->instances[i]);
        if (spim_source_is_filtered(desc->instances[i].source))
            seen += (double)spim_box_voxels(boxes[i]);
    }
    const bool sees_most = seen > spim_filtered_voxels(desc->instances, count) / 2;
    for (int i = 0; i < count; i++) {
        if (spim_source_is_filtered(desc->instances[i].source) && seen > 2 * self->voxels)
            boxes[i] = middle_of(boxes[i], self->voxels / seen);
        if (sees_most) boxes[count + i] = boxes[i];
    }
    self->key = spim_glimpse_key(desc);
    return SPIM_OK;
}

bool spim_glimpse_misses(const spim_glimpse *self, const spim_render_desc *desc)
{
    bool sees_any = false;
    for (int i = 0; i < desc->instance_count; i++) {
        const spim_box sight = sight_of(desc, &desc->instances[i]);
        if (spim_box_is_empty(sight) || !spim_source_is_filtered(desc->instances[i].source))
            continue;
        const spim_vec middle = spim_bounds_middle(spim_box_bounds(sight));
        if (spim_box_holds(self->boxes[desc->instance_count + i],
                           spim_box_around((spim_bounds){middle, middle}, 0.1, sight)))
            return false;
        sees_any = true;
    }
    return sees_any;
}

void spim_glimpse_clear(spim_glimpse *self)
{
    free(self->boxes);
    self->boxes = NULL;
    self->key = 0;
}
