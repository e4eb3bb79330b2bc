/* A folder of files in any other format than TIFF. Each is a source, which is opened when it is
 * read. */
#include <inttypes.h>
#include <stdlib.h>

#include "formats/folder/folder.h"

/* Of a longer series, only the first files and the last are opened before they are read. */
enum { MOST_FILES_SURVEYED = 256 };

typedef struct {
    const char *path; /* NULL for a file that is missing */
    int64_t pads;     /* how many of the source's stem from it */
} slot;

typedef struct {
    spim_members *members;
    int series, level; /* within each file */
    spim_axes inside;  /* a file's shape */
    spim_dtype dtype;
    const char *model; /* the file that has given those */
    spim_axes grid;    /* how many files there are along t, c and z */
    spim_phrase remedy;
    slot slots[];
} joined;

static slot *slot_at(joined *self, int64_t t, int64_t c, int64_t z)
{
    return &self->slots[(t * self->grid.c + c) * self->grid.z + z];
}

static spim_phrase size_phrase(spim_axes shape, spim_dtype dtype)
{
    spim_phrase phrase;
    spim_format(phrase.text, sizeof phrase.text,
                "%" PRId64 " x %" PRId64 " x %" PRId64 " x %" PRId64 " x %" PRId64 " of %s",
                shape.t, shape.c, shape.z, shape.y, shape.x, spim_dtype_name(dtype));
    return phrase;
}

static bool fits(const joined *self, const spim_source *file)
{
    return file->info.dtype == self->dtype &&
           memcmp(&file->info.shape, &self->inside, sizeof self->inside) == 0;
}

static spim_status refuse_misfit(const joined *self, const spim_source *file, spim_error *err)
{
    return spim_fail(err, SPIM_ERR_FORMAT,
                     "'%s' is truncated, or has another size than '%s': %s against %s (t, c, z, y, "
                     "x); %s",
                     file->name, self->model, size_phrase(file->info.shape, file->info.dtype).text,
                     size_phrase(self->inside, self->dtype).text, self->remedy.text);
}

static spim_status read_file(const joined *self, const slot *own, spim_region region,
                             spim_block into, spim_error *err)
{
    spim_source *file;
    SPIM_TRY(spim_members_open(self->members, own->path, self->series, self->level,
                               &(spim_logger){0}, &file, err));
    spim_status status = fits(self, file) ? SPIM_OK : refuse_misfit(self, file, err);
    if (!status && file->padding.count != own->pads)
        status = spim_fail(err, SPIM_ERR_FORMAT,
                           "'%s' has other gaps than '%s'; open it alone, or move it away",
                           own->path, self->model);
    if (!status) status = file->ops->read(file, region, into, err);
    spim_source_destroy(file);
    return status;
}

static spim_status joined_read(const spim_source *source, spim_region region, spim_block into,
                               spim_error *err)
{
    joined *self = source->state;
    const spim_axes inside = self->inside;
    spim_region part = {region.time % inside.t, region.channel % inside.c, region.box};
    for (int64_t z = region.box.start[2]; z < region.box.stop[2];) {
        const int64_t depth = spim_min(region.box.stop[2] - z, inside.z - z % inside.z);
        const slot *own =
            slot_at(self, region.time / inside.t, region.channel / inside.c, z / inside.z);
        part.box.start[2] = z % inside.z;
        part.box.stop[2] = z % inside.z + depth;
        if (own->path)
            SPIM_TRY(read_file(self, own, part, into, err));
        else
            spim_block_clear(into, part.box, spim_dtype_size(self->dtype));
        into.data += (size_t)depth * into.plane_bytes;
        z += depth;
    }
    return SPIM_OK;
}

spim_status spim_folder_look_at_volumes(spim_folder *self, const spim_open_request *request,
                                        spim_axes *inside, spim_error *err)
{
    spim_container *container = &request->input->container;
    spim_source *first;
    self->members = spim_members_create(request->input);
    if (!self->members) return spim_fail_memory(err, "a list of files");
    SPIM_TRY(spim_names_append(&container->files, &self->paths, err));
    SPIM_TRY(spim_members_open(self->members, self->naming.files->path, 0, 0, request->logger,
                               &first, err));
    *inside = first->info.shape;
    self->series_inside = first->info.series_count;
    container->is_tree = first->container->is_tree;
    spim_source_destroy(first);
    return SPIM_OK;
}

/* One opening of a series. */
typedef struct {
    spim_folder *folder;
    const spim_open_request *request;
    spim_file_run files;
    spim_source *first; /* held */
    joined *joined;
    spim_presence presence; /* by file */
    spim_stamps stamps;
    spim_sidecar sidecar;
} opening;

static slot *slot_of(joined *self, const spim_named_file *named)
{
    return slot_at(self, named->index[SPIM_BY_T], named->index[SPIM_BY_C], named->index[SPIM_BY_Z]);
}

/* Leaves out the files at the acquisition's end that are short or unreadable. */
static spim_status find_files(opening *self, spim_error *err)
{
    joined *own = self->joined;
    SPIM_TRY(spim_presence_begin(&self->presence, own->grid, err));
    for (const spim_named_file *named = self->files.start; named < self->files.end; named++) {
        spim_source *file = NULL;
        spim_error why;
        spim_status status = SPIM_OK;
        if (spim_naming_is_at_end(&self->folder->naming, named) &&
            self->files.end - named <= MOST_FILES_SURVEYED)
            status = spim_members_open(own->members, named->path, own->series, own->level,
                                       &(spim_logger){0}, &file, &why);
        const bool is_misfit = file && !fits(own, file),
                   is_short = file && file->info.dtype == own->dtype &&
                              file->info.shape.x == own->inside.x &&
                              file->info.shape.y == own->inside.y &&
                              spim_source_bytes(file) < spim_source_bytes(self->first);
        if (is_misfit) status = refuse_misfit(own, file, &why);
        spim_source_destroy(file);
        if (status && (status != SPIM_ERR_FORMAT || (is_misfit && !is_short)))
            return spim_fail(err, status, "%s", why.message);
        if (status)
            spim_log(self->request->logger, SPIM_LOG_WARNING, "a file is left out: %s",
                     why.message);
        else
            slot_of(own, named)->path = named->path;
        self->presence.present[slot_of(own, named) - own->slots] = !status;
    }
    return SPIM_OK;
}

/* `start` is where the file lies in the source. */
static spim_status take_padding(const spim_source *file, spim_axes start, spim_source *source,
                                spim_error *err)
{
    const spim_axes inside = file->info.shape;
    spim_affine file_from_source = spim_affine_identity();
    file_from_source.shift.at[2] = -(double)start.z;
    for (int64_t i = 0; i < file->padding.count * inside.t * inside.c; i++) {
        const int64_t t = i / inside.c % inside.t, c = i % inside.c;
        spim_pad pad = file->padding.pads[i / inside.c / inside.t];
        if (!spim_pad_applies(&pad, t, c)) continue;
        pad = spim_pad_before(&file_from_source, pad);
        pad.time = start.t + t;
        pad.channel = start.c + c;
        if ((inside.z < source->info.shape.z &&
             !(spim_pad_cut(&pad, 2, (double)start.z, true) &&
               spim_pad_cut(&pad, 2, (double)(start.z + inside.z), false))) ||
            source->padding.count >= SPIM_MAX_PADS)
            return spim_fail(
                err, SPIM_ERR_FORMAT,
                "the files of '%s' have too many gaps; choose fewer with a quoted glob",
                source->name);
        SPIM_TRY(spim_padding_add(&source->padding, pad, err));
    }
    return SPIM_OK;
}

static void take_channels(const spim_source *file, const spim_named_file *named, int64_t start,
                          spim_source *source)
{
    for (int64_t c = 0; c < file->info.shape.c; c++) {
        const spim_channel *channel = &file->channels[c];
        const bool is_named = spim_source_has_name(file, c);
        if (named->keys[SPIM_BY_C] && file->info.shape.c == 1)
            spim_source_set_name(source, start, spim_naming_channel(named).text);
        else if (is_named)
            spim_source_set_name(source, start + c, channel->name);
        if (channel->info.color && !named->keys[SPIM_BY_C])
            spim_source_set_color(source, start + c,
                                  (uint32_t)strtoul(channel->color + 1, NULL, 16));
        spim_source_set_window(source, start + c, channel->window[0], channel->window[1]);
        source->channels[start + c].is_labels = channel->is_labels;
    }
}

/* A file that states no place of its own lies as the first does. */
static spim_status take_places(const spim_source *file, spim_axes start, spim_source *source,
                               spim_error *err)
{
    const spim_axes inside = file->info.shape;
    if (file->position != source->position || !spim_source_is_calibrated(file) ||
        !spim_source_is_calibrated(source) || inside.z < source->info.shape.z)
        return SPIM_OK;
    for (int64_t i = 0; i < inside.t * inside.c; i++) {
        const int64_t t = i / inside.c, c = i % inside.c;
        SPIM_TRY(spim_source_place_volume(source, start.t + t, start.c + c,
                                          spim_source_placement(file, t, c), err));
    }
    return SPIM_OK;
}

/* A clock in the names tells when each file begins, or else the file does. */
static spim_status take_times(opening *self, const spim_source *file, const spim_named_file *named,
                              bool is_its_own, spim_error *err)
{
    const spim_stamps *clock = &self->folder->naming.stamps;
    /* A double holds a date only to some microseconds. */
    double begin = is_its_own && !clock->count
                       ? round((file->start_s - self->first->start_s) * 1e4) / 1e4
                       : NAN;
    for (int64_t i = 0; i < clock->count; i++)
        if (clock->items[i].time == named->index[SPIM_BY_T]) begin = clock->items[i].seconds;
    for (int64_t t = 0; t < file->info.shape.t; t++)
        SPIM_TRY(spim_stamps_add(&self->stamps, named->index[SPIM_BY_T] * file->info.shape.t + t,
                                 begin + (t ? spim_source_time(file, t) : 0), err));
    return SPIM_OK;
}

/* `like` is the file that speaks for `named`: itself, or else the first of its channel. */
static spim_status take_file(opening *self, const spim_named_file *named,
                             const spim_named_file *like, spim_source *source, spim_error *err)
{
    joined *own = self->joined;
    const spim_axes start = {named->index[SPIM_BY_T] * own->inside.t,
                             named->index[SPIM_BY_C] * own->inside.c,
                             named->index[SPIM_BY_Z] * own->inside.z};
    spim_source *file;
    SPIM_TRY(spim_members_open(own->members, like->path, own->series, own->level, &(spim_logger){0},
                               &file, err));
    spim_status status = fits(own, file) ? SPIM_OK : refuse_misfit(own, file, err);
    slot_of(own, named)->pads = file->padding.count;
    if (!status && like == named && file->padding.count > self->first->padding.count)
        spim_log(self->request->logger, SPIM_LOG_WARNING,
                 "'%s' has gaps; padding, which reads as 0, takes their places", named->path);
    if (!status && like == named && !start.z &&
        (!start.t || !spim_source_has_name(source, start.c)))
        take_channels(file, named, start.c, source);
    if (!status) status = take_padding(file, start, source, err);
    if (!status && !self->sidecar.is_placed) status = take_places(file, start, source, err);
    if (!status && !start.z) status = take_times(self, file, named, like == named, err);
    if (!status && like == named && file->container->files.count > 1)
        status =
            spim_names_append(&self->request->input->container.files, &file->container->files, err);
    spim_source_destroy(file);
    return status;
}

static spim_status take_files(opening *self, spim_axes finished, spim_source *source,
                              spim_error *err)
{
    const spim_named_file *firsts[SPIM_MAX_CHANNELS] = {0};
    /* Opening gzip means decoding all of it. */
    const bool opens_all = self->files.end - self->files.start <= MOST_FILES_SURVEYED &&
                           !strstr(self->files.start->name, ".gz");
    for (const spim_named_file *named = self->files.start; named < self->files.end; named++) {
        const int32_t *at = named->index;
        if (!slot_of(self->joined, named)->path || at[SPIM_BY_T] >= finished.t ||
            at[SPIM_BY_C] >= finished.c || at[SPIM_BY_Z] >= finished.z)
            continue;
        if (!firsts[at[SPIM_BY_C]]) firsts[at[SPIM_BY_C]] = named;
        SPIM_TRY(take_file(self, named, opens_all ? named : firsts[at[SPIM_BY_C]], source, err));
        SPIM_TRY(spim_interrupt_check(self->request->input->interrupt, err));
    }
    return spim_source_set_times(source, &self->stamps, err);
}

/* The first file is at the level that is asked for, and so is all that comes from it. */
static void take_first(const spim_source *first, bool has_levels, spim_source *source)
{
    memcpy(source->chunk, first->chunk, sizeof first->chunk);
    if (has_levels) memcpy(source->levels, first->levels, sizeof first->levels);
    source->levels_keep_maxima = first->levels_keep_maxima;
    if (spim_source_is_calibrated(source) != spim_source_is_calibrated(first)) return;
    source->world_from_voxel = first->world_from_voxel;
    source->position = first->position;
    source->unit = first->unit;
    source->series_zero = first->series_zero;
    source->skew = first->skew;
    memcpy(source->info.origin_um, first->info.origin_um, sizeof first->info.origin_um);
}

/* For files that state no voxel size themselves. A mesoSPIM's OME-Zarr does, but has the stage's
 * own numbers for a position, which run against the picture. */
static spim_status read_sidecar(opening *self, spim_error *err)
{
    const char *path = self->files.start->path;
    const spim_sidecar_query query = {self->request, path, self->first->info.shape.x, path, path};
    const bool is_calibrated = spim_source_is_calibrated(self->first);
    if (is_calibrated ? strcmp(self->first->info.format, "ome-zarr") != 0 : self->request->level)
        return SPIM_OK;
    SPIM_TRY(spim_sidecar_read(&query, &self->sidecar, err));
    if (is_calibrated) self->sidecar.voxel_size_um = (spim_vec){{0}};
    return SPIM_OK;
}

/* A missing file is so many missing volumes, or planes if files follow each other in z. */
static spim_status pad_missing(const opening *self, spim_source *source, spim_error *err)
{
    const spim_axes inside = self->joined->inside, whole = source->info.shape;
    spim_presence planes;
    SPIM_TRY(spim_presence_begin(
        &planes, (spim_axes){whole.t, whole.c, whole.z > inside.z ? whole.z : 1}, err));
    for (int64_t i = 0; i < planes.shape.t * planes.shape.c * planes.shape.z; i++) {
        const int64_t volume = i / planes.shape.z;
        planes.present[i] =
            *spim_presence_at(&self->presence, volume / whole.c / inside.t,
                              volume % whole.c / inside.c, i % planes.shape.z / inside.z);
    }
    const spim_status status = spim_source_pad_missing(
        source, &planes, self->folder->naming.gap_remark.text, self->request->logger, err);
    free(planes.present);
    return status;
}

static spim_axes times_shape(spim_axes grid, spim_axes inside)
{
    return (spim_axes){grid.t * inside.t, grid.c * inside.c, grid.z * inside.z, inside.y, inside.x};
}

static spim_status begin(opening *self, spim_error *err)
{
    const spim_folder *folder = self->folder;
    const spim_naming *naming = &folder->naming;
    const spim_open_request *request = self->request;
    SPIM_TRY(spim_check_series(request, naming->size[SPIM_BY_SERIES] * folder->series_inside, err));
    if (naming->size[SPIM_BY_Z] > 1) SPIM_TRY(spim_check_level(request, 1, err));
    self->files = spim_naming_series(naming, request->series / folder->series_inside);
    const int series = (int)(request->series % folder->series_inside);
    SPIM_TRY(spim_members_open(folder->members, self->files.start->path, series, request->level,
                               request->logger, &self->first, err));
    const spim_axes grid = {self->files.end[-1].index[SPIM_BY_T] + 1, naming->size[SPIM_BY_C],
                            naming->size[SPIM_BY_Z]};
    if (!spim_planes_are_plausible(grid, self->files.end - self->files.start))
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "the names in '%s' leave most of their grid empty; give a --pattern",
                         request->path);
    self->joined = calloc(1, sizeof(joined) + (size_t)(grid.t * grid.c * grid.z) * sizeof(slot));
    if (!self->joined) return spim_fail_memory(err, "a list of files");
    *self->joined = (joined){folder->members,
                             series,
                             request->level,
                             self->first->info.shape,
                             self->first->info.dtype,
                             self->files.start->path,
                             grid,
                             spim_naming_remedy(naming)};
    return find_files(self, err);
}

static spim_status open_series(opening *self, spim_source **out, spim_error *err)
{
    static const spim_source_ops ops = {joined_read, free};
    const spim_naming *naming = &self->folder->naming;
    spim_axes finished;
    const spim_sidecar *sidecar = &self->sidecar;
    spim_status status = begin(self, err);
    if (!status) status = read_sidecar(self, err);
    if (!status) status = spim_presence_finished(&self->presence, &finished, err);
    if (status) {
        free(self->joined);
        return status;
    }
    const joined *own = self->joined;
    const bool has_levels = own->grid.z == 1;
    spim_source_info info = self->first->info;
    info.name = self->request->path;
    info.format = "folder";
    info.shape = times_shape(finished, own->inside);
    info.series_count =
        (int)spim_min(naming->size[SPIM_BY_SERIES] * self->folder->series_inside, INT32_MAX);
    if (!has_levels) info.level_count = 1;
    if (sidecar->voxel_size_um.at[0] > 0)
        memcpy(info.voxel_size_um, sidecar->voxel_size_um.at, sizeof info.voxel_size_um);
    spim_warn_cut_short(
        self->request,
        times_shape((spim_axes){naming->size[SPIM_BY_T], own->grid.c, own->grid.z}, own->inside),
        info.shape);
    SPIM_TRY(spim_source_create(info, &ops, self->joined, out, err));
    take_first(self->first, has_levels, *out);
    if (sidecar->is_placed) spim_source_set_origin(*out, sidecar->corner_um);
    SPIM_TRY(take_files(self, finished, *out, err));
    return pad_missing(self, *out, err);
}

spim_status spim_folder_open_volumes(spim_folder *self, const spim_open_request *request,
                                     spim_source **out, spim_error *err)
{
    opening own = {self, request};
    const spim_status status = open_series(&own, out, err);
    spim_source_destroy(own.first);
    free(own.presence.present);
    free(own.stamps.items);
    return status;
}
