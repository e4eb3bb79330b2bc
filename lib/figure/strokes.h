/* Annotations as one panel's camera sees them: balls, and tubes with round ends. */
#ifndef SPIM_FIGURE_STROKES_H
#define SPIM_FIGURE_STROKES_H

#include "scene/annotations.h"

/* Lengths count the width of a pixel, so row v of the picture lies at y = v * aspect. */
typedef struct {
    float x, y, radius;
    float depth;
    float pixel; /* a pixel's width in the world, at that depth */
} spim_stroke_end;

typedef struct {
    spim_stroke_end from, to; /* the same for a ball */
    int32_t color;            /* as in spim_annotation */
    bool is_ball;
} spim_stroke;

/* Points are projected to (u w, v w, w) in perspective, where w is the depth from the eye, and
 * otherwise to (u, v, depth). */
typedef struct {
    const spim_annotations *annotations;
    const spim_camera *camera;
    spim_affine projected_from_mark[SPIM_MARK_KINDS];
    spim_half_space cuts[SPIM_MAX_CUTS + 9]; /* what is kept of projected points */
    int cut_count;
    double pitch;  /* a pixel's width; in perspective, at w = 1 */
    double aspect; /* its height in widths */
    double least_radius;
} spim_projection;

/* The camera has `samples` pixels for each of the figure's. False if it sees nothing. */
bool spim_projection_make(const spim_annotations *annotations, const spim_render_desc *desc,
                          int samples, spim_projection *self);

/* Items count the marks of each kind, and then its links. False if that one is not shown. */
bool spim_stroke_of(const spim_projection *self, int64_t item, spim_stroke *stroke);

/* Asks for an item's memory ahead of that. */
void spim_stroke_expect(const spim_projection *self, int64_t item);

#endif
