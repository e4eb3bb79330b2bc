/* A lattice: a channel's voxels at regular strides, on the host. It tells the specimen from its
 * background, and where it casts shadows. It is the same whether the voxels are resident or stream.
 */
#ifndef SPIM_VOLUME_LATTICE_H
#define SPIM_VOLUME_LATTICE_H

#include "scene/desc.h"
#include "volume/volume.h"

/* Starts zeroed. */
typedef struct {
    uint64_t key;               /* its owner's; 0 unless it is complete */
    int64_t size[3], stride[3]; /* the stride counts a volume's blocks */
    float *values;              /* NaN where there is no data */
} spim_lattice;

static inline size_t spim_lattice_points(const spim_lattice *lattice)
{
    return (size_t)(lattice->size[0] * lattice->size[1] * lattice->size[2]);
}

/* Sizes it for an instance that is reduced by its own `factors`. It is then empty. */
spim_status spim_lattice_begin(spim_lattice *lattice, const spim_instance *instance,
                               const int64_t factors[3], spim_error *err);
/* Fills in the points that a volume holds, which is all or a brick of the instance. `scratch` is
 * any buffer of eight floats or more. */
spim_status spim_lattice_add(spim_lattice *lattice, const spim_instance *instance,
                             const spim_volume *volume, spim_memory *scratch, spim_error *err);
void spim_lattice_clear(spim_lattice *lattice);

/* From the indices of its points. */
spim_affine spim_world_from_lattice(const spim_lattice *lattice, const spim_instance *instance,
                                    const int64_t factors[3]);

#endif
