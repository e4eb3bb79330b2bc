/* Each view is a series, with the channels that have a view of that name. */
#include "formats/tree/luxendo.h"

#include <stdlib.h>

#include "formats/common/missing.h"
#include "formats/common/numbering.h"
#include "formats/common/units.h"
#include "os/path.h"
#include "source/stamps.h"

#define TIME_PREFIX "timepoint_"
#define CHANNEL_PREFIX "channel_"

typedef struct {
    spim_tree *tree;
    spim_names times;    /* "" for one that is missing */
    spim_names channels; /* with the view */
    spim_key dataset;    /* of the level */
} series;

static spim_status add_once(spim_names *names, const char *name, spim_error *err)
{
    return spim_names_hold(names, name) ? SPIM_OK : spim_names_add(names, name, err);
}

static spim_status add_views(spim_tree *tree, const char *time, spim_luxendo *layout,
                             spim_error *err)
{
    spim_names channels = {0};
    spim_status status = tree->ops->list(tree, time, &channels, err);
    for (int64_t c = 0; c < channels.count && !status; c++) {
        spim_names views = {0};
        if (spim_starts_with(channels.items[c], CHANNEL_PREFIX))
            status =
                tree->ops->list(tree, spim_key_in(time, "%s", channels.items[c]).text, &views, err);
        for (int64_t v = 0; v < views.count && !status; v++) {
            status = add_once(&layout->views, views.items[v], err);
            if (!status)
                status = add_once(&layout->volumes,
                                  spim_key_in(channels.items[c], "%s", views.items[v]).text, err);
        }
        spim_names_clear(&views);
    }
    spim_names_clear(&channels);
    return status;
}

/* Others' files may have datasets or groups of these names too. */
static spim_status is_volume(spim_tree *tree, const char *group, bool *found, spim_error *err)
{
    char *text;
    SPIM_TRY(spim_hdf5_text(tree, spim_key_in(group, "metadata").text, &text, err));
    *found = text &&
             (strstr(text, "processingInformation") || spim_path_ends_with(tree->path, ".lux.h5"));
    free(text);
    return *found ? spim_tree_has(tree, spim_key_in(group, "Data").text, found, err) : SPIM_OK;
}

spim_status spim_luxendo_survey(spim_tree *tree, spim_luxendo *layout, spim_error *err)
{
    bool found;
    SPIM_TRY(is_volume(tree, "", &found, err));
    if (found) {
        SPIM_TRY(spim_names_add(&layout->times, "", err));
        SPIM_TRY(spim_names_add(&layout->volumes, "", err));
        return spim_names_add(&layout->views, "", err);
    }
    spim_names groups = {0};
    spim_status status = tree->ops->list(tree, "", &groups, err);
    for (int64_t i = 0; i < groups.count && !status; i++) {
        if (!spim_starts_with(groups.items[i], TIME_PREFIX)) continue;
        status = spim_names_add(&layout->times, groups.items[i], err);
        if (!status) status = add_views(tree, groups.items[i], layout, err);
    }
    spim_names_clear(&groups);
    spim_names_sort(&layout->views);
    spim_names_sort(&layout->volumes);
    found = spim_path_ends_with(tree->path, ".lux.h5");
    for (int64_t i = 0; i < layout->volumes.count && !status && !found; i++)
        status =
            is_volume(tree, spim_key_in(*layout->times.items, "%s", layout->volumes.items[i]).text,
                      &found, err);
    if (!found) spim_luxendo_clear(layout);
    return status;
}

void spim_luxendo_clear(spim_luxendo *layout)
{
    spim_names_clear(&layout->times);
    spim_names_clear(&layout->views);
    spim_names_clear(&layout->volumes);
}

static spim_key path_of(const series *self, int64_t time, int64_t channel, const char *dataset)
{
    return spim_key_in(
        spim_key_in(self->times.items[time], "%s", self->channels.items[channel]).text, "%s",
        dataset);
}

static spim_status open_volume(void *user, int64_t time, int64_t channel, spim_chunked **out,
                               spim_error *err)
{
    const series *self = user;
    return spim_tree_volume(self->tree, path_of(self, time, channel, self->dataset.text).text, out,
                            err);
}

static void close_series(void *user)
{
    series *self = user;
    spim_names_clear(&self->times);
    spim_names_clear(&self->channels);
    free(self);
}

/* Time points that are named by numbers keep their places. */
static spim_status list_times(const spim_names *names, series *self, spim_error *err)
{
    double *numbers = malloc((size_t)names->count * (sizeof(double) + sizeof(int64_t)));
    if (!numbers) return spim_fail_memory(err, "the list of time points");
    int64_t *places = (int64_t *)(numbers + names->count);
    bool rise = names->count > 1;
    for (int64_t i = 0; i < names->count; i++) {
        places[i] = i;
        if (rise) numbers[i] = spim_stated_number(names->items[i] + strlen(TIME_PREFIX), NAN);
        rise = rise && numbers[i] > (i ? numbers[i - 1] : -1);
    }
    if (rise) spim_numbering_fit(numbers, names->count, places);
    spim_status status = SPIM_OK;
    for (int64_t i = 0; i < names->count && !status;)
        status = spim_names_add(&self->times,
                                self->times.count < places[i] ? "" : names->items[i++], err);
    free(numbers);
    return status;
}

/* A link to a file that is absent or truncated leads nowhere. `first` is a volume that is there. */
static spim_status find_volumes(const spim_luxendo *layout, series *self,
                                const spim_open_request *request, spim_presence *presence,
                                spim_region *first, spim_error *err)
{
    SPIM_TRY(list_times(&layout->times, self, err));
    for (int64_t i = 0; i < layout->volumes.count; i++)
        if (strcmp(spim_path_name(layout->volumes.items[i]),
                   layout->views.items[request->series]) == 0)
            SPIM_TRY(spim_names_add(&self->channels, layout->volumes.items[i], err));
    const int64_t channels = self->channels.count;
    SPIM_TRY(spim_presence_begin(presence, (spim_axes){self->times.count, channels, 1}, err));
    int64_t last = -1;
    for (int64_t i = self->times.count * channels - 1; i >= 0; i--) {
        SPIM_TRY(spim_tree_has(self->tree, path_of(self, i / channels, i % channels, "Data").text,
                               &presence->present[i], err));
        if (!presence->present[i]) continue;
        *first = (spim_region){i / channels, i % channels};
        last = spim_max(last, first->time);
    }
    presence->shape.t = last + 1;
    if (last >= 0) return SPIM_OK;
    return spim_fail(
        err, SPIM_ERR_FORMAT,
        "the files that '%s' links to for the view '%s' are missing or truncated; copy "
        "the experiment's folder as a whole",
        request->path, layout->views.items[request->series]);
}

/* Levels are named by their factors, as Data_2_2_1. Leaves the one that is asked for in `model`. */
static spim_status find_levels(series *self, spim_region first, int wanted, spim_level *levels,
                               int *count, spim_chunked *model, spim_error *err)
{
    spim_names names = {0};
    spim_key chosen = {""};
    spim_status status = self->tree->ops->list(
        self->tree, path_of(self, first.time, first.channel, ".").text, &names, err);
    for (int64_t i = 0; i < names.count && *count < SPIM_MAX_LEVELS && !status; i++) {
        spim_level level = {.factor = {1, 1, 1}};
        if (*count ? !spim_starts_with(names.items[i], "Data_") ||
                         spim_numbers_in(names.items[i], '.', level.factor, 3) != 3 ||
                         fmin(fmin(level.factor[0], level.factor[1]), level.factor[2]) < 1
                   : strcmp(names.items[i], "Data") != 0)
            continue;
        self->dataset = spim_key_in("", "%s", names.items[i]);
        spim_chunked *array;
        status = open_volume(self, first.time, first.channel, &array, err);
        if (status == SPIM_ERR_FORMAT && *count) status = SPIM_OK; /* its link leads nowhere */
        if (!array) continue;
        const spim_axes shape = spim_dims_shape(&array->dims);
        memcpy(level.size, (const int64_t[]){shape.x, shape.y, shape.z}, sizeof level.size);
        if (*count == wanted) {
            *model = *array;
            chosen = self->dataset;
        }
        levels[(*count)++] = level;
        spim_chunked_close(array);
    }
    self->dataset = chosen;
    spim_names_clear(&names);
    return status;
}

static spim_status read_metadata(const series *self, int64_t time, int64_t channel,
                                 spim_luxendo_metadata *about, spim_error *err)
{
    char *text;
    SPIM_TRY(spim_hdf5_text(self->tree, path_of(self, time, channel, "metadata").text, &text, err));
    *about = spim_luxendo_parse(text ? text : "");
    free(text);
    return SPIM_OK;
}

static spim_status annotate(const series *self, const spim_presence *presence, spim_source *source,
                            spim_error *err)
{
    const int64_t channels = presence->shape.c;
    spim_stamps stamps = {0};
    spim_status status = SPIM_OK;
    double start = NAN;
    for (int64_t i = 0; i < source->info.shape.t * channels && !status; i++) {
        const int64_t t = i / channels, c = i % channels;
        spim_luxendo_metadata about;
        if (!presence->present[i] || (status = read_metadata(self, t, c, &about, err))) continue;
        if (!spim_source_has_name(source, c)) spim_source_set_name(source, c, about.channel.text);
        if (isnan(start)) start = about.seconds;
        status = spim_stamps_add(&stamps, t, round((about.seconds - start) * 1e4) / 1e4, err);
        if (!status && about.is_placed)
            status = spim_source_place_volume(source, t, c, about.sample_from_voxel, err);
    }
    if (!status) status = spim_source_set_times(source, &stamps, err);
    if (source->info.shape.t == 1) source->start_s = start; /* for a folder of such stacks */
    free(stamps.items);
    return status;
}

/* Takes `self`. `presence` is the caller's in any case. */
static spim_status open_series(const spim_luxendo *layout, series *self, spim_presence *presence,
                               const spim_open_request *request, spim_source **out, spim_error *err)
{
    spim_source_info info = {request->path, "luxendo", .series_count = (int)layout->views.count};
    spim_level levels[SPIM_MAX_LEVELS];
    spim_luxendo_metadata about;
    spim_chunked model = {0};
    spim_region first = {0};
    int count = 0;
    spim_status status = find_volumes(layout, self, request, presence, &first, err);
    if (!status) status = find_levels(self, first, request->level, levels, &count, &model, err);
    if (!status) status = spim_check_level(request, count, err);
    if (!status) status = read_metadata(self, first.time, first.channel, &about, err);
    info.shape = presence->shape;
    if (!status && info.shape.t > 1) status = spim_presence_finished(presence, &info.shape, err);
    if (status) {
        close_series(self);
        return status;
    }
    spim_warn_cut_short(request, (spim_axes){self->times.count}, info.shape);
    if (!about.is_read)
        spim_log(
            request->logger, SPIM_LOG_WARNING,
            "the metadata of '%s' is missing or damaged, so its voxel size and place are unknown",
            request->path);
    memcpy(info.voxel_size_um, about.voxel_size_um, sizeof info.voxel_size_um);
    SPIM_TRY(spim_array_set_source(info, levels[request->level].size, &model,
                                   (spim_array_opener){open_volume, close_series, self}, out, err));
    if (about.is_placed) spim_source_place(*out, about.sample_from_voxel, SPIM_POSITION_STATED);
    SPIM_TRY(annotate(self, presence, *out, err));
    SPIM_TRY(spim_source_pad_missing(*out, presence, "", request->logger, err));
    return spim_source_set_levels(*out, levels, count, request->level, err);
}

spim_status spim_luxendo_open(spim_tree *tree, const spim_luxendo *layout,
                              const spim_open_request *request, spim_source **out, spim_error *err)
{
    SPIM_TRY(spim_check_series(request, layout->views.count, err));
    series *self = calloc(1, sizeof *self);
    if (!self) return spim_fail_memory(err, "a source");
    self->tree = tree;
    request->input->may_be_tiled = true;
    spim_presence presence = {{0}};
    const spim_status status = open_series(layout, self, &presence, request, out, err);
    free(presence.present);
    return status;
}
