#include "render/sheet.h"

#include <stdlib.h>

#include "base/thread.h"
#include "cast_job.h"

enum { BAND_PIXELS = 1 << 17 };

spim_status spim_sheet_create(const spim_camera *camera, int planes, spim_sheet *sheet,
                              spim_error *err)
{
    *sheet = (spim_sheet){.rect.size = {camera->width, camera->height},
                          .planes = planes,
                          .row = (size_t)camera->width,
                          .plane = (size_t)camera->width * (size_t)camera->height};
    sheet->data = malloc(sheet->plane * (size_t)planes * sizeof(float));
    if (!sheet->data) return spim_fail_memory(err, "the picture's layers");
    spim_sheet_empty(sheet);
    return SPIM_OK;
}

void spim_sheet_empty(spim_sheet *sheet)
{
    for (size_t i = 0; i < sheet->plane * (size_t)sheet->planes; i++) sheet->data[i] = NAN;
}

void spim_sheet_clear(spim_sheet *sheet)
{
    free(sheet->data);
    *sheet = (spim_sheet){0};
}

spim_status spim_sheets_resize(spim_sheets *sheets, int count, spim_error *err)
{
    if (sheets->count == count) return SPIM_OK;
    spim_sheets_clear(sheets);
    sheets->at = calloc((size_t)count, sizeof *sheets->at);
    if (!sheets->at) return spim_fail_memory(err, "the picture's layers");
    sheets->count = count;
    return SPIM_OK;
}

void spim_sheets_clear(spim_sheets *sheets)
{
    for (int c = 0; c < sheets->count; c++) spim_sheet_clear(&sheets->at[c]);
    free(sheets->at);
    *sheets = (spim_sheets){0};
}

/* One pixel's planes. Those that a sheet lacks are 0. */
typedef struct {
    float value, depth, carry, rest[2];
} result;
_Static_assert(sizeof(result) == PLANE_OCCLUSION * sizeof(float), "one float for each plane");

/* Light from behind is dimmed by what the front lets through, which is its carry. */
static result behind(result front, result back, const spim_merge *how)
{
    float own = front.value - how->window_low;
    float more = front.carry * (back.value - how->window_low);
    if (how->mode == SPIM_MODE_BLEND && more > 0) {
        float share = more / (own + more);
        front.depth = own > 0 ? front.depth + share * (back.depth - front.depth) : back.depth;
        front.value += more;
    } else if (more > own) {
        front.depth = back.depth;
        front.value = how->window_low + more;
    }
    front.carry *= back.carry;
    return front;
}

static result merged(result a, result b, bool a_is_in_front, const spim_merge *how)
{
    switch (how->mode) {
    case SPIM_MODE_BLEND:
    case SPIM_MODE_ATTENUATED: return a_is_in_front ? behind(a, b, how) : behind(b, a, how);
    case SPIM_MODE_ISO:
    case SPIM_MODE_FIRST_LABEL: return b.depth < a.depth ? b : a;
    case SPIM_MODE_SUM: a.value += b.value; return a;
    case SPIM_MODE_MEAN: /* the carry is the length that was covered */
        a.carry += b.carry;
        a.value += (b.value - a.value) * (b.carry / a.carry);
        return a;
    default:
        if (a.value == b.value) return b.depth < a.depth ? b : a;
        return (b.value < a.value) == (how->mode == SPIM_MODE_MIN) ? b : a;
    }
}

static result read_pixel(const spim_sheet *sheet, const float *first)
{
    float planes[PLANE_OCCLUSION] = {0};
    for (int i = 0; i < sheet->planes; i++) planes[i] = first[(size_t)i * sheet->plane];
    return (result){planes[0], planes[1], planes[2], {planes[3], planes[4]}};
}

static void write_pixel(const spim_sheet *sheet, float *first, result pixel)
{
    const float planes[] = {pixel.value, pixel.depth, pixel.carry, pixel.rest[0], pixel.rest[1]};
    for (int i = 0; i < spim_min(sheet->planes, PLANE_OCCLUSION); i++)
        first[(size_t)i * sheet->plane] = planes[i];
}

/* The common case, in a form that vectorises. */
SPIM_WIDE_LOOP static void keep_larger(float *restrict into, const float *restrict from, int count)
{
    for (int x = 0; x < count; x++)
        into[x] = from[x] > into[x] || isnan(into[x]) ? from[x] : into[x];
}

typedef struct {
    spim_sheet *into;
    const spim_sheet *from;
    const spim_merge *how;
    int band_rows;
} merging;

static void merge_row(const merging *job, int y)
{
    const spim_rect *rect = &job->from->rect;
    const spim_merge *how = job->how;
    int u = rect->start[0], v = rect->start[1] + y;
    const float *from = job->from->data + (size_t)y * job->from->row;
    float *into = job->into->data + (size_t)v * job->into->row + u;
    if (how->mode == SPIM_MODE_MAX && job->into->planes == 1) {
        keep_larger(into, from, rect->size[0]);
        return;
    }
    for (int x = 0; x < rect->size[0]; x++) {
        if (isnan(from[x])) continue;
        result pixel = read_pixel(job->from, from + x);
        bool in_front = how->onward[0] + (u + x) * how->onward[1] + v * how->onward[2] > 0;
        if (!isnan(into[x])) pixel = merged(read_pixel(job->into, into + x), pixel, in_front, how);
        write_pixel(job->into, into + x, pixel);
    }
}

static spim_status merge_band(void *user, int64_t band, void *scratch, spim_error *err)
{
    (void)scratch;
    (void)err;
    const merging *job = user;
    int64_t stop = spim_min((band + 1) * job->band_rows, job->from->rect.size[1]);
    for (int64_t y = band * job->band_rows; y < stop; y++) merge_row(job, (int)y);
    return SPIM_OK;
}

spim_status spim_sheet_merge(spim_sheet *into, const spim_sheet *from, const spim_merge *how,
                             spim_error *err)
{
    merging job = {into, from, how, (int)spim_ceil_div(BAND_PIXELS, from->rect.size[0])};
    spim_loop bands = {spim_ceil_div(from->rect.size[1], job.band_rows), 0, merge_band, &job};
    return spim_loop_run(&bands, (spim_progress){0}, err);
}
