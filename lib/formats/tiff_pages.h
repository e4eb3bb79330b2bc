/* The pages of a TIFF file: found and checked once, then decoded box by box on any thread. */
#ifndef SPIM_FORMATS_TIFF_PAGES_H
#define SPIM_FORMATS_TIFF_PAGES_H

#include "base/thread.h"
#include "formats/tiff_handle.h"
#include "source/source.h"

enum { SPIM_TIFF_MAX_SERIES = 256 };

/* Pages that agree in all of this form a series. */
typedef struct {
    int64_t width, height, samples;
    int bits, sample_format;
} spim_tiff_kind;

typedef struct {
    uint64_t directory; /* the offset of its tags */
    uint64_t plain;     /* the offset of its voxels if they are stored as a plain array, or 0 */
    int series;
} spim_tiff_page;

typedef struct {
    spim_file *file;
    bool swapped;
    spim_tiff_kind kinds[SPIM_TIFF_MAX_SERIES];
    int series;
    spim_tiff_page *pages;
    int64_t count, capacity;

    spim_lock lock;
    spim_tiff_handle *idle; /* a list */
} spim_tiff_pages;

spim_status spim_tiff_pages_open(const char *path, spim_tiff_pages **out, spim_error *err);
void spim_tiff_pages_close(spim_tiff_pages *pages);

/* Lists all pages but thumbnails, and checks that the file holds the data they claim. The pages
 * before a failure stay listed. */
spim_status spim_tiff_pages_scan(spim_tiff_pages *pages, spim_error *err);
spim_status spim_tiff_pages_add(spim_tiff_pages *pages, spim_tiff_page page, spim_error *err);

/* A handle that stands on the given directory. Give it back whether or not this succeeds. */
spim_status spim_tiff_pages_take(spim_tiff_pages *pages, uint64_t directory, spim_tiff_handle **out,
                                 spim_error *err);
void spim_tiff_pages_give(spim_tiff_pages *pages, spim_tiff_handle *handle);

/* How the present directory stores its voxels. */
typedef struct {
    spim_tiff_kind kind;
    int64_t chunk_width, chunk_height; /* of a strip or tile */
    uint16_t compression, photometric;
    bool tiled, planar;
    bool via_rgba; /* a colour coding that only libtiff's RGBA reader undoes */
} spim_tiff_storage;

spim_tiff_storage spim_tiff_storage_of(TIFF *tiff);

bool spim_tiff_same_kind(const spim_tiff_kind *a, const spim_tiff_kind *b);
/* 0 for a kind of sample that is not supported. */
spim_dtype spim_tiff_dtype(spim_tiff_kind kind);

/* Decodes the x and y range of `box` from one sample of one page. */
spim_status spim_tiff_decode(spim_tiff_pages *pages, int64_t page, int64_t sample, spim_box box,
                             spim_block into, spim_error *err);

#endif
