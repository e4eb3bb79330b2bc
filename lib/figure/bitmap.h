/* Anti-aliased drawing on a frame's pixels. Pixel (u, v) spans [u, u + 1) and [v, v + 1). */
#ifndef SPIM_FIGURE_BITMAP_H
#define SPIM_FIGURE_BITMAP_H

#include "base/log.h"
#include "math/geometry.h"

/* RGBA pixels with straight alpha, borrowed. Whatever is drawn outside it is left out. */
typedef struct {
    char *pixels;
    size_t row_bytes;
    int width, height, bits;
} spim_bitmap;

typedef struct {
    double x, y;
} spim_point;

typedef struct {
    spim_point low, high;
} spim_area;

typedef struct {
    float rgb[3], alpha;
    /* If not NULL, the ink lies behind the specimen: it shows only on pixels near this colour. */
    const float *ground;
} spim_ink;

static inline spim_point spim_point_move(spim_point start, double amount, spim_point step)
{
    return (spim_point){start.x + amount * step.x, start.y + amount * step.y};
}

static inline spim_area spim_area_grow(spim_area area, double by)
{
    return (spim_area){{area.low.x - by, area.low.y - by}, {area.high.x + by, area.high.y + by}};
}

/* The caller frees its pixels. */
spim_status spim_bitmap_create(int width, int height, int bits, spim_bitmap *bitmap,
                               spim_error *err);
spim_bitmap spim_bitmap_part(spim_bitmap bitmap, spim_rect rect);
void spim_bitmap_fill(spim_bitmap bitmap, const float rgba[4]);
/* `from` is a whole number of times as wide and high; each pixel becomes the mean of its block. */
spim_status spim_bitmap_shrink_from(spim_bitmap bitmap, spim_bitmap from, spim_progress progress,
                                    spim_error *err);

/* Inks `count` pixels of a row from u on, each as far as `cover` says, from 0 to 255. */
void spim_bitmap_span(spim_bitmap bitmap, int64_t u, int64_t v, const uint8_t *cover, int count,
                      const spim_ink *ink);
void spim_bitmap_rectangle(spim_bitmap bitmap, spim_area area, spim_ink ink);
/* With round ends. */
void spim_bitmap_line(spim_bitmap bitmap, spim_point from, spim_point to, double width,
                      spim_ink ink);
void spim_bitmap_triangle(spim_bitmap bitmap, const spim_point corners[3], spim_ink ink);

#endif
