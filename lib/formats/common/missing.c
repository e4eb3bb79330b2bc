#include "formats/common/missing.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_NAMED = 6 };

spim_status spim_presence_begin(spim_presence *presence, spim_axes shape, spim_error *err)
{
    const uint64_t cells = spim_size_product((const int64_t[]){shape.t, shape.c, shape.z});
    *presence = (spim_presence){shape, calloc(cells ? cells : 1, sizeof *presence->present)};
    return presence->present ? SPIM_OK : spim_fail_memory(err, "the list of planes");
}

typedef struct {
    spim_source *source;
    const spim_presence *presence;
    spim_axes shape; /* of the part of `presence` that the source has */
    bool *lacks;     /* by z, for the volumes in hand */
    bool *padded;    /* the planes that have a pad, laid out as `presence` */
    spim_builder names;
    int64_t gaps;
} search;

/* From the first index to one past the last. */
static void range_of(int64_t index, int64_t count, int64_t range[2])
{
    range[0] = index == SPIM_EVERY ? 0 : index;
    range[1] = index == SPIM_EVERY ? count : index + 1;
}

static void name_gap(search *self, const spim_pad *pad, int64_t start, int64_t stop)
{
    if (self->gaps++ >= MOST_NAMED) return;
    const char *before = self->gaps > 1 ? "; " : "";
    const struct {
        const char *name;
        int64_t index;
    } parts[] = {{"time point", pad->time},
                 {"channel", pad->channel},
                 {"z", pad->side_count ? start : SPIM_EVERY}};
    for (int i = 0; i < SPIM_COUNT(parts); i++) {
        if (parts[i].index == SPIM_EVERY) continue;
        spim_builder_add(&self->names, "%s%s %" PRId64, before, parts[i].name, parts[i].index);
        before = ", ";
    }
    if (pad->side_count && stop > start + 1)
        spim_builder_add(&self->names, " to %" PRId64, stop - 1);
}

/* Marks planes of the volumes as padded. False if they all were. */
static bool mark(search *self, const int64_t times[2], const int64_t channels[2], int64_t start,
                 int64_t stop)
{
    bool is_new = false;
    for (int64_t t = times[0]; t < times[1]; t++)
        for (int64_t c = channels[0]; c < channels[1]; c++) {
            bool *padded = spim_presence_at(&(spim_presence){self->shape, self->padded}, t, c, 0);
            for (int64_t z = start; z < stop; z++) {
                is_new |= !padded[z];
                padded[z] = true;
            }
        }
    return is_new;
}

/* A pad for each run of planes that all these volumes lack, unless earlier ones cover it. It takes
 * the whole run even so, or a pyramid's block across two pads would lie in neither. */
static spim_status pad_volumes(search *self, int64_t time, int64_t channel, spim_error *err)
{
    const int64_t depth = self->shape.z;
    int64_t times[2], channels[2];
    range_of(time, self->shape.t, times);
    range_of(channel, self->shape.c, channels);
    memset(self->lacks, true, (size_t)depth);
    for (int64_t t = times[0]; t < times[1]; t++)
        for (int64_t c = channels[0]; c < channels[1]; c++)
            for (int64_t z = 0; z < depth; z++)
                self->lacks[z] &= !*spim_presence_at(self->presence, t, c, z);
    for (int64_t start = 0, stop = 0; start < depth; start = ++stop) {
        while (stop < depth && self->lacks[stop]) stop++;
        if (start == stop || !mark(self, times, channels, start, stop)) continue;
        if (self->source->padding.count > SPIM_MAX_PADS) break;
        spim_pad pad = {time, channel};
        if (start) spim_pad_cut(&pad, 2, (double)start, true);
        if (stop < depth) spim_pad_cut(&pad, 2, (double)stop, false);
        SPIM_TRY(spim_padding_add(&self->source->padding, pad, err));
        name_gap(self, &pad, start, stop);
    }
    return SPIM_OK;
}

/* What many volumes lack alike comes first, so that it takes one pad and one name. */
static spim_status pad_all(search *self, spim_error *err)
{
    const spim_axes shape = self->shape;
    for (int64_t c = SPIM_EVERY; c < shape.c; c++) SPIM_TRY(pad_volumes(self, SPIM_EVERY, c, err));
    for (int64_t t = 0; t < shape.t; t++)
        for (int64_t c = SPIM_EVERY; c < shape.c; c++) SPIM_TRY(pad_volumes(self, t, c, err));
    if (spim_padding_fits_a_file(&self->source->padding)) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_FORMAT,
                     "the planes of '%s' have too many gaps: it may have %d, and %d in one volume",
                     self->source->name, SPIM_MAX_PADS, SPIM_MAX_PADS_OF_A_VOLUME);
}

spim_status spim_source_pad_missing(spim_source *source, const spim_presence *presence,
                                    const char *remark, spim_logger *logger, spim_error *err)
{
    const spim_axes own = source->info.shape,
                    shape = {own.t, own.c, spim_min(own.z, presence->shape.z)};
    if (!memchr(presence->present, false,
                (size_t)(shape.t * presence->shape.c * presence->shape.z)))
        return SPIM_OK;
    bool *flags = calloc((size_t)((shape.t * shape.c + 1) * shape.z), sizeof *flags);
    if (!flags) return spim_fail_memory(err, "the list of planes");
    search self = {source, presence, shape, flags, flags + shape.z};
    spim_status status = pad_all(&self, err);
    free(flags);
    if (self.gaps > MOST_NAMED)
        spim_builder_add(&self.names, "; and %" PRId64 " more", self.gaps - MOST_NAMED);
    char *names = spim_builder_finish(&self.names);
    if (!status && !names) status = spim_fail_memory(err, "a message");
    if (!status && self.gaps)
        spim_log(logger, SPIM_LOG_WARNING,
                 "'%s' is missing %s (counted from 0); padding, which reads as 0, takes %s%s",
                 source->name, names, self.gaps > 1 ? "their places" : "its place", remark);
    free(names);
    return status;
}
