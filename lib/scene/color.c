#include "scene/color.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "os/path.h"
#include "spimray/scene.h"

enum { TOP = 255 };

struct spim_color_map {
    const char *name;
    struct {
        float position; /* from 0 to TOP */
        uint32_t rgb;
    } stops[16];
};

/* After the first two, these are least-squares fits to published maps: viridis, magma and inferno
 * by van der Walt, Smith and Firing, within 2 levels of 255; turbo by Mikhailov, within 4; and
 * ImageJ's fire and ice by Rasband, within 4 and 6. */
/* clang-format off */
static const spim_color_map maps[] = {
    {"spectrum", {
        {0, 0xFF4030}, {51, 0xFFA020}, {97, 0xF0F040}, {140, 0x40F080},
        {184, 0x20C8FF}, {222, 0x4878FF}, {255, 0xA050FF}}},
    {"hot", {{0, 0x000000}, {95.625F, 0xFF0000}, {191.25F, 0xFFFF00}, {255, 0xFFFFFF}}},
    {"viridis", {
        {0, 0x440154}, {18, 0x491B6E}, {35, 0x47317E}, {53, 0x404689},
        {76, 0x345F8E}, {113, 0x25838F}, {137, 0x1E998B}, {150, 0x20A586},
        {162, 0x2AB07F}, {175, 0x3CBC75}, {191, 0x5BC963}, {209, 0x86D54A},
        {235, 0xCAE11E}, {242, 0xDDE318}, {248, 0xECE51A}, {255, 0xFDE725}}},
    {"magma", {
        {0, 0x000004}, {11, 0x050517}, {30, 0x1A1141}, {44, 0x2F1164},
        {54, 0x400F74}, {66, 0x54137D}, {86, 0x732082}, {111, 0x9B2E80},
        {133, 0xBF3977}, {152, 0xDD4869}, {166, 0xEE595E}, {179, 0xF7705B},
        {192, 0xFC8961}, {208, 0xFEA771}, {229, 0xFECD90}, {255, 0xFCFDBF}}},
    {"inferno", {
        {0, 0x000004}, {12, 0x06051A}, {29, 0x1C0D43}, {42, 0x32095F},
        {55, 0x490B6B}, {75, 0x69176F}, {100, 0x902569}, {125, 0xB83458},
        {149, 0xD94B3F}, {171, 0xEF6A24}, {194, 0xFB9206}, {203, 0xFCA308},
        {217, 0xFBBE22}, {232, 0xF5DB4B}, {245, 0xF0F37D}, {255, 0xFCFFA4}}},
    {"turbo", {
        {0, 0x30123B}, {15, 0x403EA0}, {29, 0x4664DC}, {43, 0x4787FD},
        {55, 0x39A6FE}, {73, 0x1AD0D6}, {85, 0x18E5B7}, {97, 0x33F594},
        {120, 0x8CFF49}, {134, 0xB5F933}, {154, 0xE5DC38}, {171, 0xFDB93A},
        {190, 0xFE8423}, {211, 0xE8480A}, {233, 0xBE1F01}, {255, 0x7A0403}}},
    {"fire", {
        {0, 0x000000}, {8, 0x00003D}, {16, 0x010060}, {32, 0x3100A5},
        {48, 0x6200DC}, {56, 0x7A00E4}, {67, 0x9A00C8}, {98, 0xC60056},
        {120, 0xE43805}, {135, 0xFB6300}, {149, 0xFF7F00}, {208, 0xFFE900},
        {217, 0xFFFB2A}, {240, 0xFFFFDF}, {248, 0xFFFFFF}, {255, 0xFFFFFF}}},
    {"ice", {
        {0, 0x009C8C}, {22, 0x00B6A4}, {40, 0x00C4B0}, {49, 0x13C1D3},
        {65, 0x31AAEA}, {72, 0x31A4E2}, {91, 0x7875F9}, {112, 0xB850FC},
        {130, 0xDD5FF1}, {153, 0xFC5EDC}, {170, 0xFA5AB0}, {191, 0xFA407D},
        {217, 0xFA235E}, {231, 0xFC0244}, {241, 0xEF0319}, {255, 0xE6001B}}},
};
/* clang-format on */

static const spim_color_map map_of_file = {.name = "FILE.lut"};

/* As in Fiji, a channel in gray runs up to white. The first few are other spellings of it. */
enum { SPELLINGS = 2 };
static const struct {
    const char *name;
    uint32_t rgb;
} tints[] = {{"white", 0xFFFFFF},  {"grey", 0xFFFFFF},    {"gray", 0xFFFFFF},   {"black", 0x000000},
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
    const char *names[SPIM_COUNT(tints) + SPIM_COUNT(maps) + 4] = {"#rrggbb"};
    int count = 1;
    for (int i = 0; i < SPIM_COUNT(tints); i++) names[count++] = tints[i].name;
    for (int i = 0; for_channel && i < SPIM_COUNT(maps); i++) names[count++] = maps[i].name;
    if (for_channel) names[count++] = map_of_file.name;
    names[count] = for_channel ? "none" : "transparent";
    return spim_fail(err, SPIM_ERR_ARGUMENT, "unknown colour '%s'%s", text,
                     spim_hint(text, names).text);
}

bool spim_color_names_file(const char *text)
{
    return spim_same_word(spim_path_extension(text), ".lut");
}

spim_status spim_channel_color_parse(const char *text, spim_color *color, spim_error *err)
{
    *color = (spim_color){.word = text, .hidden = spim_same_word(text, "none")};
    if (color->hidden || parse_tint(text, color->rgb)) return SPIM_OK;
    for (int i = 0; i < SPIM_COUNT(maps); i++)
        if (spim_same_word(text, maps[i].name)) color->map = &maps[i];
    if (spim_color_names_file(text)) {
        SPIM_TRY(spim_color_read_lut(text, color, err));
        color->map = &map_of_file;
    }
    if (!color->map) return fail_color(text, true, err);
    spim_color_at(color, 1, color->rgb);
    return SPIM_OK;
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
    spim_color color = {.rgb = {1, 1, 1}};
    if (count > 1) unpack(count == 2 ? pair[index] : more[index % SPIM_COUNT(more)], color.rgb);
    return color;
}

const spim_color *spim_default_depth_map(void)
{
    static const spim_color spectrum = {.map = &maps[0]};
    return &spectrum;
}

static void between_stops(const spim_color_map *map, float position, float rgb[3])
{
    int i = 0;
    while (map->stops[i + 1].position < position) i++;
    float from = map->stops[i].position,
          share = (position - from) / (map->stops[i + 1].position - from), next[3];
    unpack(map->stops[i].rgb, rgb);
    unpack(map->stops[i + 1].rgb, next);
    for (int part = 0; part < 3; part++) rgb[part] += share * (next[part] - rgb[part]);
}

static void between_entries(const spim_color *color, double position, float rgb[3])
{
    position *= color->lut_entries - 1;
    int64_t entry = spim_min((int64_t)position, color->lut_entries - 2);
    for (int part = 0; part < 3; part++) {
        const uint8_t *pair = &color->lut[part][entry];
        rgb[part] = (float)((pair[0] + (position - (double)entry) * (pair[1] - pair[0])) / TOP);
    }
}

void spim_color_at(const spim_color *color, double position, float rgb[3])
{
    if (color->lut_entries)
        between_entries(color, position, rgb);
    else if (color->map)
        between_stops(color->map, (float)(position * TOP), rgb);
    else
        for (int part = 0; part < 3; part++) rgb[part] = (float)position * color->rgb[part];
}

const char *spim_color_name(int index)
{
    if (index < 0 || index >= SPIM_COUNT(tints) - SPELLINGS + SPIM_COUNT(maps)) return NULL;
    index += SPELLINGS;
    return index < SPIM_COUNT(tints) ? tints[index].name : maps[index - SPIM_COUNT(tints)].name;
}

spim_status spim_color_sample(const char *color, float *rgb, size_t count, spim_error *err)
{
    SPIM_REQUIRE(color, err);
    SPIM_REQUIRE(rgb, err);
    spim_color parsed;
    SPIM_TRY(spim_channel_color_parse(color, &parsed, err));
    for (size_t i = 0; i < count; i++)
        spim_color_at(&parsed, count > 1 ? (double)i / (double)(count - 1) : 1, rgb + 3 * i);
    return SPIM_OK;
}
