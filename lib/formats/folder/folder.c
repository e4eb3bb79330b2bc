/* A folder or glob of TIFF files. The first file tells what all hold, and the names tell where. */
#include <inttypes.h>
#include <stdlib.h>

#include "formats/common/record.h"
#include "formats/folder/places.h"
#include "formats/tiff/image.h"
#include "os/path.h"

enum { LAST_FILES_SCANNED = 8, LONGEST_NAME = 4096 };

typedef struct spim_folder {
    spim_names paths;
    spim_naming naming;
    bool as_plain;        /* the files' own metadata describes something else than this folder */
    bool shares_metadata; /* so no file tells where it lies itself */
    bool is_one_set;      /* the first file describes them all */
} folder;

void spim_folder_destroy(folder *self)
{
    if (!self) return;
    spim_naming_clear(&self->naming);
    spim_names_clear(&self->paths);
    free(self);
}

/* The length of a TIFF's ending; 0 for any other name. */
static size_t ending_of(const char *path)
{
    static const char *const endings[] = {".ome.tif", ".ome.tiff", ".ome.btf", ".tif", ".tiff",
                                          ".btf",     ".tf8",      ".stk",     ".lsm"};
    for (int i = 0; i < SPIM_COUNT(endings); i++)
        if (spim_path_ends_with(path, endings[i])) return strlen(endings[i]);
    return 0;
}

/* Adds the folder's entries as paths. */
static spim_status add_entries(const char *path, spim_names *entries, spim_error *err)
{
    spim_names names = {0};
    spim_status status = spim_names_in_folder(&names, path, err);
    for (int64_t i = 0; !status && i < names.count; i++) {
        char *joined = spim_path_join(path, names.items[i]);
        status = joined ? spim_names_add(entries, joined, err) : spim_fail_memory(err, "a path");
        free(joined);
    }
    spim_names_clear(&names);
    return status;
}

static spim_status keep_tiffs(const spim_names *entries, spim_names *paths, spim_error *err)
{
    for (int64_t i = 0; i < entries->count; i++)
        if (ending_of(entries->items[i]) && strlen(entries->items[i]) < LONGEST_NAME)
            SPIM_TRY(spim_names_add(paths, entries->items[i], err));
    return SPIM_OK;
}

static spim_status refuse_folder(const char *path, const spim_names *entries, spim_error *err)
{
    if (!entries->count)
        return spim_fail(err, SPIM_ERR_FORMAT, "'%s' holds no TIFF files; it is empty", path);
    const char *example = entries->items[0];
    for (int64_t i = 0; i < entries->count; i++)
        if (spim_path_ends_with(entries->items[i], ".xml") ||
            spim_path_ends_with(entries->items[i], ".ims"))
            example = entries->items[i];
    return spim_fail(err, SPIM_ERR_FORMAT,
                     "'%s' holds no TIFF files, and is no Zarr, N5 or SpimData folder; open one "
                     "thing in it, such as '%s'",
                     path, example);
}

/* Without TIFFs of its own, a folder stands for those in its folders. */
static spim_status list_files(const char *path, spim_names *paths, spim_error *err)
{
    spim_names entries = {0}, below = {0};
    spim_status status = spim_path_is_folder(path) ? add_entries(path, &entries, err)
                                                   : spim_names_matching(&entries, path, err);
    if (!status) status = keep_tiffs(&entries, paths, err);
    for (int64_t i = 0; !status && !paths->count && i < entries.count; i++)
        if (spim_path_is_folder(entries.items[i])) add_entries(entries.items[i], &below, NULL);
    if (!status) status = keep_tiffs(&below, paths, err);
    if (!status && !paths->count) status = refuse_folder(path, &entries, err);
    spim_names_clear(&below);
    spim_names_clear(&entries);
    return status;
}

static spim_status begin_naming(const spim_names *paths, spim_naming *naming, spim_error *err)
{
    const char *first = paths->items[0];
    size_t shared = (size_t)(spim_path_name(first) - first);
    for (int64_t i = 1; i < paths->count; i++)
        while (shared && (first[shared - 1] != '/' || strncmp(first, paths->items[i], shared) != 0))
            shared--;
    naming->files = calloc((size_t)paths->count, sizeof *naming->files);
    if (!naming->files) return spim_fail_memory(err, "a list of files");
    for (; naming->count < paths->count; naming->count++) {
        const char *path = paths->items[naming->count];
        naming->files[naming->count] =
            (spim_named_file){path, path + shared, strlen(path + shared) - ending_of(path)};
    }
    return SPIM_OK;
}

static void explain(const folder *self, const char *passed_over, const spim_open_request *request)
{
    static const char *const names[] = {"t", "c", "z", "s"};
    const spim_naming *naming = &self->naming;
    char sizes[128] = "";
    for (int axis = 0; axis < SPIM_NAME_AXES; axis++)
        if (naming->files->keys[axis])
            spim_format(sizes + strlen(sizes), sizeof sizes / SPIM_NAME_AXES,
                        "%s%" PRId64 " of {%s}", *sizes ? ", " : "", naming->size[axis],
                        names[axis]);
    spim_log(request->logger, SPIM_LOG_NOTE,
             "reading the %" PRId64 " files of '%s' as %s, with %s%s", naming->count, request->path,
             naming->pattern, sizes,
             request->input->pattern ? "" : " (--pattern reads the names otherwise)");
    if (naming->stamps.count)
        spim_log(request->logger, SPIM_LOG_NOTE,
                 "taking the times of '%s' from the clock in its names", request->path);
    if (passed_over)
        spim_log(request->logger, request->input->pattern ? SPIM_LOG_NOTE : SPIM_LOG_WARNING,
                 "passing over %" PRId64 " TIFF file(s) named otherwise, such as '%s'",
                 self->paths.count - naming->count, passed_over);
}

static spim_status describe_first(spim_tiff_set *set, const spim_open_request *request, int series,
                                  spim_tiff_file **first, spim_tiff_image *image, spim_error *err)
{
    spim_open_request own = *request;
    own.series = series;
    own.path = set->folder->naming.files->path;
    SPIM_TRY(spim_tiff_set_file(set, own.path, first, err));
    return spim_tiff_describe(set, *first, set->folder->as_plain, &own, image, err);
}

/* What a file holds, whatever it promises. */
static spim_axes extent_of(const spim_tiff_image *image)
{
    spim_axes extent = {1, 1, 1};
    for (const spim_tiff_plane *plane = image->planes; plane < image->planes + image->count;
         plane++)
        extent = (spim_axes){spim_max(extent.t, plane->t + 1), spim_max(extent.c, plane->c + 1),
                             spim_max(extent.z, plane->z + 1)};
    return extent;
}

/* Leaves the first file's description in `inner`. */
static spim_status survey(spim_tiff_set *set, const spim_open_request *request,
                          spim_tiff_image *inner, spim_error *err)
{
    const char *pattern = request->input->pattern;
    folder *self = set->folder = calloc(1, sizeof *self);
    if (!self) return spim_fail_memory(err, "a list of files");
    spim_naming *naming = &self->naming;
    SPIM_TRY(list_files(request->path, &self->paths, err));
    SPIM_TRY(begin_naming(&self->paths, naming, err));
    SPIM_TRY(pattern ? spim_naming_match(naming, pattern, err) : spim_naming_choose(naming, err));
    int64_t same = 0;
    while (same < naming->count && naming->files[same].path == self->paths.items[same]) same++;

    spim_tiff_file *first;
    self->as_plain = request->input->input_axes;
    SPIM_TRY(describe_first(set, request, 0, &first, inner, err));
    self->is_one_set = self->paths.count == 1 ||
                       (inner->spans_files && !pattern &&
                        inner->count * spim_max(inner->info.series_count, 1) >= naming->count);
    if (self->is_one_set) {
        spim_log(request->logger, SPIM_LOG_NOTE, "reading '%s' as '%s' describes it", request->path,
                 first->path);
        return SPIM_OK;
    }
    if (inner->spans_files) {
        self->as_plain = self->shares_metadata = true;
        spim_tiff_image_clear(inner);
        SPIM_TRY(describe_first(set, request, 0, &first, inner, err));
    }
    if (!pattern) SPIM_TRY(spim_naming_guess(naming, extent_of(inner), err));
    SPIM_TRY(spim_naming_rank(naming, request, err));
    explain(self, same < self->paths.count ? self->paths.items[same] : NULL, request);
    return SPIM_OK;
}

/* Only the end of an acquisition may be short or unreadable. `*out` is NULL for such a file. */
static spim_status check_file(spim_tiff_set *set, const spim_named_file *named,
                              const spim_tiff_file *model, const spim_open_request *request,
                              spim_tiff_file **out, spim_error *err)
{
    const spim_naming *naming = &set->folder->naming;
    const int64_t later = naming->files + naming->count - named - 1;
    const int slowest = naming->size[SPIM_BY_T] > 1 ? SPIM_BY_T : SPIM_BY_Z;
    const bool is_at_end =
        !later || (naming->size[slowest] > 1 && named->index[slowest] == naming->size[slowest] - 1);
    SPIM_TRY(spim_tiff_set_file(set, named->path, out, err));
    const spim_tiff_file *file = *out;
    spim_error why;
    spim_status status = spim_tiff_set_scan(set, *out, later < LAST_FILES_SCANNED, &why);
    if (status == SPIM_ERR_FORMAT && is_at_end) {
        spim_log(request->logger, SPIM_LOG_WARNING, "a file is left out: %s", why.message);
        *out = NULL;
        return SPIM_OK;
    }
    if (status) return spim_fail(err, status, "%s", why.message);
    if (!file->is_scanned) return SPIM_OK;

    const bool same_kind = spim_tiff_same_kind(file->kinds, model->kinds);
    if (same_kind && file->count < model->count && is_at_end)
        spim_log(request->logger, SPIM_LOG_WARNING,
                 "'%s' has only %" PRId64 " of %" PRId64 " pages", file->path, file->count,
                 model->count);
    else if (!same_kind || file->count != model->count)
        return spim_fail(
            err, SPIM_ERR_FORMAT,
            "'%s' has another size than '%s': %" PRId64 " page(s) of %s against %" PRId64
            " of %s; move it away, or choose the files with a quoted glob",
            file->path, model->path, file->count, spim_tiff_kind_phrase(file->kinds).text,
            model->count, spim_tiff_kind_phrase(model->kinds).text);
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
    const char *key = named->keys[SPIM_BY_C];
    if (!key || inside.c > 1) return SPIM_OK;
    spim_phrase name;
    spim_format(name.text, sizeof name.text, "%s%s", spim_is_digit(*key) ? "ch" : "", key);
    return spim_tiff_image_channel(image, named->index[SPIM_BY_C], name.text, -1, err);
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

static spim_status join(spim_tiff_set *set, spim_tiff_image *inner,
                        const spim_open_request *request, spim_tiff_image *image, spim_error *err)
{
    const spim_naming *naming = &set->folder->naming;
    SPIM_TRY(spim_check_series(request, naming->size[SPIM_BY_SERIES], err));
    if (!inner->count) return spim_tiff_image_cut(inner, request, &(spim_presence){{0}}, err);
    const spim_axes inside = extent_of(inner);
    *image =
        (spim_tiff_image){inner->info, .z_step_is_assumed = inner->z_step_is_assumed,
                          .proportions = inner->proportions, .gap_remark = naming->gap_remark.text};
    image->info.format = "folder";
    image->info.series_count = (int)naming->size[SPIM_BY_SERIES];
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
    for (const spim_named_file *named = naming->files; named < naming->files + naming->count;
         named++) {
        if (named->index[SPIM_BY_SERIES] != request->series) continue;
        spim_tiff_file *file;
        SPIM_TRY(check_file(set, named, inner->planes->file, request, &file, err));
        if (file) SPIM_TRY(add_file(file, named, inner, inside, image, err));
    }
    return join_stamps(naming, inner, inside.t, image, err);
}

/* Files that spimray wrote each know their own padding, and whether they are labels. */
static spim_status apply_records(spim_tiff_set *set, spim_axes inside, int series,
                                 spim_source *source, spim_error *err)
{
    const spim_naming *naming = &set->folder->naming;
    inside.y = source->info.shape.y;
    inside.x = source->info.shape.x;
    for (const spim_named_file *named = naming->files; named < naming->files + naming->count;
         named++) {
        if (named->index[SPIM_BY_SERIES] != series) continue;
        spim_tiff_file *file;
        SPIM_TRY(spim_tiff_set_file(set, named->path, &file, err));
        const spim_axes start = {named->index[SPIM_BY_T] * inside.t,
                                 named->index[SPIM_BY_C] * inside.c,
                                 named->index[SPIM_BY_Z] * inside.z};
        json_t *record = spim_tiff_record(file);
        spim_status status = spim_record_apply(record, start, inside, source, err);
        json_decref(record);
        SPIM_TRY(status ? status : spim_interrupt_check(set->input->interrupt, err));
    }
    return SPIM_OK;
}

static spim_status folder_open(const spim_open_request *request, spim_source **out, spim_error *err)
{
    spim_tiff_set *set;
    SPIM_TRY(spim_tiff_set_of(request->input, &set, err));
    spim_tiff_image inner = {0}, image = {0};
    spim_status status = set->folder ? SPIM_OK : survey(set, request, &inner, err);
    const bool is_one_set = !status && set->folder->is_one_set;
    if (!status && (!inner.info.format || (is_one_set && request->series))) {
        spim_tiff_file *first;
        spim_tiff_image_clear(&inner);
        status =
            describe_first(set, request, is_one_set ? request->series : 0, &first, &inner, err);
    }
    if (!status && !is_one_set) status = join(set, &inner, request, &image, err);
    if (!status) status = spim_tiff_stack_open(is_one_set ? &inner : &image, request, out, err);
    if (!status && !is_one_set && inner.record)
        status = apply_records(set, extent_of(&inner), request->series, *out, err);
    if (!status && !is_one_set && !set->folder->shares_metadata)
        status = spim_folder_place(&set->folder->naming, extent_of(&inner), request, *out, err);
    spim_tiff_image_clear(&image);
    spim_tiff_image_clear(&inner);
    return status;
}

const spim_format_row spim_format_folder = {"TIFF files", .open = folder_open,
                                            SPIM_TAKES_PATTERN | SPIM_TAKES_AXES};
