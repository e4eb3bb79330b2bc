/* Strokes are sorted into bands of rows, and a band's into square tiles. A tile keeps the nearest
 * surface for each of 8 samples a pixel, which are one vector, and is lit at the end. */
#include "figure/marking.h"

#include <stdlib.h>

#include "figure/strokes.h"
#include "os/thread.h"

enum { SAMPLES = 8, TILE = 32, TILE_ROW = TILE * SAMPLES, ITEMS_AT_ONCE = 1 << 14 };
enum { LEAST_IN_A_DRAFT = 1 << 15 }; /* strokes; so few take no time to speak of */
enum { AHEAD = 12 }; /* items whose memory is on its way; waiting for it took most of the time */

#define NORMAL_ONE 16000.0F
#define NORMAL_ZERO (NORMAL_ONE + 0.5F)

/* Unlike fminf and fmaxf, these become single instructions. NaN gives the second. */
static inline float lesser(float a, float b)
{
    return a < b ? a : b;
}

static inline float greater(float a, float b)
{
    return a > b ? a : b;
}

static inline float within(float value, float low, float high)
{
    return lesser(greater(value, low), high);
}

/* ---- Sorting ---- */

typedef struct {
    int first, stop;
} span;

/* The pixels from `first` to `stop` that lie within `reach` of the way from a to b. */
static inline span span_of(float a, float b, float reach, int first, int stop)
{
    return (span){(int)within(lesser(a, b) - reach, (float)first, (float)stop),
                  (int)within(greater(a, b) + reach + 1, (float)first, (float)stop)};
}

static inline span rows_of(const spim_stroke *stroke, float aspect, int first, int stop)
{
    const float per_y = 1 / aspect;
    return span_of(stroke->from.y * per_y, stroke->to.y * per_y,
                   greater(stroke->from.radius, stroke->to.radius) * per_y, first, stop);
}

/* Those that it touches between two heights. */
static inline span columns_of(const spim_stroke *stroke, float top, float bottom, int first,
                              int stop)
{
    const spim_stroke_end *from = &stroke->from, *to = &stroke->to;
    const float reach = greater(from->radius, to->radius), rise = to->y - from->y;
    if (fabsf(rise) < 1) return span_of(from->x, to->x, reach, first, stop);
    const float one = within((top - reach - from->y) / rise, 0, 1),
                other = within((bottom + reach - from->y) / rise, 0, 1);
    return span_of(from->x + one * (to->x - from->x), from->x + other * (to->x - from->x), reach,
                   first, stop);
}

typedef struct {
    uint16_t first, stop;
} tile_span;

static tile_span tiles_of(span pixels)
{
    if (pixels.first >= pixels.stop) return (tile_span){0};
    return (tile_span){(uint16_t)(pixels.first / TILE), (uint16_t)((pixels.stop - 1) / TILE + 1)};
}

/* Bin b holds items[starts[b]] up to items[starts[b + 1]], in their order. */
typedef struct {
    int64_t starts[SPIM_MAX_PICTURE_SIDE / TILE + 2];
    int32_t *items;
} bins;

static spim_status sort_into(bins *self, int bin_count, const tile_span *spans, int64_t count,
                             spim_error *err)
{
    int64_t *starts = memset(self->starts, 0, (size_t)(bin_count + 2) * sizeof *starts);
    for (int64_t i = 0; i < count; i++)
        for (int bin = spans[i].first; bin < spans[i].stop; bin++) starts[bin + 2]++;
    for (int bin = 0; bin < bin_count; bin++) starts[bin + 2] += starts[bin + 1];
    self->items = malloc((size_t)starts[bin_count + 1] * sizeof *self->items + 1);
    if (!self->items) return spim_fail_memory(err, "drawing the annotations");
    for (int64_t i = 0; i < count; i++)
        for (int bin = spans[i].first; bin < spans[i].stop; bin++)
            self->items[starts[bin + 1]++] = (int32_t)i;
    return SPIM_OK;
}

/* ---- A tile ---- */

typedef struct {
    spim_rect rect;
    float aspect;
    float x[TILE_ROW], y[TILE_ROW]; /* of a row's samples, from its corner */
    float depth[TILE][TILE_ROW];
    int32_t normal[TILE][TILE_ROW]; /* right and down, each from 0 to twice NORMAL_ONE */
    int32_t color[TILE][TILE_ROW];
    bins tiles; /* of the band */
} tile;

/* Kept a loop, so that it becomes one step of vectors. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `i` is declared */
#define EACH_SAMPLE(i, column)                                                               \
    _Pragma("GCC unroll 1") for (int64_t i = SAMPLES * (int64_t)(column), end = i + SAMPLES; \
                                 i < end; i++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* No two share a row, a column or a diagonal of the pixel. */
static void place_samples(tile *self, float aspect)
{
    static const int rows[SAMPLES] = {3, 6, 0, 7, 4, 1, 5, 2};
    self->aspect = aspect;
    for (int i = 0; i < TILE_ROW; i++) {
        self->x[i] = ((float)i + 0.5F) / SAMPLES;
        self->y[i] = ((float)rows[i % SAMPLES] + 0.5F) / SAMPLES * aspect;
    }
}

/* Has a sample show a ball, if that is nearer. `ball` has its place from the sample. */
static inline void cover(tile *self, int row, int64_t i, spim_stroke_end ball, int32_t color)
{
    const float square = ball.radius * ball.radius - ball.x * ball.x - ball.y * ball.y;
    const float depth = ball.depth - sqrtf(greater(square, 0)) * ball.pixel;
    const float per_radius = -NORMAL_ONE / ball.radius;
    const int32_t shows = -((square > 0) & (depth < self->depth[row][i]));
    const int32_t normal = (int32_t)within(ball.x * per_radius + NORMAL_ZERO, 0, 2 * NORMAL_ONE) |
                           (int32_t)within(ball.y * per_radius + NORMAL_ZERO, 0, 2 * NORMAL_ONE)
                               << 16;
    /* Stores under a mask are several times as slow on some processors. */
    self->depth[row][i] = lesser(square > 0 ? depth : INFINITY, self->depth[row][i]);
    self->normal[row][i] ^= (self->normal[row][i] ^ normal) & shows;
    self->color[row][i] ^= (self->color[row][i] ^ color) & shows;
}

SPIM_WIDE_LOOP static void draw_ball(tile *self, const spim_stroke *stroke)
{
    const int *start = self->rect.start, *size = self->rect.size;
    const spim_stroke_end ball = stroke->from;
    const int32_t color = stroke->color;
    const float x = ball.x - (float)start[0];
    const span rows = rows_of(stroke, self->aspect, start[1], start[1] + size[1]),
               columns = span_of(x, x, ball.radius, 0, size[0]);
    for (int v = rows.first; v < rows.stop; v++) {
        const float y = ball.y - (float)v * self->aspect;

        for (int u = columns.first; u < columns.stop; u++) EACH_SAMPLE(i, u)
        cover(
            self, v - start[1], i,
            (spim_stroke_end){x - self->x[i], y - self->y[i], ball.radius, ball.depth, ball.pixel},
            color);
    }
}

/* A tube is all the balls along its way. Of those that cover a sample, the one that comes nearest
 * lies before the sample's foot on the axis, by how steeply the tube runs into the depth. */
SPIM_WIDE_LOOP static void draw_tube(tile *self, const spim_stroke *stroke)
{
    const int *start = self->rect.start, *size = self->rect.size;
    const spim_stroke_end from = stroke->from, to = stroke->to;
    const int32_t color = stroke->color;
    const float across = to.x - from.x + 1e-3F, down = to.y - from.y, x = from.x - (float)start[0];
    const float per_length = 1 / greater(hypotf(across, down), 1e-6F);
    const float steep =
        sinf(atanf(2 * (to.depth - from.depth) / (to.pixel + from.pixel) * per_length));
    const span rows = rows_of(stroke, self->aspect, start[1], start[1] + size[1]);
    for (int v = rows.first; v < rows.stop; v++) {
        const float top = (float)v * self->aspect;
        const span columns =
            columns_of(stroke, top, top + self->aspect, start[0], start[0] + size[0]);

        for (int u = columns.first; u < columns.stop; u++) EACH_SAMPLE(i, u - start[0])
            {
                const float right = self->x[i] - x, below = self->y[i] + top - from.y;
                const float along = (right * across + below * down) * per_length,
                            beside = (right * down - below * across) * per_length;
                const float radius =
                    from.radius + within(along * per_length, 0, 1) * (to.radius - from.radius);
                const float height = sqrtf(greater(radius * radius - beside * beside, 0));
                const float share = within((along - steep * height) * per_length, 0, 1);
                /* In perspective, the farther half of the way looks shorter. */
                const float deep =
                    share * from.pixel / (to.pixel + share * (from.pixel - to.pixel));
                cover(self, v - start[1], i,
                      (spim_stroke_end){share * across - right, share * down - below,
                                        from.radius + share * (to.radius - from.radius),
                                        from.depth + deep * (to.depth - from.depth),
                                        from.pixel + deep * (to.pixel - from.pixel)},
                      color);
            }
    }
}

/* Along the camera's right, down and forward. */
typedef struct {
    float key[3], halfway[3]; /* towards the light, and between that and the camera */
} lamp;

/* That of a lit volume, or else that of iso-surfaces. */
static lamp lamp_of(const spim_render_desc *desc)
{
    spim_vec key = {{-0.45, -0.55, -0.7036}};
    for (int c = 0; c < desc->channel_count; c++)
        if (desc->channels[c].mode->shares_ray) key = desc->lighting.key;
    const spim_vec sum = spim_vec_sub(key, (spim_vec){{0, 0, 1}});
    lamp own;
    for (int axis = 0; axis < 3; axis++) {
        own.key[axis] = (float)key.at[axis];
        own.halfway[axis] = (float)(sum.at[axis] / fmax(spim_vec_length(sum), 0.1));
    }
    return own;
}

/* The shade is light, so that a small ball keeps its colour. This turns a row's normals into the
 * light that is scattered, and the light that is mirrored. */
SPIM_WIDE_LOOP static void light_row(const tile *self, int row, lamp by, float *restrict matt,
                                     float *restrict gloss)
{
    for (int i = 0; i < TILE_ROW; i++) {
        const float right = (float)(self->normal[row][i] & 0xFFFF) * (1 / NORMAL_ONE) - 1,
                    down = (float)(self->normal[row][i] >> 16) * (1 / NORMAL_ONE) - 1,
                    front = sqrtf(greater(1 - right * right - down * down, 0));
        const float key = greater(by.key[0] * right + by.key[1] * down - by.key[2] * front, 0);
        const float facing = by.halfway[0] * right + by.halfway[1] * down - by.halfway[2] * front;
        const float spot = greater(1 - 6.5F * (1 - facing), 0),
                    shine = (spot * spot) * (spot * spot);
        matt[i] = 0.34F + 0.44F * key + 0.26F * front;
        gloss[i] = 0.3F * shine;
    }
}

static float share_shown(const spim_veil *veil, size_t pixel, float depth)
{
    if (veil->wall && depth > veil->wall[pixel]) return 0;
    if (!veil->near || !(depth > veil->near[pixel])) return 1;
    const float near = veil->near[pixel], far = veil->far[pixel], left = 1 - veil->opacity[pixel];
    return depth >= far ? left : powf(left, (depth - near) / (far - near));
}

static void paint_row(const tile *self, int row, lamp by, const spim_veil *veil, spim_bitmap bitmap)
{
    float matt[TILE_ROW], gloss[TILE_ROW];
    light_row(self, row, by, matt, gloss);
    for (int column = 0; column < self->rect.size[0]; column++) {
        const int u = self->rect.start[0] + column, v = self->rect.start[1] + row;
        spim_ink ink = {.alpha = 1};
        float sum = 0;
        for (int i = column * SAMPLES; i < (column + 1) * SAMPLES; i++) {
            if (self->depth[row][i] == INFINITY) continue;
            const float share = share_shown(veil, (size_t)v * (size_t)bitmap.width + (size_t)u,
                                            self->depth[row][i]);
            sum += share;
            for (int part = 0; part < 3; part++)
                ink.rgb[part] +=
                    share * (gloss[i] + matt[i] * (1.0F / 255) *
                                            (float)(self->color[row][i] >> 8 * part & 255));
        }
        if (sum == 0) continue;
        for (int part = 0; part < 3; part++) ink.rgb[part] = lesser(ink.rgb[part] / sum, 1);
        spim_bitmap_span(bitmap, u, v, &(uint8_t){(uint8_t)(sum * UINT8_MAX / SAMPLES + 0.5F)}, 1,
                         &ink);
    }
}

/* ---- A panel ---- */

typedef struct {
    spim_projection projection;
    lamp lamp;
    spim_veil veil;
    spim_bitmap bitmap;
    tile_span *spans; /* of each item, the bands */
    bins bands;
} drawing;

static spim_status find_bands(void *user, int64_t batch, void *scratch, spim_error *err)
{
    (void)scratch, (void)err;
    const drawing *self = user;
    const int64_t stop =
        spim_min((batch + 1) * ITEMS_AT_ONCE, self->projection.annotations->item_count);
    for (int64_t item = batch * ITEMS_AT_ONCE; item < stop; item++) {
        spim_stroke stroke;
        span rows = {0};
        if (spim_stroke_of(&self->projection, item, &stroke))
            rows = rows_of(&stroke, (float)self->projection.aspect, 0, self->bitmap.height);
        self->spans[item] = tiles_of(rows);
    }
    return SPIM_OK;
}

/* A draft gets faster by having fewer pixels, so it keeps no more strokes than those. Steps of the
 * golden ratio pick them, which no order of a table's rows can beat against. */
static void thin_out(tile_span *spans, int64_t count, spim_bitmap bitmap)
{
    const int64_t most = spim_max((int64_t)bitmap.width * bitmap.height, LEAST_IN_A_DRAFT);
    int64_t shown = 0;
    for (int64_t i = 0; i < count; i++) shown += spans[i].stop > 0;
    for (int64_t i = 0; i < count && shown > most; i++)
        if ((i * 2654435769 & UINT32_MAX) > (most << 32) / shown) spans[i] = (tile_span){0};
}

static void draw_tile(const drawing *self, tile *own, const spim_stroke *strokes, int index)
{
    const bins *tiles = &own->tiles;
    if (tiles->starts[index] == tiles->starts[index + 1]) return;
    own->rect.start[0] = index * TILE;
    own->rect.size[0] = (int)spim_min(TILE, self->bitmap.width - index * TILE);
    for (int row = 0; row < TILE; row++)
        for (int i = 0; i < TILE_ROW; i++) own->depth[row][i] = INFINITY;
    for (int64_t i = tiles->starts[index], stop = tiles->starts[index + 1]; i < stop; i++) {
        const spim_stroke *coming = &strokes[tiles->items[spim_min(i + AHEAD, stop - 1)]];
        __builtin_prefetch(coming);
        __builtin_prefetch(&coming->is_ball);
        const spim_stroke *stroke = &strokes[tiles->items[i]];
        (stroke->is_ball ? draw_ball : draw_tube)(own, stroke);
    }
    for (int row = 0; row < own->rect.size[1]; row++)
        paint_row(own, row, self->lamp, &self->veil, self->bitmap);
}

/* Projecting a stroke again costs less than the memory to keep all. */
static spim_status draw_band(void *user, int64_t band, void *scratch, spim_error *err)
{
    const drawing *self = user;
    const int32_t *items = self->bands.items + self->bands.starts[band];
    const int64_t count = self->bands.starts[band + 1] - self->bands.starts[band];
    if (!count) return SPIM_OK;
    spim_stroke *strokes = malloc((size_t)count * (sizeof *strokes + sizeof(tile_span)));
    if (!strokes) return spim_fail_memory(err, "drawing the annotations");
    tile_span *spans = (tile_span *)(strokes + count);

    tile *own = scratch;
    const int top = (int)band * TILE, tiles = (int)spim_ceil_div(self->bitmap.width, TILE);
    own->rect = (spim_rect){{0, top}, {0, (int)spim_min(TILE, self->bitmap.height - top)}};
    place_samples(own, (float)self->projection.aspect);
    memset(own->normal, 0, sizeof own->normal);
    memset(own->color, 0, sizeof own->color);
    for (int64_t i = 0; i < count; i++) {
        spim_stroke_expect(&self->projection, items[spim_min(i + AHEAD, count - 1)]);
        spim_stroke_of(&self->projection, items[i], &strokes[i]);
        spans[i] = tiles_of(columns_of(&strokes[i], (float)top * own->aspect,
                                       (float)(top + TILE) * own->aspect, 0, self->bitmap.width));
    }
    const spim_status status = sort_into(&own->tiles, tiles, spans, count, err);
    for (int index = 0; index < tiles && !status; index++) draw_tile(self, own, strokes, index);
    free(own->tiles.items);
    free(strokes);
    return status;
}

spim_status spim_annotations_draw(const spim_annotations *annotations, const spim_render_desc *desc,
                                  int samples, bool is_draft, spim_veil veil, spim_bitmap bitmap,
                                  spim_progress progress, spim_error *err)
{
    const int64_t count = annotations->item_count;
    if (!count) return SPIM_OK;
    drawing self = {.lamp = lamp_of(desc), .veil = veil, .bitmap = bitmap};
    if (!spim_projection_make(annotations, desc, samples, &self.projection)) return SPIM_OK;
    self.spans = malloc((size_t)count * sizeof *self.spans);
    if (!self.spans) return spim_fail_memory(err, "drawing the annotations");

    const int bands = (int)spim_ceil_div(bitmap.height, TILE);
    const spim_loop finding = {spim_ceil_div(count, ITEMS_AT_ONCE), 0, find_bands, &self},
                    painting = {bands, sizeof(tile), draw_band, &self};
    spim_status status = spim_loop_run(&finding, spim_progress_share(progress, 0, 2), err);
    if (!status && is_draft) thin_out(self.spans, count, bitmap);
    if (!status) status = sort_into(&self.bands, bands, self.spans, count, err);
    free(self.spans);
    if (!status) status = spim_loop_run(&painting, spim_progress_share(progress, 1, 2), err);
    free(self.bands.items);
    return status;
}
