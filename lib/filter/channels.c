#include "filter/channels.h"

#include <stdlib.h>

#include "base/text.h"
#include "source/dtype.h"
#include "source/stream.h"

spim_status spim_channel_choose(const spim_source *const *inputs, int count, int index,
                                const char *word, bool *chosen, spim_error *err)
{
    double wanted;
    if (!spim_parse_number(word, &wanted)) wanted = NAN;
    const char *names[32] = {0};
    int64_t number = 0;
    for (int by_name = 0; by_name < 2; by_name++) {
        number = 0;
        for (int i = 0; i < count; i++)
            for (int64_t c = 0; c < inputs[i]->info.shape.c; c++, number++) {
                const char *name = inputs[i]->channels[c].name;
                if (number + 1 < SPIM_COUNT(names)) names[number] = name;
                if (by_name ? !spim_same_word(word, name) : wanted != (double)number) continue;
                if (i == index) chosen[c] = true;
                return SPIM_OK;
            }
    }
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "there is no channel '%.60s' among the numbers 0 to %d or the names%s", word,
                     (int)number - 1, spim_hint(word, names).text);
}

typedef struct {
    spim_source *all; /* held */
    int64_t channels[];
} picking;

static spim_status read_picked(const spim_source *source, spim_region region, spim_block into,
                               spim_error *err)
{
    const picking *self = source->state;
    region.channel = self->channels[region.channel];
    return self->all->ops->read(self->all, region, into, err);
}

static spim_status read_large(const spim_source *source, spim_region region, spim_block into,
                              spim_progress progress, spim_error *err)
{
    const picking *self = source->state;
    region.channel = self->channels[region.channel];
    return spim_source_fill(self->all, region, into, progress, err);
}

static void close_picked(void *state)
{
    spim_source_destroy(((picking *)state)->all);
    free(state);
}

static spim_status take_after(spim_source *source, const picking *self, spim_error *err)
{
    const spim_source *all = source->input = self->all;
    const spim_axes *shape = &source->info.shape;
    memcpy(source->chunk, all->chunk, sizeof source->chunk);
    SPIM_TRY(spim_source_inherit(source, all, err));
    for (int64_t c = 0; c < shape->c; c++) {
        spim_channel *channel = &source->channels[c];
        *channel = all->channels[self->channels[c]];
        channel->info.name = channel->name;
        if (channel->info.color) channel->info.color = channel->color;
        for (int64_t t = 0; source->placements && t < shape->t; t++)
            source->placements[t * shape->c + c] = spim_source_placement(all, t, self->channels[c]);
    }
    source->padding.count = 0;
    for (int64_t i = 0; i < all->padding.count; i++) {
        spim_pad pad = all->padding.pads[i];
        int64_t c = 0;
        while (c < shape->c && !spim_pad_applies(&pad, pad.time, self->channels[c])) c++;
        if (pad.channel != SPIM_EVERY) pad.channel = c;
        if (c < shape->c) SPIM_TRY(spim_padding_add(&source->padding, pad, err));
    }
    return SPIM_OK;
}

spim_status spim_source_pick_channels(spim_source *source, const bool *chosen, spim_source **out,
                                      spim_error *err)
{
    static const spim_source_ops stored = {read_picked, close_picked},
                                 computed = {read_picked, close_picked, read_large};
    *out = NULL;
    spim_source_info info = source->info;
    picking *self = malloc(sizeof *self + (size_t)info.shape.c * sizeof *self->channels);
    if (!self) return spim_fail_memory(err, "a source");
    self->all = spim_source_hold(source);
    info.level_count = 1;
    info.shape.c = 0;
    for (int64_t c = 0; c < source->info.shape.c; c++)
        if (!chosen || chosen[c]) self->channels[info.shape.c++] = c;
    SPIM_TRY(
        spim_source_create(info, source->ops->read_large ? &computed : &stored, self, out, err));
    spim_status status = take_after(*out, self, err);
    if (status) {
        spim_source_destroy(*out);
        *out = NULL;
    }
    return status;
}

/* Labels are constant in patches, while grey values mostly differ from their neighbours. This
 * compares those other than 0, in rows from all over the first volume. */
static spim_status looks_like_labels(const spim_source *source, int64_t channel, bool *out,
                                     spim_error *err)
{
    enum { ROWS = 61, WIDTH = 1024 };
    const spim_axes *shape = &source->info.shape;
    const int64_t width = spim_min(shape->x, WIDTH), left = (shape->x - width) / 2;
    double stored[WIDTH], values[WIDTH];
    int64_t balance = 0;
    for (int64_t i = 0; i < ROWS; i++) {
        const int64_t y = i * 23 % ROWS * shape->y / ROWS,
                      z = (2 * (i * 3 / ROWS) + 1) * shape->z / 6;
        const spim_box row = {{left, y, z}, {left + width, y + 1, z + 1}};
        SPIM_TRY(
            spim_source_fill(source, (spim_region){0, channel, row},
                             spim_block_dense(stored, row, spim_dtype_size(source->info.dtype)),
                             (spim_progress){0}, err));
        spim_row_to_double(source->info.dtype, stored, values, width);
        for (int64_t x = 1; x < width; x++)
            if (values[x] != 0 && values[x - 1] != 0)
                balance += values[x] == values[x - 1] ? 1 : -1;
    }
    *out = balance >= 0;
    return SPIM_OK;
}

spim_status spim_source_mark_labels(spim_source *source, spim_logger *logger, spim_source **out,
                                    spim_error *err)
{
    if (source->info.shape.c == 1 || spim_source_has_labels(source)) {
        *out = spim_source_hold(source);
        return SPIM_OK;
    }
    spim_status status = spim_source_pick_channels(source, NULL, out, err);
    for (int64_t c = 0; c < source->info.shape.c && !status; c++)
        status = looks_like_labels(source, c, &(*out)->channels[c].is_labels, err);
    for (int64_t c = 0; c < source->info.shape.c && !status && spim_source_has_labels(*out); c++)
        if (!(*out)->channels[c].is_labels)
            spim_log(logger, SPIM_LOG_WARNING,
                     "channel %d of '%s' looks like grey values, and is not taken for labels",
                     (int)c, source->name);
    if (status) {
        spim_source_destroy(*out);
        *out = NULL;
    }
    return status;
}
