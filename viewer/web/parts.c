#include "web/parts.h"

#include <png.h>
#include <turbojpeg.h>

/* Seconds. A report should take no longer on the link than a picture lasts. */
static const double report_seconds = 0.025, pause_before_exact = 0.2;

enum { BEST_QUALITY = 88, WORST_QUALITY = 24, SUBSAMPLED_BELOW = 80, BAND_ROWS = 32 };

void parts_add(parts *p, json_t *about, const char *type, const void *data, size_t size)
{
    json_object_set_new(about, "type", json_string(type));
    json_object_set_new(about, "bytes", json_integer((json_int_t)size));
    json_array_append_new(p->list, about);
    (void)fwrite(data, 1, size, p->stream);
}

static json_t *about_rows(int index, const spim_frame_info *info, int top)
{
    return must(json_pack("{si si si si}", "pane", index, "width", info->width, "height",
                          info->height, "top", top));
}

/* Neither encoder can fail but for a lack of memory. */
static void add_jpeg(parts *p, int index, const spim_frame *frame, int quality)
{
    const spim_frame_info *info = spim_frame_describe(frame);
    tjhandle encoder = must(tjInitCompress());
    unsigned char *data = NULL;
    unsigned long size = 0;
    const bool failed =
        tjCompress2(encoder, spim_frame_pixels(frame), info->width, 0, info->height, TJPF_RGBX,
                    &data, &size, quality < SUBSAMPLED_BELOW ? TJSAMP_420 : TJSAMP_444, quality, 0);
    parts_add(p, about_rows(index, info, 0), "image/jpeg", must(failed ? NULL : data), size);
    tjFree(data);
    tjDestroy(encoder);
}

static void add_png(parts *p, int index, const spim_frame *frame, int top, int rows)
{
    const spim_frame_info *info = spim_frame_describe(frame);
    const char *pixels = spim_frame_pixels(frame);
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)info->width,
                       .height = (png_uint_32)rows,
                       .format = PNG_FORMAT_RGBA,
                       .flags = PNG_IMAGE_FLAG_FAST};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    void *data = must(malloc(size));
    const bool failed = !png_image_write_to_memory(
        &image, data, &size, 0, pixels + (ptrdiff_t)4 * top * info->width, 0, NULL);
    parts_add(p, about_rows(index, info, top), "image/png", must(failed ? NULL : data), size);
    free(data);
}

/* How many of a pane's rows the page still lacks exactly. */
static int rows_due(const supply *had, const session *s, int index)
{
    const pane *p = &s->panes[index];
    if (!p->shown.frame || !p->size[0] || p->shown.draft) return 0;
    const int height = spim_frame_describe(p->shown.frame)->height;
    return height - (had->panes[index].count == p->count ? had->panes[index].exact_rows : 0);
}

bool supply_is_exact(const supply *had, const session *s)
{
    for (int i = 0; i < PANE_COUNT; i++)
        if (rows_due(had, s, i)) return false;
    return true;
}

static void add_new_pictures(parts *p, supply *had, const session *s, double room)
{
    for (int i = 0; i < PANE_COUNT; i++) {
        const spim_frame *frame = s->panes[i].shown.frame;
        if (!frame || had->panes[i].count == s->panes[i].count) continue;
        const spim_frame_info *info = spim_frame_describe(frame);
        had->panes[i].count = s->panes[i].count;
        had->panes[i].exact_rows = info->transparent ? info->height : 0; /* JPEG has no alpha */
        if (info->transparent)
            add_png(p, i, frame, 0, info->height);
        else
            add_jpeg(p, i, frame, BEST_QUALITY - had->coarseness);
    }
    const double size = (double)ftell(p->stream);
    if (size == 0) return;
    const int step = (int)lround(fmin(fmax(12 * log2(size / room), -8), 24));
    had->coarseness = MIN(MAX(had->coarseness + step, 0), BEST_QUALITY - WORST_QUALITY);
    had->last_sent = seconds_now();
}

double parts_add_pictures(parts *p, supply *had, const session *s, double rate)
{
    const double room = rate * report_seconds;
    add_new_pictures(p, had, s, room);
    const double began = seconds_now(), due = had->last_sent + pause_before_exact;
    if (supply_is_exact(had, s) || !panes_are_current(s)) return INFINITY;
    if (began < due) return due;
    for (int i = 0; i < PANE_COUNT; i++)
        for (int rows; (rows = MIN(rows_due(had, s, i), BAND_ROWS));) {
            add_png(p, i, s->panes[i].shown.frame, had->panes[i].exact_rows, rows);
            had->panes[i].exact_rows += rows;
            if ((double)ftell(p->stream) > room || seconds_now() > began + report_seconds)
                return began;
        }
    return INFINITY;
}
