/* For programs that bring their own voxels and their own pixels. */
#ifndef SPIMRAY_EMBED_H
#define SPIMRAY_EMBED_H

#include "render.h"

/* Fills `voxels` with a box that is inside the volume and not empty: densely, with x fastest, in
 * the source's type and this machine's byte order. It runs on any thread. To fail, it returns a
 * status and may put the cause into `err->message`. */
typedef spim_status (*spim_read_fn)(void *user, int64_t time, int64_t channel, const spim_box *box,
                                    void *voxels, spim_error *err);

typedef struct {
    size_t struct_size;
    spim_read_fn read;
    /* May be NULL. Runs once, after the last read, on the thread that lets go of the source last.
     * It does not run if the source could not be made. */
    void (*close)(void *user);
    void *user;
    spim_axes shape;         /* t, c and z may be 0 for 1 */
    double voxel_size_um[3]; /* 0: unknown */
    int64_t chunk[3];        /* voxels; boxes follow this grid where they can. 0: any box will do */
    spim_dtype dtype;
    bool is_thread_safe; /* false: one read at a time; true: on all cores at once */
    const char *name;    /* for messages */
    /* As in spim_array. */
    const char *const *channel_names;
    const uint32_t *channel_colors;
    const double *times_s;
    const double *origin_um, *world_from_voxel;
} spim_reader;
#define SPIM_READER(...) SPIM_PARAMS(spim_reader, __VA_ARGS__)

/* A source that asks for its voxels box by box, and only for those that a call needs. It borrows
 * `user` until `close`. */
SPIM_API spim_status spim_source_from_reader(const spim_reader *reader, spim_source **out,
                                             spim_error *err);

/* A source that owns its voxels, and that spim_source_write can change. They start as a copy of
 * the array's, or as zeros if its `data` is NULL. */
SPIM_API spim_status spim_source_create_live(const spim_array *array, spim_source **out,
                                             spim_error *err);

/* Replaces a box of a live source by `array`, which has the source's type and lands with its first
 * voxel at `start` (NULL: at the origin). It copies before it returns, and may run while other
 * threads render: their frames may show a part of the box, and any later frame shows all of it. */
SPIM_API spim_status spim_source_write(spim_source *source, const spim_axes *start,
                                       const spim_array *array, spim_error *err);

/* Draws a source as the option "labels" draws a file, until that option is set again. NULL takes
 * the labels away. The scene keeps its own hold on the source. */
SPIM_API spim_status spim_scene_set_labels(spim_scene *scene, spim_source *source, spim_error *err);

/* Columns of numbers, named as in the header of a file of points. NaN is an empty cell. */
typedef struct {
    size_t struct_size;
    int64_t rows;
    const char *const *names;     /* NULL-terminated, such as "x", "y", "z", "t", "track" */
    const double *const *columns; /* one for each name */
} spim_table;
#define SPIM_TABLE(...) SPIM_PARAMS(spim_table, __VA_ARGS__)

/* Draws a copy of a table as the option `name`, "points" or "tracks", draws a file, until that
 * option is set again. NULL takes them away. The first render checks the columns. */
SPIM_API spim_status spim_scene_set_table(spim_scene *scene, const char *name,
                                          const spim_table *table, spim_error *err);

/* The order of a pixel's four bytes in memory. Alpha is straight, not premultiplied. */
typedef enum { SPIM_PIXELS_RGBA, SPIM_PIXELS_BGRA } spim_pixel_order;

/* The caller's memory for a picture of 8 bits a component. */
typedef struct {
    size_t struct_size;
    void *data; /* the top left pixel; needs no alignment */
    int width, height;
    spim_pixel_order order;
    int64_t pitch; /* bytes from a row to the one below it, of either sign; 0: 4 * width */
} spim_pixel_buffer;
#define SPIM_PIXEL_BUFFER(...) SPIM_PARAMS(spim_pixel_buffer, __VA_ARGS__)

/* Renders the scene at the buffer's size, whatever its option "size" says. The bytes between the
 * rows stay as they are, and after a failure all bytes do. */
SPIM_API spim_status spim_render_to_buffer(spim_renderer *renderer, const spim_scene *scene,
                                           const spim_render_params *params,
                                           const spim_pixel_buffer *buffer, spim_error *err);

/* The same for a frame that is already there, and has the buffer's size. 16 bits are rounded. */
SPIM_API spim_status spim_frame_to_buffer(const spim_frame *frame, const spim_pixel_buffer *buffer,
                                          spim_error *err);

#endif
