/* Where the TIFFs of a folder say that they lie. */

#include <stdlib.h>

#include "formats/common/record.h"
#include "formats/folder/folder.h"

/* Gives a source without voxels that knows what one file says of itself, or NULL. It is read apart
 * from the folder's files, which share the metadata of the first. */
static spim_status outline_of(const char *path, spim_axes shape, const spim_open_request *request,
                              spim_source **out, spim_error *err)
{
    static const spim_source_ops ops = {NULL, free};
    spim_shared_input apart = {.interrupt = request->input->interrupt};
    const spim_open_request own = {path, .logger = &(spim_logger){0}, .input = &apart};
    spim_tiff_image image = {0};
    spim_tiff_set *set;
    spim_tiff_file *file;
    spim_error why;
    *out = NULL;
    spim_status status = spim_tiff_set_of(&apart, &set, &why);
    if (!status) status = spim_tiff_set_file(set, path, &file, &why);
    if (!status) status = spim_tiff_describe(set, file, false, &own, &image, &why);
    image.info.name = path;
    image.info.shape = shape;
    if (!status) status = spim_source_create(image.info, &ops, NULL, out, &why);
    if (!status) spim_tiff_image_place(&image, *out);
    if (!status) status = spim_record_apply(image.record, (spim_axes){0}, shape, *out, &why);
    spim_tiff_image_clear(&image);
    if (apart.state) apart.release(apart.state);
    spim_names_clear(&apart.container.files);
    /* A file that cannot be read is reported where its voxels are. */
    return status == SPIM_ERR_MEMORY || status == SPIM_ERR_CANCELLED
               ? spim_fail(err, status, "%s", why.message)
               : SPIM_OK;
}

/* `map` is that of the folder's level 0, and holds for what the file does not state. */
static spim_affine map_by(const spim_source *file, const spim_source *source, spim_affine map)
{
    const bool is_calibrated = spim_source_is_calibrated(source);
    if (spim_source_is_calibrated(file) != is_calibrated) return map;
    for (int axis = 0; axis < 3; axis++)
        if (!is_calibrated || file->info.voxel_size_um[axis] > 0)
            map.column[axis] = spim_vec_scale(file->world_from_voxel.column[axis], file->unit);
    if (file->position) map.shift = spim_vec_scale(file->world_from_voxel.shift, file->unit);
    return map;
}

typedef struct {
    spim_source *source;
    spim_affine finest_from_level, first; /* the latter of level 0 */
    bool has_first;
} placing;

static void take_first(placing *self, const spim_source *file)
{
    spim_source *source = self->source;
    spim_affine level_from_finest;
    spim_affine_invert(&self->finest_from_level, &level_from_finest);
    self->first =
        map_by(file, source, spim_affine_compose(&source->world_from_voxel, &level_from_finest));
    self->has_first = true;
    spim_source_place(source, self->first, file->position);
    spim_source_remap(source, NULL, &self->finest_from_level);
    if (!file->position) memcpy(source->info.origin_um, file->info.origin_um, sizeof(spim_vec));
}

static spim_status take_channels(placing *self, const spim_source *file, int64_t first_channel,
                                 spim_logger *logger, spim_error *err)
{
    spim_source *source = self->source;
    const spim_affine own = map_by(file, source, self->first),
                      map = spim_affine_compose(&own, &self->finest_from_level);
    if (spim_affine_equal(&own, &self->first)) return SPIM_OK;
    spim_log(logger, SPIM_LOG_NOTE,
             "'%s' states another voxel size or position than the first channel, and keeps it",
             file->name);
    const int64_t end = spim_min(first_channel + file->info.shape.c, source->info.shape.c);
    for (int64_t t = 0; t < source->info.shape.t; t++)
        for (int64_t c = first_channel; c < end; c++)
            SPIM_TRY(spim_source_place_volume(source, t, c, map, err));
    return SPIM_OK;
}

spim_status spim_folder_place(const spim_file_run *series, spim_axes inside,
                              const spim_open_request *request, spim_source *source,
                              spim_error *err)
{
    placing self = {source, spim_level_map(&source->levels[request->level])};
    inside.x = source->levels->size[0];
    inside.y = source->levels->size[1];
    for (const spim_named_file *named = series->start; named < series->end; named++) {
        const int32_t *index = named->index;
        if (index[SPIM_BY_T] || index[SPIM_BY_Z]) continue;
        spim_source *file;
        spim_status status = outline_of(named->path, inside, request, &file, err);
        if (!status && file && self.has_first)
            status = take_channels(&self, file, index[SPIM_BY_C] * inside.c, request->logger, err);
        else if (!status && file)
            take_first(&self, file);
        spim_source_destroy(file);
        SPIM_TRY(status);
    }
    return SPIM_OK;
}
