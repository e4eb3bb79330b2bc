/* The red, green and blue samples of a colour camera, each of which is a channel. */
#ifndef SPIM_FORMATS_SAMPLES_H
#define SPIM_FORMATS_SAMPLES_H

#include "base/text.h"
#include "source/source.h"

/* `color` is 0 for red, 1 for green and 2 for blue. `of` tells several such images apart, or is
 * NULL. */
static inline void spim_source_name_sample(spim_source *source, int64_t channel, const char *of,
                                           int color)
{
    static const char *const colors[] = {"red", "green", "blue"};
    spim_phrase name;
    spim_format(name.text, sizeof name.text, "%.100s %s", of ? of : "", colors[color]);
    spim_source_set_name(source, channel, spim_trim(name.text));
    spim_source_set_color(source, channel, 0xFF0000U >> 8 * color);
}

#endif
