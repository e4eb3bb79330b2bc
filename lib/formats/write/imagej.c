/* An ImageJ hyperstack. */
#include <inttypes.h>
#include <stdlib.h>
#include <tiffio.h>

#include "base/text.h"
#include "formats/write/tiff_planes.h"

enum { TAG_BLOCK_LENGTHS = 50838, TAG_BLOCKS = 50839, TABLE_BYTES = 3 * 256, HEADER_BYTES = 12 };

static void describe(const spim_source_info *info, spim_builder *text)
{
    const spim_axes *shape = &info->shape;
    const double *size = info->voxel_size_um;
    spim_builder_add(text, "ImageJ=1.11a\nimages=%" PRId64 "\n", shape->t * shape->c * shape->z);
    if (shape->c > 1) spim_builder_add(text, "channels=%" PRId64 "\n", shape->c);
    if (shape->z > 1) spim_builder_add(text, "slices=%" PRId64 "\n", shape->z);
    if (shape->t > 1) spim_builder_add(text, "frames=%" PRId64 "\n", shape->t);
    spim_builder_add(text, "hyperstack=true\nmode=%s\n", shape->c > 1 ? "composite" : "grayscale");
    if (size[0] > 0 || size[2] > 0) {
        spim_builder_add(text, "unit=%s\n", size[0] > 0 ? "micron" : "pixel");
        if ((size[0] > 0) != (size[2] > 0))
            spim_builder_add(text, "zunit=%s\n", size[2] > 0 ? "micron" : "pixel");
    }
    if (size[2] > 0) spim_builder_add(text, "spacing=%.15g\n", size[2]);
    if (info->time_interval_s > 0)
        spim_builder_add(text, "finterval=%.15g\n", info->time_interval_s);
}

static bool has_colors(const spim_source *source)
{
    for (int64_t c = 0; c < source->info.shape.c; c++)
        if (!source->channels[c].info.color) return false;
    return source->info.shape.c > 1;
}

/* A header that announces one lookup table for each channel, and then the tables. */
static void fill_blocks(const spim_source *source, uint32_t *lengths, unsigned char *blocks)
{
    const uint32_t channels = (uint32_t)source->info.shape.c;
    const uint32_t header[] = {0x494A494A /* IJIJ */, 0x6C757473 /* luts */, channels};
    memcpy(blocks, header, HEADER_BYTES);
    lengths[0] = HEADER_BYTES;
    for (size_t c = 0; c < channels; c++) {
        unsigned long rgb = strtoul(source->channels[c].color + 1, NULL, 16);
        unsigned char *table = blocks + HEADER_BYTES + c * TABLE_BYTES;
        for (unsigned i = 0; i < TABLE_BYTES; i++)
            table[i] = (unsigned char)((rgb >> (16 - i / 256 * 8) & 255) * (i % 256) / 255);
        lengths[c + 1] = TABLE_BYTES;
    }
}

spim_status spim_write_imagej(const spim_save_job *job, spim_error *err)
{
    const spim_source_info *info = &job->source->info;
    spim_builder text = {0};
    describe(info, &text);
    char *description = spim_builder_finish(&text);
    const size_t channels = (size_t)info->shape.c, bytes = HEADER_BYTES + channels * TABLE_BYTES;
    uint32_t *lengths = malloc((channels + 1) * sizeof *lengths);
    unsigned char *blocks = malloc(bytes);
    spim_status status =
        description && lengths && blocks ? SPIM_OK : spim_fail_memory(err, "a TIFF's header");
    if (!status) {
        const spim_tiff_tag colors[] = {{TAG_BLOCK_LENGTHS, TIFF_LONG, channels + 1, lengths},
                                        {TAG_BLOCKS, TIFF_BYTE, bytes, blocks}};
        const spim_tiff_design design = {description,
                                         RESUNIT_NONE,
                                         {info->voxel_size_um[0], info->voxel_size_um[1]},
                                         colors,
                                         has_colors(job->source) ? SPIM_COUNT(colors) : 0,
                                         .never_big = true};
        if (design.more_tag_count) fill_blocks(job->source, lengths, blocks);
        status = spim_write_tiff_planes(job, &design, err);
    }
    free(blocks);
    free(lengths);
    free(description);
    return status;
}
