/* What one directory says of its page, and whether that can be believed. */
#include <errno.h>
#include <inttypes.h>

#include "formats/tiff/file.h"

/* Zeros under the best codecs shrink about 30,000 times; image codecs can do better still, and
 * are judged only by whether they decode. */
enum { BEST_COMPRESSION = 100000 };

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

spim_stored_type spim_tiff_type(spim_tiff_kind kind)
{
    const int format = kind.sample_format;
    if (format == SAMPLEFORMAT_UINT && kind.bits <= 16) /* these are unpacked */
        return (spim_stored_type){kind.bits == 1 ? 'b' : 'u', (kind.bits + 7) / 8, SPIM_BIG_ENDIAN};
    if (kind.bits % 8 || format < SAMPLEFORMAT_UINT || format > SAMPLEFORMAT_IEEEFP)
        return (spim_stored_type){0};
    return (spim_stored_type){"uif"[format - SAMPLEFORMAT_UINT], kind.bits / 8, SPIM_BIG_ENDIAN};
}

spim_dtype spim_tiff_dtype(spim_tiff_kind kind)
{
    return spim_stored_dtype(spim_tiff_type(kind));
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
        kind->samples != 1 || (size_t)kind->bits != 8 * spim_dtype_size(spim_tiff_dtype(*kind)) ||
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

/* A last page that lacks strips is one whose writing broke off. */
bool spim_tiff_is_sparse(TIFF *tiff, uint32_t chunk)
{
    int failed = 0, failed_too = 0; /* to read the tables, which a cut may have taken */
    return !TIFFGetStrileByteCountWithErr(tiff, chunk, &failed) &&
           !TIFFGetStrileOffsetWithErr(tiff, chunk, &failed_too) && !failed && !failed_too &&
           (TIFFIsTiled(tiff) || !TIFFLastDirectory(tiff));
}

/* Whether the file is long enough for the page, by its byte counts and by its claimed size. */
static bool holds_page(const spim_file *file, TIFF *tiff, const spim_tiff_storage *storage,
                       uint64_t plain)
{
    const spim_tiff_kind *kind = &storage->kind;
    uint64_t bytes = spim_tiff_page_bytes(kind);
    if (plain) return spim_size_add(plain, bytes) <= file->size;

    uint32_t chunks = storage->tiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    uint64_t ratio = best_compression(storage->compression);
    for (uint32_t i = 0; i < chunks && storage->compression != COMPRESSION_OJPEG; i++) {
        if (spim_tiff_is_sparse(tiff, i)) {
            if (ratio < BEST_COMPRESSION) ratio = BEST_COMPRESSION;
            continue;
        }
        uint64_t length = TIFFGetStrileByteCount(tiff, i);
        if (!length || spim_size_add(TIFFGetStrileOffset(tiff, i), length) > file->size)
            return false;
    }
    /* A tile is stored whole, however far it reaches past the page. */
    if (storage->tiled && TIFFTileSize64(tiff) > bytes) bytes = TIFFTileSize64(tiff);
    return bytes <= spim_size_mul(file->size, ratio);
}

bool spim_tiff_same_kind(const spim_tiff_kind *a, const spim_tiff_kind *b)
{
    return a->width == b->width && a->height == b->height && a->samples == b->samples &&
           a->bits == b->bits && a->sample_format == b->sample_format;
}

uint64_t spim_tiff_page_bytes(const spim_tiff_kind *kind)
{
    return spim_size_mul((uint64_t)(kind->width * kind->height),
                         (uint64_t)(kind->samples * kind->bits)) /
           8;
}

uint64_t spim_tiff_chunk_bytes(TIFF *tiff, const spim_tiff_storage *storage)
{
    if (storage->via_rgba)
        return spim_size_product((const int64_t[]){4, storage->chunk_width, storage->chunk_height});
    return storage->tiled ? TIFFTileSize64(tiff) : TIFFStripSize64(tiff);
}

spim_phrase spim_tiff_kind_phrase(const spim_tiff_kind *kind)
{
    spim_phrase phrase;
    size_t used =
        spim_format(phrase.text, sizeof phrase.text, "%" PRId64 " x %" PRId64 " pixels of %s",
                    kind->width, kind->height, spim_dtype_name(spim_tiff_dtype(*kind)));
    if (kind->samples > 1)
        spim_format(phrase.text + used, sizeof phrase.text - used, " with %" PRId64 " samples",
                    kind->samples);
    return phrase;
}

const char *spim_tiff_text(TIFF *tiff, uint32_t tag)
{
    const char *text = "";
    TIFFGetField(tiff, tag, &text);
    if (!text && errno == ENOMEM) spim_error_set_memory(NULL, "libtiff"); /* which says nothing */
    return text ? text : "";
}

bool spim_tiff_is_thumbnail(TIFF *tiff)
{
    return long_tag(tiff, TIFFTAG_SUBFILETYPE, 0) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK);
}

spim_status spim_tiff_inspect(const spim_tiff_handle *handle, spim_tiff_page *page,
                              spim_tiff_kind *kind, bool *is_whole, spim_error *err)
{
    TIFF *tiff = handle->tiff;
    const spim_tiff_storage storage = spim_tiff_storage_of(tiff);
    SPIM_TRY(check_support(handle->file->path, tiff, &storage, err));
    *page = (spim_tiff_page){TIFFCurrentDirOffset(tiff), plain_offset(tiff, &storage),
                             .is_swapped = TIFFIsByteSwapped(tiff)};
    *kind = storage.kind;
    *is_whole = holds_page(handle->file, tiff, &storage, page->plain);
    const uint64_t chunk_bytes = spim_tiff_chunk_bytes(tiff, &storage);
    if (page->plain || !*is_whole || (chunk_bytes && chunk_bytes <= SPIM_TIFF_LARGEST_CHUNK))
        return SPIM_OK;
    return spim_fail(err, SPIM_ERR_FORMAT,
                     "'%s' claims a strip or tile size of more than %s; save it with smaller ones",
                     handle->file->path, spim_bytes_phrase(SPIM_TIFF_LARGEST_CHUNK).text);
}
