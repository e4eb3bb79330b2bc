/* A scene applied to its open sources: which voxels are shown, where in the world, and how. */
#ifndef SPIM_SCENE_LAYOUT_H
#define SPIM_SCENE_LAYOUT_H

#include "scene/color.h"
#include "scene/placement.h"

/* One series of one channel of the picture. */
typedef struct {
    spim_source *source; /* held */
    uint64_t version;    /* of the source, when the layout was made */
    spim_region region;  /* its box is the crop, and may be empty */
    spim_affine world_from_voxel;
    int64_t number; /* counted across all inputs; -1 for the option `labels` */
    bool is_labels, is_skewed, nearest;
    spim_mode mode;
    spim_atom window[2];
    spim_color color;
    double offset;        /* subtracted from the voxels, and so from `window` and `iso` */
    spim_vec voxel_steps; /* a voxel's sides, in voxels of the full resolution */
    double gamma;
    double iso;     /* NaN: the middle of the window */
    double density; /* K of attenuated or blend */
} spim_shown;

typedef struct {
    /* `count` channels, one series after the other. The last may be that of the option `labels`,
     * which the `data_count` channels of a frame leave out. */
    spim_shown *channels;
    int count, data_count, series;
    spim_world world;
    spim_source **inputs; /* held; those of the first series, whether shown or not */
    int input_count;
} spim_layout;

/* The layout needs clearing after a failure too. */
spim_status spim_layout_build(const spim_scene *scene, const spim_sources *sources,
                              spim_layout *layout, spim_error *err);
void spim_layout_clear(spim_layout *layout);

/* The layout's entries: its channels times its series. */
static inline int spim_layout_pieces(const spim_layout *layout)
{
    return layout->count * layout->series;
}

/* A source for each set of files that it reads: the inputs, then the labels. NULL past the last. */
const spim_source *spim_layout_source(const spim_layout *layout, int index);

/* One channel of the first series, whether it is shown or not. Its source is borrowed, and it has
 * only its place and its voxels filled in. */
spim_status spim_layout_find(const spim_scene *scene, const spim_sources *sources,
                             const spim_world *world, int64_t number, spim_shown *shown,
                             spim_error *err);

/* The modes that keep a ray's largest or smallest sample, and promise to lose no spot. */
static inline bool spim_mode_is_extreme(spim_mode mode)
{
    return mode == SPIM_MODE_MAX || mode == SPIM_MODE_DEPTH || mode == SPIM_MODE_MIN;
}

/* The modes in which the window decides how much light gets through. */
static inline bool spim_mode_absorbs(spim_mode mode)
{
    return mode == SPIM_MODE_BLEND || mode == SPIM_MODE_ATTENUATED;
}

/* The modes whose automatic window comes from their own result, not from the volume. */
static inline bool spim_mode_windows_itself(spim_mode mode)
{
    return mode == SPIM_MODE_MEAN || mode == SPIM_MODE_SUM || mode == SPIM_MODE_MIN ||
           mode == SPIM_MODE_SLICE;
}

static inline bool spim_window_is_given(const spim_shown *shown)
{
    return shown->window[0].kind == SPIM_ATOM_NUMBER && shown->window[1].kind == SPIM_ATOM_NUMBER;
}

#endif
