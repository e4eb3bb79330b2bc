#include <inttypes.h>

#include "formats/common/record.h"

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
        const spim_vec sides = spim_source_sides(source);
        spim_builder_add(text, ",\"proportions\":");
        add_numbers(text, sides.at, 3);
    }
    if (parts & SPIM_RECORD_TIMES && source->times) {
        spim_builder_add(text, ",\"times\":");
        add_numbers(text, source->times, shape.t);
    }
    const int64_t pads = spim_padding_fits_a_file(&source->padding) ? source->padding.count : 0;
    for (int64_t i = 0; i < pads; i++) {
        spim_builder_add(text, "%s", i ? "," : ",\"padding\":[");
        add_pad(text, &source->padding.pads[i]);
    }
    spim_builder_add(text, "%s}", pads ? "]" : "");
}
