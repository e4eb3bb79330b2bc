/* A described image as a source. A plane's page is looked up and checked when it is first read. */
#include <inttypes.h>
#include <stdlib.h>

#include "formats/common/record.h"
#include "formats/tiff/image.h"

typedef struct {
    spim_tiff_file *file; /* NULL for a plane that is missing */
    uint64_t number;      /* as in spim_tiff_plane */
    spim_tiff_page page;
    int32_t sample;
    atomic_bool is_found;
} slot;

typedef struct {
    spim_tiff_kind kind;
    int level;
    bool pages_are_offsets, has_sign_offset;
    spim_lock lock;
    slot slots[]; /* by t, c, z */
} stack;

static spim_status inspect_at(spim_tiff_lease *lease, uint64_t directory, spim_tiff_page *page,
                              spim_tiff_kind *kind, spim_error *err)
{
    bool is_whole;
    SPIM_TRY(spim_tiff_visit(lease, directory, err));
    SPIM_TRY(spim_tiff_inspect(lease->handle, page, kind, &is_whole, err));
    if (is_whole) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_FORMAT,
                     "'%s' is truncated: a page lies past its end; copy it again",
                     lease->owner->path);
}

/* The directory of a page's reduced copy, or 0. */
static uint64_t reduced_directory(TIFF *tiff, int level)
{
    uint16_t count = 0;
    const uint64_t *offsets;
    return TIFFGetField(tiff, TIFFTAG_SUBIFD, &count, &offsets) && level <= count
               ? offsets[level - 1]
               : 0;
}

static spim_status find_with(spim_tiff_lease *lease, uint64_t number, bool is_offset, int level,
                             spim_tiff_page *page, spim_tiff_kind *kind, spim_error *err)
{
    const spim_tiff_file *tiff = lease->owner;
    if (is_offset) {
        SPIM_TRY(inspect_at(lease, number, page, kind, err));
    } else if (number < (uint64_t)tiff->count && tiff->pages[number].kind != SPIM_TIFF_THUMBNAIL) {
        *page = tiff->pages[number];
        *kind = tiff->kinds[page->kind];
    } else {
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "'%s' is truncated, or unlike the other files: it has no page %" PRIu64,
                         tiff->path, number);
    }
    if (!level) return SPIM_OK;
    const bool has_tags = page->directory && !tiff->shares_tags;
    if (has_tags) SPIM_TRY(spim_tiff_visit(lease, page->directory, err));
    const uint64_t reduced = has_tags ? reduced_directory(lease->handle->tiff, level) : 0;
    if (reduced) return inspect_at(lease, reduced, page, kind, err);
    return spim_fail(err, SPIM_ERR_FORMAT, "page %" PRIu64 " of '%s' lacks level %d; use --level 0",
                     number, tiff->path, level);
}

static spim_status find_page(spim_tiff_file *tiff, uint64_t number, bool is_offset, int level,
                             spim_tiff_page *page, spim_tiff_kind *kind, spim_error *err)
{
    if (!is_offset) SPIM_TRY(spim_tiff_scan(tiff, err));
    spim_tiff_lease lease = {tiff};
    spim_status status = is_offset || level ? spim_tiff_borrow(tiff, &lease, err) : SPIM_OK;
    if (!status) status = find_with(&lease, number, is_offset, level, page, kind, err);
    spim_tiff_give_back(&lease);
    return status;
}

static spim_status find_slot(stack *self, slot *plane, spim_error *err)
{
    spim_tiff_page page;
    spim_tiff_kind kind;
    SPIM_TRY(find_page(plane->file, plane->number, self->pages_are_offsets, self->level, &page,
                       &kind, err));
    if (!spim_tiff_same_kind(&kind, &self->kind) || plane->sample >= kind.samples)
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "page %" PRIu64 " of '%s' has %s, but the image's first has %s",
                         plane->number, plane->file->path, spim_tiff_kind_phrase(&kind).text,
                         spim_tiff_kind_phrase(&self->kind).text);
    spim_lock_take(&self->lock);
    if (!plane->is_found) plane->page = page;
    plane->is_found = true;
    spim_lock_give(&self->lock);
    return SPIM_OK;
}

static spim_status stack_read(const spim_source *source, spim_region region, spim_block into,
                              spim_error *err)
{
    stack *self = source->state;
    const spim_axes *shape = &source->info.shape;
    slot *volume = self->slots + (region.time * shape->c + region.channel) * shape->z;
    spim_box rows = region.box;
    for (int64_t z = region.box.start[2]; z < region.box.stop[2];
         z++, into.data += into.plane_bytes) {
        slot *plane = &volume[z];
        rows.start[2] = z;
        rows.stop[2] = z + 1;
        if (!plane->file) {
            spim_block_clear(into, rows, spim_dtype_size(source->info.dtype));
            continue;
        }
        if (!plane->is_found) SPIM_TRY(find_slot(self, plane, err));
        const spim_tiff_sample sample = {plane->file, plane->page, &self->kind,
                                         self->pages_are_offsets ? z : (int64_t)plane->number,
                                         plane->sample};
        SPIM_TRY(spim_tiff_decode(&sample, rows, into, err));
        for (int64_t y = 0; self->has_sign_offset && y < spim_box_side(rows, 1); y++)
            for (int64_t x = 0; x < spim_box_side(rows, 0); x++)
                ((uint16_t *)spim_block_row(into, y, 0))[x] ^= 0x8000;
    }
    return SPIM_OK;
}

static void stack_close(void *state)
{
    stack *self = state;
    spim_lock_destroy(&self->lock);
    free(self);
}

/* The first plane's levels, for as long as they shrink and keep its kind of sample. */
static spim_status measure_levels(const spim_tiff_image *image, spim_tiff_page *pages,
                                  spim_tiff_kind *kinds, int *count, spim_error *err)
{
    const spim_tiff_plane *first = image->planes;
    SPIM_TRY(find_page(first->file, first->page, image->pages_are_offsets, 0, pages, kinds, err));
    for (*count = 1; *count < SPIM_MAX_LEVELS; ++*count) {
        spim_tiff_kind *kind = &kinds[*count];
        if (find_page(first->file, first->page, image->pages_are_offsets, *count, &pages[*count],
                      kind, NULL))
            break;
        spim_tiff_kind like = kind[-1];
        const bool shrinks = kind->width <= like.width && kind->height <= like.height &&
                             kind->width + kind->height < like.width + like.height;
        like.width = kind->width;
        like.height = kind->height;
        if (!shrinks || !spim_tiff_same_kind(&like, kind)) break;
    }
    return SPIM_OK;
}

static void suit_chunks(spim_tiff_file *tiff, spim_tiff_page page, spim_source *source)
{
    if (page.plain && (page.directory || tiff->compression == COMPRESSION_NONE)) return;
    spim_tiff_storage storage = {.chunk_width = INT64_MAX, .chunk_height = INT64_MAX};
    spim_tiff_lease lease;
    if (!spim_tiff_borrow(tiff, &lease, NULL) && page.directory &&
        !spim_tiff_visit(&lease, page.directory, NULL))
        storage = spim_tiff_storage_of(lease.handle->tiff);
    spim_tiff_give_back(&lease);
    source->chunk[0] = spim_clamp(storage.chunk_width, 1, source->info.shape.x);
    source->chunk[1] = spim_clamp(storage.chunk_height, 1, source->info.shape.y);
}

/* NULL if memory runs out. */
static stack *create_stack(const spim_tiff_image *image, spim_tiff_kind kind, int level)
{
    const spim_axes *shape = &image->info.shape;
    stack *self = calloc(1, sizeof *self + (size_t)(shape->t * shape->c * shape->z) * sizeof(slot));
    if (!self) return NULL;
    *self = (stack){kind, level, image->pages_are_offsets,
                    image->info.dtype == SPIM_DTYPE_INT16 &&
                        spim_tiff_dtype(kind) == SPIM_DTYPE_UINT16};
    spim_lock_init(&self->lock);
    for (const spim_tiff_plane *plane = image->planes; plane < image->planes + image->count;
         plane++)
        if (plane->t < shape->t && plane->c < shape->c && plane->z < shape->z)
            self->slots[(plane->t * shape->c + plane->c) * shape->z + plane->z] =
                (slot){plane->file, plane->page, .sample = plane->sample};
    return self;
}

void spim_tiff_image_place(const spim_tiff_image *image, spim_source *source)
{
    spim_source_set_proportions(source, image->proportions);
    if (!(spim_vec_length(image->origin) < 1e9)) return;
    if (image->shares_zero && spim_source_is_calibrated(source))
        source->series_zero = image->series_zero;
    if (image->origin_kind == SPIM_ORIGIN_IN_UM) spim_source_set_origin(source, image->origin);
    if (image->origin_kind != SPIM_ORIGIN_IN_VOXELS) return;
    spim_affine moved = spim_affine_identity();
    moved.shift = image->origin;
    source->position = SPIM_POSITION_STATED;
    spim_source_remap(source, NULL, &moved);
}

/* `described` is the shape of level 0, as the metadata promises it. */
static spim_status annotate(const spim_tiff_image *image, spim_axes described, spim_logger *logger,
                            spim_source *source, spim_error *err)
{
    for (int64_t c = 0; c < spim_min(image->channel_count, source->info.shape.c); c++) {
        const spim_channel *channel = &image->channels[c];
        spim_source_set_name(source, c, channel->name);
        spim_source_set_window(source, c, channel->window[0], channel->window[1]);
        if (*channel->color)
            spim_source_set_color(source, c, (uint32_t)strtoul(channel->color, NULL, 16));
    }
    spim_tiff_image_place(image, source);
    source->skew = image->skew;
    /* ImageJ leaves out a step of 1, which is a usual one only in µm. */
    if (image->z_step_is_assumed && source->info.shape.z > 1)
        spim_log(
            logger, source->info.voxel_size_um[2] == 1 ? SPIM_LOG_NOTE : SPIM_LOG_WARNING,
            "'%s' states no z step; taking one unit, %g µm, as ImageJ does (--voxel-size sets it)",
            source->name, source->info.voxel_size_um[2]);
    SPIM_TRY(spim_source_set_times(source, &image->stamps, err));
    return spim_record_apply(image->record, (spim_axes){0}, described, source, err);
}

static spim_status open_stack(spim_tiff_image *image, const spim_open_request *request,
                              spim_presence *presence, spim_source **out, spim_error *err)
{
    static const spim_source_ops ops = {stack_read, stack_close};
    const spim_axes promised = image->info.shape;
    SPIM_TRY(spim_tiff_image_cut(image, request, presence, err));
    spim_tiff_file *last = image->planes[image->count - 1].file;
    if (last->is_scanned && last->is_cut && promised.t == image->info.shape.t &&
        promised.c == image->info.shape.c && promised.z == image->info.shape.z)
        spim_log(request->logger, SPIM_LOG_WARNING,
                 "'%s' is truncated or damaged after %" PRId64 " whole pages; opening those",
                 last->path, last->count);

    spim_tiff_page pages[SPIM_MAX_LEVELS];
    spim_tiff_kind kinds[SPIM_MAX_LEVELS];
    spim_level levels[SPIM_MAX_LEVELS];
    int count;
    SPIM_TRY(measure_levels(image, pages, kinds, &count, err));
    SPIM_TRY(spim_check_level(request, count, err));
    spim_source_info info = image->info;
    for (int i = 0; i < count; i++)
        levels[i] =
            spim_level_of_size((const int64_t[]){kinds[0].width, kinds[0].height, info.shape.z},
                               (const int64_t[]){kinds[i].width, kinds[i].height, info.shape.z});
    const spim_tiff_kind kind = kinds[request->level];
    info.name = request->path;
    info.shape.x = kind.width;
    info.shape.y = kind.height;

    spim_stored_check(spim_tiff_type(kind), "", request->path, request->logger, NULL);
    stack *self = create_stack(image, kind, request->level);
    if (!self) return spim_fail_memory(err, "the list of planes");
    if (!self->has_sign_offset) info.dtype = spim_tiff_dtype(kind);
    SPIM_TRY(spim_source_create(info, &ops, self, out, err));
    suit_chunks(image->planes->file, pages[request->level], *out);
    const spim_axes described = {promised.t, promised.c, promised.z, kinds[0].height,
                                 kinds[0].width};
    SPIM_TRY(annotate(image, described, request->logger, *out, err));
    SPIM_TRY(spim_source_pad_missing(*out, presence, image->gap_remark ? image->gap_remark : "",
                                     request->logger, err));
    return spim_source_set_levels(*out, levels, count, request->level, err);
}

spim_status spim_tiff_stack_open(spim_tiff_image *image, const spim_open_request *request,
                                 spim_source **out, spim_error *err)
{
    spim_presence presence = {{0}};
    spim_status status = open_stack(image, request, &presence, out, err);
    free(presence.present);
    return status;
}
