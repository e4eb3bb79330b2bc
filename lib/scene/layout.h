/* A scene applied to its open sources: which voxels are shown, where in the world, and how. */
#ifndef SPIM_SCENE_LAYOUT_H
#define SPIM_SCENE_LAYOUT_H

#include "base/log.h"
#include "scene/color.h"
#include "scene/scene.h"
#include "source/source.h"

/* A scene's open sources. */
typedef struct {
    spim_source **at; /* input i of the s-th series on show is at[s * input_count + i] */
    int series;
    spim_source *labels; /* or NULL */
} spim_sources;

/* One channel of the picture. */
typedef struct {
    spim_source *source; /* borrowed */
    spim_region region;  /* its box is the crop */
    spim_affine world_from_voxel;
    spim_mode mode;
    spim_atom window[2];
    spim_color color;
    double gamma;
    double iso;     /* NaN: the middle of the window */
    double density; /* K of attenuated or blend */
} spim_shown;

typedef struct {
    spim_shown *channels;
    int count;
    spim_bounds whole, cropped; /* the world boxes around all inputs */
    double finest_pixel;        /* the smallest dx or dy */
    bool calibrated;
} spim_layout;

/* `sources` has one for each input of the scene. The layout needs clearing after a failure too. */
spim_status spim_layout_build(const spim_scene *scene, spim_source *const *sources,
                              spim_layout *layout, spim_error *err);
void spim_layout_clear(spim_layout *layout);

/* Says what the layout assumes: voxel sizes that are not stated, and a crop that ends early. */
void spim_layout_explain(const spim_scene *scene, spim_source *const *sources, spim_logger *logger);

/* The modes that keep a ray's largest or smallest sample, and promise to lose no spot. */
static inline bool spim_mode_is_extreme(spim_mode mode)
{
    return mode == SPIM_MODE_MAX || mode == SPIM_MODE_DEPTH || mode == SPIM_MODE_MIN;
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
