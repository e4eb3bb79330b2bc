/* Planes, channels and time points that an acquisition lacks. They keep their places. */
#ifndef SPIM_FORMATS_MISSING_H
#define SPIM_FORMATS_MISSING_H

#include "base/text.h"
#include "os/file.h"
#include "source/source.h"

/* Which planes are there, by t, c and z. With a z of 1 it counts whole volumes. */
typedef struct {
    spim_axes shape;
    bool *present; /* its owner frees it */
} spim_presence;

/* Nothing is present at first. */
spim_status spim_presence_begin(spim_presence *presence, spim_axes shape, spim_error *err);

static inline bool *spim_presence_at(const spim_presence *presence, int64_t t, int64_t c, int64_t z)
{
    return &presence->present[(t * presence->shape.c + c) * presence->shape.z + z];
}

/* cut.c: false if `count` planes lie so scattered over their extent that it cannot be right. */
bool spim_planes_are_plausible(spim_axes extent, int64_t count);
/* A copy may have its full size from the start, and zeros where it has not got to. Whether those
 * begin within the data that ends at `end`: its last bytes are zeros, as are those at `next`, where
 * the head of a record belongs. */
bool spim_file_fades_out(const spim_file *file, uint64_t end, uint64_t next);
/* The part that was finished, if the last planes are missing; otherwise all. */
spim_status spim_presence_finished(const spim_presence *presence, spim_axes *shape,
                                   spim_error *err);

/* Makes what is missing within the source's shape its padding, and names it in a warning that ends
 * with `remark`. */
spim_status spim_source_pad_missing(spim_source *source, const spim_presence *presence,
                                    const char *remark, spim_logger *logger, spim_error *err);

#endif
