/* A box of a volume as floats, binned and filtered for comparing. */
#ifndef SPIM_REGISTRATION_BINNED_H
#define SPIM_REGISTRATION_BINNED_H

#include "source/boxes.h"

/* One channel of a source at one time. */
typedef struct {
    const spim_source *source;
    int64_t time, channel;
} spim_stack;

/* Bin i along an axis is the mean of `bin` voxels from start + i * bin on. It is NaN unless all of
 * them are data. */
typedef struct {
    int64_t start[3], bin[3], size[3];
    float *at; /* dense; for its owner to free, after a failure too */
} spim_binned;

static inline int64_t spim_binned_count(const spim_binned *self)
{
    return self->size[0] * self->size[1] * self->size[2];
}

static inline int64_t spim_binned_index(const spim_binned *self, int64_t x, int64_t y, int64_t z)
{
    return (z * self->size[1] + y) * self->size[0] + x;
}

/* Sets `at`. The box may reach beyond the volume. */
spim_status spim_binned_read(spim_binned *self, spim_stack stack, spim_error *err);

/* A band-pass: smoothing against noise, less a local mean against shading. */
typedef struct {
    int smoothings[3]; /* by 1 2 1 */
    int radius[3];     /* of the mean; all 0 for none */
} spim_band;

/* One that leaves most of an overlap with these sides, in bins. */
spim_band spim_band_for(const int64_t sides[3], int most_smoothings);

static inline int spim_band_reach(const spim_band *band, int axis)
{
    return band->smoothings[axis] + band->radius[axis];
}

/* Gives the rest a mean of 0 and a mean square of 1, or makes it 0 if it is even. Whatever would
 * need a bin that is NaN, or beyond a face, becomes NaN. A border that was made up would differ
 * between two tiles, and pull their shift. */
spim_status spim_binned_filter(spim_binned *self, const spim_band *band, spim_error *err);

#endif
