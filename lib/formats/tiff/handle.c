#include "formats/tiff/handle.h"

#include <errno.h>
#include <stdlib.h>

#include "base/text.h"

static tmsize_t read_bytes(thandle_t user, void *into, tmsize_t wanted)
{
    spim_tiff_handle *handle = user;
    if (handle->stream) return (tmsize_t)fread(into, 1, (size_t)wanted, handle->stream);
    if (handle->position < handle->head_bytes) {
        size_t bytes = spim_size_min((uint64_t)wanted, handle->head_bytes - handle->position);
        memcpy(into, handle->head + handle->position, bytes);
        handle->position += bytes;
        return (tmsize_t)bytes;
    }
    uint64_t offset = handle->position - handle->head_bytes;
    uint64_t left = handle->file->size - spim_size_min(handle->file->size, offset);
    uint64_t bytes = spim_size_min((uint64_t)wanted, left);
    handle->ran_past_end |= bytes < (uint64_t)wanted;
    spim_error err;
    if (spim_file_read(handle->file, offset, into, bytes, &err)) {
        spim_format(handle->problem, sizeof handle->problem, "%s", err.message);
        return 0; /* libtiff 4.5 would take -1 for a count, and write before its buffer */
    }
    handle->position += bytes;
    return (tmsize_t)bytes;
}

static tmsize_t write_bytes(thandle_t user, void *from, tmsize_t bytes)
{
    spim_tiff_handle *handle = user;
    return handle->stream ? (tmsize_t)fwrite(from, 1, (size_t)bytes, handle->stream) : -1;
}

static toff_t seek(thandle_t user, toff_t offset, int whence)
{
    spim_tiff_handle *handle = user;
    if (handle->stream)
        return (toff_t)(fseeko(handle->stream, (off_t)offset, whence) ? -1
                                                                      : ftello(handle->stream));
    if (whence == SEEK_CUR) offset += handle->position;
    if (whence == SEEK_END) offset += handle->head_bytes + handle->file->size;
    return handle->position = offset;
}

static toff_t size_of(thandle_t user)
{
    const spim_tiff_handle *handle = user;
    return handle->file ? handle->head_bytes + handle->file->size : 0;
}

static int leave_open(thandle_t user)
{
    (void)user;
    return 0;
}

/* `problem` is NULL for warnings: they are about private tags, which microscopes write freely. */
__attribute__((format(printf, 4, 0))) static int
take_message(TIFF *tiff, void *problem, const char *module, const char *format, va_list args)
{
    (void)tiff;
    (void)module;
    /* It goes on without a tag that it has no memory for. */
    if (errno == ENOMEM && (problem || strstr(format, "memory")))
        spim_error_set_memory(NULL, "libtiff");
    if (problem && !*(char *)problem)
        spim_vformat(problem, sizeof((spim_tiff_handle){0}.problem), format, args);
    return 1; /* handled, so that libtiff does not print it */
}

static void attach(spim_tiff_handle *handle, const char *mode)
{
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options) {
        spim_error_set_memory(NULL, "libtiff");
        return;
    }
    TIFFOpenOptionsSetMaxSingleMemAlloc(options, SPIM_TIFF_LARGEST_CHUNK);
    TIFFOpenOptionsSetErrorHandlerExtR(options, take_message, handle->problem);
    TIFFOpenOptionsSetWarningHandlerExtR(options, take_message, NULL);
    handle->tiff = TIFFClientOpenExt("libtiff", mode, handle, read_bytes, write_bytes, seek,
                                     leave_open, size_of, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
}

static spim_status open_reader(const spim_tiff_handle *model, const char *mode,
                               spim_tiff_handle **out, spim_error *err)
{
    *out = NULL;
    spim_tiff_handle *handle = malloc(sizeof *handle);
    if (!handle) return spim_fail_memory(err, "a TIFF reader");
    *handle = *model;
    attach(handle, mode);
    if (handle->tiff) {
        *out = handle;
        return SPIM_OK;
    }
    spim_tiff_report(handle, "the header", err);
    spim_tiff_close(handle);
    return SPIM_ERR_FORMAT;
}

spim_status spim_tiff_open_reader(const spim_file *file, spim_tiff_handle **out, spim_error *err)
{
    return open_reader(&(spim_tiff_handle){.file = file}, "rmh", out, err);
}

static unsigned char *put(unsigned char *to, uint64_t number, int bytes)
{
    for (int i = 0; i < bytes; i++) *to++ = (unsigned char)(number >> 8 * i);
    return to;
}

spim_status spim_tiff_open_strip(const spim_file *file, const spim_tiff_strip *strip,
                                 spim_tiff_handle **out, spim_error *err)
{
    spim_tiff_handle model = {
        .file = file, .head = "II+\0\x08\0\0\0\x10", .head_bytes = sizeof model.head};
    const uint64_t longest = strip->width * strip->height * strip->bits / 8 * 3 / 2 + 1024;
    const uint64_t tags[][2] = {
        {TIFFTAG_IMAGEWIDTH, strip->width},
        {TIFFTAG_IMAGELENGTH, strip->height},
        {TIFFTAG_BITSPERSAMPLE, strip->bits},
        {TIFFTAG_COMPRESSION, strip->compression},
        {TIFFTAG_STRIPOFFSETS, model.head_bytes + strip->offset},
        {TIFFTAG_STRIPBYTECOUNTS, spim_size_min(longest, file->size - strip->offset)},
        {TIFFTAG_PREDICTOR, strip->predictor}};
    unsigned char *end = put(model.head + 16, SPIM_COUNT(tags), 8);
    for (int i = 0; i < SPIM_COUNT(tags); i++)
        end = put(put(put(put(end, tags[i][0], 2), TIFF_LONG8, 2), 1, 8), tags[i][1], 8);
    return open_reader(&model, "rm", out, err);
}

spim_tiff_handle *spim_tiff_open_writer(FILE *stream, bool big)
{
    spim_tiff_handle *handle = calloc(1, sizeof *handle);
    if (!handle) return NULL;
    handle->stream = stream;
    attach(handle, big ? "w8" : "w");
    if (handle->tiff) return handle;
    spim_tiff_close(handle);
    return NULL;
}

void spim_tiff_close(spim_tiff_handle *handle)
{
    if (!handle) return;
    if (handle->tiff) TIFFClose(handle->tiff);
    free(handle->chunk);
    free(handle);
}

void spim_tiff_report(const spim_tiff_handle *handle, const char *part, spim_error *err)
{
    if (handle->ran_past_end)
        spim_error_set(err, SPIM_ERR_FORMAT,
                       "'%s' is truncated: %s lies past its end; copy it again", handle->file->path,
                       part);
    else
        spim_error_set(err, SPIM_ERR_FORMAT, "'%s' is damaged: %s cannot be read (%s)",
                       handle->file->path, part,
                       *handle->problem ? handle->problem : "invalid tags");
}
