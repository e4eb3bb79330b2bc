/* An ImageJ hyperstack. */
#include <inttypes.h>
#include <stdlib.h>
#include <tiffio.h>

#include "base/text.h"
#include "base/unicode.h"
#include "formats/write/tiff_planes.h"

enum {
    TAG_BLOCK_LENGTHS = 50838,
    TAG_BLOCKS = 50839,
    TABLE_BYTES = 3 * 256,
    MOST_LABELS = 1 << 18
};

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

static bool has_names(const spim_source *source)
{
    bool named = false;
    for (int64_t c = 0; c < source->info.shape.c; c++) {
        char usual[24];
        spim_format(usual, sizeof usual, "ch%" PRId64, c);
        named |= strcmp(source->channels[c].name, usual) != 0;
    }
    return named && source->info.shape.c > 1;
}

/* ImageJ's blocks of metadata, and their lengths. */
typedef struct {
    unsigned char *data;
    uint32_t *lengths;
    size_t bytes, count;
} block_list;

static void add_block(block_list *blocks, const void *data, size_t bytes)
{
    memcpy(blocks->data + blocks->bytes, data, bytes);
    blocks->bytes += bytes;
    blocks->lengths[blocks->count++] = (uint32_t)bytes;
}

/* A header that counts them, then each plane's label, then each channel's lookup table. */
static void fill_blocks(const spim_source *source, uint32_t labels, uint32_t tables,
                        block_list *blocks)
{
    uint32_t header[5] = {0x494A494A /* IJIJ */}, *word = header + 1;
    const uint32_t parts[][2] = {{0x6C61626C /* labl */, labels}, {0x6C757473 /* luts */, tables}};
    for (int i = 0; i < SPIM_COUNT(parts); i++)
        if (parts[i][1]) word = (uint32_t *)memcpy(word, parts[i], sizeof parts[i]) + 2;
    add_block(blocks, header, (size_t)(word - header) * sizeof *word);
    for (int64_t plane = 0; plane < labels; plane++) {
        uint16_t label[sizeof source->channels->name];
        add_block(
            blocks, label,
            2 * spim_utf16_from_8(source->channels[plane % source->info.shape.c].name, label));
    }
    for (size_t c = 0; c < tables; c++) {
        const unsigned long rgb = strtoul(source->channels[c].color + 1, NULL, 16);
        unsigned char table[TABLE_BYTES];
        for (unsigned i = 0; i < TABLE_BYTES; i++)
            table[i] = (unsigned char)((rgb >> (16 - i / 256 * 8) & 255) * (i % 256) / 255);
        add_block(blocks, table, sizeof table);
    }
}

spim_status spim_write_imagej(const spim_save_job *job, spim_error *err)
{
    const spim_source_info *info = &job->source->info;
    const uint64_t planes =
        spim_size_product((const int64_t[]){info->shape.t, info->shape.c, info->shape.z});
    const size_t labels = has_names(job->source) && planes <= MOST_LABELS ? planes : 0;
    const size_t tables = has_colors(job->source) ? (size_t)info->shape.c : 0;
    spim_builder text = {0};
    describe(info, &text);
    char *description = spim_builder_finish(&text);
    block_list blocks = {
        malloc((1 + tables) * TABLE_BYTES + labels * 2 * sizeof job->source->channels->name),
        malloc((1 + tables + labels) * sizeof(uint32_t))};
    spim_status status = description && blocks.data && blocks.lengths
                             ? SPIM_OK
                             : spim_fail_memory(err, "a TIFF's header");
    if (!status) {
        fill_blocks(job->source, (uint32_t)labels, (uint32_t)tables, &blocks);
        const spim_tiff_tag tags[] = {{TAG_BLOCK_LENGTHS, TIFF_LONG, blocks.count, blocks.lengths},
                                      {TAG_BLOCKS, TIFF_BYTE, blocks.bytes, blocks.data}};
        const spim_tiff_design design = {description,
                                         RESUNIT_NONE,
                                         {info->voxel_size_um[0], info->voxel_size_um[1]},
                                         tags,
                                         labels || tables ? SPIM_COUNT(tags) : 0,
                                         .never_big = true};
        status = spim_write_tiff_planes(job, &design, err);
    }
    free(blocks.lengths);
    free(blocks.data);
    free(description);
    return status;
}
