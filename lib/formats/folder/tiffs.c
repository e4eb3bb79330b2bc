/* A folder of TIFFs as one list of planes. The first file of a series tells what all hold. */
#include <inttypes.h>
#include <stdlib.h>

#include "formats/common/record.h"
#include "formats/folder/folder.h"

enum { LAST_FILES_SCANNED = 8 };

static spim_status describe(const spim_folder *self, spim_tiff_set *set, const char *path,
                            spim_open_request request, spim_tiff_image *image, spim_error *err)
{
    spim_tiff_file *file;
    request.path = path;
    if (!self->is_one_set) request.series = 0;
    spim_tiff_image_clear(image);
    SPIM_TRY(spim_tiff_set_file(set, path, &file, err));
    return spim_tiff_describe(set, file, self->as_plain, &request, image, err);
}

/* What a file holds, whatever it promises. */
static spim_axes extent_of(const spim_tiff_image *image)
{
    spim_axes extent = {1, 1, 1};
    for (int64_t i = 0; i < image->count; i++) {
        const spim_tiff_plane *plane = &image->planes[i];
        extent = (spim_axes){spim_max(extent.t, plane->t + 1), spim_max(extent.c, plane->c + 1),
                             spim_max(extent.z, plane->z + 1)};
    }
    return extent;
}

static spim_status look(spim_folder *self, const spim_open_request *request, spim_tiff_image *first,
                        spim_error *err)
{
    const bool has_pattern = request->input->pattern;
    self->first = self->naming.files->path;
    self->as_plain = request->input->input_axes;
    self->tiffs->is_surveying = self->paths.count > 1 && !has_pattern && !self->scheme;
    SPIM_TRY(describe(self, self->tiffs, self->first, *request, first, err));
    const bool may_be_split = self->tiffs->is_surveying && first->is_split;
    self->tiffs->is_surveying = false;
    if (may_be_split) {
        SPIM_TRY(spim_naming_by_scheme(&self->naming, true, &self->scheme, err));
        self->is_split = self->scheme;
        return self->is_split ? SPIM_OK
                              : describe(self, self->tiffs, self->first, *request, first, err);
    }
    self->is_one_set = self->paths.count == 1 ||
                       (first->spans_files && !has_pattern &&
                        first->count * spim_max(first->info.series_count, 1) >= self->naming.count);
    if (self->is_one_set && strcmp(request->path, self->first) != 0)
        spim_log(request->logger, SPIM_LOG_NOTE, "reading '%s' as '%s' describes it", request->path,
                 self->first);
    if (self->is_one_set || !first->spans_files) return SPIM_OK;
    self->as_plain = self->shares_metadata = true;
    return describe(self, self->tiffs, self->first, *request, first, err);
}

spim_status spim_folder_look_at_tiffs(spim_folder *self, const spim_open_request *request,
                                      spim_axes *inside, spim_error *err)
{
    self->tiffs = spim_tiff_set_create(request->input);
    if (!self->tiffs) return spim_fail_memory(err, "a TIFF reader");
    spim_tiff_image first = {0};
    const spim_status status = look(self, request, &first, err);
    *inside = extent_of(&first);
    self->kept = first;
    return status;
}

/* Only the end of an acquisition may be short or unreadable. `*out` is NULL for such a file. */
static spim_status check_file(const spim_folder *self, const spim_named_file *named,
                              const spim_tiff_file *model, spim_logger *logger,
                              spim_tiff_file **out, spim_error *err)
{
    const spim_naming *naming = &self->naming;
    const int64_t later = naming->files + naming->count - named - 1;
    const bool is_at_end = spim_naming_is_at_end(naming, named);
    SPIM_TRY(spim_tiff_set_file(self->tiffs, named->path, out, err));
    const spim_tiff_file *file = *out;
    spim_error why;
    spim_status status = spim_tiff_set_scan(self->tiffs, *out, later < LAST_FILES_SCANNED, &why);
    if (status == SPIM_ERR_FORMAT && is_at_end) {
        spim_log(logger, SPIM_LOG_WARNING, "a file is left out: %s", why.message);
        *out = NULL;
        return SPIM_OK;
    }
    if (status) return spim_fail(err, status, "%s", why.message);
    if (!file->is_scanned) return SPIM_OK;

    const bool same_kind = spim_tiff_same_kind(file->kinds, model->kinds);
    if (same_kind && file->count < model->count && is_at_end)
        spim_log(logger, SPIM_LOG_WARNING, "'%s' has only %" PRId64 " of %" PRId64 " pages",
                 file->path, file->count, model->count);
    else if (!same_kind || file->count != model->count)
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "'%s' has another size than '%s': %" PRId64
                         " page(s) of %s against %" PRId64 " of %s; %s",
                         file->path, model->path, file->count,
                         spim_tiff_kind_phrase(file->kinds).text, model->count,
                         spim_tiff_kind_phrase(model->kinds).text, spim_naming_remedy(naming).text);
    return SPIM_OK;
}

static spim_status add_file(spim_tiff_file *file, const spim_named_file *named,
                            const spim_tiff_image *inner, spim_axes inside, spim_tiff_image *image,
                            spim_error *err)
{
    for (int64_t i = 0; i < inner->count; i++) {
        spim_tiff_plane plane = inner->planes[i];
        if (file->is_scanned && plane.page >= (uint64_t)file->count) continue;
        plane.file = file;
        plane.t += (int32_t)(named->index[SPIM_BY_T] * inside.t);
        plane.c += (int32_t)(named->index[SPIM_BY_C] * inside.c);
        plane.z += (int32_t)(named->index[SPIM_BY_Z] * inside.z);
        SPIM_TRY(spim_tiff_image_add(image, plane, err));
    }
    if (!named->keys[SPIM_BY_C] || inside.c > 1) return SPIM_OK;
    return spim_tiff_image_channel(image, named->index[SPIM_BY_C], spim_naming_channel(named).text,
                                   -1, err);
}

/* A clock in the names tells when each file begins. Without one, the first file sets the pace. */
static spim_status join_stamps(const spim_naming *naming, spim_tiff_image *inner,
                               int64_t times_inside, spim_tiff_image *image, spim_error *err)
{
    const double interval = inner->info.time_interval_s;
    if (!naming->stamps.count || (times_inside > 1 && !(interval > 0))) {
        image->stamps = inner->stamps;
        inner->stamps = (spim_stamps){0};
        return SPIM_OK;
    }
    for (int64_t i = 0; i < spim_min(naming->stamps.count * times_inside, image->count); i++) {
        const spim_stamp start = naming->stamps.items[i / times_inside];
        const int64_t t = i % times_inside;
        SPIM_TRY(spim_stamps_add(&image->stamps, start.time * times_inside + t,
                                 start.seconds + (double)t * interval, err));
    }
    return SPIM_OK;
}

/* One opening of a series. */
typedef struct {
    spim_folder *folder;
    const spim_open_request *request;
    spim_file_run files;
    spim_tiff_set *apart;         /* holds the file of `inner`, if the folder's set does not */
    spim_tiff_image inner, image; /* of one file, and of the series */
} opening;

static spim_status join(opening *self, spim_error *err)
{
    const spim_naming *naming = &self->folder->naming;
    spim_tiff_image *inner = &self->inner, *image = &self->image;
    if (!inner->count) return spim_tiff_image_cut(inner, self->request, &(spim_presence){{0}}, err);
    const spim_axes inside = extent_of(inner);
    *image = (spim_tiff_image){inner->info, .z_step_is_assumed = inner->z_step_is_assumed,
                               .proportions = inner->proportions, .skew = inner->skew,
                               .gap_remark = naming->gap_remark.text};
    image->info.format = "folder";
    image->info.shape =
        (spim_axes){naming->size[SPIM_BY_T] * inside.t, naming->size[SPIM_BY_C] * inside.c,
                    naming->size[SPIM_BY_Z] * inside.z};
    if (naming->size[SPIM_BY_C] == 1) {
        image->channels = inner->channels;
        image->channel_count = image->channel_capacity = inner->channel_count;
        inner->channels = NULL;
    }
    /* The usual name of a channel without files may be that of its neighbour. */
    for (int64_t c = 0; naming->size[SPIM_BY_C] > 1 && inside.c == 1 && c < naming->size[SPIM_BY_C];
         c++)
        SPIM_TRY(spim_tiff_image_channel(image, c, "missing", -1, err));
    for (const spim_named_file *named = self->files.start; named < self->files.end; named++) {
        spim_tiff_file *file;
        SPIM_TRY(check_file(self->folder, named, inner->planes->file, self->request->logger, &file,
                            err));
        if (file) SPIM_TRY(add_file(file, named, inner, inside, image, err));
    }
    return join_stamps(naming, inner, inside.t, image, err);
}

/* A series may have another size than the first, unless it is only the acquisition's short end. */
static spim_status describe_own_size(opening *self, spim_error *err)
{
    spim_folder *folder = self->folder;
    const spim_named_file *named = self->files.start;
    spim_tiff_file *file;
    if (!self->inner.count || !named->index[SPIM_BY_SERIES]) return SPIM_OK;
    SPIM_TRY(spim_tiff_set_file(folder->tiffs, named->path, &file, err));
    if (spim_tiff_set_scan(folder->tiffs, file, true, NULL) || file->is_cut) return SPIM_OK;
    const spim_tiff_file *model = self->inner.planes->file;
    const bool is_last = named == folder->naming.files + folder->naming.count - 1;
    if (spim_tiff_same_kind(file->kinds, model->kinds) &&
        (file->count == model->count || (file->count < model->count && is_last)))
        return SPIM_OK;
    self->apart = spim_tiff_set_create(self->request->input);
    if (!self->apart) return spim_fail_memory(err, "a TIFF reader");
    return describe(folder, self->apart, named->path, *self->request, &self->inner, err);
}

static spim_status describe_split(opening *self, spim_error *err)
{
    spim_names run = {0};
    spim_status status = SPIM_OK;
    for (const spim_named_file *named = self->files.start; named < self->files.end && !status;
         named++)
        status = spim_names_add(&run, named->path, err);
    self->folder->tiffs->run = &run;
    if (!status)
        status = describe(self->folder, self->folder->tiffs, self->files.start->path,
                          *self->request, &self->image, err);
    self->folder->tiffs->run = NULL;
    spim_names_clear(&run);
    return status;
}

static spim_status describe_series(opening *self, spim_error *err)
{
    spim_folder *folder = self->folder;
    const spim_naming *naming = &folder->naming;
    const spim_open_request *request = self->request;
    self->inner = folder->kept;
    folder->kept = (spim_tiff_image){0};
    if (!folder->is_one_set)
        SPIM_TRY(spim_check_series(request, naming->size[SPIM_BY_SERIES], err));
    if (!folder->is_split && (!self->inner.info.format || (folder->is_one_set && request->series)))
        SPIM_TRY(describe(folder, folder->tiffs, folder->first, *request, &self->inner, err));
    if (folder->is_one_set) {
        self->image = self->inner;
        self->inner = (spim_tiff_image){0};
        return SPIM_OK;
    }
    self->files = spim_naming_series(naming, request->series);
    if (!folder->is_split) SPIM_TRY(describe_own_size(self, err));
    SPIM_TRY(folder->is_split ? describe_split(self, err) : join(self, err));
    self->image.info.series_count = (int)naming->size[SPIM_BY_SERIES];
    return SPIM_OK;
}

/* What the instrument notes goes before the tags of its files. */
static spim_status take_sidecar(opening *self, spim_sidecar *sidecar, spim_error *err)
{
    const spim_naming *naming = &self->folder->naming;
    spim_tiff_image *image = &self->image;
    const spim_tiff_image *model = self->inner.count ? &self->inner : image;
    const spim_tiff_file *file = model->count ? model->planes->file : NULL;
    const spim_sidecar_query query = {
        self->request,
        .path = self->files.start ? self->files.start->path : self->folder->first,
        .width = file && file->is_scanned && file->kind_count ? file->kinds->width : 0,
        .first = naming->files->path,
        .last = spim_naming_series(naming, naming->size[SPIM_BY_SERIES] - 1).start->path,
        .ome = self->folder->tiffs->ome};
    SPIM_TRY(spim_sidecar_read(&query, sidecar, err));
    for (int axis = 0; axis < 3; axis++)
        if (sidecar->voxel_size_um.at[axis] > 0)
            image->info.voxel_size_um[axis] = sidecar->voxel_size_um.at[axis];
    image->z_step_is_assumed &= !(sidecar->voxel_size_um.at[2] > 0);
    if (sidecar->is_placed) {
        image->origin_kind = SPIM_ORIGIN_IN_UM;
        image->origin = sidecar->corner_um;
    }
    return image->info.shape.c == 1 && *sidecar->channel.text
               ? spim_tiff_image_channel(image, 0, sidecar->channel.text, -1, err)
               : SPIM_OK;
}

/* Files that spimray wrote each know their own padding, and whether they are labels. */
static spim_status apply_records(const opening *self, spim_source *source, spim_error *err)
{
    spim_axes inside = extent_of(&self->inner);
    inside.y = source->info.shape.y;
    inside.x = source->info.shape.x;
    for (const spim_named_file *named = self->files.start; named < self->files.end; named++) {
        spim_tiff_file *file;
        SPIM_TRY(spim_tiff_set_file(self->folder->tiffs, named->path, &file, err));
        const spim_axes start = {named->index[SPIM_BY_T] * inside.t,
                                 named->index[SPIM_BY_C] * inside.c,
                                 named->index[SPIM_BY_Z] * inside.z};
        json_t *record = spim_tiff_record(file);
        spim_status status = spim_record_apply(record, start, inside, source, err);
        json_decref(record);
        SPIM_TRY(status ? status : spim_interrupt_check(self->request->input->interrupt, err));
    }
    return SPIM_OK;
}

static spim_status open_series(opening *self, spim_source **out, spim_error *err)
{
    const spim_folder *folder = self->folder;
    spim_sidecar sidecar;
    SPIM_TRY(describe_series(self, err));
    SPIM_TRY(take_sidecar(self, &sidecar, err));
    SPIM_TRY(spim_tiff_stack_open(&self->image, self->request, out, err));
    if (sidecar.skew.deskew.angle != 0) (*out)->skew = sidecar.skew;
    if (folder->is_one_set || folder->is_split) return SPIM_OK;
    if (self->inner.record) SPIM_TRY(apply_records(self, *out, err));
    if (folder->shares_metadata || sidecar.is_placed || spim_vec_length(sidecar.voxel_size_um) > 0)
        return SPIM_OK;
    return spim_folder_place(&self->files, extent_of(&self->inner), self->request, *out, err);
}

spim_status spim_folder_open_tiffs(spim_folder *self, const spim_open_request *request,
                                   spim_source **out, spim_error *err)
{
    opening own = {self, request};
    const spim_status status = open_series(&own, out, err);
    spim_tiff_image_clear(&own.image);
    spim_tiff_image_clear(&own.inner);
    spim_tiff_set_destroy(own.apart);
    return status;
}
