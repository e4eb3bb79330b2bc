/* A stitching's inside. stitch_tiles.c opens the tiles, stitch_links.c pairs and measures them,
 * stitch.c solves and tells, and stitch_files.c writes. */
#ifndef SPIM_JOB_STITCHING_H
#define SPIM_JOB_STITCHING_H

#include "registration/solve.h"
#include "scene/inputs.h"
#include "spimray/stitch.h"

typedef struct {
    spim_vec given; /* its shift in the caller's scene */
    spim_phrase name;
    spim_stitch_tile told;
} spim_stitched_tile;

struct spim_stitching {
    spim_context *ctx; /* held */
    spim_stitch_params params;
    /* The caller's, but with all tiles as series. Its tile-shifts are first where they start, and
     * in the end where they lie. */
    spim_scene *scene;
    bool were_inputs;                    /* the tiles, in the caller's scene */
    bool is_other_input;                 /* than the caller's: the files of that folder */
    spim_source *firsts[SPIM_MAX_SHOWN]; /* held; each input's first series */
    spim_inputs inputs;
    bool *chosen; /* for each channel of each input */

    spim_stitched_tile *tiles;
    int64_t count;
    spim_link *links; /* in voxels of the first tile */
    spim_stitch_link *told_links;
    int64_t link_count, link_capacity;
};

/* Opens the tiles, and registers nothing. The same scene and params give the same tiles in any
 * process. The caller destroys *out after a failure too. */
spim_status spim_stitching_open(spim_context *ctx, const spim_scene *scene,
                                const spim_stitch_params *params, spim_stitching **out,
                                spim_error *err);
spim_status spim_stitching_register(spim_stitching *self, spim_error *err);

static inline const spim_source *spim_stitching_source(const spim_stitching *self, int64_t tile,
                                                       int input)
{
    return self->inputs.shown.at[tile * self->scene->input_count + input];
}

/* Of a tile's first input, time point and channel. */
static inline spim_affine spim_stitching_map(const spim_stitching *self, int64_t tile)
{
    return spim_placement(self->scene, &self->inputs.shown, (int)tile * self->scene->input_count, 0,
                          0);
}

/* Adds a way to each tile's shift. */
spim_status spim_stitching_move(spim_stitching *self, const spim_vec *ways, spim_error *err);

/* Adds links that are yet to be measured. At first they are those of tiles that lie side by side,
 * and of corners where nothing else ties two tiles. A second call adds the other corners. */
spim_status spim_stitching_pair(spim_stitching *self, spim_error *err);

/* Sets `measured` in each link from its `from` and `to`, and changes nothing else. A link depends
 * on no other, and is plain data. So any process that has opened the same stitching can measure any
 * share of them. */
spim_status spim_stitching_measure(const spim_stitching *self, spim_link *links, int64_t count,
                                   spim_progress progress, spim_error *err);

#endif
