/* A PNG as one plane of a folder, as a SmartSPIM may save them. Alone, a PNG is a picture. */

#include "formats/format.h"
#include "formats/png.h"

typedef struct {
    spim_box box;
    spim_block into;
    size_t bytes;
} target;

static void take_row(void *user, int64_t y, const char *row)
{
    const target *self = user;
    if (y >= self->box.start[1])
        memcpy(spim_block_row(self->into, y - self->box.start[1], 0),
               row + (size_t)self->box.start[0] * self->bytes,
               (size_t)spim_box_side(self->box, 0) * self->bytes);
}

static spim_status plane_read(const spim_source *source, spim_region region, spim_block into,
                              spim_error *err)
{
    target own = {region.box, into, spim_dtype_size(source->info.dtype)};
    spim_png_plane plane = {
        source->info.shape.x, source->info.shape.y, (int)own.bytes, take_row, &own,
        region.box.stop[1]};
    return spim_png_read_plane(source->state, &plane, err);
}

static void plane_close(void *file)
{
    spim_file_close(file);
}

static spim_status plane_open(const spim_open_request *request, spim_source **out, spim_error *err)
{
    static const spim_source_ops ops = {plane_read, plane_close};
    spim_png_plane plane = {0};
    spim_file *file;
    SPIM_TRY(spim_file_open(request->path, &file, err));
    const spim_status status =
        spim_png_is_whole(file)
            ? spim_png_read_plane(file, &plane, err)
            : spim_fail(err, SPIM_ERR_FORMAT, "'%s' is truncated", request->path);
    if (status) spim_file_close(file);
    SPIM_TRY(status);
    const spim_source_info info = {request->path,
                                   "png",
                                   {1, 1, 1, plane.height, plane.width},
                                   plane.bytes == 2 ? SPIM_DTYPE_UINT16 : SPIM_DTYPE_UINT8};
    SPIM_TRY(spim_source_create(info, &ops, file, out, err));
    (*out)->chunk[0] = plane.width;
    (*out)->chunk[1] = plane.height;
    return SPIM_OK;
}

const spim_format_row spim_format_png_plane = {"a plane in PNG", .open = plane_open};
