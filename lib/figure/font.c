#include "figure/font.h"

#include <ft2build.h>
#include <math.h>
#include <stdlib.h>
#include FT_ADVANCES_H
#include FT_FREETYPE_H
#include FT_OUTLINE_H
#include FT_STROKER_H

#include "base/unicode.h"

enum { SUBPIXELS = 64, REPLACEMENT_CHARACTER = 0xFFFD };
enum { KEPT_OUTLINES = 251, KEPT_BITMAPS = 4093, LARGEST_KEPT_SIZE = 128 * SUBPIXELS };

/* Lengths are in SUBPIXELS. */
typedef struct {
    long index, size, halo_width, shift;
} glyph_key;

typedef struct {
    glyph_key key;
    FT_Glyph glyph; /* NULL for an empty place */
} kept_glyph;

struct spim_font {
    FT_Library library;
    FT_Face face;
    FT_Stroker stroker;
    kept_glyph outlines[KEPT_OUTLINES], bitmaps[KEPT_BITMAPS];
    FT_Error failure;
    uint32_t missing; /* the first character without a glyph */
};

spim_status spim_font_open(spim_font **out, spim_error *err)
{
    spim_font *font = *out = calloc(1, sizeof *font);
    if (font && !FT_Init_FreeType(&font->library) &&
        !FT_New_Memory_Face(font->library, spim_font_ttf, (FT_Long)spim_font_ttf_bytes, 0,
                            &font->face) &&
        !FT_Stroker_New(font->library, &font->stroker))
        return SPIM_OK;
    spim_font_close(font);
    *out = NULL;
    return spim_fail_memory(err, "the font");
}

void spim_font_close(spim_font *font)
{
    if (!font) return;
    for (int i = 0; i < KEPT_OUTLINES; i++) FT_Done_Glyph(font->outlines[i].glyph);
    for (int i = 0; i < KEPT_BITMAPS; i++) FT_Done_Glyph(font->bitmaps[i].glyph);
    FT_Stroker_Done(font->stroker);
    FT_Done_FreeType(font->library);
    free(font);
}

spim_status spim_font_report(spim_font *font, spim_logger *logger, spim_error *err)
{
    const FT_Error failure = font->failure;
    if (font->missing)
        spim_log(logger, SPIM_LOG_WARNING,
                 "the font DejaVu Sans has no character U+%04X; a box stands in its place",
                 font->missing);
    font->failure = 0;
    font->missing = 0;
    if (!failure) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_MEMORY,
                     "FreeType cannot draw the overlays' text (error %d); lower --font-size",
                     failure);
}

/* Walks along a text, in the font's units. */
typedef struct {
    const char *next, *end;
    FT_UInt glyph;
    FT_Pos place, advance; /* of that glyph */
} cursor;

static uint32_t take_character(cursor *at)
{
    uint32_t code;
    const int bytes = spim_utf8_decode(at->next, &code);
    const bool is_valid = bytes && bytes <= at->end - at->next;
    at->next += is_valid ? bytes : 1;
    return !is_valid ? REPLACEMENT_CHARACTER : code < ' ' ? ' ' : code;
}

static cursor cursor_at(const char *text, size_t bytes)
{
    return (cursor){text, text + bytes};
}

static bool step(spim_font *font, cursor *at)
{
    at->place += at->advance;
    if (at->next == at->end) return false;
    uint32_t character = take_character(at);
    FT_UInt before = at->glyph;
    at->glyph = FT_Get_Char_Index(font->face, character);
    if (!at->glyph && !font->missing) font->missing = character;
    FT_Vector kerning;
    if (!FT_Get_Kerning(font->face, before, at->glyph, FT_KERNING_UNSCALED, &kerning))
        at->place += kerning.x;
    FT_Get_Advance(font->face, at->glyph, FT_LOAD_NO_SCALE, &at->advance);
    return true;
}

double spim_font_width(spim_font *font, double size, const char *text, size_t bytes)
{
    cursor at = cursor_at(text, bytes);
    while (step(font, &at)) continue;
    return size * (double)at.place / font->face->units_per_EM;
}

static FT_Error make_outline(spim_font *font, glyph_key key, FT_Glyph *glyph)
{
    FT_Error error = FT_Set_Char_Size(font->face, 0, key.size, 0, 0);
    if (!error)
        error =
            FT_Load_Glyph(font->face, (FT_UInt)key.index, FT_LOAD_NO_HINTING | FT_LOAD_NO_BITMAP);
    if (!error) error = FT_Get_Glyph(font->face->glyph, glyph);
    if (error || !key.halo_width || !font->face->glyph->outline.n_points) return error;
    FT_Stroker_Set(font->stroker, key.halo_width, FT_STROKER_LINECAP_ROUND,
                   FT_STROKER_LINEJOIN_ROUND, 0);
    return FT_Glyph_Stroke(glyph, font->stroker, true);
}

/* Makes a place that holds another glyph an empty one for this. */
static kept_glyph *place_for(kept_glyph *places, uint64_t count, glyph_key key)
{
    kept_glyph *place =
        &places[key.size > LARGEST_KEPT_SIZE ? 0 : spim_hash(0, &key, sizeof key) % count];
    if (memcmp(&place->key, &key, sizeof key) == 0) return place;
    FT_Done_Glyph(place->glyph);
    *place = (kept_glyph){key};
    return place;
}

static FT_Error make_bitmap(spim_font *font, glyph_key key, FT_Glyph *out)
{
    FT_Vector shift = {key.shift, 0};
    key.shift = 0;
    kept_glyph *outline = place_for(font->outlines, KEPT_OUTLINES, key);
    FT_Error error = outline->glyph ? 0 : make_outline(font, key, &outline->glyph);
    FT_Glyph glyph = outline->glyph;
    if (!error) error = FT_Glyph_To_Bitmap(&glyph, FT_RENDER_MODE_NORMAL, &shift, false);
    if (error) outline->key.size = 0;
    *out = error ? NULL : glyph;
    return error;
}

/* The origin is at (u, v), and FreeType's y runs upwards from it. */
static FT_Error draw_glyph(spim_font *font, glyph_key key, spim_bitmap bitmap, int64_t u, int64_t v,
                           const spim_ink *ink)
{
    kept_glyph *kept = place_for(font->bitmaps, KEPT_BITMAPS, key);
    const FT_Error error = kept->glyph ? 0 : make_bitmap(font, key, &kept->glyph);
    if (error) return error;
    const struct FT_BitmapGlyphRec_ *drawn = (FT_BitmapGlyph)kept->glyph;
    for (int64_t row = 0; row < drawn->bitmap.rows; row++)
        spim_bitmap_span(bitmap, u + drawn->left, v - drawn->top + row,
                         drawn->bitmap.buffer + row * drawn->bitmap.pitch, (int)drawn->bitmap.width,
                         ink);
    return 0;
}

void spim_font_draw(spim_font *font, spim_bitmap bitmap, const spim_type *type, spim_point start,
                    const char *text, size_t bytes)
{
    if (font->failure || !(start.y > -type->size && start.y < bitmap.height + type->size)) return;
    /* All halos go first, so that none dims the letter before it. */
    for (int as_halo = 1; as_halo >= 0; as_halo--)
        for (cursor at = cursor_at(text, bytes); !font->failure && step(font, &at);) {
            double x = start.x + type->size * (double)at.place / font->face->units_per_EM;
            if (!(x > -2 * type->size && x < bitmap.width + type->size)) continue;
            const double u = floor(x);
            const glyph_key key = {at.glyph, lround(type->size * SUBPIXELS),
                                   as_halo ? lround(type->halo_width * SUBPIXELS) : 0,
                                   lround((x - u) * SUBPIXELS)};
            font->failure = draw_glyph(font, key, bitmap, (int64_t)u, llround(start.y),
                                       as_halo ? &type->halo : &type->ink);
        }
}
