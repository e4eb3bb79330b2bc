/* A gzip stream can only be decoded from its start. So the first pass keeps the decoder's state at
 * the start of each piece, and later reads resume from there, on any core. */
#include <stdlib.h>
#include <zlib.h>

#include "base/growing.h"
#include "formats/plain/plain.h"

enum { INPUT_BYTES = 64 * 1024, ANY_HEADER = 15 + 32 };
#define PIECE_BYTES (8 * SPIM_MIB)
#define MAGIC "\x1F\x8B"

struct spim_gzip {
    const spim_file *file;
    uint64_t offset, end;
    spim_shared_input *input;
    spim_lock lock;   /* for the marks */
    z_stream **marks; /* zlib's state points back at its stream, which therefore cannot move */
    int64_t count, capacity;
};

static void free_mark(z_stream *mark)
{
    if (mark) inflateEnd(mark);
    free(mark);
}

static z_stream *copy_mark(z_stream *mark)
{
    z_stream *copy = calloc(1, sizeof *copy);
    if (copy && (mark ? inflateCopy(copy, mark) : inflateInit2(copy, ANY_HEADER)) == Z_OK)
        return copy;
    free(copy);
    return NULL;
}

/* Compressors that work in parallel, such as bgzip, write many streams end to end. */
static int go_on_to_next_member(const spim_gzip *gzip, z_stream *stream)
{
    const uLong read = stream->total_in;
    char magic[2];
    if (spim_file_read(gzip->file, gzip->offset + read, magic, sizeof magic, NULL) ||
        memcmp(magic, MAGIC, sizeof magic) != 0)
        return Z_STREAM_END;
    const int result = inflateReset(stream);
    stream->total_in = read;
    return result;
}

/* Fills the piece, unless the stream or the file ends first. */
static spim_status inflate_piece(const spim_gzip *gzip, z_stream *stream, spim_bytes *piece,
                                 spim_error *err)
{
    unsigned char input[INPUT_BYTES];
    stream->next_out = (unsigned char *)piece->data;
    stream->avail_out = PIECE_BYTES;
    for (int result = Z_OK; stream->avail_out && result == Z_OK;) {
        const uint64_t at = spim_size_min(gzip->offset + stream->total_in, gzip->end);
        stream->next_in = input;
        stream->avail_in = (unsigned)spim_size_min(sizeof input, gzip->end - at);
        SPIM_TRY(spim_file_read(gzip->file, at, input, stream->avail_in, err));
        result = inflate(stream, Z_NO_FLUSH);
        if (result == Z_STREAM_END) result = go_on_to_next_member(gzip, stream);
        if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
            return spim_fail(err, SPIM_ERR_FORMAT, "'%s' is damaged before byte %llu: %s",
                             gzip->file->path,
                             (unsigned long long)(gzip->offset + stream->total_in),
                             stream->msg ? stream->msg : "it is not gzip data");
    }
    stream->next_in = NULL;
    piece->size = PIECE_BYTES - stream->avail_out;
    return SPIM_OK;
}

static spim_piece_key key_of(const spim_gzip *gzip, int64_t index)
{
    return (spim_piece_key){gzip->offset, (uint64_t)index};
}

/* Leaves the stream at the start of the next piece. The caller releases *out in any case. */
static spim_status decode(spim_gzip *gzip, int64_t index, z_stream *stream, spim_piece **out,
                          spim_error *err)
{
    *out = spim_piece_create();
    if (!stream || !*out || !((*out)->bytes.data = malloc(PIECE_BYTES)))
        return spim_fail_memory(err, "a gzip stream");
    SPIM_TRY(spim_interrupt_check(gzip->input->interrupt, err));
    SPIM_TRY(inflate_piece(gzip, stream, &(*out)->bytes, err));
    spim_cache_keep(&gzip->input->cache, key_of(gzip, index), *out);
    return SPIM_OK;
}

/* Decodes the first piece that nobody has decoded yet. */
static spim_status advance(spim_gzip *gzip, uint64_t *bytes, spim_error *err)
{
    SPIM_TRY(spim_array_reserve(&gzip->marks, &gzip->capacity, gzip->count, sizeof(void *), err));
    z_stream *stream = copy_mark(gzip->count ? gzip->marks[gzip->count - 1] : NULL);
    spim_piece *piece;
    spim_status status = decode(gzip, gzip->count, stream, &piece, err);
    if (status) {
        free_mark(stream);
    } else {
        gzip->marks[gzip->count++] = stream; /* where this piece ends */
        *bytes = piece->bytes.size;
    }
    spim_piece_release(piece);
    return status;
}

static spim_status find_piece(spim_gzip *gzip, int64_t index, spim_piece **out, spim_error *err)
{
    *out = spim_cache_find(&gzip->input->cache, key_of(gzip, index));
    if (*out) return SPIM_OK;
    spim_status status = SPIM_OK;
    spim_lock_take(&gzip->lock);
    for (uint64_t bytes; !status && gzip->count <= index;) status = advance(gzip, &bytes, err);
    *out = status ? NULL : spim_cache_find(&gzip->input->cache, key_of(gzip, index));
    z_stream *stream = status || *out ? NULL : copy_mark(index ? gzip->marks[index - 1] : NULL);
    spim_lock_give(&gzip->lock);
    if (!status && !*out) status = decode(gzip, index, stream, out, err);
    free_mark(stream);
    return status;
}

spim_status spim_gzip_read(spim_gzip *gzip, uint64_t offset, char *into, size_t bytes,
                           spim_error *err)
{
    spim_status status = SPIM_OK;
    for (size_t done = 0, part; done < bytes && !status; done += part) {
        const uint64_t within = (offset + done) % PIECE_BYTES;
        part = spim_size_min(bytes - done, PIECE_BYTES - within);
        spim_piece *piece;
        status = find_piece(gzip, (int64_t)((offset + done) / PIECE_BYTES), &piece, err);
        if (!status && within + part > piece->bytes.size)
            status = spim_fail(err, SPIM_ERR_FORMAT,
                               "'%s' is truncated: its gzip stream ends early", gzip->file->path);
        if (!status) memcpy(into + done, piece->bytes.data + within, part);
        spim_piece_release(piece);
    }
    return status;
}

/* The zeros at the end of an unfinished copy would decode to voxels. Those that end a whole stream
 * are only part of its size. */
static spim_status drop_final_zeros(spim_gzip *gzip, spim_error *err)
{
    char tail[INPUT_BYTES];
    for (size_t left = 0; !left && gzip->end;) {
        SPIM_TRY(spim_interrupt_check(gzip->input->interrupt, err));
        left = spim_size_min(sizeof tail, gzip->end);
        SPIM_TRY(spim_file_read(gzip->file, gzip->end - left, tail, left, err));
        for (; left && !tail[left - 1]; left--) gzip->end--;
    }
    return SPIM_OK;
}

/* A whole stream ends with its size. Any other is measured by decoding it. */
static spim_status measure(spim_gzip *gzip, uint64_t *bytes, spim_error *err)
{
    enum { BEST_RATIO = 1040 };
    char last[4];
    if (gzip->file->size > sizeof last && *bytes / BEST_RATIO <= gzip->file->size) {
        SPIM_TRY(
            spim_file_read(gzip->file, gzip->file->size - sizeof last, last, sizeof last, err));
        if (spim_number_at(last, sizeof last, false) == (uint32_t)*bytes) return SPIM_OK;
    }
    SPIM_TRY(drop_final_zeros(gzip, err));
    uint64_t held = 0;
    for (uint64_t more = PIECE_BYTES; more == PIECE_BYTES && held < *bytes; held += more)
        SPIM_TRY(advance(gzip, &more, err));
    *bytes = spim_size_min(*bytes, held);
    return SPIM_OK;
}

spim_status spim_gzip_open(const spim_file *file, uint64_t offset, spim_shared_input *input,
                           uint64_t *bytes, spim_gzip **out, spim_error *err)
{
    spim_gzip *gzip = *out = malloc(sizeof *gzip);
    if (!gzip) return spim_fail_memory(err, "a gzip stream");
    *gzip = (spim_gzip){file, offset, file->size, input};
    spim_lock_init(&gzip->lock);
    return measure(gzip, bytes, err);
}

bool spim_gzip_peek(const char head[SPIM_PROBE_BYTES], char plain[SPIM_PROBE_BYTES])
{
    if (!spim_starts_with(head, MAGIC)) {
        memcpy(plain, head, SPIM_PROBE_BYTES);
        return false;
    }
    memset(plain, 0, SPIM_PROBE_BYTES);
    z_stream stream = {(Bytef *)head, SPIM_PROBE_BYTES - 1, .next_out = (Bytef *)plain,
                       SPIM_PROBE_BYTES - 1};
    if (inflateInit2(&stream, ANY_HEADER) != Z_OK)
        spim_error_set_memory(NULL, "a gzip stream"); /* for an error scope */
    while (inflate(&stream, Z_NO_FLUSH) == Z_STREAM_END) inflateReset(&stream);
    inflateEnd(&stream);
    return true;
}

void spim_gzip_close(spim_gzip *gzip)
{
    if (!gzip) return;
    for (int64_t i = 0; i < gzip->count; i++) free_mark(gzip->marks[i]);
    free(gzip->marks);
    spim_lock_destroy(&gzip->lock);
    free(gzip);
}
