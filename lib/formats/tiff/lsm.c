/* Zeiss LSM. It breaks TIFF's rules in ways that stop libtiff: two channels' bit depths lie behind
 * an offset, byte counts are those before compression, and offsets wrap at 4 GiB. So its strips,
 * one for each channel of a plane, are listed here. */
#include "formats/common/stored.h"
#include "formats/tiff/image.h"

/* Offsets within the vendor's block. */
enum {
    BLOCK_SIZE = 4,
    PLANES = 16,
    CHANNELS = 20,
    TIMES = 24,
    VOXEL_SIZE = 40,
    SCAN_TYPE = 88,
    CHANNEL_COLORS = 108,
    TIME_INTERVAL = 112,
    TIME_STAMPS = 132,
    POSITIONS = 264,
    TILES = 268,
    TILE_PLACES = 336,
    POSITION_PLACES = 376
};

static uint64_t block_of(const spim_raw_directory *first)
{
    return first->word == 4 && !first->big_endian ? spim_raw_find(first, SPIM_TAG_LSM).offset : 0;
}

static spim_tiff_kind kind_of(const spim_file *file, const spim_raw_directory *directory)
{
    const spim_raw_tag bits = spim_raw_find(directory, TIFFTAG_BITSPERSAMPLE);
    const bool is_inline =
        bits.count == 1 || (bits.count == 2 && bits.offset == bits.first * 0x10001);
    spim_tiff_kind kind = {(int64_t)spim_raw_find(directory, TIFFTAG_IMAGEWIDTH).first,
                           (int64_t)spim_raw_find(directory, TIFFTAG_IMAGELENGTH).first, 1,
                           (uint16_t)(is_inline ? bits.first : spim_raw_word(file, bits.offset))};
    kind.sample_format = kind.bits == 32 ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT;
    return kind;
}

static bool has_a_strip_for_each_channel(const spim_raw_directory *directory,
                                         const spim_tiff_kind *kind)
{
    const uint64_t samples = spim_raw_find(directory, TIFFTAG_SAMPLESPERPIXEL).first;
    const uint64_t compression = spim_raw_find(directory, TIFFTAG_COMPRESSION).first;
    return samples <= SPIM_MAX_CHANNELS &&
           spim_raw_find(directory, TIFFTAG_STRIPOFFSETS).count == samples &&
           (samples == 1 ||
            spim_raw_find(directory, TIFFTAG_PLANARCONFIG).first == PLANARCONFIG_SEPARATE) &&
           (compression == COMPRESSION_NONE || compression == COMPRESSION_LZW) &&
           (kind->bits == 8 || kind->bits == 16 || kind->bits == 32) && kind->width &&
           kind->height && kind->width <= SPIM_MAX_SIDE && kind->height <= SPIM_MAX_SIDE;
}

static spim_status list_strips(spim_tiff_file *tiff, const spim_file *file,
                               const spim_raw_directory *directory, uint64_t *last, spim_error *err)
{
    enum { BEST_LZW_RATIO = 1400 };
    const uint64_t wrap = (uint64_t)1 << 32;
    const spim_tiff_kind kind = kind_of(file, directory);
    const spim_raw_tag strips = spim_raw_find(directory, TIFFTAG_STRIPOFFSETS);
    tiff->is_cut = !has_a_strip_for_each_channel(directory, &kind);
    const uint64_t least =
        spim_tiff_page_bytes(&kind) / (tiff->compression == COMPRESSION_NONE ? 1 : BEST_LZW_RATIO);
    for (uint64_t i = 0; i < strips.count && !tiff->is_cut; i++) {
        uint64_t offset =
            *last / wrap * wrap +
            (strips.count == 1 ? strips.first : spim_raw_word(file, strips.offset + 4 * i));
        if (offset < *last && file->size > wrap) offset += wrap;
        *last = offset;
        tiff->is_cut = !offset || offset + least >= file->size + (least > 0);
        if (!tiff->is_cut)
            SPIM_TRY(spim_tiff_add_page(
                tiff, (spim_tiff_page){0, offset, .is_swapped = SPIM_BIG_ENDIAN}, &kind, err));
    }
    return SPIM_OK;
}

spim_status spim_lsm_scan(spim_tiff_file *tiff, const spim_file *file,
                          const spim_raw_directory *first, spim_error *err)
{
    if (!block_of(first)) return SPIM_OK;
    tiff->compression = (uint16_t)spim_raw_find(first, TIFFTAG_COMPRESSION).first;
    tiff->predictor = (uint16_t)spim_max((int64_t)spim_raw_find(first, TIFFTAG_PREDICTOR).first, 1);
    spim_raw_directory directory = *first;
    for (uint64_t last = 0;;) {
        if (!(spim_raw_find(&directory, TIFFTAG_SUBFILETYPE).first & FILETYPE_REDUCEDIMAGE))
            SPIM_TRY(list_strips(tiff, file, &directory, &last, err));
        if (tiff->is_cut || !directory.next) return SPIM_OK;
        /* Directories only ever go forwards, which also rules out a loop. */
        tiff->is_cut = directory.next <= directory.offset || spim_raw_next(file, &directory, NULL);
        if (tiff->is_cut) return SPIM_OK;
    }
}

/* A header with counts and offsets, colours as red, green and blue, and names after their lengths.
 */
static spim_status name_channels(const spim_file *file, uint64_t at, spim_tiff_image *image,
                                 spim_error *err)
{
    const int64_t count = at ? spim_min(spim_raw_word(file, at + 4), image->info.shape.c) : 0;
    uint64_t name_at = at + spim_raw_word(file, at + 16);
    for (int64_t c = 0; c < spim_min(count, SPIM_MAX_CHANNELS); c++) {
        const uint32_t color =
            spim_raw_word(file, at + spim_raw_word(file, at + 12) + 4 * (uint64_t)c);
        const uint32_t length = spim_raw_word(file, name_at);
        char name[128] = "";
        if (length >= sizeof name || spim_file_read(file, name_at + 4, name, length, NULL))
            *name = '\0';
        name_at += 4 + (uint64_t)length;
        const int64_t rgb = __builtin_bswap32(color) >> 8;
        SPIM_TRY(spim_tiff_image_channel(image, c, name, rgb ? rgb : -1, err));
    }
    return SPIM_OK;
}

/* Its size, a count, and seconds since the controller's start: for each time point, or for those of
 * each series in turn. */
static spim_status read_stamps(const spim_file *file, uint64_t at, int64_t series,
                               spim_tiff_image *image, spim_error *err)
{
    const int64_t times = image->info.shape.t, count = at ? spim_raw_word(file, at + 4) : 0;
    if (count > times && count != times * image->info.series_count) return SPIM_OK;
    const uint64_t first = at + 8 + 8 * (uint64_t)(count > times ? series * times : 0);
    for (int64_t t = 0; t < spim_min(spim_min(times, count), image->count); t++) {
        const double seconds =
            spim_raw_double(file, first + 8 * (uint64_t)t) - spim_raw_double(file, first);
        SPIM_TRY(spim_stamps_add(&image->stamps, t, round(seconds * 1e9) / 1e9, err));
    }
    return SPIM_OK;
}

static int64_t count_at(const spim_file *file, uint64_t block, uint64_t field)
{
    return field + 4 <= spim_raw_word(file, block + BLOCK_SIZE) || field < POSITIONS
               ? spim_clamp(spim_raw_word(file, block + field), 1, INT32_MAX)
               : 1;
}

/* Adds an entry of a table, which is a count and triples in metres. */
static void add_place(const spim_file *file, uint64_t block, uint64_t field, int64_t index,
                      spim_tiff_image *image)
{
    const uint64_t table = field + 4 <= spim_raw_word(file, block + BLOCK_SIZE)
                               ? spim_raw_word(file, block + field)
                               : 0;
    if (!table || index >= spim_raw_word(file, table)) return;
    for (int axis = 0; axis < 3; axis++)
        image->origin.at[axis] +=
            1e6 * spim_raw_double(file, table + 4 + 8 * (uint64_t)(3 * index + axis));
    /* A lone stack has zeros there. */
    if (image->info.series_count > 1 || spim_vec_length(image->origin) > 0)
        image->origin_kind = SPIM_ORIGIN_IN_UM;
}

spim_status spim_describe_lsm(const spim_tiff_look *look, spim_tiff_image *image, spim_error *err)
{
    enum { LINE_SCANS = 1 << 1 | 1 << 2 | 1 << 4 | 1 << 5 | 1 << 7 | 1 << 8 | 1 << 9 | 1 << 10 };
    const spim_file *file = look->file;
    const uint64_t block = block_of(look->raw);
    if (!block) return SPIM_OK;
    spim_tiff_file *tiff = look->tiff;
    SPIM_TRY(spim_tiff_set_scan(look->set, tiff, true, err));
    const int64_t held = spim_tiff_count_pages(tiff, 0) * tiff->kinds[0].samples;
    spim_dims order = {3,
                       {count_at(file, block, TIMES), count_at(file, block, PLANES),
                        count_at(file, block, CHANNELS)},
                       "TZC"};
    /* A scan along a line has its z or t within the page. */
    if (LINE_SCANS >> (spim_raw_word(file, block + SCAN_TYPE) & 15) & 1)
        order = (spim_dims){2, {spim_ceil_div(held, order.size[2]), order.size[2], 1}, "TC"};

    const int64_t each = (int64_t)spim_size_min(spim_size_product(order.size), INT32_MAX);
    const int64_t series = spim_min(count_at(file, block, POSITIONS) * count_at(file, block, TILES),
                                    spim_ceil_div(held, each));
    SPIM_TRY(spim_check_series(look->request, series, err));
    image->info =
        (spim_source_info){.format = "lsm",
                           .series_count = (int)series,
                           .time_interval_s = spim_raw_double(file, block + TIME_INTERVAL)};
    for (int axis = 0; axis < 3; axis++)
        image->info.voxel_size_um[axis] = spim_round_to_digits(
            1e6 * spim_raw_double(file, block + VOXEL_SIZE + 8 * (uint64_t)axis), 15);
    const int64_t positions = count_at(file, block, POSITIONS);
    add_place(file, block, POSITION_PLACES, look->request->series % positions, image);
    add_place(file, block, TILE_PLACES, look->request->series / positions, image);
    SPIM_TRY(spim_tiff_image_fill(image, tiff, 0, &order, look->request->series * each, err));
    SPIM_TRY(read_stamps(file, spim_raw_word(file, block + TIME_STAMPS), look->request->series,
                         image, err));
    return name_channels(file, spim_raw_word(file, block + CHANNEL_COLORS), image, err);
}
