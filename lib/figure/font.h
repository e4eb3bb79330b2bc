/* Lines of UTF-8 text in DejaVu Sans, which is embedded in the library. */
#ifndef SPIM_FIGURE_FONT_H
#define SPIM_FIGURE_FONT_H

#include "base/log.h"
#include "figure/bitmap.h"

/* Written by figure/dependencies.cmake. */
extern const unsigned char spim_font_ttf[];
extern const size_t spim_font_ttf_bytes;

#define SPIM_CAP_HEIGHT 0.73 /* of capitals and digits, as a share of the size */

typedef struct spim_font spim_font;

typedef struct {
    double size; /* the em, in pixels */
    spim_ink ink, halo;
    double halo_width;
} spim_type;

/* A font keeps the glyphs that it has drawn, so one is best kept from frame to frame. */
spim_status spim_font_open(spim_font **out, spim_error *err);
void spim_font_close(spim_font *font);
/* What went wrong since the last call: a failure, or in the log a character that the font lacks. */
spim_status spim_font_report(spim_font *font, spim_logger *logger, spim_error *err);

double spim_font_width(spim_font *font, double size, const char *text, size_t bytes);
/* `start` is the left end of the baseline. */
void spim_font_draw(spim_font *font, spim_bitmap bitmap, const spim_type *type, spim_point start,
                    const char *text, size_t bytes);

#endif
