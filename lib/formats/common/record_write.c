/* The record of a source, as text. */
#include <inttypes.h>

#include "formats/common/record.h"

const char *const spim_record_positions[3] = {"none", "relative", "stated"};

static void add_numbers(spim_builder *text, const double *numbers, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        const double number = numbers[i] + 0.0; /* no -0 */
        const bool is_whole = number == floor(number) && fabs(number) < 1e15;
        spim_builder_add(text, "%c%.*g", i ? ',' : '[', is_whole ? 15 : spim_digits_needed(number),
                         number);
    }
    spim_builder_add(text, "]");
}

static void add_channel(spim_builder *text, const spim_channel *channel, bool has_name, int parts)
{
    spim_builder_add(text, "{\"labels\":%s", channel->is_labels ? "true" : "false");
    if (channel->is_inactive) spim_builder_add(text, ",\"inactive\":true");
    if (parts & SPIM_RECORD_WINDOWS && spim_channel_has_window(channel)) {
        spim_builder_add(text, ",\"window\":");
        add_numbers(text, channel->window, 2);
    }
    if (parts & SPIM_RECORD_LOOKS)
        spim_builder_add(text, ",\"color\":\"%s\"", channel->info.color ? channel->color : "");
    if (parts & SPIM_RECORD_LOOKS && has_name) {
        spim_builder_add(text, ",\"name\":\"");
        for (const char *letter = channel->name; *letter; letter++)
            spim_builder_add(text,
                             strchr("\"\\<>&=", *letter) || (unsigned char)*letter < ' ' ? "\\u%04x"
                                                                                         : "%c",
                             *letter);
        spim_builder_add(text, "\"");
    }
    spim_builder_add(text, "}");
}

static void add_pad(spim_builder *text, const spim_pad *pad)
{
    spim_builder_add(text, "{");
    if (pad->time != SPIM_EVERY) spim_builder_add(text, "\"t\":%" PRId64 ",", pad->time);
    if (pad->channel != SPIM_EVERY) spim_builder_add(text, "\"c\":%" PRId64 ",", pad->channel);
    spim_builder_add(text, "\"sides\":[");
    for (int i = 0; i < pad->side_count; i++) {
        const double *normal = pad->sides[i].normal.at;
        if (i) spim_builder_add(text, ",");
        add_numbers(text, (const double[]){normal[0], normal[1], normal[2], pad->sides[i].offset},
                    4);
    }
    spim_builder_add(text, "]}");
}

/* Whether a format's own fields say it all. */
static bool is_plainly_placed(const spim_source *source, int parts)
{
    for (int axis = 0; axis < 3 && parts & SPIM_RECORD_MIRRORS; axis++)
        if (source->world_from_voxel.column[axis].at[axis] < 0) return false;
    const double *size_um = source->info.voxel_size_um;
    return spim_source_is_aligned(source) && !source->placements &&
           (!source->position ||
            (source->position == SPIM_POSITION_STATED && size_um[0] * size_um[1] * size_um[2] > 0));
}

static void add_place(spim_builder *text, const spim_source *source, int parts)
{
    const spim_axes shape = source->info.shape;
    const bool is_plain = is_plainly_placed(source, parts);
    if (source->position || !is_plain)
        spim_builder_add(text, ",\"position\":\"%s\"", spim_record_positions[source->position]);
    if (!source->position && !isnan(source->info.origin_um[0])) {
        spim_builder_add(text, ",\"origin_um\":");
        add_numbers(text, source->info.origin_um, 3);
    }
    if (is_plain) return;
    const bool has_each = source->placements && shape.t * shape.c <= SPIM_RECORD_MOST_PLACEMENTS;
    for (int64_t i = 0; i < (has_each ? shape.t * shape.c : 1); i++) {
        const spim_affine map = spim_source_placement(source, i / shape.c, i % shape.c);
        double rows[12];
        for (int k = 0; k < 12; k++)
            rows[k] = source->unit * (k % 4 < 3 ? map.column[k % 4] : map.shift).at[k / 4];
        spim_builder_add(text, "%s", i ? "," : ",\"placements\":[");
        add_numbers(text, rows, 12);
    }
    spim_builder_add(text, "]");
}

static void add_skew(spim_builder *text, const spim_source *source)
{
    const spim_stated_skew skew = spim_source_skew(source);
    const spim_deskew *own = &skew.deskew;
    if (own->angle == 0) return;
    spim_builder_add(text, ",\"skew\":{\"angle\":%.15g,\"axis\":\"%c\",\"confirmed\":%s",
                     own->angle, 'x' + own->axis, skew.is_confirmed ? "true" : "false");
    const double planes = source->levels[source->opened_as.level].factor[2];
    if (!isnan(own->step)) spim_builder_add(text, ",\"step\":%.15g", own->step * planes);
    if (!isnan(own->spacing)) spim_builder_add(text, ",\"spacing\":%.15g", own->spacing * planes);
    spim_builder_add(text, "}");
}

void spim_record_write(const spim_source *source, int parts, spim_builder *text)
{
    const spim_axes shape = source->info.shape;
    const double *size_um = source->info.voxel_size_um;
    spim_builder_add(text,
                     "{\"shape\":[%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 "]",
                     shape.t, shape.c, shape.z, shape.y, shape.x);
    for (int64_t c = 0; c < shape.c; c++) {
        spim_builder_add(text, "%s", c ? "," : ",\"channels\":[");
        add_channel(text, &source->channels[c], spim_source_has_name(source, c), parts);
    }
    spim_builder_add(text, "]");
    if (size_um[0] == 0 || size_um[1] == 0 || size_um[2] == 0) {
        const spim_vec sides = spim_vec_scale(spim_source_sides(source), source->unit);
        spim_builder_add(text, ",\"proportions\":");
        add_numbers(text, sides.at, 3);
    }
    add_place(text, source, parts);
    add_skew(text, source);
    if (parts & SPIM_RECORD_TIMES && source->times) {
        spim_builder_add(text, ",\"times\":");
        add_numbers(text, source->times, shape.t);
    }
    if (!source->times && !isnan(source->start_s))
        spim_builder_add(text, ",\"start_s\":%.17g", source->start_s);
    const int64_t pads = spim_padding_fits_a_file(&source->padding) ? source->padding.count : 0;
    for (int64_t i = 0; i < pads; i++) {
        spim_builder_add(text, "%s", i ? "," : ",\"padding\":[");
        add_pad(text, &source->padding.pads[i]);
    }
    spim_builder_add(text, "%s}", pads ? "]" : "");
}
