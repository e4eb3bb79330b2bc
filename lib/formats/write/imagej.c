/* An ImageJ hyperstack. */
#include <inttypes.h>
#include <stdlib.h>
#include <tiffio.h>

#include "base/error_scope.h"
#include "base/text.h"
#include "base/unicode.h"
#include "formats/common/record.h"
#include "formats/write/tiff_planes.h"

enum {
    TAG_BLOCK_LENGTHS = 50838,
    TAG_BLOCKS = 50839,
    TABLE_BYTES = 3 * 256,
    MOST_LABELS = 1 << 18
};

/* An axis without a stated size counts in pixels. If none has one, they keep their proportions. */
static spim_vec sizes_of(const spim_source *source)
{
    const double *size = source->info.voxel_size_um;
    if (size[0] > 0 || size[1] > 0 || size[2] > 0) return (spim_vec){{size[0], size[1], size[2]}};
    const spim_vec sides = spim_source_sides(source),
                   ratios = spim_vec_scale(sides, 1 / sides.at[0]);
    return sides.at[1] == sides.at[0] && sides.at[2] == sides.at[0] ? (spim_vec){{0}} : ratios;
}

static void describe(const spim_source *source, spim_builder *text)
{
    const spim_source_info *info = &source->info;
    const spim_axes *shape = &info->shape;
    const double *size_um = info->voxel_size_um, *window = source->channels->window;
    const spim_vec sizes = sizes_of(source);
    spim_builder_add(text, "ImageJ=1.11a\nimages=%" PRId64 "\n", shape->t * shape->c * shape->z);
    if (shape->c > 1) spim_builder_add(text, "channels=%" PRId64 "\n", shape->c);
    if (shape->z > 1) spim_builder_add(text, "slices=%" PRId64 "\n", shape->z);
    if (shape->t > 1) spim_builder_add(text, "frames=%" PRId64 "\n", shape->t);
    spim_builder_add(text, "hyperstack=true\nmode=%s\n", shape->c > 1 ? "composite" : "grayscale");
    for (int axis = 0; axis < 3 && spim_vec_length(sizes) > 0; axis++)
        if (!axis || (size_um[axis] > 0) != (size_um[0] > 0))
            spim_builder_add(text, "%sunit=%s\n", (const char *[]){"", "y", "z"}[axis],
                             size_um[axis] > 0 ? "micron" : "pixel");
    if (sizes.at[2] > 0) spim_builder_add(text, "spacing=%.15g\n", sizes.at[2]);
    /* Where 0 lies, in voxels. */
    for (int axis = 0; axis < 3 && source->position; axis++)
        spim_builder_add(text, "%corigin=%.15g\n", 'x' + axis,
                         0 - source->world_from_voxel.shift.at[axis] /
                                 spim_source_sides(source).at[axis]);
    if (info->time_interval_s > 0)
        spim_builder_add(text, "finterval=%.15g\n", info->time_interval_s);
    if (shape->c == 1 && spim_channel_has_window(source->channels))
        spim_builder_add(text, "min=%.15g\nmax=%.15g\n", window[0], window[1]);
    spim_builder_add(text, "%s", &SPIM_RECORD_IN_IMAGEJ[1]);
    spim_record_write(
        source, SPIM_RECORD_TIMES | SPIM_RECORD_WINDOWS | SPIM_RECORD_LOOKS | SPIM_RECORD_MIRRORS,
        text);
    spim_builder_add(text, "\n");
}

/* ImageJ's blocks of metadata, and their lengths. */
typedef struct {
    uint32_t labels, ranges, tables; /* how many blocks there are of each kind */
    unsigned char *data;
    uint32_t *lengths;
    size_t bytes, count;
} block_list;

/* ImageJ takes labels, ranges and tables for all or none. The record tells which colours are made
 * up, and has the ranges of only some channels. */
static block_list plan_blocks(const spim_source *source)
{
    const spim_axes shape = source->info.shape;
    const uint64_t planes = spim_size_product((const int64_t[]){shape.t, shape.c, shape.z});
    block_list blocks = {.ranges = shape.c > 1};
    for (int64_t c = 0; c < shape.c; c++) {
        if (spim_source_has_name(source, c) && planes <= MOST_LABELS)
            blocks.labels = (uint32_t)planes;
        if (source->channels[c].info.color) blocks.tables = (uint32_t)shape.c;
        blocks.ranges &= spim_channel_has_window(&source->channels[c]);
    }
    blocks.data = malloc((1 + (size_t)blocks.tables) * TABLE_BYTES +
                         (size_t)shape.c * sizeof source->channels->window +
                         (size_t)blocks.labels * 2 * sizeof source->channels->name);
    blocks.lengths = malloc((2 + (size_t)blocks.tables + blocks.labels) * sizeof(uint32_t));
    return blocks;
}

static void add_block(block_list *blocks, const void *data, size_t bytes)
{
    memcpy(blocks->data + blocks->bytes, data, bytes);
    blocks->bytes += bytes;
    blocks->lengths[blocks->count++] = (uint32_t)bytes;
}

/* The reds, then the greens, then the blues. */
static unsigned char table_entry(uint32_t rgb, unsigned index)
{
    return (unsigned char)((rgb >> (16 - index / 256 * 8) & 255) * (index % 256) / 255);
}

/* A header that counts them, then each plane's label, all ranges, and each channel's lookup table.
 */
static void fill_blocks(const spim_source *source, block_list *blocks)
{
    const int64_t channels = source->info.shape.c;
    uint32_t header[7] = {0x494A494A /* IJIJ */}, *word = header + 1;
    const uint32_t parts[][2] = {{0x6C61626C /* labl */, blocks->labels},
                                 {0x72616E67 /* rang */, blocks->ranges},
                                 {0x6C757473 /* luts */, blocks->tables}};
    for (int i = 0; i < SPIM_COUNT(parts); i++)
        if (parts[i][1]) word = (uint32_t *)memcpy(word, parts[i], sizeof parts[i]) + 2;
    add_block(blocks, header, (size_t)(word - header) * sizeof *word);
    for (int64_t plane = 0; plane < blocks->labels; plane++) {
        uint16_t label[sizeof source->channels->name];
        add_block(blocks, label,
                  2 * spim_utf16_from_8(source->channels[plane % channels].name, label));
    }
    const size_t range_bytes = sizeof source->channels->window;
    for (int64_t c = 0; blocks->ranges && c < channels; c++, blocks->bytes += range_bytes)
        memcpy(blocks->data + blocks->bytes, source->channels[c].window, range_bytes);
    if (blocks->ranges)
        blocks->lengths[blocks->count++] = (uint32_t)((size_t)channels * range_bytes);
    for (int64_t c = 0; c < blocks->tables; c++) {
        const uint32_t rgb = spim_save_color(source, c);
        unsigned char table[TABLE_BYTES];
        for (unsigned i = 0; i < TABLE_BYTES; i++) table[i] = table_entry(rgb, i);
        add_block(blocks, table, sizeof table);
    }
}

/* ImageJ takes 8 bits as unsigned and 32 as signed, whatever the file says, and opens no 64. */
static spim_status write_planes(const spim_save_job *job, spim_tiff_design design, spim_error *err)
{
    const spim_dtype dtype = job->source->info.dtype;
    atomic_bool has_top_bit = false;
    if (dtype == SPIM_DTYPE_INT8 || dtype == SPIM_DTYPE_UINT32) design.has_top_bit = &has_top_bit;
    SPIM_TRY(spim_write_tiff_planes(job, &design, err));
    if (has_top_bit || dtype == SPIM_DTYPE_FLOAT64)
        spim_log(job->logger, SPIM_LOG_WARNING,
                 "ImageJ %s the %s values of '%s'; Fiji reads them from an .ome.tif",
                 has_top_bit ? "gives the wrong sign to some of" : "may not open",
                 spim_dtype_name(dtype), job->path);
    return SPIM_OK;
}

spim_status spim_write_imagej(const spim_save_job *job, spim_error *err)
{
    spim_builder text = {0};
    describe(job->source, &text);
    char *description = spim_builder_finish(&text);
    block_list blocks = plan_blocks(job->source);
    spim_status status = description && blocks.data && blocks.lengths
                             ? SPIM_OK
                             : spim_fail_memory(err, "a TIFF's header");
    if (!status) status = SPIM_IN_ERROR_SCOPE((fill_blocks(job->source, &blocks), SPIM_OK), err);
    if (!status) {

        /* ImageJ looks for a lone channel's table in TIFF's own tag. */
        uint16_t map[TABLE_BYTES];
        const uint32_t rgb = spim_save_color(job->source, 0);
        for (unsigned i = 0; i < TABLE_BYTES; i++) map[i] = (uint16_t)(257 * table_entry(rgb, i));
        const spim_tiff_tag tags[] = {{TAG_BLOCK_LENGTHS, TIFF_LONG, blocks.count, blocks.lengths},
                                      {TAG_BLOCKS, TIFF_BYTE, blocks.bytes, blocks.data},
                                      {TIFFTAG_COLORMAP, TIFF_SHORT, TABLE_BYTES, map}};
        const spim_vec sizes = sizes_of(job->source);
        const spim_tiff_design design = {description,
                                         RESUNIT_NONE,
                                         {sizes.at[0], sizes.at[1]},
                                         tags,
                                         blocks.count > 1 ? 2 + (blocks.tables == 1) : 0,
                                         .never_big = true};
        status = write_planes(job, design, err);
    }
    free(blocks.lengths);
    free(blocks.data);
    free(description);
    return status;
}
