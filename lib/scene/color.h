/* Colours by name or number, and colour maps. */
#ifndef SPIM_SCENE_COLOR_H
#define SPIM_SCENE_COLOR_H

#include "base/error.h"

enum { SPIM_LUT_ENTRIES = 256 };

typedef struct spim_color_map spim_color_map;

typedef struct {
    float rgb[3];              /* from 0 to 1; of a map, its top end */
    const spim_color_map *map; /* NULL for a tint */
    const char *word;          /* what it was parsed from, borrowed; NULL for a default */
    bool hidden;               /* "none": the channel is cast but not painted */
    int lut_entries;           /* of a map from a file; else 0 */
    uint8_t lut[3][SPIM_LUT_ENTRIES];
} spim_color;

bool spim_color_names_file(const char *text);
/* Reads the file, if `text` names one. */
spim_status spim_channel_color_parse(const char *text, spim_color *color, spim_error *err);
spim_status spim_background_parse(const char *text, float rgba[4], spim_error *err);

/* The index-th of `count` colours that people with red-green blindness can tell apart too. */
spim_color spim_default_color(int index, int count);
const spim_color *spim_default_depth_map(void);

/* What a channel in this colour shows at a position from 0 to 1 in its window. */
void spim_color_at(const spim_color *color, double position, float rgb[3]);

/* color_lut.c: fills in `lut` from one of ImageJ's lookup tables, binary or text. */
spim_status spim_color_read_lut(const char *path, spim_color *color, spim_error *err);

#endif
