#include "scene/look.h"

#define LIGHTEST_INK 0.46 /* luminance */

static float largest(const float rgb[3])
{
    return fmaxf(fmaxf(rgb[0], rgb[1]), rgb[2]);
}

spim_look spim_look_of(const spim_scene *scene)
{
    spim_look look = {.inverted = spim_scene_number(scene, SPIM_OPT_INVERT, 0) != 0};
    spim_background_parse(spim_scene_text(scene, SPIM_OPT_BACKGROUND), look.background, NULL);
    if (look.inverted && largest(look.background) == 0)
        for (int part = 0; part < 3; part++) look.background[part] = 1;
    return look;
}

/* The light that is absorbed by an ink of the same hue and the opposite lightness. Pure green or
 * yellow would hardly show on white, so such inks are darker. */
static void to_ink(float rgb[3])
{
    float shift = 1 - largest(rgb) - fminf(fminf(rgb[0], rgb[1]), rgb[2]), ink[3];
    for (int part = 0; part < 3; part++) ink[part] = rgb[part] + shift;
    float kept = (float)(LIGHTEST_INK / fmax(spim_luminance(ink), LIGHTEST_INK));
    for (int part = 0; part < 3; part++) rgb[part] = 1 - kept * ink[part];
}

void spim_look_sum_at(const spim_look *look, const spim_color *color, double position, float rgb[3])
{
    spim_color_at(color, !look->inverted ? position : color->map ? 1 - position : 1, rgb);
    if (!look->inverted) return;
    if (!color->map) to_ink(rgb);
    for (int part = 0; part < 3; part++)
        rgb[part] = color->map ? 1 - rgb[part] : (float)position * rgb[part];
}

void spim_look_depth_at(const spim_look *look, const spim_color *map, double position, float rgb[3])
{
    spim_color_at(map, position, rgb);
    if (look->inverted) to_ink(rgb);
}

bool spim_look_is_solid(const spim_look *look, const spim_color *color)
{
    float bottom[3];
    spim_look_sum_at(look, color, 0, bottom);
    return color->map && (look->background[3] != 0 || largest(bottom) > 0.1F);
}

bool spim_look_hides_low_end(const spim_look *look, const spim_color *color)
{
    float bottom[3], pixel[3];
    spim_look_sum_at(look, color, 0, bottom);
    spim_look_pixel(look, bottom, spim_look_is_solid(look, color), pixel);
    return pixel[0] == look->background[0] && pixel[1] == look->background[1] &&
           pixel[2] == look->background[2] && largest(bottom) == 0;
}

void spim_look_pixel(const spim_look *look, const float sum[3], double cover, float rgb[3])
{
    float hidden = fmaxf((float)cover, largest(sum));
    for (int part = 0; part < 3; part++)
        rgb[part] = (look->inverted ? hidden - sum[part] : sum[part]) +
                    (1 - hidden) * look->background[part];
}
