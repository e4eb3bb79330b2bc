/* PNG pictures that carry their scene, as an iTXt chunk with the keyword "spimray". */
#ifndef SPIM_FORMATS_PNG_H
#define SPIM_FORMATS_PNG_H

#include "base/file.h"
#include "base/output.h"

typedef struct {
    const void *rgba; /* dense rows of uint8_t or uint16_t */
    int width, height, bits;
    bool keep_alpha;
    const char *scene; /* UTF-8 */
} spim_png_picture;

spim_status spim_png_write(spim_output *output, const spim_png_picture *picture, spim_error *err);

bool spim_png_probe(const unsigned char *head, size_t bytes);
/* Reads no pixels. The caller frees *scene. */
spim_status spim_png_read_scene(const spim_file *file, char **scene, spim_error *err);

#endif
