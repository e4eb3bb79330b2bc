/* The text and the time stamp, at the top left. */
#include <inttypes.h>

#include "figure/overlay.h"
#include "figure/units.h"

/* In ems. */
#define LINE_SPACING 1.3
#define STAMP_WIDTH 7.0
#define NARROWEST_TEXT 16.0 /* that is wrapped */
enum { LONGEST_LINE = 1024 };

static void draw_line(spim_overlay *overlay, const char *text, double *top)
{
    spim_label_draw(overlay, (spim_label){text, {SPIM_MARGIN * overlay->em, *top}, .size = 1});
    *top += LINE_SPACING * overlay->em;
}

/* Takes whole words while they fit, and at least one. */
static size_t line_length(spim_overlay *overlay, const char *text, double width)
{
    size_t length = strcspn(text, " \n");
    while (text[length] == ' ' && length < LONGEST_LINE) {
        size_t longer = length + 1 + strcspn(text + length + 1, " \n");
        if (spim_font_width(overlay->font, overlay->em, text, longer) > width) break;
        length = longer;
    }
    return length;
}

static void draw_text(spim_overlay *overlay, const char *text, double width, double *top)
{
    while (*text && *top < overlay->bitmap.height) {
        char line[LONGEST_LINE];
        size_t length = line_length(overlay, text, width);
        spim_format(line, sizeof line, "%.*s", (int)length, text);
        draw_line(overlay, line, top);
        text += length + (text[length] != '\0');
    }
}

static spim_phrase time_of(const spim_overlay *overlay)
{
    const spim_clock clock = spim_clock_of(overlay->scene, overlay->desc);
    if (clock.step <= 1e9 && clock.now >= 0 && clock.now <= 1e18) return spim_time_phrase(clock);

    spim_log(
        overlay->logger, SPIM_LOG_NOTE,
        "no time interval is known, so the stamp counts time points (--time-interval sets it)");
    spim_phrase phrase;
    spim_format(phrase.text, sizeof phrase.text, "t = %" PRId64,
                (int64_t)spim_scene_number(overlay->scene, SPIM_OPT_TIME, 0));
    return phrase;
}

spim_point spim_caption_size(spim_overlay *overlay, double width)
{
    const double em = overlay->em;
    spim_point size = {0};
    if (spim_scene_number(overlay->scene, SPIM_OPT_TIME_STAMP, 0) != 0)
        size = (spim_point){STAMP_WIDTH * em, LINE_SPACING * em};
    const char *text = spim_scene_text(overlay->scene, SPIM_OPT_TEXT);
    while (text && *text) {
        const size_t length = line_length(overlay, text, fmax(width, NARROWEST_TEXT * em));
        size.x = fmax(size.x, spim_font_width(overlay->font, em, text, length));
        size.y += LINE_SPACING * em;
        text += length + (text[length] != '\0');
    }
    if (size.y > 0) size.y += SPIM_MARGIN * em;
    return size;
}

void spim_overlay_caption(spim_overlay *overlay, double width)
{
    double top = SPIM_MARGIN * overlay->em;
    const char *text = spim_scene_text(overlay->scene, SPIM_OPT_TEXT);
    if (text) draw_text(overlay, text, width, &top);
    if (spim_scene_number(overlay->scene, SPIM_OPT_TIME_STAMP, 0) != 0)
        draw_line(overlay, time_of(overlay).text, &top);
}
