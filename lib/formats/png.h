/* PNG pictures that carry their scene, as an iTXt chunk with the keyword "spimray". */
#ifndef SPIM_FORMATS_PNG_H
#define SPIM_FORMATS_PNG_H

#include "base/log.h"
#include "base/text.h"
#include "os/file.h"
#include "os/output.h"

typedef struct {
    const void *rgba; /* dense rows of uint8_t or uint16_t */
    int width, height, bits;
    bool keep_alpha;
    const char *scene; /* UTF-8 */
    const char *link;  /* ASCII that ties a movie's frame to the next, or NULL */
    spim_progress progress;
} spim_png_picture;

spim_status spim_png_write(spim_output *output, const spim_png_picture *picture, spim_error *err);

bool spim_png_probe(const unsigned char *head, size_t bytes);
/* Reads no pixels. The caller frees *scene. */
spim_status spim_png_read_scene(const spim_file *file, char **scene, spim_error *err);
/* "" if it has none. */
spim_status spim_png_read_link(const spim_file *file, spim_phrase *link, spim_error *err);
/* Whether the file has a PNG's last chunk, as one that was cut short has not. */
bool spim_png_is_whole(const spim_file *file);

typedef struct {
    uint8_t *rgba; /* dense rows, whatever the file's kind; the caller frees it */
    int width, height;
    bool has_alpha;
} spim_png_pixels;

spim_status spim_png_read(const char *path, spim_png_pixels *pixels, spim_error *err);

/* A camera's plane: grey, of 8 or 16 bits, and not interlaced. */
typedef struct {
    int64_t width, height;
    int bytes; /* of a pixel */
    /* Gets the first `rows` rows, in this machine's byte order. */
    void (*take_row)(void *user, int64_t y, const char *row);
    void *user;
    int64_t rows;
} spim_png_plane;

/* Sets the size and type. If rows are asked for, the file must have those that are set. */
spim_status spim_png_read_plane(const spim_file *file, spim_png_plane *plane, spim_error *err);

#endif
