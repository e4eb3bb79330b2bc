/* A source that owns its voxels, and takes new ones while it is being read. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/abi.h"
#include "os/system.h"
#include "os/thread.h"
#include "source/given.h"
#include "spimray/embed.h"

/* Locks go by plane, so a writer waits only for the copy of some rows of the plane that it writes,
 * and readers seldom wait for each other. */
enum { LOCKS = 61 };

typedef struct {
    char *voxels;
    size_t bytes;
    spim_lock locks[LOCKS];
} store;

/* Locks plane z of the region, and gives its part of that plane. */
static spim_block take_plane(const spim_source *source, spim_region region, int64_t z,
                             spim_lock **lock)
{
    store *self = source->state;
    const spim_axes *shape = &source->info.shape;
    const spim_box whole = spim_source_box(source);
    const size_t voxel_bytes = spim_dtype_size(source->info.dtype);
    const int64_t plane =
        (region.time * shape->c + region.channel) * shape->z + region.box.start[2] + z;
    const int64_t start[3] = {region.box.start[0], region.box.start[1], plane};
    *lock = &self->locks[plane % LOCKS];
    spim_lock_take(*lock);
    return spim_block_within(spim_block_dense(self->voxels, whole, voxel_bytes), whole, start,
                             voxel_bytes);
}

static spim_status read_live(const spim_source *source, spim_region region, spim_block into,
                             spim_error *err)
{
    (void)err;
    size_t row_bytes = (size_t)spim_box_side(region.box, 0) * spim_dtype_size(source->info.dtype);
    for (int64_t z = 0; z < spim_box_side(region.box, 2); z++) {
        spim_lock *lock;
        spim_block plane = take_plane(source, region, z, &lock);
        for (int64_t y = 0; y < spim_box_side(region.box, 1); y++)
            memcpy(spim_block_row(into, y, z), spim_block_row(plane, y, 0), row_bytes);
        spim_lock_give(lock);
    }
    return SPIM_OK;
}

static void close_live(void *state)
{
    store *self = state;
    spim_pages_destroy(self->voxels, self->bytes);
    for (int i = 0; i < LOCKS; i++) spim_lock_destroy(&self->locks[i]);
    free(self);
}

static const spim_source_ops live_ops = {read_live, close_live};

static spim_status check_fit(const spim_source *source, spim_axes start, const spim_source *piece,
                             spim_error *err)
{
    if (piece->info.dtype != source->info.dtype)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "cannot write %s voxels to '%s', which holds %s",
                         spim_dtype_name(piece->info.dtype), source->name,
                         spim_dtype_name(source->info.dtype));
    const spim_axes *sides = &piece->info.shape, *room = &source->info.shape;
    const struct {
        char name;
        int64_t start, side, room;
    } axes[] = {{'t', start.t, sides->t, room->t},
                {'c', start.c, sides->c, room->c},
                {'z', start.z, sides->z, room->z},
                {'y', start.y, sides->y, room->y},
                {'x', start.x, sides->x, room->x}};
    for (int i = 0; i < SPIM_COUNT(axes); i++)
        if (axes[i].start < 0 || axes[i].start > axes[i].room - axes[i].side)
            return spim_fail(err, SPIM_ERR_ARGUMENT,
                             "cannot write a box of %" PRId64 " from %c = %" PRId64
                             " to '%s', which spans 0:%" PRId64,
                             axes[i].side, axes[i].name, axes[i].start, source->name, axes[i].room);
    return SPIM_OK;
}

static spim_status copy_in(spim_source *source, spim_axes start, const spim_source *piece,
                           spim_error *err)
{
    const spim_axes *sides = &piece->info.shape;
    spim_status status = SPIM_OK;
    for (int64_t i = 0; i < sides->t * sides->c * sides->z && !status; i++) {
        int64_t z = i % sides->z, channel = i / sides->z % sides->c, time = i / sides->z / sides->c;
        spim_region from = {time, channel, {{0, 0, z}, {sides->x, sides->y, z + 1}}};
        spim_region to = {start.t + time, start.c + channel, {{start.x, start.y, start.z}}};
        spim_lock *lock;
        status = piece->ops->read(piece, from, take_plane(source, to, z, &lock), err);
        spim_lock_give(lock);
    }
    spim_source_changed(source);
    return status;
}

spim_status spim_source_write(spim_source *source, const spim_axes *start, const spim_array *array,
                              spim_error *err)
{
    SPIM_REQUIRE(source, err);
    if (source->ops != &live_ops)
        return spim_fail(
            err, SPIM_ERR_ARGUMENT,
            "cannot write to '%s'; only a source of spim_source_create_live takes that",
            source->name);
    const spim_axes first = start ? *start : (spim_axes){0};
    spim_source *piece;
    SPIM_TRY(spim_source_from_array(array, &piece, err));
    spim_status status = check_fit(source, first, piece, err);
    if (!status) status = copy_in(source, first, piece, err);
    spim_source_destroy(piece);
    return status;
}

static spim_status allocate(spim_source *source, spim_error *err)
{
    store *self = source->state;
    self->bytes = spim_source_bytes(source);
    if (self->bytes <= spim_os_free_memory()) self->voxels = spim_pages_create(self->bytes);
    if (self->voxels) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_MEMORY,
                     "'%s' takes %s, more than is free; a source from a reader takes none",
                     source->name, spim_bytes_phrase(self->bytes).text);
}

spim_status spim_source_create_live(const spim_array *array, spim_source **out, spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = NULL;
    spim_array own;
    SPIM_TRY(spim_params_read(&own, sizeof own, array, err));
    store *self = calloc(1, sizeof *self);
    if (!self) return spim_fail_memory(err, "a source");
    for (int i = 0; i < LOCKS; i++) spim_lock_init(&self->locks[i]);

    spim_source *source = NULL;
    spim_status status = spim_source_create_given(&own, "live", &live_ops, self, &source, err);
    if (!status) status = allocate(source, err);
    if (!status && own.data) status = spim_source_write(source, NULL, array, err);
    if (status)
        spim_source_destroy(source);
    else
        *out = source;
    return status;
}
