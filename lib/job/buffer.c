/* One picture into the caller's memory. */
#include <inttypes.h>

#include "base/abi.h"
#include "spimray/embed.h"

static spim_status read_buffer(spim_pixel_buffer *own, const spim_pixel_buffer *buffer,
                               spim_error *err)
{
    SPIM_TRY(spim_params_read(own, sizeof *own, buffer, err));
    if (!own->data || own->width < 1 || own->height < 1)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "the pixel buffer is empty; set its data, width and height");
    if (own->order != SPIM_PIXELS_RGBA && own->order != SPIM_PIXELS_BGRA)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "the pixel buffer's order is no spim_pixel_order");
    int64_t row_bytes = 4 * (int64_t)own->width;
    if (!own->pitch) own->pitch = row_bytes;
    if (own->pitch > -row_bytes && own->pitch < row_bytes)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "the pixel buffer's pitch is %" PRId64 ", but its rows take %" PRId64
                         " bytes; give the pitch in bytes",
                         own->pitch, row_bytes);
    return SPIM_OK;
}

static void narrow(const uint16_t *from, uint8_t *to, size_t count)
{
    for (size_t i = 0; i < count; i++) to[i] = (uint8_t)((from[i] + 128) / 257);
}

SPIM_WIDE_LOOP static void swap_red_and_blue(uint8_t *row, size_t bytes)
{
    for (size_t i = 0; i < bytes; i += 4) {
        const uint8_t swapped[4] = {row[i + 2], row[i + 1], row[i], row[i + 3]};
        memcpy(row + i, swapped, sizeof swapped);
    }
}

spim_status spim_frame_to_buffer(const spim_frame *frame, const spim_pixel_buffer *buffer,
                                 spim_error *err)
{
    SPIM_REQUIRE(frame, err);
    spim_pixel_buffer own;
    SPIM_TRY(read_buffer(&own, buffer, err));
    const spim_frame_info *info = spim_frame_describe(frame);
    if (info->width != own.width || info->height != own.height)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "the frame has %dx%d pixels and the buffer %dx%d; give them one size",
                         info->width, info->height, own.width, own.height);

    const size_t count = 4 * (size_t)own.width;
    const void *pixels = spim_frame_pixels(frame);
    for (int y = 0; y < own.height; y++) {
        uint8_t *row = (uint8_t *)own.data + y * own.pitch;
        if (info->bits == 16)
            narrow((const uint16_t *)pixels + (size_t)y * count, row, count);
        else
            memcpy(row, (const uint8_t *)pixels + (size_t)y * count, count);
        if (own.order == SPIM_PIXELS_BGRA) swap_red_and_blue(row, count);
    }
    return SPIM_OK;
}

spim_status spim_render_to_buffer(spim_renderer *renderer, const spim_scene *scene,
                                  const spim_render_params *params, const spim_pixel_buffer *buffer,
                                  spim_error *err)
{
    SPIM_REQUIRE(scene, err);
    spim_pixel_buffer own;
    SPIM_TRY(read_buffer(&own, buffer, err));
    const double size[2] = {own.width, own.height};
    spim_scene *sized;
    spim_frame *frame = NULL;
    spim_status status = spim_scene_copy(scene, &sized, err);
    if (!status) status = spim_scene_set_numbers(sized, "size", size, 2, err);
    if (!status) status = spim_render(renderer, sized, params, &frame, err);
    if (!status) status = spim_frame_to_buffer(frame, buffer, err);
    spim_frame_destroy(frame);
    spim_scene_destroy(sized);
    return status;
}
