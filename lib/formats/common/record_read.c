/* Finding a record in a description, and giving its facts to a source. */
#include <stdlib.h>

#include "base/json.h"
#include "formats/common/record.h"
#include "formats/common/store.h"
#include "source/stamps.h"

json_t *spim_record_in(const char *description)
{
    const char *mark =
        spim_starts_with(description, "ImageJ=") ? SPIM_RECORD_IN_IMAGEJ : SPIM_RECORD_IN_OME;
    const char *text = strstr(description, mark);
    return text ? spim_record_at(text + strlen(mark)) : NULL;
}

json_t *spim_record_at(const char *text)
{
    json_t *record;
    spim_json_load(text, spim_size_min(strcspn(text, "<\n"), SPIM_LARGEST_METADATA),
                   JSON_DECODE_INT_AS_REAL, &record, NULL);
    return record;
}

/* NaN if it is none. */
static double number_at(const json_t *list, size_t index)
{
    const json_t *item = json_array_get(list, index);
    return json_is_number(item) ? json_number_value(item) : NAN;
}

static void take_channel(const json_t *about, spim_source *source, int64_t c)
{
    const json_t *window = json_object_get(about, "window");
    const char *color = json_string_value(json_object_get(about, "color"));
    source->channels[c].is_labels |= json_is_true(json_object_get(about, "labels"));
    source->channels[c].is_inactive |= json_is_true(json_object_get(about, "inactive"));
    spim_source_set_window(source, c, number_at(window, 0), number_at(window, 1));
    spim_source_set_name(source, c, spim_json_word(about, "name"));
    if (color && *color == '#')
        spim_source_set_color(source, c, (uint32_t)strtoul(color + 1, NULL, 16));
    else if (color)
        source->channels[c].info.color = NULL;
}

static spim_status take_times(const json_t *times, spim_source *source, spim_error *err)
{
    spim_stamps stamps = {0};
    spim_status status = SPIM_OK;
    for (size_t t = 0; t < json_array_size(times) && !status; t++)
        status = spim_stamps_add(&stamps, (int64_t)t, number_at(times, t), err);
    if (!status) status = spim_source_set_times(source, &stamps, err);
    free(stamps.items);
    return status;
}

static spim_vec triple_in(const json_t *list)
{
    return (spim_vec){{number_at(list, 0), number_at(list, 1), number_at(list, 2)}};
}

static spim_affine map_in(const json_t *rows)
{
    spim_affine map;
    for (size_t k = 0; k < 12; k++)
        (k % 4 < 3 ? &map.column[k % 4] : &map.shift)->at[k / 4] = number_at(rows, k);
    return map;
}

static spim_status take_place(const json_t *record, spim_source *source, spim_error *err)
{
    const json_t *maps = json_object_get(record, "placements");
    const spim_axes shape = source->info.shape;
    if (!maps)
        spim_source_set_proportions(source, triple_in(json_object_get(record, "proportions")));
    for (spim_position kind = 0; kind <= SPIM_POSITION_STATED; kind++)
        if (strcmp(spim_json_word(record, "position"), spim_record_positions[kind]) == 0)
            spim_source_place(source, map_in(json_array_get(maps, 0)), kind);
    if (!spim_source_is_calibrated(source))
        spim_source_set_origin(source, triple_in(json_object_get(record, "origin_um")));
    for (int64_t i = 1;
         json_array_size(maps) == (size_t)(shape.t * shape.c) && i < shape.t * shape.c; i++)
        SPIM_TRY(spim_source_place_volume(source, i / shape.c, i % shape.c,
                                          map_in(json_array_get(maps, (size_t)i)), err));
    return SPIM_OK;
}

static void take_skew(const json_t *about, spim_source *source)
{
    spim_deskew deskew = {.axis = strcmp(spim_json_word(about, "axis"), "x") != 0};
    const char *const keys[] = {"angle", "step", "spacing"};
    double *const numbers[] = {&deskew.angle, &deskew.step, &deskew.spacing};
    for (int i = 0; i < SPIM_COUNT(keys); i++) {
        const json_t *item = json_object_get(about, keys[i]);
        *numbers[i] = json_is_number(item) ? json_number_value(item) : NAN;
    }
    if (about && !spim_deskew_check(&deskew, NULL))
        source->skew =
            (spim_stated_skew){deskew, json_is_true(json_object_get(about, "confirmed"))};
}

static bool read_index(const json_t *about, const char *key, int64_t *index)
{
    const json_t *value = json_object_get(about, key);
    const double number = json_number_value(value);
    *index = value ? (int64_t)fmin(fmax(number, 0), INT32_MAX) : SPIM_EVERY;
    return !value || (json_is_number(value) && (double)*index == number);
}

static bool read_pad(const json_t *about, spim_pad *pad)
{
    const json_t *sides = json_object_get(about, "sides");
    bool is_valid = read_index(about, "t", &pad->time) && read_index(about, "c", &pad->channel) &&
                    json_is_array(sides) && json_array_size(sides) <= SPIM_PAD_SIDES;
    for (; is_valid && (size_t)pad->side_count < json_array_size(sides); pad->side_count++) {
        const json_t *numbers = json_array_get(sides, (size_t)pad->side_count);
        spim_half_space *side = &pad->sides[pad->side_count];
        for (size_t i = 0; i < 4; i++) {
            *(i < 3 ? &side->normal.at[i] : &side->offset) = number_at(numbers, i);
            is_valid &= fabs(number_at(numbers, i)) < 1e100;
        }
    }
    return is_valid;
}

/* The indices in the source that a pad's index stands for; they may be SPIM_EVERY alone. */
static void indices_of(int64_t index, int64_t start, int64_t held, int64_t all, int64_t range[2])
{
    const bool is_every = index == SPIM_EVERY;
    range[0] = is_every && held >= all ? SPIM_EVERY : start + spim_max(index, 0);
    range[1] = is_every && held < all ? start + held : range[0] + (index < held);
    range[1] = spim_min(range[1], all);
}

static spim_status refuse_padding(const spim_source *source, spim_error *err)
{
    return spim_fail(err, SPIM_ERR_FORMAT,
                     "the padding that '%s' records is damaged, or has more than %d parts, or %d "
                     "in one volume",
                     source->name, SPIM_MAX_PADS, SPIM_MAX_PADS_OF_A_VOLUME);
}

static spim_status take_pad(const json_t *about, spim_axes start, spim_axes held,
                            spim_source *source, spim_error *err)
{
    const spim_axes all = source->info.shape;
    spim_pad pad = {0};
    if (!read_pad(about, &pad)) return refuse_padding(source, err);
    if (held.z < all.z) pad = spim_pad_trimmed(pad, (spim_box){.stop = {held.x, held.y, held.z}});
    for (int i = 0; i < pad.side_count; i++)
        pad.sides[i].offset += pad.sides[i].normal.at[2] * (double)start.z;
    if ((start.z && !spim_pad_cut(&pad, 2, (double)start.z, true)) ||
        (start.z + held.z < all.z && !spim_pad_cut(&pad, 2, (double)(start.z + held.z), false)))
        return refuse_padding(source, err);
    int64_t times[2], channels[2];
    indices_of(pad.time, start.t, held.t, all.t, times);
    indices_of(pad.channel, start.c, held.c, all.c, channels);
    for (pad.time = times[0]; pad.time < times[1] && channels[0] < channels[1]; pad.time++)
        for (pad.channel = channels[0]; pad.channel < channels[1]; pad.channel++)
            SPIM_TRY(source->padding.count < SPIM_MAX_PADS
                         ? spim_padding_add(&source->padding, pad, err)
                         : refuse_padding(source, err));
    return SPIM_OK;
}

spim_status spim_record_apply(const json_t *record, spim_axes start, spim_axes held,
                              spim_source *source, spim_error *err)
{
    int64_t shape[5];
    if (spim_json_sizes(json_object_get(record, "shape"), shape, 5) != 5 || shape[0] != held.t ||
        shape[1] != held.c || shape[2] != held.z || shape[3] != held.y || shape[4] != held.x)
        return SPIM_OK;
    const spim_axes all = source->info.shape;
    for (int64_t c = 0; c < held.c && start.c + c < all.c; c++)
        take_channel(json_array_get(json_object_get(record, "channels"), (size_t)c), source,
                     start.c + c);
    take_skew(json_object_get(record, "skew"), source);
    const json_t *pads = json_object_get(record, "padding");
    if (held.t >= all.t && held.c >= all.c && held.z >= all.z)
        SPIM_TRY(take_place(record, source, err));
    if (!start.t && json_is_number(json_object_get(record, "start_s")))
        source->start_s = json_number_value(json_object_get(record, "start_s"));
    if (held.t >= all.t) SPIM_TRY(take_times(json_object_get(record, "times"), source, err));
    for (size_t i = 0; i < json_array_size(pads); i++)
        SPIM_TRY(take_pad(json_array_get(pads, i), start, held, source, err));
    return !pads || spim_padding_fits_a_file(&source->padding) ? SPIM_OK
                                                               : refuse_padding(source, err);
}
