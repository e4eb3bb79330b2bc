/* A light volume: for each of a few hundred thousand cells, how much of the key light and of the
 * ambient light gets there. It is worked out on the host, from the lit channels' lattices. */
#ifndef SPIM_VOLUME_LIGHT_H
#define SPIM_VOLUME_LIGHT_H

#include "volume/lattice.h"

/* What casts the shadows. All is borrowed. */
typedef struct {
    const spim_render_desc *desc;
    const spim_channel_desc *lead; /* of the channels that share a ray */
    const spim_lattice *lattices;  /* for each channel, as are the windows */
    double (*windows)[2];
    spim_affine world_from_lattice;
} spim_matter;

/* Starts zeroed. */
typedef struct {
    uint64_t matter_key, key; /* hashes of what decided the ambient light, and all */
    int64_t size[3];          /* with a clear cell on each side */
    spim_affine world_from_cell;
    double cell_side;    /* about, in the world */
    float *thickness;    /* optical, over that length */
    float *passed;       /* scratch */
    uint8_t (*cells)[2]; /* the key light and the ambient light */
} spim_light;

/* The most memory that the cells of a description's light take. */
uint64_t spim_light_bytes(const spim_render_desc *desc, int channel);
/* Works out again what has changed. `key` points to the key light, in the world. */
spim_status spim_light_update(spim_light *light, const spim_matter *matter, spim_vec key,
                              spim_error *err);
void spim_light_clear(spim_light *light);

#endif
