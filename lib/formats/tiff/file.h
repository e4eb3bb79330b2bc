/* The pages of a TIFF file: found and checked once, then decoded box by box on any thread. */
#ifndef SPIM_FORMATS_TIFF_FILE_H
#define SPIM_FORMATS_TIFF_FILE_H

#include "base/text.h"
#include "formats/common/stored.h"
#include "formats/tiff/handle.h"
#include "formats/tiff/raw.h"
#include "os/interrupt.h"
#include "os/thread.h"
#include "source/source.h"

enum { SPIM_TIFF_MAX_KINDS = 256, SPIM_TIFF_MAX_PAGES = 1 << 24, SPIM_TIFF_THUMBNAIL = -1 };

/* Pages that agree in all of this can form a stack. */
typedef struct {
    int64_t width, height, samples;
    int bits, sample_format;
    uint64_t array; /* a hash of the shape that tifffile notes, or 0; it only parts series */
} spim_tiff_kind;

typedef struct {
    uint64_t directory; /* the offset of its tags; 0 for a strip that is known without them */
    uint64_t plain;     /* the offset of its voxels if they are a plain array, or of that strip */
    int kind;           /* an index into the file's, or SPIM_TIFF_THUMBNAIL */
    bool is_swapped;    /* its byte order is not this machine's */
} spim_tiff_page;

typedef struct {
    char *path;
    bool stays_open; /* others are opened for each read, as a folder may hold thousands */
    spim_interrupt interrupt;

    spim_lock lock;
    spim_file *file;
    spim_tiff_handle *idle; /* a list */

    /* What the scan finds. */
    spim_lock scan_lock;
    atomic_bool is_scanned;
    bool is_cut;                     /* the file ends, or is damaged, after its listed pages */
    bool shares_tags;                /* some pages have no directory of their own */
    uint16_t compression, predictor; /* of strips that have no directory */
    spim_tiff_kind *kinds;
    spim_tiff_page *pages;
    int64_t kind_count, kind_capacity, count, capacity;
} spim_tiff_file;

/* NULL if memory runs out. Touches no file yet. */
spim_tiff_file *spim_tiff_file_create(const char *path, bool stays_open, spim_interrupt interrupt);
void spim_tiff_file_destroy(spim_tiff_file *tiff);

/* One thread's use of a file. It needs spim_tiff_give_back whatever else fails. */
typedef struct {
    spim_tiff_file *owner;
    spim_file *file;
    spim_tiff_handle *handle;
} spim_tiff_lease;

spim_status spim_tiff_borrow(spim_tiff_file *tiff, spim_tiff_lease *lease, spim_error *err);
/* Gives the lease a handle that stands on that directory. */
spim_status spim_tiff_visit(spim_tiff_lease *lease, uint64_t directory, spim_error *err);
void spim_tiff_give_back(spim_tiff_lease *lease);

/* scan.c: lists the pages that are whole, at the first call. It fails if there is none. */
spim_status spim_tiff_scan(spim_tiff_file *tiff, spim_error *err);
spim_status spim_tiff_add_page(spim_tiff_file *tiff, spim_tiff_page page,
                               const spim_tiff_kind *kind, spim_error *err);
/* lsm.c: lists an LSM file's strips, each as a page; none if libtiff is to do it. */
spim_status spim_lsm_scan(spim_tiff_file *tiff, const spim_file *file,
                          const spim_raw_directory *first, spim_error *err);
/* plain.c: how many pages a description promises; 0 if it does not say. */
int64_t spim_tiff_pages_described(const char *description, const spim_tiff_kind *kind);

/* For spim_tiff_kind.array. */
uint64_t spim_tiff_array_described(const char *description, const spim_tiff_kind *kind);

/* page.c: how the present directory stores its voxels. */
typedef struct {
    spim_tiff_kind kind;
    int64_t chunk_width, chunk_height; /* of a strip or tile */
    uint16_t compression, photometric;
    bool tiled, planar;
    bool via_rgba; /* a colour coding that only libtiff's RGBA reader undoes */
} spim_tiff_storage;

spim_tiff_storage spim_tiff_storage_of(TIFF *tiff);
/* Of a strip or tile when it is decoded. */
uint64_t spim_tiff_chunk_bytes(TIFF *tiff, const spim_tiff_storage *storage);
/* Whether a strip or tile is left out of the file, and stands for zeros. */
bool spim_tiff_is_sparse(TIFF *tiff, uint32_t chunk);
/* "" if the directory lacks it. */
const char *spim_tiff_text(TIFF *tiff, uint32_t tag);
bool spim_tiff_is_thumbnail(TIFF *tiff);

/* Checks that the present directory is supported, and says whether the file holds all its data. */
spim_status spim_tiff_inspect(const spim_tiff_handle *handle, spim_tiff_page *page,
                              spim_tiff_kind *kind, bool *is_whole, spim_error *err);

bool spim_tiff_same_kind(const spim_tiff_kind *a, const spim_tiff_kind *b);
/* A sample as libtiff decodes it. */
spim_stored_type spim_tiff_type(spim_tiff_kind kind);
/* 0 for a kind of sample that is not supported. */
spim_dtype spim_tiff_dtype(spim_tiff_kind kind);
uint64_t spim_tiff_page_bytes(const spim_tiff_kind *kind);
/* "512 x 512 pixels of uint16" */
spim_phrase spim_tiff_kind_phrase(const spim_tiff_kind *kind);

/* decode.c */
typedef struct {
    spim_tiff_file *file;
    spim_tiff_page page;
    const spim_tiff_kind *kind;
    int64_t number, sample; /* the page's number is for messages */
} spim_tiff_sample;

/* Decodes the x and y range of `box` from one sample of one page. */
spim_status spim_tiff_decode(const spim_tiff_sample *what, spim_box box, spim_block into,
                             spim_error *err);

#endif
