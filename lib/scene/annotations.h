/* Annotations: a scene's points, tracks and traces, with their place in the world and their look.
 */
#ifndef SPIM_SCENE_ANNOTATIONS_H
#define SPIM_SCENE_ANNOTATIONS_H

#include "formats/marks/marks.h"
#include "scene/desc.h"

/* The last shade is that of a mark without a value or a group. */
enum { SPIM_SHADES = 256, SPIM_NO_SHADE = SPIM_SHADES };

typedef enum { SPIM_SHADE_ALIKE, SPIM_SHADE_BY_GROUP, SPIM_SHADE_BY_VALUE } spim_shading;

typedef struct {
    spim_marks *marks; /* held; NULL if the scene has none of this kind */
    spim_affine world_from_mark;
    double ball_radius, line_radius; /* in the world */
    double radius_unit;              /* of the marks' own radii, which add to both */
    double now, since;               /* balls show at the first; lines from the second to it */

    spim_shading shading;
    double range[2]; /* the values of the first and the last shade */
    spim_color color;
    int32_t shades[SPIM_SHADES + 1]; /* 0xBBGGRR */
} spim_annotation;

/* Starts zeroed. */
typedef struct {
    spim_annotation of[SPIM_MARK_KINDS];
    int64_t item_count;      /* of all their marks and links */
    spim_half_space crop[6]; /* what it keeps */
    int crop_count;
} spim_annotations;

/* What was read for the last scene. Starts zeroed. */
typedef struct {
    struct {
        uint64_t key;           /* a hash of what was asked for */
        spim_held_table *table; /* held, so that its address stands for it */
        spim_marks *marks;      /* held */
    } of[SPIM_MARK_KINDS];
} spim_marks_cache;

/* `desc` was built from the scene and the sources. They need clearing after a failure too. */
spim_status spim_annotations_build(const spim_scene *scene, const spim_sources *sources,
                                   const spim_render_desc *desc, spim_marks_cache *cache,
                                   spim_logger *logger, spim_progress progress,
                                   spim_annotations *all, spim_error *err);
void spim_annotations_clear(spim_annotations *all);
void spim_marks_cache_clear(spim_marks_cache *cache);

#endif
