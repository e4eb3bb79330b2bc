/* A series is one tile, angle and illumination, with its channels and time points. */
#include "formats/bdv/bdv.h"

#include <inttypes.h>
#include <stdlib.h>

#include "formats/common/missing.h"
#include "formats/common/numbering.h"
#include "os/path.h"

enum { NO_ID = -1 };

static void clear(spim_bdv *bdv)
{
    free(bdv->setups);
    free(bdv->views);
    free(bdv->times);
    json_decref(bdv->images);
    *bdv = (spim_bdv){bdv->tree};
}

static void release(void *state)
{
    spim_bdv *bdv = state;
    clear(bdv);
    spim_tree_close(bdv->tree);
    free(bdv);
}

/* They have one size, or one is binned and covers the same. */
static bool show_one_view(const spim_bdv_setup *a, const spim_bdv_setup *b)
{
    bool is_same = a->view == b->view;
    for (int axis = 0; axis < 3 && is_same; axis++) {
        const double left = a->voxel_size[axis], right = b->voxel_size[axis];
        is_same = a->size[axis] == b->size[axis] ||
                  (a->unit_um == b->unit_um && fmin(left, right) >= 1e-9 &&
                   fmax(left, right) <= fmin(SPIM_BDV_MOST_BINNING * fmin(left, right), 1e9) &&
                   fabs(a->size[axis] * left - b->size[axis] * right) < 0.999 * fmax(left, right));
    }
    return is_same;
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
            if (other->view != setup->view || !show_one_view(other, setup)) continue;
            latest = (int)spim_max(latest, other->series);
            if (other->channel == setup->channel) taken = (int)spim_max(taken, other->series);
        }
        setup->series = latest == taken ? bdv->series_count++ : latest;
        for (const spim_bdv_setup *other = bdv->setups; other < setup; other++)
            if (other->view == setup->view && other->series > taken &&
                other->series < setup->series && show_one_view(other, setup))
                setup->series = other->series;
    }
    return SPIM_OK;
}

/* Ids that the list of time points skips become time points without one. */
static spim_status spread_times(spim_bdv *bdv, const spim_open_request *request, spim_error *err)
{
    const int64_t count = bdv->time_count;
    if (count < 3) return SPIM_OK;
    double *ids = malloc((size_t)count * sizeof *ids);
    int64_t *places = malloc((size_t)count * sizeof *places);
    int *times = malloc((size_t)spim_most_places(count) * sizeof *times);
    const bool has_room = ids && places && times;
    for (int64_t t = 0; has_room && t < count; t++) ids[t] = bdv->times[t];
    if (has_room && spim_numbering_fit(ids, count, places) == SPIM_NUMBERS_IN_STEP) {
        bdv->time_capacity = bdv->time_count = places[count - 1] + 1;
        for (int64_t t = 0; t < bdv->time_count; t++) times[t] = NO_ID;
        for (int64_t t = 0; t < count; t++) times[places[t]] = bdv->times[t];
        free(bdv->times);
        bdv->times = times;
        times = NULL;
    } else if (has_room) {
        spim_log(request->logger, SPIM_LOG_WARNING,
                 "the time points of '%s' are numbered from %d to %d in uneven steps; taking the "
                 "%" PRId64 " as even",
                 request->path, bdv->times[0], bdv->times[count - 1], count);
    }
    free(times);
    free(places);
    free(ids);
    return has_room ? SPIM_OK : spim_fail_memory(err, "the time points");
}

static bool is_declared_missing(const spim_bdv *bdv, int setup, int time)
{
    const spim_bdv_view *view = spim_bdv_find_view(bdv, setup, time);
    return time == NO_ID || (view && view->is_missing);
}

static spim_status open_volume(void *user, int64_t time, int64_t channel, spim_chunked **out,
                               spim_error *err)
{
    const spim_bdv_series *self = user;
    const int setup = self->at[channel].setup->id, id = self->bdv->times[time];
    SPIM_TRY(spim_bdv_volume(self->bdv, setup, id, self->at[channel].level, out, err));
    const spim_dims *dims = &(*out)->dims;
    for (int axis = 0; axis < 3; axis++) {
        /* Writers round the sizes of binned and coarser volumes either way. */
        const double step = self->at[channel].steps.at[axis],
                     room = (double)self->level.size[axis] * step + fmax(step, 1) +
                            (self->level.factor[axis] > 1);
        if ((double)spim_dims_pick(dims, dims->size, (char)('X' + axis), 1) >= room)
            return spim_fail(err, SPIM_ERR_FORMAT,
                             "'%s' is larger along %c than the first volume of its series; open it "
                             "alone, with --dataset",
                             (*out)->name.text, 'x' + axis);
    }
    return SPIM_OK;
}

static spim_vec steps_of(void *user, int64_t channel)
{
    return ((const spim_bdv_series *)user)->at[channel].steps;
}

/* Up to the last time point that has the last channel that it should have. */
static spim_status count_times(const spim_bdv_series *self, int64_t *count, spim_error *err)
{
    const spim_bdv *bdv = self->bdv;
    for (*count = bdv->time_count; *count > 1; --*count) {
        const int time = bdv->times[*count - 1];
        int64_t c = self->channels - 1;
        while (c >= 0 && is_declared_missing(bdv, self->at[c].setup->id, time)) c--;
        bool is_finished = time != NO_ID;
        if (c >= 0)
            SPIM_TRY(spim_tree_has(bdv->tree,
                                   spim_bdv_volume_path(bdv, self->at[c].setup->id, time, 0).text,
                                   &is_finished, err));
        if (is_finished) break;
    }
    return SPIM_OK;
}

/* `presence` is the caller's in any case. */
static spim_status find_volumes(const spim_bdv_series *self, const char *path,
                                spim_presence *presence, spim_error *err)
{
    const spim_bdv *bdv = self->bdv;
    int64_t times;
    SPIM_TRY(count_times(self, &times, err));
    if (times * self->channels > SPIM_BDV_MOST_VOLUMES)
        return spim_fail(err, SPIM_ERR_FORMAT, "a series of '%s' has more than %d volumes", path,
                         SPIM_BDV_MOST_VOLUMES);
    SPIM_TRY(spim_presence_begin(presence, (spim_axes){times, self->channels, 1}, err));
    const bool looks = spim_tree_may_look_for(bdv->tree, times * bdv->setup_count);
    for (int64_t i = 0; i < times * self->channels; i++) {
        const int setup = self->at[i % self->channels].setup->id,
                  time = bdv->times[i / self->channels];
        presence->present[i] = !is_declared_missing(bdv, setup, time);
        if (presence->present[i] && looks)
            SPIM_TRY(spim_tree_has(bdv->tree, spim_bdv_volume_path(bdv, setup, time, 0).text,
                                   &presence->present[i], err));
    }
    return SPIM_OK;
}

static double voxels_of(const spim_bdv_setup *setup)
{
    return setup->size[0] * setup->size[1] * setup->size[2];
}

/* Sizes come from the first volume that is there and not binned, since the XML's may be out of
 * date. */
static spim_status measure(const spim_bdv_series *self, const spim_presence *presence,
                           const spim_open_request *request, spim_level *levels, int *count,
                           spim_chunked *model, spim_error *err)
{
    const spim_bdv *bdv = self->bdv;
    int setup = -1, time = NO_ID;
    for (int64_t t = 0; t < presence->shape.t && time == NO_ID; t++)
        for (int64_t c = 0; c < self->channels && time == NO_ID; c++) {
            setup = self->at[c].setup->id;
            if (*spim_presence_at(presence, t, c, 0) &&
                voxels_of(self->at[c].setup) == voxels_of(self->finest))
                time = bdv->times[t];
        }
    if (time == NO_ID)
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "all volumes of series %d of '%s' are missing; --series picks another",
                         request->series, request->path);

    SPIM_TRY(spim_bdv_read_levels(bdv, setup, levels, count, err));
    SPIM_TRY(spim_check_level(request, *count, err));
    for (int level = 0; level < *count; level++) {
        spim_chunked *array;
        SPIM_TRY(spim_bdv_volume(bdv, setup, time, level, &array, err));
        for (int axis = 0; axis < 3; axis++)
            levels[level].size[axis] =
                spim_dims_pick(&array->dims, array->dims.size, (char)('X' + axis), 1);
        if (level == request->level) *model = *array;
        spim_chunked_close(array);
    }
    return SPIM_OK;
}

/* Each setup has a pyramid of its own, and gives its coarsest level that is no coarser than the
 * source, or else its finest. */
static spim_status choose_levels(spim_bdv_series *self, const spim_level *wanted, spim_error *err)
{
    self->level = *wanted;
    for (int64_t c = 0; c < self->channels; c++) {
        const spim_vec binning = spim_bdv_binning(self, self->at[c].setup);
        spim_level own[SPIM_MAX_LEVELS] = {{.factor = {1, 1, 1}}};
        int count = 1;
        if (self->at[c].level)
            SPIM_TRY(spim_bdv_read_levels(self->bdv, self->at[c].setup->id, own, &count, err));
        else
            own[0] = *wanted;
        double *steps = self->at[c].steps.at;
        for (self->at[c].level = (int)spim_min(self->at[c].level, count - 1);;
             self->at[c].level--) {
            for (int axis = 0; axis < 3; axis++)
                steps[axis] =
                    wanted->factor[axis] / (binning.at[axis] * own[self->at[c].level].factor[axis]);
            if (!self->at[c].level || fmin(fmin(steps[0], steps[1]), steps[2]) >= 1) break;
        }
    }
    return SPIM_OK;
}

/* NULL if memory runs out. */
static spim_bdv_series *gather(const spim_bdv *bdv, int series, int level)
{
    int64_t channels = 0;
    for (int64_t i = 0; i < bdv->setup_count; i++) channels += bdv->setups[i].series == series;
    spim_bdv_series *self = malloc(sizeof *self + (size_t)channels * sizeof *self->at);
    if (!self) return NULL;
    *self = (spim_bdv_series){bdv};
    for (const spim_bdv_setup *setup = bdv->setups; self->channels < channels; setup++) {
        if (setup->series != series) continue;
        self->at[self->channels].setup = setup;
        self->at[self->channels++].level = level;
        if (!self->finest || voxels_of(setup) > voxels_of(self->finest)) self->finest = setup;
    }
    return self;
}

/* Takes the series. If it only stands in for another, all its voxels are padding. */
static spim_status open_found(spim_bdv_series *self, bool stands_in,
                              const spim_open_request *request, spim_presence *presence,
                              spim_source **out, spim_error *err)
{
    const spim_bdv *bdv = self->bdv;
    spim_source_info info = {.name = request->path,
                             .format = "bdv",
                             .shape.c = self->channels,
                             .series_count = bdv->series_count};
    spim_level levels[SPIM_MAX_LEVELS];
    spim_chunked model;
    int count = 0;
    spim_status status = find_volumes(self, request->path, presence, err);
    if (!status) status = measure(self, presence, request, levels, &count, &model, err);
    if (!status) status = choose_levels(self, &levels[request->level], err);
    if (status) {
        free(self);
        return status;
    }
    info.shape.t = presence->shape.t;
    spim_warn_cut_short(request, (spim_axes){bdv->time_count}, info.shape);
    for (int axis = 0; axis < 3; axis++)
        info.voxel_size_um[axis] =
            spim_round_to_digits(self->finest->voxel_size[axis] * self->finest->unit_um, 15);
    SPIM_TRY(spim_array_set_source(info, levels[request->level].size, &model,
                                   (spim_array_opener){open_volume, free, self, steps_of}, out,
                                   err));
    SPIM_TRY(spim_bdv_place(self, *out, err));

    for (int64_t c = 0; c < self->channels; c++) {
        spim_source_set_name(*out, c, self->at[c].setup->name);
        if (voxels_of(self->at[c].setup) < voxels_of(self->finest))
            spim_log(request->logger, SPIM_LOG_NOTE,
                     "channel %d of '%s' is binned; repeating its voxels on the others' grid",
                     (int)c, request->path);
    }
    if (stands_in) {
        memset(presence->present, false, (size_t)(info.shape.t * info.shape.c));
        spim_log(request->logger, request->series ? SPIM_LOG_NOTE : SPIM_LOG_WARNING,
                 "all volumes of series %d of '%s' are missing; --series picks another",
                 request->series, request->path);
    }
    SPIM_TRY(spim_source_pad_missing(*out, presence, "",
                                     stands_in ? &(spim_logger){0} : request->logger, err));
    return spim_source_set_levels(*out, levels, count, request->level, err);
}

static bool is_left_out(const spim_bdv *bdv, int series)
{
    for (const spim_bdv_setup *setup = bdv->setups; setup < bdv->setups + bdv->setup_count; setup++)
        for (int64_t t = 0; setup->series == series && t < bdv->time_count; t++)
            if (!is_declared_missing(bdv, setup->id, bdv->times[t])) return false;
    return true;
}

/* A series that is all under MissingViews keeps its number. It is refused if it is asked for by
 * itself. Among the others it is empty, and lies on one of them, so as to take no room. */
static spim_status open_series(const spim_bdv *bdv, const spim_open_request *request, bool is_first,
                               spim_source **out, spim_error *err)
{
    SPIM_TRY(spim_check_series(request, bdv->series_count, err));
    int series = request->series;
    for (int other = 0;
         !(is_first && request->series) && other < bdv->series_count && is_left_out(bdv, series);
         other++)
        if (!is_left_out(bdv, other)) series = other;
    spim_bdv_series *self = gather(bdv, series, request->level);
    if (!self) return spim_fail_memory(err, "a source");
    spim_presence presence = {{0}};
    spim_status status = open_found(self, series != request->series, request, &presence, out, err);
    free(presence.present);
    return status;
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
    spim_tree_starter start;
    const bool fits = !spim_bdv_read_xml(xml.text, bdv, &container, &start, NULL) && !bdv->images &&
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
    SPIM_TRY(spread_times(bdv, request, err));
    return open_series(bdv, request, true, out, err);
}

static spim_status bdv_open(const spim_open_request *request, spim_source **out, spim_error *err)
{
    spim_shared_input *input = request->input;
    if (input->state) return open_series(input->state, request, false, out, err);
    SPIM_TRY(begin(input, NULL, err));
    spim_bdv *bdv = input->state;
    char *container;
    spim_tree_starter start = spim_hdf5_start;
    spim_status status = spim_bdv_read_xml(request->path, bdv, &container, &start, err);
    if (!status) status = spim_check_host(request, container, err);
    input->container.is_tree = start != spim_hdf5_start;
    if (!status) status = spim_names_add(&input->container.files, container, err);
    if (!status)
        status = spim_tree_open(start, container, &input->cache, input->interrupt, &bdv->tree, err);
    free(container);
    if (!status) status = group_setups(bdv, request->path, err);
    if (!status) status = spread_times(bdv, request, err);
    return status ? status : open_series(bdv, request, true, out, err);
}

static bool bdv_probe(const char head[SPIM_PROBE_BYTES])
{
    return strstr(head, "<SpimData") || strstr(head, "<!DOCTYPE SpimData");
}

const spim_format_row spim_format_bdv = {"BigDataViewer", bdv_probe, .open = bdv_open};
