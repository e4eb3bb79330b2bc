/* How channels' colours meet the background, upright or inverted. kernels/render/color.cl follows
 * it. */
#ifndef SPIM_SCENE_LOOK_H
#define SPIM_SCENE_LOOK_H

#include "scene/color.h"
#include "scene/scene.h"

/* Inverted, each channel is an ink: what the channels add up is the light that they absorb. */
typedef struct {
    float background[4]; /* alpha is 0 or 1; a transparent one has the colour that it suits */
    bool inverted;
} spim_look;

spim_look spim_look_of(const spim_scene *scene);

static inline double spim_luminance(const float rgb[3])
{
    return 0.2126 * rgb[0] + 0.7152 * rgb[1] + 0.0722 * rgb[2];
}

static inline bool spim_look_is_light(const spim_look *look)
{
    return spim_luminance(look->background) > 0.55;
}

/* What a colour adds to the channels' sum at a position from 0 to 1 in its window. Inverted, a tint
 * keeps its hue and a map runs backwards. */
void spim_look_sum_at(const spim_look *look, const spim_color *color, double position,
                      float rgb[3]);
/* The same for a map of depths, which keeps its order and its hues. */
void spim_look_depth_at(const spim_look *look, const spim_color *map, double position,
                        float rgb[3]);

/* Whether a colour hides the background even at the window's low end, as maps do. */
bool spim_look_is_solid(const spim_look *look, const spim_color *color);
/* Whether a ray below the window looks like one that found nothing. */
bool spim_look_hides_low_end(const spim_look *look, const spim_color *color);

/* The pixel that one channel makes of its sum, when it covers this much of the background. */
void spim_look_pixel(const spim_look *look, const float sum[3], double cover, float rgb[3]);

#endif
