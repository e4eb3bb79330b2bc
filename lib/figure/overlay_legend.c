/* Channel names and colour bars, at the top right. */
#include "figure/overlay.h"
#include "figure/units.h"

/* In ems. */
#define BAR_WIDTH 6.5
#define WIDEST_BAR 8.0 /* long numbers stretch it */
#define BAR_HEIGHT 0.55
#define NAME_ROW 1.2
#define NUMBERS_ROW 1.5

/* The legend grows downwards from the corner. */
typedef struct {
    spim_overlay *overlay;
    double right, top, width;
} legend;

/* NULL if names are not wanted. */
static const char *name_of(const spim_overlay *overlay, int channel)
{
    const spim_channel_desc *shown = &overlay->desc->channels[channel];
    const spim_value *names = &overlay->scene->values[SPIM_OPT_CHANNEL_NAMES];
    if (!names->count) return NULL;
    int64_t item = names->count == overlay->desc->data_count ? channel : shown->number;
    const char *name = names->atoms[item < names->count ? item : 0].word;
    if (spim_same_word(name, "false")) return NULL;
    const spim_instance *first = &overlay->desc->instances[shown->first];
    return spim_same_word(name, "true") ? first->source->channels[first->region.channel].name
                                        : name;
}

/* At a position from 0 to 1 along the channel's bar. */
static spim_ink ink_at(const spim_overlay *overlay, const spim_channel_desc *shown, double position)
{
    /* A lit volume keeps its colours on an inverted background. */
    spim_look own = overlay->desc->look;
    own.inverted &= !shown->mode->shares_ray;
    const spim_look *look = &own;
    spim_ink ink = {.alpha = 1};
    float sum[3];
    double cover = 1;
    if (shown->mode->shows == SPIM_SHOWS_SURFACE) {
        memcpy(ink.rgb, shown->color.rgb, sizeof ink.rgb);
        return ink;
    }
    if (shown->mode->shows == SPIM_SHOWS_DEPTH) {
        spim_look_depth_at(look, spim_channel_map(shown), position, sum);
    } else {
        position = pow(position, shown->gamma);
        spim_look_sum_at(look, &shown->color, position, sum);
        if (!spim_look_is_solid(look, &shown->color)) cover = position;
    }
    spim_look_pixel(look, sum, cover, ink.rgb);
    return ink;
}

/* The channel's hue, moved towards the overlay's ink until it stands out from the background. */
static spim_ink name_ink(const spim_overlay *overlay, const spim_channel_desc *shown)
{
    if (shown->mode->shows == SPIM_SHOWS_DEPTH || shown->color.map || shown->is_labels)
        return overlay->ink;
    spim_ink ink = ink_at(overlay, shown, 1);
    bool on_dark = overlay->ink.rgb[0] == 1;
    double distance = fabs(spim_luminance(ink.rgb) - overlay->ink.rgb[0]);
    float kept = (float)fmin((on_dark ? 0.8 : 0.45) / fmax(distance, 1e-6), 1);
    for (int part = 0; part < 3; part++)
        ink.rgb[part] = kept * ink.rgb[part] + (1 - kept) * overlay->ink.rgb[part];
    return ink;
}

static void draw_name(legend *self, const spim_channel_desc *shown, const char *name)
{
    spim_ink ink = name_ink(self->overlay, shown);
    spim_label label = {name, {self->right, self->top}, {1, 0}, 1, &ink};
    spim_label_draw(self->overlay, label);
    self->width = fmax(self->width, self->right - spim_label_area(self->overlay, label).low.x);
    self->top += NAME_ROW * self->overlay->em;
}

/* What stands under the left and the right end of a channel's bar. */
static void name_ends(const spim_overlay *overlay, int channel, spim_phrase ends[2])
{
    const spim_channel_desc *shown = &overlay->desc->channels[channel];
    double range[2] = {overlay->windows[2 * (size_t)channel],
                       overlay->windows[2 * (size_t)channel + 1]};
    spim_length_unit unit = {"", 1};
    if (shown->mode->shows == SPIM_SHOWS_DEPTH) {
        spim_painted_depths(overlay->desc, range);
        unit = spim_length_unit_for((range[1] - range[0]) / 2, overlay->desc->world.calibrated);
    }
    double width = (range[1] - range[0]) / unit.size;
    bool is_surface = shown->mode->shows == SPIM_SHOWS_SURFACE;
    if (is_surface)
        range[1] = isnan(shown->iso) ? range[0] + width / 2 : shown->iso + shown->offset;
    ends[0] = is_surface ? (spim_phrase){""} : spim_value_phrase(range[0] / unit.size, width);
    spim_format(ends[1].text, sizeof ends[1].text, "%s%s%s%s", is_surface ? "≥ " : "",
                spim_value_phrase(range[1] / unit.size, width).text, *unit.name ? " " : "",
                unit.name);
}

static void draw_strip(spim_overlay *overlay, const spim_channel_desc *shown, spim_area bar)
{
    double line = round(spim_overlay_line_width(overlay)), width = bar.high.x - bar.low.x;
    spim_ink frame = overlay->ink;
    frame.alpha = 0.7F;
    spim_bitmap_rectangle(overlay->bitmap, spim_area_grow(bar, line), frame);
    for (int i = 0; i < (int)width; i++) {
        spim_area column = {{bar.low.x + i, bar.low.y}, {bar.low.x + i + 1, bar.high.y}};
        spim_bitmap_rectangle(overlay->bitmap, column, ink_at(overlay, shown, i / (width - 1)));
    }
    spim_overlay_take(overlay, bar);
}

static void draw_bar(legend *self, int channel)
{
    spim_overlay *overlay = self->overlay;
    double em = overlay->em, width = 0.8 * em;
    spim_phrase ends[2];
    name_ends(overlay, channel, ends);
    for (int i = 0; i < 2; i++)
        width += spim_font_width(overlay->font, SPIM_SMALL_TYPE * em, ends[i].text,
                                 strlen(ends[i].text));
    double most = overlay->has_view ? overlay->bitmap.width / 3.0 : INFINITY;
    width = round(fmax(width, fmin(BAR_WIDTH * em, most)));

    spim_area bar = {{self->right - width, round(self->top)},
                     {self->right, round(self->top) + round(BAR_HEIGHT * em)}};
    draw_strip(overlay, &overlay->desc->channels[channel], bar);
    for (int i = 0; i < 2; i++)
        spim_label_draw(overlay, (spim_label){ends[i].text,
                                              {i ? bar.high.x : bar.low.x, bar.high.y + 0.35 * em},
                                              {i, 0},
                                              SPIM_SMALL_TYPE});
    self->width = fmax(self->width, width);
    self->top = bar.high.y + NUMBERS_ROW * em;
}

bool spim_legend_fits(const spim_render_desc *desc, double em, const int size[2])
{
    return size[0] >= (BAR_WIDTH + 2 * SPIM_MARGIN) * em &&
           size[1] >= (SPIM_MARGIN + desc->data_count * (NAME_ROW + BAR_HEIGHT + NUMBERS_ROW)) * em;
}

/* Beside the channels' own panels, the merge needs no bars. */
static bool has_bar(const spim_overlay *overlay, int channel)
{
    return spim_scene_number(overlay->scene, SPIM_OPT_COLOR_BAR, 0) != 0 &&
           !overlay->desc->channels[channel].is_labels &&
           (overlay->desc->only_channel >= 0 || overlay->desc->data_count == 1 ||
            spim_scene_number(overlay->scene, SPIM_OPT_PANELS, 0) != SPIM_PANELS_CHANNELS);
}

spim_point spim_legend_size(spim_overlay *overlay)
{
    const double em = overlay->em;
    spim_point size = {0};
    for (int c = 0; c < overlay->desc->data_count; c++) {
        if (!spim_channel_is_painted(overlay->desc, c)) continue;
        const char *name = name_of(overlay, c);
        if (name)
            size =
                (spim_point){fmax(size.x, spim_font_width(overlay->font, em, name, strlen(name))),
                             size.y + NAME_ROW * em};
        if (has_bar(overlay, c))
            size = (spim_point){fmax(size.x, WIDEST_BAR * em),
                                size.y + (BAR_HEIGHT + NUMBERS_ROW) * em + 1};
    }
    return size.x > 0 ? spim_point_move(size, SPIM_MARGIN * em, (spim_point){1, 1}) : size;
}

double spim_overlay_legend(spim_overlay *overlay)
{
    double margin = SPIM_MARGIN * overlay->em;
    legend self = {overlay, round(overlay->bitmap.width - margin), margin, 0};
    for (int c = 0; c < overlay->desc->data_count && self.top < overlay->bitmap.height; c++) {
        const spim_channel_desc *shown = &overlay->desc->channels[c];
        if (!spim_channel_is_painted(overlay->desc, c)) continue;
        const char *name = name_of(overlay, c);
        if (name) draw_name(&self, shown, name);
        if (has_bar(overlay, c)) draw_bar(&self, c);
    }
    return self.width > 0 ? self.width + margin : 0;
}
