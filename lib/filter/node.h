/* A step is a small graph of nodes. A node gives any box of its volume as a tile on the device, and
 * pulls what it needs for that, halo and all, from its inputs. */
#ifndef SPIM_FILTER_NODE_H
#define SPIM_FILTER_NODE_H

#include "compute/launch.h"
#include "filter/runs.h"
#include "kernels/filter/filter_job.h"
#include "source/boxes.h"

typedef struct spim_node spim_node;
typedef struct spim_run spim_run;

/* A box of voxels on the device. It may be part of a larger one. */
typedef struct {
    spim_memory *memory;
    tile_place place;
    spim_box box;
    spim_dtype dtype;
    int slot; /* in the run's arena, counted from 1; 0 for memory that lies elsewhere */
} spim_tile;

/* What a node has learnt from a whole channel. */
typedef struct spim_facts {
    struct spim_facts *next;
    int64_t channel;
    uint64_t stamp;
    double numbers[2];
    spim_runs runs;
} spim_facts;

typedef enum { SPIM_INTENSITIES, SPIM_MASK, SPIM_LABELS } spim_content;

struct spim_node {
    /* The box lies inside the volume. The caller drops the tile. */
    spim_tile (*compute)(spim_run *run, const spim_node *node, spim_box box);
    spim_node *input, *other; /* what `compute` pulls from; either may be NULL */
    spim_dtype dtype;
    spim_content content;
    int64_t size[3];
    spim_padding padding; /* borrowed; see filter/padding.h */
    /* NULL, unless the node must see a whole channel before it can compute. */
    void (*study)(spim_run *run, const spim_node *node, spim_facts *facts);
    const void *state;

    const char *title; /* of its step, for messages; NULL before the first step */
    bool is_result;    /* of a step, and so worth keeping */
    spim_node *older;  /* the one that its step made before it */

    /* These change during a run. */
    spim_facts *facts; /* those of the run's channel come first */
    spim_tile kept;    /* the whole volume, if it has memory */
    spim_node *next_kept;
    uint64_t last_walk, last_keeping;
};

static inline spim_box spim_node_box(const spim_node *node)
{
    return (spim_box){.stop = {node->size[0], node->size[1], node->size[2]}};
}

/* Whether a type has more digits than a float. */
static inline bool spim_dtype_is_wide(spim_dtype dtype)
{
    return spim_dtype_size(dtype) >= 4 && dtype != SPIM_DTYPE_FLOAT32;
}

/* The type in which voxels of a type are computed with. */
static inline spim_dtype spim_real_type(spim_dtype dtype)
{
    return spim_dtype_is_wide(dtype) ? SPIM_DTYPE_FLOAT64 : SPIM_DTYPE_FLOAT32;
}

static inline bool spim_dtype_is_float(spim_dtype dtype)
{
    return dtype == SPIM_DTYPE_FLOAT32 || dtype == SPIM_DTYPE_FLOAT64;
}

#endif
