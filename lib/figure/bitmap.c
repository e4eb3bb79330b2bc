#include "figure/bitmap.h"

#include <math.h>
#include <stdlib.h>

#include "os/thread.h"

static char *pixel_at(spim_bitmap bitmap, int64_t u, int64_t v)
{
    return bitmap.pixels + (size_t)v * bitmap.row_bytes + (size_t)u * (size_t)bitmap.bits / 2;
}

static inline void load(spim_bitmap bitmap, int64_t u, int64_t v, float rgba[4])
{
    const void *pixel = pixel_at(bitmap, u, v);
    for (int part = 0; part < 4; part++)
        rgba[part] = bitmap.bits == 8
                         ? (float)((const uint8_t *)pixel)[part] * (1.0F / UINT8_MAX)
                         : (float)((const uint16_t *)pixel)[part] * (1.0F / UINT16_MAX);
}

static inline void store(spim_bitmap bitmap, int64_t u, int64_t v, const float rgba[4])
{
    void *pixel = pixel_at(bitmap, u, v);
    float top = bitmap.bits == 8 ? UINT8_MAX : UINT16_MAX;
    for (int part = 0; part < 4; part++) {
        float level = rgba[part] * top + 0.5F;
        if (bitmap.bits == 8)
            ((uint8_t *)pixel)[part] = (uint8_t)level;
        else
            ((uint16_t *)pixel)[part] = (uint16_t)level;
    }
}

spim_status spim_bitmap_create(int width, int height, int bits, spim_bitmap *bitmap,
                               spim_error *err)
{
    const size_t row_bytes = (size_t)width * (size_t)bits / 2;
    *bitmap = (spim_bitmap){malloc(row_bytes * (size_t)height), row_bytes, width, height, bits};
    return bitmap->pixels ? SPIM_OK : spim_fail_memory(err, "a picture");
}

spim_bitmap spim_bitmap_part(spim_bitmap bitmap, spim_rect rect)
{
    return (spim_bitmap){pixel_at(bitmap, rect.start[0], rect.start[1]), bitmap.row_bytes,
                         rect.size[0], rect.size[1], bitmap.bits};
}

static size_t used_bytes(spim_bitmap bitmap)
{
    return (size_t)bitmap.width * (size_t)bitmap.bits / 2;
}

void spim_bitmap_fill(spim_bitmap bitmap, const float rgba[4])
{
    for (int u = 0; u < bitmap.width; u++) store(bitmap, u, 0, rgba);
    for (int v = 1; v < bitmap.height; v++)
        memcpy(pixel_at(bitmap, 0, v), bitmap.pixels, used_bytes(bitmap));
}

/* Colours count by their alpha, so that what is transparent leaves no fringe. */
static void mean_of_block(spim_bitmap from, int64_t u, int64_t v, int side, float mean[4])
{
    memset(mean, 0, 4 * sizeof *mean);
    for (int down = 0; down < side; down++)
        for (int across = 0; across < side; across++) {
            float rgba[4];
            load(from, u * side + across, v * side + down, rgba);
            for (int part = 0; part < 3; part++) mean[part] += rgba[3] * rgba[part];
            mean[3] += rgba[3];
        }
    for (int part = 0; part < 3 && mean[3] > 0; part++) mean[part] /= mean[3];
    mean[3] /= (float)(side * side);
}

static spim_status shrink_row(void *user, int64_t v, void *scratch, spim_error *err)
{
    (void)scratch;
    (void)err;
    const spim_bitmap *pair = user, to = pair[0], from = pair[1];
    for (int u = 0; u < to.width; u++) {
        float mean[4];
        mean_of_block(from, u, v, from.width / to.width, mean);
        store(to, u, v, mean);
    }
    return SPIM_OK;
}

spim_status spim_bitmap_shrink_from(spim_bitmap bitmap, spim_bitmap from, spim_progress progress,
                                    spim_error *err)
{
    spim_loop loop = {bitmap.height, 0, shrink_row, (spim_bitmap[]){bitmap, from}};
    if (from.width > bitmap.width) return spim_loop_run(&loop, progress, err);
    for (int v = 0; v < bitmap.height; v++)
        memcpy(pixel_at(bitmap, 0, v), pixel_at(from, 0, v), used_bytes(bitmap));
    return SPIM_OK;
}

/* fmin and its kin would be calls. The last gives 0 for NaN. */
static inline double lesser(double a, double b)
{
    return a < b ? a : b;
}
static inline double greater(double a, double b)
{
    return a > b ? a : b;
}
static inline double within_one(double share)
{
    return share > 0 ? lesser(share, 1) : 0;
}

static inline float shown_through(const float rgba[4], const float ground[3])
{
    double difference = 0;
    for (int part = 0; part < 3; part++)
        difference = greater(fabsf(rgba[part] - ground[part]), difference);
    return (float)greater(1 - 4 * rgba[3] * difference, 0);
}

static void dab(spim_bitmap bitmap, int64_t u, int64_t v, const spim_ink *ink, float cover)
{
    float rgba[4], over = ink->alpha * cover;
    load(bitmap, u, v, rgba);
    if (ink->ground) over *= shown_through(rgba, ink->ground);
    if (over == 0) return;
    const float under = rgba[3] * (1 - over), share = over / (over + under);
    for (int part = 0; part < 3; part++) rgba[part] += share * (ink->rgb[part] - rgba[part]);
    rgba[3] = over + under;
    store(bitmap, u, v, rgba);
}

/* The same on an opaque pixel of 8 bits. `over` is from 0 to 65536. */
static inline void dab_opaque(uint8_t *pixel, const int rgb[3], int over)
{
    for (int part = 0; part < 3; part++)
        pixel[part] = (uint8_t)((pixel[part] * (65536 - over) + rgb[part] * over + 32768) >> 16);
}

void spim_bitmap_span(spim_bitmap bitmap, int64_t u, int64_t v, const uint8_t *cover, int count,
                      const spim_ink *ink)
{
    if (v < 0 || v >= bitmap.height) return;
    const int strength = (int)(ink->alpha * (65536.0F / UINT8_MAX));
    int rgb[3];
    for (int part = 0; part < 3; part++) rgb[part] = (int)(ink->rgb[part] * UINT8_MAX + 0.5F);
    for (int64_t i = spim_max(-u, 0); i < spim_min(count, bitmap.width - u); i++) {
        uint8_t *pixel = (uint8_t *)pixel_at(bitmap, u + i, v);
        if (!cover[i]) continue;
        if (bitmap.bits == 8 && !ink->ground && pixel[3] == UINT8_MAX)
            dab_opaque(pixel, rgb, cover[i] * strength);
        else
            dab(bitmap, u + i, v, ink, (float)cover[i] * (1.0F / UINT8_MAX));
    }
}

/* A row of covers on its way to spim_bitmap_span. */
typedef struct {
    spim_bitmap bitmap;
    spim_ink ink;
    int u, v, count;
    uint8_t cover[64];
} brush;

static inline void lift(brush *self)
{
    spim_bitmap_span(self->bitmap, self->u, self->v, self->cover, self->count, &self->ink);
    self->u += self->count;
    self->count = 0;
}

static inline void begin_row(brush *self, int u, int v)
{
    lift(self);
    self->u = u;
    self->v = v;
}

static inline void paint_next(brush *self, double cover)
{
    if (self->count == SPIM_COUNT(self->cover)) lift(self);
    self->cover[self->count++] = (uint8_t)(within_one(cover) * UINT8_MAX + 0.5);
}

/* The pixels of a row or column of `count` that a span touches. */
typedef struct {
    int first, stop;
} touched;

static touched touched_by(double a, double b, double reach, int count)
{
    const double low = lesser(a, b) - reach, high = greater(a, b) + reach;
    return (touched){low > 0 ? (int)lesser(low, count) : 0,
                     high > 0 ? (int)lesser(high + 1, count) : 0};
}

static double overlap(int pixel, double low, double high)
{
    return greater(lesser(pixel + 1, high) - greater(pixel, low), 0);
}

void spim_bitmap_rectangle(spim_bitmap bitmap, spim_area area, spim_ink ink)
{
    touched columns = touched_by(area.low.x, area.high.x, 0, bitmap.width),
            rows = touched_by(area.low.y, area.high.y, 0, bitmap.height);
    brush pen = {bitmap, ink};
    for (int v = rows.first; v < rows.stop; v++) {
        begin_row(&pen, columns.first, v);
        for (int u = columns.first; u < columns.stop; u++)
            paint_next(&pen,
                       overlap(u, area.low.x, area.high.x) * overlap(v, area.low.y, area.high.y));
    }
    lift(&pen);
}

void spim_bitmap_line(spim_bitmap bitmap, spim_point from, spim_point to, double width,
                      spim_ink ink)
{
    enum { ROWS_AHEAD = 8 };
    const spim_point way = spim_point_move(to, -1, from);
    const double reach = (width + 1) / 2, per_square = 1 / (way.x * way.x + way.y * way.y),
                 per_row = 1 / way.y;
    const touched rows = touched_by(from.y, to.y, reach, bitmap.height);
    brush pen = {bitmap, ink};
    for (int v = rows.first; v < rows.stop; v++) {
        const double y = v + 0.5 - from.y;
        const touched columns = touched_by(from.x + way.x * within_one((y - reach) * per_row),
                                           from.x + way.x * within_one((y + reach) * per_row),
                                           reach - 0.5, bitmap.width);
        begin_row(&pen, columns.first, v);
        /* A frame that comes from a GPU is in no cache. */
        if (v + ROWS_AHEAD < rows.stop)
            __builtin_prefetch(pixel_at(bitmap, columns.first, v + ROWS_AHEAD), 1);
        for (int u = columns.first; u < columns.stop; u++) {
            const double x = u + 0.5 - from.x,
                         along = within_one((x * way.x + y * way.y) * per_square);
            const spim_point off = spim_point_move((spim_point){x, y}, -along, way);
            paint_next(&pen, reach - sqrtf((float)(off.x * off.x + off.y * off.y)));
        }
    }
    lift(&pen);
}

/* Positive on one side of the line through a and b. */
static double distance_beside(spim_point a, spim_point b, spim_point point)
{
    return ((b.x - a.x) * (point.y - a.y) - (b.y - a.y) * (point.x - a.x)) /
           hypot(b.x - a.x, b.y - a.y);
}

void spim_bitmap_triangle(spim_bitmap bitmap, const spim_point corners[3], spim_ink ink)
{
    spim_point a = corners[0], b = corners[1], c = corners[2];
    double inward = copysign(1, distance_beside(a, b, c));
    touched columns =
                touched_by(fmin(fmin(a.x, b.x), c.x), fmax(fmax(a.x, b.x), c.x), 0, bitmap.width),
            rows =
                touched_by(fmin(fmin(a.y, b.y), c.y), fmax(fmax(a.y, b.y), c.y), 0, bitmap.height);
    brush pen = {bitmap, ink};
    for (int v = rows.first; v < rows.stop; v++) {
        begin_row(&pen, columns.first, v);
        for (int u = columns.first; u < columns.stop; u++) {
            double inside = INFINITY;
            for (int i = 0; i < 3; i++)
                inside = fmin(inside, inward * distance_beside(corners[i], corners[(i + 1) % 3],
                                                               (spim_point){u + 0.5, v + 0.5}));
            paint_next(&pen, inside + 0.5);
        }
    }
    lift(&pen);
}
