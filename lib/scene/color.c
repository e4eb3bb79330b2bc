#include "scene/color.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

struct spim_color_map {
    const char *name;
    struct {
        double position;
        uint32_t rgb;
    } stops[8]; /* from 0 to 1 */
};

static const spim_color_map maps[] = {
    {"spectrum",
     {{0, 0xFF4030},
      {0.2, 0xFFA020},
      {0.38, 0xF0F040},
      {0.55, 0x40F080},
      {0.72, 0x20C8FF},
      {0.87, 0x4878FF},
      {1, 0xA050FF}}},
    {"hot", {{0, 0x000000}, {0.375, 0xFF0000}, {0.75, 0xFFFF00}, {1, 0xFFFFFF}}},
};

/* As in Fiji, a channel in gray runs up to white. */
static const struct {
    const char *name;
    uint32_t rgb;
} tints[] = {{"gray", 0xFFFFFF},   {"grey", 0xFFFFFF},    {"white", 0xFFFFFF},  {"black", 0x000000},
             {"red", 0xFF0000},    {"green", 0x00FF00},   {"blue", 0x0000FF},   {"cyan", 0x00FFFF},
             {"yellow", 0xFFFF00}, {"magenta", 0xFF00FF}, {"orange", 0xFF8000}, {"azure", 0x0080FF},
             {"purple", 0x8000FF}};

static void unpack(uint32_t packed, float rgb[3])
{
    for (int i = 0; i < 3; i++) rgb[i] = (float)(packed >> (16 - 8 * i) & 0xFF) / 255;
}

static bool parse_tint(const char *text, float rgb[3])
{
    if (text[0] == '#' && strlen(text) == 7 && strspn(text + 1, "0123456789abcdefABCDEF") == 6) {
        unpack((uint32_t)strtoul(text + 1, NULL, 16), rgb);
        return true;
    }
    for (int i = 0; i < SPIM_COUNT(tints); i++)
        if (spim_same_word(text, tints[i].name)) {
            unpack(tints[i].rgb, rgb);
            return true;
        }
    return false;
}

static spim_status fail_color(const char *text, bool for_channel, spim_error *err)
{
    const char *names[SPIM_COUNT(tints) + SPIM_COUNT(maps) + 2] = {"#rrggbb"};
    int count = 1;
    for (int i = 0; i < SPIM_COUNT(tints); i++) names[count++] = tints[i].name;
    for (int i = 0; for_channel && i < SPIM_COUNT(maps); i++) names[count++] = maps[i].name;
    if (!for_channel) names[count] = "transparent";
    return spim_fail(err, SPIM_ERR_ARGUMENT, "unknown colour '%s'%s", text,
                     spim_hint(text, names).text);
}

spim_status spim_channel_color_parse(const char *text, spim_color *color, spim_error *err)
{
    *color = (spim_color){0};
    if (parse_tint(text, color->rgb)) return SPIM_OK;
    for (int i = 0; i < SPIM_COUNT(maps); i++)
        if (spim_same_word(text, maps[i].name)) {
            color->map = &maps[i];
            spim_color_map_at(color->map, 1, color->rgb);
            return SPIM_OK;
        }
    return fail_color(text, true, err);
}

spim_status spim_background_parse(const char *text, float rgba[4], spim_error *err)
{
    memset(rgba, 0, 4 * sizeof *rgba);
    if (spim_same_word(text, "transparent")) return SPIM_OK;
    rgba[3] = 1;
    if (spim_same_word(text, "gray") || spim_same_word(text, "grey")) text = "#808080";
    return parse_tint(text, rgba) ? SPIM_OK : fail_color(text, false, err);
}

spim_color spim_default_color(int index, int count)
{
    static const uint32_t pair[] = {0x00FF00, 0xFF00FF};
    static const uint32_t more[] = {0x00FFFF, 0xFF00FF, 0xFFFF00, 0x3060FF,
                                    0xFF6000, 0xC0C0C0, 0x00A070, 0xFF90B0};
    spim_color color = {{1, 1, 1}, NULL};
    if (count > 1) unpack(count == 2 ? pair[index] : more[index % SPIM_COUNT(more)], color.rgb);
    return color;
}

const spim_color_map *spim_default_depth_map(void)
{
    return &maps[0];
}

void spim_color_map_at(const spim_color_map *map, double position, float rgb[3])
{
    int i = 0;
    while (map->stops[i + 1].position < position) i++;
    double from = map->stops[i].position,
           share = (position - from) / (map->stops[i + 1].position - from);
    float next[3];
    unpack(map->stops[i].rgb, rgb);
    unpack(map->stops[i + 1].rgb, next);
    for (int part = 0; part < 3; part++) rgb[part] += (float)share * (next[part] - rgb[part]);
}
