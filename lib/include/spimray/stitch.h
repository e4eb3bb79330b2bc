/* Stitching: finding where the tiles of a mosaic truly lie, by translation.
 *
 * A scene's tiles are the series of its input, or else its inputs. A link is the overlap of two
 * tiles. Each link is measured by itself, so a team (team.h) can share them out. */
#ifndef SPIMRAY_STITCH_H
#define SPIMRAY_STITCH_H

#include "scene.h"

typedef struct spim_stitching spim_stitching;

typedef struct {
    size_t struct_size;
    spim_progress_fn progress;
    void *progress_user;
    /* Where the tiles start: row by row in so many columns, rows and layers, of which the last two
     * may be 0 for 1. All 0: where the scene has them. */
    int64_t grid[3];
    double overlap[3]; /* of a grid, as a fraction of a tile's side; 0 is 0.1 */
    int64_t snake;     /* not 0: every other row of a grid runs backwards */
    /* The voxels by which two neighbours may be off. 0: a third of a tile's side, but no more than
     * 64 or a sixteenth of it. */
    int64_t max_shift;
} spim_stitch_params;
#define SPIM_STITCH_PARAMS(...) SPIM_PARAMS(spim_stitch_params, __VA_ARGS__)

/* Tiles and links are owned by the stitching; new fields go last. */
typedef struct {
    const char *name;
    double shift_um[3];    /* from where the scene had it; 0 for the first */
    double position_um[3]; /* of the outer corner of its voxel 0, in the scene, after that shift */
    bool is_registered;    /* otherwise it only follows its neighbours */
} spim_stitch_tile;

typedef enum {
    SPIM_LINK_USED,
    SPIM_LINK_USED_IN_PLANE, /* for x and y; the overlap does not tell z */
    SPIM_LINK_CONTRADICTED,  /* by the other links */
    SPIM_LINK_AMBIGUOUS,     /* several shifts fit */
    SPIM_LINK_UNMATCHED      /* none does */
} spim_link_state;

typedef struct {
    int64_t tiles[2];
    /* How the second must move against the first, from where they started. NaN without a match, as
     * is the residual: the voxels by which their final places differ from that. */
    double shift_um[3];
    double correlation, residual;
    spim_link_state state;
} spim_stitch_link;

/* Registers the tiles on the scene's "channels" and "time", by default on any that show something.
 * It goes by the scene's reading options, voxel size, deskew and shifts, and the filters that take
 * each tile. A warning names the tiles that cannot be registered. */
SPIM_API spim_status spim_stitch(spim_context *ctx, const spim_scene *scene,
                                 const spim_stitch_params *params, spim_stitching **out,
                                 spim_error *err);
SPIM_API void spim_stitching_destroy(spim_stitching *stitching);

/* NULL past the last. */
SPIM_API const spim_stitch_tile *spim_stitching_tile(const spim_stitching *stitching,
                                                     int64_t index);
SPIM_API const spim_stitch_link *spim_stitching_link(const spim_stitching *stitching,
                                                     int64_t index);

/* Makes a scene with the same inputs show the tiles in their places. It sets "tile-shifts" and
 * "series", and for a CZI "dataset"; or "translate" if the tiles are the inputs. */
SPIM_API spim_status spim_stitching_apply(const spim_stitching *stitching, spim_scene *scene,
                                          spim_error *err);

/* The tiles in their places as one volume, after the scene's filters. It copies no voxel. */
SPIM_API spim_status spim_stitching_fuse(const spim_stitching *stitching, spim_source **out,
                                         spim_error *err);

/* Paths to write; NULL for an output that is not wanted. None may be something that is read. */
typedef struct {
    size_t struct_size;
    /* The positions, as .txt (Fiji's TileConfiguration) or .xml (BigDataViewer); or the fused
     * volume, in any format of spim_source_save. */
    const char *result;
    const char *report; /* JSON, with the tiles and links */
    spim_progress_fn progress;
    void *progress_user;
    int64_t overwrite; /* not 0: a result of the same kind that has the name may be replaced */
    const char *ome_zarr_version;
    int64_t resume; /* as in spim_save_params */
} spim_stitch_outputs;
#define SPIM_STITCH_OUTPUTS(...) SPIM_PARAMS(spim_stitch_outputs, __VA_ARGS__)

SPIM_API spim_status spim_stitching_save(const spim_stitching *stitching,
                                         const spim_stitch_outputs *outputs, spim_error *err);

/* Stitches and saves, but first checks that the outputs can be written. `out` may be NULL. */
SPIM_API spim_status spim_stitch_to_files(spim_context *ctx, const spim_scene *scene,
                                          const spim_stitch_params *params,
                                          const spim_stitch_outputs *outputs, spim_stitching **out,
                                          spim_error *err);

#endif
