#include "formats/tiff_pages.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"

/* Zeros under the best codecs shrink about 30,000 times; image codecs can do better still, and
 * are judged only by whether they decode. */
enum { BEST_COMPRESSION = 100000, MAX_PAGES = 1 << 24 };

spim_status spim_tiff_pages_open(const char *path, spim_tiff_pages **out, spim_error *err)
{
    *out = NULL;
    spim_tiff_pages *pages = calloc(1, sizeof *pages);
    if (!pages) return spim_fail_memory(err, "a TIFF reader");
    spim_lock_init(&pages->lock);
    spim_status status = spim_file_open(path, &pages->file, err);
    if (!status) status = spim_tiff_open_reader(pages->file, &pages->idle, err);
    if (status) {
        spim_tiff_pages_close(pages);
        return status;
    }
    pages->swapped = TIFFIsByteSwapped(pages->idle->tiff);
    *out = pages;
    return SPIM_OK;
}

void spim_tiff_pages_close(spim_tiff_pages *pages)
{
    if (!pages) return;
    while (pages->idle) {
        spim_tiff_handle *handle = pages->idle;
        pages->idle = handle->next;
        spim_tiff_close(handle);
    }
    spim_lock_destroy(&pages->lock);
    spim_file_close(pages->file);
    free(pages->pages);
    free(pages);
}

static void forget_problems(spim_tiff_handle *handle)
{
    handle->problem[0] = '\0';
    handle->ran_past_end = false;
}

spim_status spim_tiff_pages_take(spim_tiff_pages *pages, uint64_t directory, spim_tiff_handle **out,
                                 spim_error *err)
{
    spim_lock_take(&pages->lock);
    *out = pages->idle;
    if (*out) pages->idle = (*out)->next;
    spim_lock_give(&pages->lock);
    if (!*out) SPIM_TRY(spim_tiff_open_reader(pages->file, out, err));

    /* By offset, since TIFFSetDirectory would walk the chain from the first page each time. */
    TIFF *tiff = (*out)->tiff;
    if (TIFFCurrentDirOffset(tiff) != directory && !TIFFSetSubDirectory(tiff, directory))
        return spim_tiff_fail(*out, "a page's directory", err);
    forget_problems(*out);
    return SPIM_OK;
}

void spim_tiff_pages_give(spim_tiff_pages *pages, spim_tiff_handle *handle)
{
    if (!handle || handle->problem[0]) {
        spim_tiff_close(handle); /* libtiff's state is uncertain after an error */
        return;
    }
    spim_lock_take(&pages->lock);
    handle->next = pages->idle;
    pages->idle = handle;
    spim_lock_give(&pages->lock);
}

static uint16_t short_tag(TIFF *tiff, uint32_t tag, uint16_t absent)
{
    TIFFGetField(tiff, tag, &absent);
    return absent;
}

static uint32_t long_tag(TIFF *tiff, uint32_t tag, uint32_t absent)
{
    TIFFGetField(tiff, tag, &absent);
    return absent;
}

spim_tiff_storage spim_tiff_storage_of(TIFF *tiff)
{
    spim_tiff_storage storage = {
        .kind = {long_tag(tiff, TIFFTAG_IMAGEWIDTH, 0), long_tag(tiff, TIFFTAG_IMAGELENGTH, 0),
                 short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL, 1),
                 short_tag(tiff, TIFFTAG_BITSPERSAMPLE, 1),
                 short_tag(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT)},
        .compression = short_tag(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE),
        .photometric = short_tag(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK),
        .tiled = TIFFIsTiled(tiff),
        .planar =
            short_tag(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) == PLANARCONFIG_SEPARATE};
    spim_tiff_kind *kind = &storage.kind;
    if (kind->sample_format == SAMPLEFORMAT_VOID) kind->sample_format = SAMPLEFORMAT_UINT;

    storage.via_rgba = storage.photometric == PHOTOMETRIC_YCBCR ||
                       storage.photometric == PHOTOMETRIC_LOGL ||
                       storage.photometric == PHOTOMETRIC_LOGLUV;
    if (storage.via_rgba)
        *kind = (spim_tiff_kind){kind->width, kind->height, spim_min(kind->samples, 3), 8,
                                 SAMPLEFORMAT_UINT};

    storage.chunk_width = storage.tiled ? long_tag(tiff, TIFFTAG_TILEWIDTH, 0) : kind->width;
    storage.chunk_height =
        storage.tiled ? long_tag(tiff, TIFFTAG_TILELENGTH, 0)
                      : spim_min(long_tag(tiff, TIFFTAG_ROWSPERSTRIP, UINT32_MAX), kind->height);
    return storage;
}

spim_dtype spim_tiff_dtype(spim_tiff_kind kind)
{
    static const struct {
        int sample_format, least_bits, bits;
        spim_dtype dtype;
    } known[] = {{SAMPLEFORMAT_UINT, 1, 1, SPIM_DTYPE_BOOL},
                 {SAMPLEFORMAT_UINT, 2, 8, SPIM_DTYPE_UINT8},
                 {SAMPLEFORMAT_UINT, 9, 16, SPIM_DTYPE_UINT16},
                 {SAMPLEFORMAT_UINT, 32, 32, SPIM_DTYPE_UINT32},
                 {SAMPLEFORMAT_INT, 8, 8, SPIM_DTYPE_INT8},
                 {SAMPLEFORMAT_INT, 16, 16, SPIM_DTYPE_INT16},
                 {SAMPLEFORMAT_INT, 32, 32, SPIM_DTYPE_INT32},
                 {SAMPLEFORMAT_IEEEFP, 32, 32, SPIM_DTYPE_FLOAT32},
                 {SAMPLEFORMAT_IEEEFP, 64, 64, SPIM_DTYPE_FLOAT64}};
    for (int i = 0; i < SPIM_COUNT(known); i++)
        if (kind.sample_format == known[i].sample_format && kind.bits >= known[i].least_bits &&
            kind.bits <= known[i].bits)
            return known[i].dtype;
    return 0;
}

static spim_status check_support(const char *path, TIFF *tiff, const spim_tiff_storage *storage,
                                 spim_error *err)
{
    const spim_tiff_kind *kind = &storage->kind;
    if (kind->width > SPIM_MAX_SIDE || kind->height > SPIM_MAX_SIDE || storage->chunk_width < 1 ||
        storage->chunk_height < 1)
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "'%s' claims a page size of %" PRId64 " x %" PRId64
                         " pixels; a side may have 1 to %" PRId64,
                         path, kind->width, kind->height, SPIM_MAX_SIDE);
    if (!spim_tiff_dtype(*kind))
        return spim_fail(
            err, SPIM_ERR_FORMAT,
            "'%s' has %d-bit %s samples, which are not supported; save it as 8-, 16- or "
            "32-bit integers, float32 or float64",
            path, kind->bits,
            kind->sample_format <= SAMPLEFORMAT_INT      ? "integer"
            : kind->sample_format == SAMPLEFORMAT_IEEEFP ? "float"
                                                         : "complex");
    if (!TIFFIsCODECConfigured(storage->compression))
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "'%s' uses compression %u, which this libtiff cannot decode; save it with "
                         "deflate, LZW or none",
                         path, storage->compression);
    if (long_tag(tiff, TIFFTAG_IMAGEDEPTH, 1) > 1)
        return spim_fail(
            err, SPIM_ERR_FORMAT,
            "'%s' has volumetric pages (ImageDepth), which are not supported; save one "
            "plane a page",
            path);
    return SPIM_OK;
}

/* The offset of a page whose strips follow each other as one plain array, or 0. */
static uint64_t plain_offset(TIFF *tiff, const spim_tiff_storage *storage)
{
    const spim_tiff_kind *kind = &storage->kind;
    if (storage->compression != COMPRESSION_NONE || storage->tiled || storage->via_rgba ||
        kind->samples != 1 || kind->bits % 8 ||
        short_tag(tiff, TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) != FILLORDER_MSB2LSB)
        return 0;
    uint64_t first = TIFFGetStrileOffset(tiff, 0);
    uint64_t strip_bytes = (uint64_t)(kind->width * storage->chunk_height * kind->bits / 8);
    for (uint32_t i = 1; i < TIFFNumberOfStrips(tiff); i++)
        if (TIFFGetStrileOffset(tiff, i) != first + i * strip_bytes) return 0;
    return first;
}

static uint64_t best_compression(uint16_t compression)
{
    switch (compression) {
    case COMPRESSION_NONE: return 2; /* libtiff may have trimmed the byte counts */
    case COMPRESSION_PACKBITS:
    case COMPRESSION_LZW:
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE:
    case COMPRESSION_LZMA:
    case COMPRESSION_ZSTD: return BEST_COMPRESSION;
    default: return UINT64_MAX;
    }
}

/* Whether the file is long enough for the page, by its byte counts and by its claimed size. */
static bool holds_page(const spim_file *file, TIFF *tiff, const spim_tiff_storage *storage,
                       uint64_t plain)
{
    const spim_tiff_kind *kind = &storage->kind;
    uint64_t bytes = spim_size_mul((uint64_t)(kind->width * kind->height),
                                   (uint64_t)(kind->samples * kind->bits)) /
                     8;
    if (plain) return spim_size_add(plain, bytes) <= file->size;

    uint32_t chunks = storage->tiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    for (uint32_t i = 0; i < chunks && storage->compression != COMPRESSION_OJPEG; i++) {
        uint64_t length = TIFFGetStrileByteCount(tiff, i);
        if (!length || spim_size_add(TIFFGetStrileOffset(tiff, i), length) > file->size)
            return false;
    }
    return bytes <= spim_size_mul(file->size, best_compression(storage->compression));
}

bool spim_tiff_same_kind(const spim_tiff_kind *a, const spim_tiff_kind *b)
{
    return a->width == b->width && a->height == b->height && a->samples == b->samples &&
           a->bits == b->bits && a->sample_format == b->sample_format;
}

spim_status spim_tiff_pages_add(spim_tiff_pages *pages, spim_tiff_page page, spim_error *err)
{
    if (pages->count == MAX_PAGES || page.series == SPIM_TIFF_MAX_SERIES)
        return spim_fail(err, SPIM_ERR_FORMAT, "'%s' has more than %d pages or %d sizes of page",
                         pages->file->path, MAX_PAGES, SPIM_TIFF_MAX_SERIES);
    if (pages->count == pages->capacity) {
        int64_t capacity = 2 * pages->capacity + 64;
        spim_tiff_page *grown = realloc(pages->pages, (size_t)capacity * sizeof *grown);
        if (!grown) return spim_fail_memory(err, "the list of pages");
        pages->pages = grown;
        pages->capacity = capacity;
    }
    pages->pages[pages->count++] = page;
    return SPIM_OK;
}

static spim_status list_page(spim_tiff_pages *pages, TIFF *tiff, spim_error *err)
{
    const char *path = pages->file->path;
    spim_tiff_storage storage = spim_tiff_storage_of(tiff);
    SPIM_TRY(check_support(path, tiff, &storage, err));
    spim_tiff_page page = {TIFFCurrentDirOffset(tiff), plain_offset(tiff, &storage), 0};
    if (!holds_page(pages->file, tiff, &storage, page.plain))
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "'%s' is truncated or damaged: page %" PRId64 " claims a size of %" PRId64
                         " x %" PRId64 " pixels, but its data is not all in the file's %s",
                         path, pages->count, storage.kind.width, storage.kind.height,
                         spim_bytes_phrase(pages->file->size).text);
    uint64_t chunk_bytes = storage.tiled ? TIFFTileSize64(tiff) : TIFFStripSize64(tiff);
    if (!page.plain && (!chunk_bytes || chunk_bytes > SPIM_TIFF_LARGEST_CHUNK))
        return spim_fail(
            err, SPIM_ERR_FORMAT,
            "'%s' claims a strip or tile size of more than %s; save it with smaller ones", path,
            spim_bytes_phrase(SPIM_TIFF_LARGEST_CHUNK).text);

    while (page.series < pages->series &&
           !spim_tiff_same_kind(&pages->kinds[page.series], &storage.kind))
        page.series++;
    SPIM_TRY(spim_tiff_pages_add(pages, page, err));
    if (page.series == pages->series) pages->kinds[pages->series++] = storage.kind;
    return SPIM_OK;
}

static bool is_thumbnail(TIFF *tiff)
{
    return long_tag(tiff, TIFFTAG_SUBFILETYPE, 0) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK);
}

static spim_status scan_with(spim_tiff_pages *pages, spim_tiff_handle *handle, spim_error *err)
{
    for (;;) {
        /* libtiff shrugs off a directory whose end is cut off, and takes it for the last. */
        if (handle->ran_past_end && TIFFLastDirectory(handle->tiff)) break;
        if (!is_thumbnail(handle->tiff)) SPIM_TRY(list_page(pages, handle->tiff, err));
        if (TIFFLastDirectory(handle->tiff)) return SPIM_OK;
        forget_problems(handle);
        if (!TIFFReadDirectory(handle->tiff)) break;
    }
    char part[64];
    spim_format(part, sizeof part, "page %" PRId64, pages->count);
    return spim_tiff_fail(handle, part, err);
}

spim_status spim_tiff_pages_scan(spim_tiff_pages *pages, spim_error *err)
{
    spim_tiff_handle *handle = pages->idle;
    pages->idle = NULL;
    spim_status status = scan_with(pages, handle, err);
    spim_tiff_close(handle);
    if (!status && !pages->count)
        return spim_fail(err, SPIM_ERR_FORMAT, "'%s' holds only thumbnails", pages->file->path);
    return status;
}
