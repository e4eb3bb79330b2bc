#include "scene/contrast.h"

#include "math/foreground.h"

/* Places in a window, from 0 to 1. */
#define DIM 0.28     /* a specimen whose median lies below this is lifted, */
#define LIFTED 0.45  /* to here */
#define IN_FRONT 0.7 /* the median's place, where only the dimmer front of it shows */
#define BLACK (0.5 / 255)
#define FAINTEST 0.01
#define VISIBLE 0.125
#define NEARLY_BLACK 0.25 /* of a picture's brightest parts */

#define HAZE 0.25 /* of the way from the background to the outline */

enum { SATURATION_PROBES = 1 << 16 };

/* The camera's noise that was black stays so, as far as that takes only the faintest greys. */
static void lift(double window[2], double high)
{
    if (high >= window[1]) return;
    window[0] += fmin(BLACK * (window[1] - window[0]), FAINTEST * (high - window[0]));
    window[1] = high;
}

void spim_contrast_show_specimen(const spim_channel_desc *channel, spim_projection picture,
                                 double high_percentile, double window[2])
{
    const spim_foreground found =
        spim_foreground_of(picture.values, picture.width, picture.height, 1);
    /* What lies far below the camera's offset is a margin, or the blend into one. */
    if (window[0] < found.offset / 2 && found.offset > 0 && found.offset < window[1])
        window[0] = found.offset;
    /* Haze would hide what lies behind it. */
    if (channel->mode->shows_front && found.is_distinct && found.threshold < window[1])
        window[0] = fmax(window[0], found.background + HAZE * (found.threshold - found.background));
    const double rise = found.median - window[0];
    if (!found.is_distinct || !((float)found.median > (float)window[0])) return;
    if (found.stands_alone && found.median > high_percentile)
        window[1] = found.upper; /* it is so sparse that the percentile lay in the noise */
    if (channel->mode->shows_front)
        window[1] = fmin(window[1], window[0] + rise / IN_FRONT);
    else if (rise < DIM * (window[1] - window[0]))
        lift(window, fmax(window[0] + rise / LIFTED, found.upper));
}

static bool is_mostly_saturated(spim_projection picture, const double window[2])
{
    const int64_t count = picture.width * picture.height;
    const double visible = window[0] + VISIBLE * (window[1] - window[0]);
    int64_t seen = 0, saturated = 0;
    for (int64_t i = 0; i < count; i += count / SATURATION_PROBES | 1) {
        seen += picture.values[i] > visible;
        saturated += picture.values[i] > window[1];
    }
    return 2 * saturated > seen;
}

/* A window is saved for voxels. A mean or a minimum is dimmer, and needs a closer fit. */
static bool is_nearly_black(const spim_channel_desc *channel, double bright, const double window[2])
{
    const bool is_dimmer = channel->mode->window_from_film && !channel->mode->is_plane;
    return bright - window[0] < (is_dimmer ? 3 : 1) * NEARLY_BLACK * (window[1] - window[0]);
}

void spim_contrast_prefer_saved(const spim_channel_desc *channel, spim_projection picture,
                                double window[2])
{
    const double saved[2] = {channel->saved_window[0] - channel->offset,
                             channel->saved_window[1] - channel->offset};
    if (!channel->color_image && (float)saved[0] < (float)saved[1] &&
        !is_nearly_black(channel, window[1], saved) && !is_mostly_saturated(picture, saved))
        memcpy(window, saved, sizeof saved);
}

bool spim_contrast_is_saved(const spim_channel_desc *channel, const double window[2])
{
    return window[0] == channel->saved_window[0] - channel->offset &&
           window[1] == channel->saved_window[1] - channel->offset;
}

void spim_contrast_keep_hues(const spim_render_desc *desc, bool from_films, double (*windows)[2])
{
    double highs[SPIM_MAX_SHOWN];
    for (int c = 0; c < desc->data_count; c++) highs[c] = windows[c][1] + desc->channels[c].offset;
    for (int c = 0; c < desc->data_count; c++) {
        const spim_channel_desc *own = &desc->channels[c];
        if (!own->color_image || own->mode->window_from_film != from_films) continue;
        double shared[2] = {0, 0};
        for (int other = 0; other < desc->data_count; other++) {
            const spim_channel_desc *its = &desc->channels[other];
            if (its->color_image == own->color_image && its->mode == own->mode)
                shared[1] = fmax(shared[1], highs[other]);
        }
        if (!(shared[1] > 0)) continue;
        const double *saved = own->saved_window;
        if (saved[0] < saved[1] && !is_nearly_black(own, shared[1], saved) &&
            shared[1] < 2 * saved[1])
            memcpy(shared, saved, sizeof shared);
        for (int end = 0; end < 2; end++) windows[c][end] = shared[end] - own->offset;
    }
}
