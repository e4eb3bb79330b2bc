/* A TIFF's directories, read without libtiff: for the vendors' tags that break its rules. */
#ifndef SPIM_FORMATS_TIFF_RAW_H
#define SPIM_FORMATS_TIFF_RAW_H

#include "os/file.h"

enum { SPIM_TIFF_RAW_TAGS = 128, SPIM_TAG_LSM = 34412, SPIM_TAG_STK_PLANES = 33629 };

typedef struct {
    uint16_t id;
    uint64_t count;  /* 0 if the directory lacks the tag */
    uint64_t offset; /* of its values, if they do not fit the entry */
    uint64_t first;  /* its first value, if they do */
} spim_raw_tag;

typedef struct {
    bool big_endian;
    int word; /* the bytes of an offset */
    uint64_t offset, next;
    int count;
    spim_raw_tag tags[SPIM_TIFF_RAW_TAGS]; /* any more are left out */
} spim_raw_directory;

spim_status spim_raw_first(const spim_file *file, spim_raw_directory *directory, spim_error *err);
spim_status spim_raw_next(const spim_file *file, spim_raw_directory *directory, spim_error *err);
spim_raw_tag spim_raw_find(const spim_raw_directory *directory, uint16_t id);

/* The number that follows `key` in a text tag of the directory at `offset`, or NaN. `first` is the
 * file's first directory. */
double spim_raw_noted(const spim_file *file, const spim_raw_directory *first, uint64_t offset,
                      uint16_t id, const char *key);

/* Little-endian, as all these vendors write. Both give 0 past the file's end. */
uint32_t spim_raw_word(const spim_file *file, uint64_t offset);
double spim_raw_double(const spim_file *file, uint64_t offset);

#endif
