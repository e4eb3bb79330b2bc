/* Files of bare planes, which are written in whatever order suits the source. */
#include "formats/replacing.h"
#include "formats/write/writer.h"

typedef struct {
    const spim_source_info *info;
    const spim_plane_file *file;
    spim_output output;
} plane_writer;

static bool has_top_bit(spim_block plane, spim_box box, size_t size)
{
    uint32_t all = 0;
    for (int64_t y = 0; y < spim_box_side(box, 1); y++) {
        const void *row = spim_block_row(plane, y, 0);
        for (int64_t x = 0, width = spim_box_side(box, 0); x < width; x++)
            all |= size == 1 ? ((const uint8_t *)row)[x] : ((const uint32_t *)row)[x];
    }
    return all >> (8 * size - 1);
}

static spim_status write_piece(void *user, spim_region piece, spim_block voxels, void *scratch,
                               spim_error *err)
{
    (void)scratch;
    const plane_writer *self = user;
    const spim_axes *shape = &self->info->shape;
    const int64_t *start = piece.box.start;
    const size_t size = spim_dtype_size(self->info->dtype);
    if (spim_block_is_clear(voxels, piece.box, size)) return SPIM_OK;
    if (self->file->has_top_bit && has_top_bit(voxels, piece.box, size))
        *self->file->has_top_bit = true;
    int64_t plane = self->file->channels_inside
                        ? (piece.time * shape->z + start[2]) * shape->c + piece.channel
                        : (piece.time * shape->c + piece.channel) * shape->z + start[2];
    if (self->file->channels_outside)
        plane = (piece.channel * shape->t + piece.time) * shape->z + start[2];
    spim_rows rows = {.offset =
                          self->file->head_bytes +
                          (size_t)((plane * shape->y + start[1]) * shape->x + start[0]) * size,
                      .pitch = (size_t)shape->x * size,
                      .host_pitch = voxels.row_bytes,
                      .length = (size_t)spim_box_side(piece.box, 0) * size,
                      .count = (size_t)spim_box_side(piece.box, 1)};
    return spim_output_rows(&self->output, rows, voxels.data, err);
}

static spim_status write_at(const spim_output *output, uint64_t offset, const void *data,
                            size_t bytes, spim_error *err)
{
    return spim_output_rows(output, (spim_rows){.offset = offset, .length = bytes, .count = 1},
                            data, err);
}

spim_status spim_write_planes(const spim_save_job *job, const spim_plane_file *file,
                              spim_error *err)
{
    plane_writer self = {&job->source->info, file};
    const spim_sink sink = {{0, 0, 1}, 0, write_piece, &self};
    spim_output *output = &self.output;
    spim_status status = spim_output_open(output, job->path, err);
    if (!status && !output->target)
        status =
            spim_fail(err, SPIM_ERR_IO,
                      "cannot write '%s': a volume needs a file, not a pipe or device", job->path);
    const uint64_t end = file->head_bytes + spim_source_bytes(job->source);
    if (!status) status = spim_output_resize(output, end + file->tail_bytes, err);
    if (!status) status = write_at(output, 0, file->head, file->head_bytes, err);
    if (!status) status = spim_stream_all(job->source, &sink, job->progress, err);
    if (!status) status = write_at(output, end, file->tail, file->tail_bytes, err);
    /* Another job may have taken the name meanwhile. */
    if (!status) status = spim_replacing_check_volume(job->path, job->overwrite, err);
    return spim_output_conclude(output, status, err);
}
