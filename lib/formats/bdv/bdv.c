/* A series is one tile, angle and illumination, with its channels and time points. */
#include "formats/bdv/bdv.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/path.h"

static void clear(spim_bdv *bdv)
{
    free(bdv->setups);
    free(bdv->views);
    free(bdv->times);
    *bdv = (spim_bdv){bdv->tree};
}

static void release(void *state)
{
    spim_bdv *bdv = state;
    clear(bdv);
    spim_tree_close(bdv->tree);
    free(bdv);
}

/* A setup joins the first series of its view that lacks its channel. */
static spim_status group_setups(spim_bdv *bdv, const char *path, spim_error *err)
{
    if (!bdv->setup_count || bdv->setup_count > SPIM_BDV_MOST_SETUPS)
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "'%s' has %" PRId64 " view setups; it may have 1 to %d", path,
                         bdv->setup_count, SPIM_BDV_MOST_SETUPS);
    for (spim_bdv_setup *setup = bdv->setups; setup < bdv->setups + bdv->setup_count; setup++) {
        int latest = -1, taken = -1;
        for (const spim_bdv_setup *other = bdv->setups; other < setup; other++) {
            if (other->view != setup->view) continue;
            latest = (int)spim_max(latest, other->series);
            if (other->channel == setup->channel) taken = (int)spim_max(taken, other->series);
        }
        setup->series = latest == taken ? bdv->series_count++ : latest;
        for (const spim_bdv_setup *other = bdv->setups; other < setup; other++)
            if (other->view == setup->view && other->series > taken &&
                other->series < setup->series)
                setup->series = other->series;
    }
    return SPIM_OK;
}

static bool is_declared_missing(const spim_bdv *bdv, int setup, int time)
{
    const spim_bdv_view *view = spim_bdv_find_view(bdv, setup, time);
    return view && view->is_missing;
}

static spim_status open_volume(void *user, int64_t time, int64_t channel, spim_chunked **out,
                               spim_error *err)
{
    const spim_bdv_series *self = user;
    const int setup = self->setups[channel]->id, id = self->bdv->times[time];
    if (is_declared_missing(self->bdv, setup, id)) return SPIM_OK;
    return spim_bdv_volume(self->bdv->tree, setup, id, self->level, out, err);
}

/* Up to the last time point that has all the channels that it should have. */
static spim_status count_times(const spim_bdv_series *self, int64_t *count, spim_error *err)
{
    const spim_bdv *bdv = self->bdv;
    for (*count = bdv->time_count; *count > 1; --*count) {
        const int time = bdv->times[*count - 1];
        bool whole = true;
        for (int64_t c = 0; c < self->channels && whole; c++) {
            const int id = self->setups[c]->id;
            if (!is_declared_missing(bdv, id, time))
                SPIM_TRY(spim_tree_has(bdv->tree, spim_bdv_volume_path(bdv->tree, id, time, 0).text,
                                       &whole, err));
        }
        if (whole) break;
    }
    return SPIM_OK;
}

/* Sizes come from the first volume that is there, since the XML's may be out of date. */
static spim_status measure(const spim_bdv_series *self, const spim_open_request *request,
                           spim_level *levels, int *count, spim_chunked *model, spim_error *err)
{
    const spim_bdv *bdv = self->bdv;
    int setup = -1, time = -1;
    for (int64_t t = 0; t < bdv->time_count && time < 0; t++)
        for (int64_t c = 0; c < self->channels && time < 0; c++) {
            setup = self->setups[c]->id;
            if (!is_declared_missing(bdv, setup, bdv->times[t])) time = bdv->times[t];
        }
    if (time < 0)
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "'%s' lists all volumes of series %d as missing; --series picks another",
                         request->path, request->series);
    SPIM_TRY(spim_bdv_read_levels(bdv->tree, setup, levels, count, err));
    SPIM_TRY(spim_check_level(request, *count, err));
    for (int level = 0; level < *count; level++) {
        spim_chunked *array;
        SPIM_TRY(spim_bdv_volume(bdv->tree, setup, time, level, &array, err));
        for (int axis = 0; axis < 3; axis++)
            levels[level].size[axis] =
                spim_dims_pick(&array->dims, array->dims.size, (char)('X' + axis), 1);
        if (level == request->level) *model = *array;
        spim_chunked_close(array);
    }
    return SPIM_OK;
}

/* NULL if memory runs out. */
static spim_bdv_series *gather(const spim_bdv *bdv, const spim_open_request *request)
{
    int64_t channels = 0;
    for (int64_t i = 0; i < bdv->setup_count; i++)
        channels += bdv->setups[i].series == request->series;
    spim_bdv_series *self = malloc(sizeof *self + (size_t)channels * sizeof(void *));
    if (!self) return NULL;
    *self = (spim_bdv_series){bdv, request->level};
    for (const spim_bdv_setup *setup = bdv->setups; self->channels < channels; setup++)
        if (setup->series == request->series) self->setups[self->channels++] = setup;
    return self;
}

static void warn_of_missing_views(const spim_bdv_series *self, const spim_source *source,
                                  spim_logger *logger)
{
    int64_t missing = 0;
    for (int64_t i = 0; i < source->info.shape.t * self->channels; i++)
        missing += is_declared_missing(self->bdv, self->setups[i % self->channels]->id,
                                       self->bdv->times[i / self->channels]);
    if (missing)
        spim_log(logger, SPIM_LOG_WARNING,
                 "'%s' lists %" PRId64 " of this series' volumes as missing; they are black",
                 source->name, missing);
}

static spim_status open_series(const spim_bdv *bdv, const spim_open_request *request,
                               spim_source **out, spim_error *err)
{
    SPIM_TRY(spim_check_series(request, bdv->series_count, err));
    spim_bdv_series *self = gather(bdv, request);
    if (!self) return spim_fail_memory(err, "a source");
    spim_source_info info = {.name = request->path,
                             .format = "bdv",
                             .shape.c = self->channels,
                             .series_count = bdv->series_count};
    spim_level levels[SPIM_MAX_LEVELS];
    spim_chunked model;
    int count = 0;
    spim_status status = measure(self, request, levels, &count, &model, err);
    if (!status) status = count_times(self, &info.shape.t, err);
    if (status) {
        free(self);
        return status;
    }
    spim_warn_cut_short(request, (spim_axes){bdv->time_count}, info.shape);
    for (int axis = 0; axis < 3; axis++)
        info.voxel_size_um[axis] =
            spim_round_to_digits(self->setups[0]->voxel_size[axis] * self->setups[0]->unit_um, 15);
    SPIM_TRY(spim_array_set_source(info, levels[request->level].size, &model,
                                   (spim_array_opener){open_volume, free, self}, out, err));
    SPIM_TRY(spim_bdv_place(self, *out, err));
    spim_source_set_levels(*out, levels, count, request->level);
    for (int64_t c = 0; c < self->channels; c++)
        spim_source_set_name(*out, c, self->setups[c]->name);
    warn_of_missing_views(self, *out, request->logger);
    return SPIM_OK;
}

/* Takes the tree, which may be NULL. */
static spim_status begin(spim_shared_input *input, spim_tree *tree, spim_error *err)
{
    spim_bdv *bdv = calloc(1, sizeof *bdv);
    if (!bdv) {
        spim_tree_close(tree);
        return spim_fail_memory(err, "a container");
    }
    bdv->tree = tree;
    input->row = &spim_format_bdv;
    input->state = bdv;
    input->release = release;
    return SPIM_OK;
}

/* Reads the XML of the container's name, if there is one and it describes this container. */
static bool read_xml_beside(spim_bdv *bdv, spim_logger *logger)
{
    const char *path = bdv->tree->path;
    const spim_key xml =
        spim_key_in("", "%.*s.xml", (int)(strlen(path) - strlen(spim_path_extension(path))), path);
    char *container = NULL;
    bool is_n5, fits = !spim_bdv_read_xml(xml.text, bdv, &container, &is_n5, NULL) &&
                       strcmp(spim_path_name(container), spim_path_name(path)) == 0;
    free(container);
    if (!fits) clear(bdv);
    if (fits) spim_log(logger, SPIM_LOG_NOTE, "reading '%s' as '%s' describes it", path, xml.text);
    return fits;
}

spim_status spim_bdv_open_container(spim_tree *tree, const spim_open_request *request,
                                    spim_source **out, spim_error *err)
{
    SPIM_TRY(begin(request->input, tree, err));
    spim_bdv *bdv = request->input->state;
    if (!read_xml_beside(bdv, request->logger)) {
        SPIM_TRY(spim_bdv_read_container(bdv, err));
        spim_log(
            request->logger, SPIM_LOG_NOTE,
            "'%s' is BigDataViewer data without its XML; taking setups of one size as channels",
            request->path);
    }
    SPIM_TRY(group_setups(bdv, request->path, err));
    return open_series(bdv, request, out, err);
}

static spim_status bdv_open(const spim_open_request *request, spim_source **out, spim_error *err)
{
    spim_shared_input *input = request->input;
    if (input->state) return open_series(input->state, request, out, err);
    SPIM_TRY(begin(input, NULL, err));
    spim_bdv *bdv = input->state;
    char *container;
    bool is_n5 = false;
    spim_status status = spim_bdv_read_xml(request->path, bdv, &container, &is_n5, err);
    if (!status) status = spim_check_host(request, container, err);
    input->container.is_tree = is_n5;
    if (!status) status = spim_names_add(&input->container.files, container, err);
    if (!status)
        status = spim_tree_open(is_n5 ? spim_n5_start : spim_hdf5_start, container, &input->cache,
                                input->interrupt, &bdv->tree, err);
    free(container);
    if (!status) status = group_setups(bdv, request->path, err);
    return status ? status : open_series(bdv, request, out, err);
}

static bool bdv_probe(const char head[SPIM_PROBE_BYTES])
{
    return strstr(head, "<SpimData") || strstr(head, "<!DOCTYPE SpimData");
}

const spim_format_row spim_format_bdv = {"BigDataViewer", bdv_probe, .open = bdv_open};
