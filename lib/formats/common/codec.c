#include "formats/common/codec.h"

#include <blosc.h>
#include <bzlib.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <lz4.h>
#include <lzma.h>
#include <stdlib.h>
#include <zstd.h>

#include "formats/common/stored.h"

/* Writers mix up gzip and zlib, so the stream itself decides. */
static bool undo_deflate(const spim_codec *codec, spim_bytes in, spim_bytes *out)
{
    (void)codec;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool is_gzip = in.size > 2 && memcmp(in.data, "\x1F\x8B", 2) == 0;
    bool done = inflater && (is_gzip ? libdeflate_gzip_decompress : libdeflate_zlib_decompress)(
                                inflater, in.data, in.size, out->data, out->size, &out->size) ==
                                LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return done;
}

static bool undo_bare_deflate(const spim_codec *codec, spim_bytes in, spim_bytes *out)
{
    (void)codec;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool done =
        inflater && libdeflate_deflate_decompress(inflater, in.data, in.size, out->data, out->size,
                                                  &out->size) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return done;
}

static bool undo_zstd(const spim_codec *codec, spim_bytes in, spim_bytes *out)
{
    (void)codec;
    out->size = ZSTD_decompress(out->data, out->size, in.data, in.size);
    return !ZSTD_isError(out->size);
}

static bool undo_blosc(const spim_codec *codec, spim_bytes in, spim_bytes *out)
{
    (void)codec;
    size_t claimed;
    if (blosc_cbuffer_validate(in.data, in.size, &claimed) || claimed > out->size) return false;
    int got = blosc_decompress_ctx(in.data, out->data, claimed, 1);
    out->size = (size_t)got;
    return got > 0;
}

static bool undo_bzip2(const spim_codec *codec, spim_bytes in, spim_bytes *out)
{
    (void)codec;
    unsigned got = (unsigned)out->size;
    bool done =
        BZ2_bzBuffToBuffDecompress(out->data, &got, in.data, (unsigned)in.size, 0, 0) == BZ_OK;
    out->size = got;
    return done;
}

static bool undo_xz(const spim_codec *codec, spim_bytes in, spim_bytes *out)
{
    (void)codec;
    uint64_t most_memory = 128 * SPIM_MIB;
    size_t read = 0, room = out->size;
    out->size = 0;
    return lzma_stream_buffer_decode(&most_memory, 0, NULL, (const uint8_t *)in.data, &read,
                                     in.size, (uint8_t *)out->data, &out->size, room) == LZMA_OK;
}

/* Moves one LZ4 block from the start of `in` to `*done` in `out`. */
static bool take_lz4_block(spim_bytes *in, uint64_t header, uint64_t stored, uint64_t bytes,
                           bool is_raw, spim_bytes out, uint64_t *done)
{
    if (header + stored > in->size || bytes > out.size - *done || (is_raw && stored != bytes))
        return false;
    const char *from = in->data + header;
    char *to = out.data + *done;
    *in = (spim_bytes){in->data + header + stored, in->size - header - stored};
    *done += bytes;
    if (is_raw) memcpy(to, from, bytes);
    return is_raw || LZ4_decompress_safe(from, to, (int)stored, (int)bytes) == (int)bytes;
}

/* Zarr: the decoded size, and one block. */
static bool undo_lz4(const spim_codec *codec, spim_bytes in, spim_bytes *out)
{
    (void)codec;
    uint64_t done = 0;
    bool whole =
        in.size > 4 &&
        take_lz4_block(&in, 4, in.size - 4, spim_number_at(in.data, 4, false), false, *out, &done);
    out->size = done;
    return whole;
}

/* HDF5: the decoded size and the size of a block; then blocks, each after its stored size. */
static bool undo_lz4_hdf5(const spim_codec *codec, spim_bytes in, spim_bytes *out)
{
    (void)codec;
    if (in.size < 12) return false;
    uint64_t all = spim_number_at(in.data, 8, true), each = spim_number_at(in.data + 8, 4, true);
    uint64_t done = 0;
    for (in = (spim_bytes){in.data + 12, in.size - 12}; done < all;) {
        if (in.size < 4) return false;
        uint64_t stored = spim_number_at(in.data, 4, true), bytes = spim_size_min(each, all - done);
        if (!take_lz4_block(&in, 4, stored, bytes, stored == bytes, *out, &done)) return false;
    }
    out->size = done;
    return true;
}

/* N5: Java's stream of blocks, each after a name, a method, both sizes and a checksum. */
static bool undo_lz4_java(const spim_codec *codec, spim_bytes in, spim_bytes *out)
{
    (void)codec;
    enum { HEADER = 21, RAW = 0x10 };
    uint64_t done = 0;
    while (in.size > HEADER && memcmp(in.data, "LZ4Block", 8) == 0)
        if (!take_lz4_block(&in, HEADER, spim_number_at(in.data + 9, 4, false),
                            spim_number_at(in.data + 13, 4, false), (in.data[8] & 0xF0) == RAW,
                            *out, &done))
            return false;
    out->size = done;
    return done > 0;
}

enum { ANY_RATIO = 1 << 26 };

static const spim_codec_row rows[] = {{"gzip", undo_deflate, 1040},
                                      {"zlib", undo_deflate, 1040},
                                      {"ZIP deflate", undo_bare_deflate, 1040},
                                      {"zstd", undo_zstd, 44000},
                                      {"blosc", undo_blosc, 44000},
                                      {"bz2", undo_bzip2, ANY_RATIO},
                                      {"bzip2", undo_bzip2, ANY_RATIO},
                                      {"lzma", undo_xz, 8000},
                                      {"xz", undo_xz, 8000},
                                      {"lz4", undo_lz4, 256},
                                      {"HDF5 lz4", undo_lz4_hdf5, 256},
                                      {"N5 lz4", undo_lz4_java, 256},
                                      {"lzf", spim_undo_lzf, 90},
                                      {"shuffle", spim_undo_shuffle, 1},
                                      {"HDF5 scale-offset", spim_undo_scale_offset, ANY_RATIO},
                                      {"crc32c", spim_undo_crc32c, 1},
                                      {"fletcher32", spim_undo_fletcher32, 1}};

const spim_codec_row *spim_codec_find(const char *name)
{
    for (int i = 0; i < SPIM_COUNT(rows); i++)
        if (strcmp(name, rows[i].name) == 0) return &rows[i];
    return NULL;
}

spim_status spim_codecs_add(spim_codecs *codecs, const char *name, int element_bytes,
                            const char *path, spim_error *err)
{
    const spim_codec_row *row = spim_codec_find(name);
    if (!row || codecs->count == SPIM_MAX_CODECS)
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "'%s' uses the codec '%.60s', which is not supported; save it with blosc, "
                         "zstd or gzip",
                         path, name);
    codecs->steps[codecs->count++] = (spim_codec){row, element_bytes};
    return SPIM_OK;
}

static spim_status undo(const spim_codec *codec, spim_bytes in, spim_bytes *out, spim_error *err)
{
    if (codec->row->decode(codec, in, out)) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_FORMAT, "it is not valid %s data of the chunk's size",
                     codec->row->name);
}

static spim_status check_size(size_t held, uint64_t bytes, spim_error *err)
{
    if (held == bytes) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_FORMAT, "it holds %zu bytes instead of %" PRIu64, held, bytes);
}

spim_status spim_decode_into(const char *codec, spim_bytes in, spim_bytes out, spim_error *err)
{
    const size_t bytes = out.size;
    SPIM_TRY(undo(&(spim_codec){spim_codec_find(codec)}, in, &out, err));
    return check_size(out.size, bytes, err);
}

spim_status spim_decode(const spim_codecs *codecs, uint32_t skipped, uint64_t bytes,
                        spim_bytes *chunk, spim_error *err)
{
    for (int i = codecs->count - 1; i >= 0; i--) {
        const spim_codec *codec = &codecs->steps[i];
        if (skipped >> i & 1) continue;
        uint64_t room = spim_size_min(i ? spim_stored_limit(bytes) : bytes,
                                      spim_size_mul(chunk->size, codec->row->best_ratio));
        spim_bytes out = {malloc(room ? room : 1), room};
        if (!out.data) return spim_fail_memory(err, "a chunk");
        const spim_status status = undo(codec, *chunk, &out, err);
        free(chunk->data);
        *chunk = out;
        if (status) return status;
    }
    return check_size(chunk->size, bytes, err);
}
