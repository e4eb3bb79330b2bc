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

struct spim_font {
    FT_Library library;
    FT_Face face;
    FT_Stroker stroker;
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
    spim_font_close(font, NULL, NULL);
    *out = NULL;
    return spim_fail_memory(err, "the font");
}

spim_status spim_font_close(spim_font *font, spim_logger *logger, spim_error *err)
{
    if (!font) return SPIM_OK;
    FT_Error failure = font->failure;
    if (font->missing)
        spim_log(logger, SPIM_LOG_WARNING,
                 "the font DejaVu Sans has no character U+%04X; a box stands in its place",
                 font->missing);
    FT_Stroker_Done(font->stroker);
    FT_Done_FreeType(font->library);
    free(font);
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

typedef struct {
    spim_bitmap bitmap;
    spim_ink ink;
    int64_t u, v; /* the glyph's origin; FreeType's y runs upwards from it */
} target;

static void draw_spans(int y, int count, const FT_Span *spans, void *user)
{
    const target *to = user;
    for (const FT_Span *span = spans; span < spans + count; span++)
        for (int x = span->x; x < span->x + span->len; x++)
            spim_bitmap_dab(to->bitmap, to->u + x, to->v - 1 - y, to->ink, span->coverage / 255.0);
}

static FT_Error draw_glyph(spim_font *font, FT_UInt index, double shift, bool as_halo, target *to)
{
    FT_Glyph glyph = NULL;
    FT_Error error = FT_Load_Glyph(font->face, index, FT_LOAD_NO_HINTING | FT_LOAD_NO_BITMAP);
    if (error || !font->face->glyph->outline.n_points) return error;
    error = FT_Get_Glyph(font->face->glyph, &glyph);
    if (!error && as_halo) error = FT_Glyph_Stroke(&glyph, font->stroker, true);
    if (!error) {
        FT_Outline *outline = &((FT_OutlineGlyph)glyph)->outline;
        FT_Outline_Translate(outline, lround(shift * SUBPIXELS), 0);
        FT_Raster_Params how = {.flags = FT_RASTER_FLAG_AA | FT_RASTER_FLAG_DIRECT,
                                .gray_spans = draw_spans,
                                .user = to};
        error = FT_Outline_Render(font->library, outline, &how);
    }
    FT_Done_Glyph(glyph);
    return error;
}

void spim_font_draw(spim_font *font, spim_bitmap bitmap, const spim_type *type, spim_point start,
                    const char *text, size_t bytes)
{
    if (font->failure || !(start.y > -type->size && start.y < bitmap.height + type->size)) return;
    font->failure = FT_Set_Char_Size(font->face, 0, lround(type->size * SUBPIXELS), 0, 0);
    FT_Stroker_Set(font->stroker, lround(type->halo_width * SUBPIXELS), FT_STROKER_LINECAP_ROUND,
                   FT_STROKER_LINEJOIN_ROUND, 0);
    /* All halos go first, so that none dims the letter before it. */
    for (int as_halo = 1; as_halo >= 0; as_halo--)
        for (cursor at = cursor_at(text, bytes); !font->failure && step(font, &at);) {
            double x = start.x + type->size * (double)at.place / font->face->units_per_EM;
            if (!(x > -2 * type->size && x < bitmap.width + type->size)) continue;
            target to = {bitmap, as_halo ? type->halo : type->ink, (int64_t)floor(x),
                         llround(start.y)};
            font->failure = draw_glyph(font, at.glyph, x - floor(x), as_halo, &to);
        }
}
