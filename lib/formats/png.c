#include "formats/png.h"

#include <errno.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "base/error_scope.h"

enum { LONGEST_READ_SIDE = 16384, ROWS_BETWEEN_REPORTS = 64 };

static const char scene_keyword[] = "spimray", link_keyword[] = "spimray frame";

typedef struct {
    char problem[256];
    const spim_file *file;
    uint64_t position;
    spim_error stop; /* if the caller cancelled */
} png_session;

static void on_error(png_structp png, png_const_charp message)
{
    png_session *session = png_get_error_ptr(png);
    spim_format(session->problem, sizeof session->problem, "%s", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message)
{
    (void)png;
    (void)message;
}

static void write_chunks(png_structp png, png_infop info, const spim_png_picture *picture)
{
    png_text texts[] = {{.compression = PNG_ITXT_COMPRESSION_NONE,
                         .key = (png_charp)scene_keyword,
                         .text = (png_charp)picture->scene},
                        {.compression = PNG_TEXT_COMPRESSION_NONE,
                         .key = "Software",
                         .text = "spimray " SPIM_VERSION},
                        {.compression = PNG_TEXT_COMPRESSION_NONE,
                         .key = (png_charp)link_keyword,
                         .text = (png_charp)picture->link}};
    png_set_IHDR(png, info, (png_uint_32)picture->width, (png_uint_32)picture->height,
                 picture->bits, picture->keep_alpha ? PNG_COLOR_TYPE_RGB_ALPHA : PNG_COLOR_TYPE_RGB,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_text(png, info, texts, SPIM_COUNT(texts) - !picture->link);
    /* Camera noise hardly shrinks further at higher levels, which take many times as long. */
    png_set_compression_level(png, 1);
    png_set_filter(png, 0, PNG_FILTER_SUB);
    png_write_info(png, info);

    if (!picture->keep_alpha) png_set_filler(png, 0, PNG_FILLER_AFTER);
    if (picture->bits == 16 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) png_set_swap(png);
    size_t row_bytes = (size_t)picture->width * (size_t)picture->bits / 2;
    png_session *session = png_get_error_ptr(png);
    for (int y = 0; y < picture->height; y++) {
        if (y % ROWS_BETWEEN_REPORTS == 0 &&
            spim_progress_report(picture->progress, (double)y / picture->height, &session->stop))
            return;
        png_write_row(png, (png_const_bytep)picture->rgba + (size_t)y * row_bytes);
    }
    png_write_end(png, NULL);
}

/* libpng reports errors by longjmp, so each use has a function that holds only the setjmp. */
static bool try_to_write(png_structp png, png_infop info, const spim_png_picture *picture)
{
    if (setjmp(png_jmpbuf(png))) return false;
    write_chunks(png, info, picture);
    return true;
}

spim_status spim_png_write(spim_output *output, const spim_png_picture *picture, spim_error *err)
{
    png_session session = {.problem = "out of memory"};
    png_structp png =
        png_create_write_struct(PNG_LIBPNG_VER_STRING, &session, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, output->stream);
    spim_status status = SPIM_OK;
    if (!info || !try_to_write(png, info, picture))
        status = ferror(output->stream) || errno == ENOMEM
                     ? spim_output_failure(output, err)
                     : spim_fail(err, SPIM_ERR_IO, "cannot write '%s': %s", output->path,
                                 session.problem);
    png_destroy_write_struct(&png, &info);
    return session.stop.status ? spim_fail(err, session.stop.status, "%s", session.stop.message)
                               : status;
}

bool spim_png_probe(const unsigned char *head, size_t bytes)
{
    return bytes >= 8 && png_sig_cmp(head, 0, 8) == 0;
}

static void read_bytes(png_structp png, png_bytep into, size_t bytes)
{
    png_session *session = png_get_io_ptr(png);
    if (spim_file_read(session->file, session->position, into, bytes, NULL))
        png_error(png, "it is truncated");
    session->position += bytes;
    /* libpng would allocate and clear all that a chunk claims, before it reads any. */
    if (png_get_io_state(png) & PNG_IO_CHUNK_HDR &&
        png_get_uint_32(into) > session->file->size - session->position)
        png_error(png, "it is truncated or damaged, as a chunk runs past its end");
}

/* Without memory for a text, libpng goes on as if there were none. The error scope must know. */
static png_voidp allocate(png_structp png, png_alloc_size_t bytes)
{
    (void)png;
    void *memory = malloc(bytes);
    if (!memory) (void)spim_fail_memory(NULL, "a PNG");
    return memory;
}

static png_structp start_reading(png_session *session)
{
    png_structp png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, session, on_error, on_warning,
                                               NULL, allocate, NULL);
    png_set_read_fn(png, session, read_bytes);
    return png;
}

static bool try_to_read(png_structp png, png_infop info)
{
    if (setjmp(png_jmpbuf(png))) return false;
    png_read_info(png, info);
    return true;
}

static spim_status find_text(png_structp png, png_infop info, const char *keyword, char **text,
                             spim_error *err)
{
    png_textp texts;
    int count = png_get_text(png, info, &texts, NULL);
    for (int i = 0; i < count; i++) {
        if (strcmp(texts[i].key, keyword) != 0) continue;
        *text = spim_text_copy(texts[i].text);
        return *text ? SPIM_OK : spim_fail_memory(err, "a PNG's text");
    }
    return SPIM_OK;
}

/* *text stays NULL if there is none. */
static spim_status read_text(const spim_file *file, const char *keyword, char **text,
                             spim_error *err)
{
    png_session session = {.problem = "out of memory", .file = file};
    png_structp png = start_reading(&session);
    png_infop info = png_create_info_struct(png);
    spim_status status = info && try_to_read(png, info)
                             ? find_text(png, info, keyword, text, err)
                             : spim_fail(err, SPIM_ERR_FORMAT, "cannot read the PNG '%s': %s",
                                         file->path, session.problem);
    png_destroy_read_struct(&png, &info, NULL);
    return status;
}

spim_status spim_png_read_scene(const spim_file *file, char **scene, spim_error *err)
{
    *scene = NULL;
    SPIM_TRY(SPIM_IN_ERROR_SCOPE(read_text(file, scene_keyword, scene, err), err));
    if (*scene) return SPIM_OK;
    return spim_fail(
        err, SPIM_ERR_FORMAT,
        "'%s' carries no scene: spimray did not write it, or an editor dropped the scene",
        file->path);
}

spim_status spim_png_read_link(const spim_file *file, spim_phrase *link, spim_error *err)
{
    char *text = NULL;
    spim_status status = SPIM_IN_ERROR_SCOPE(read_text(file, link_keyword, &text, err), err);
    spim_format(link->text, sizeof link->text, "%s", text ? text : "");
    free(text);
    return status;
}

bool spim_png_is_whole(const spim_file *file)
{
    char last[8]; /* the chunk's type and checksum */
    return file->size > sizeof last &&
           !spim_file_read(file, file->size - sizeof last, last, sizeof last, NULL) &&
           memcmp(last, "IEND", 4) == 0;
}

static void read_rows(png_structp png, png_infop info, spim_png_pixels *pixels)
{
    png_read_info(png, info);
    pixels->width = (int)png_get_image_width(png, info);
    pixels->height = (int)png_get_image_height(png, info);
    if (spim_max(pixels->width, pixels->height) > LONGEST_READ_SIDE)
        png_error(png, "a video's frame may have at most 16384 pixels a side");
    pixels->has_alpha = (png_get_color_type(png, info) & PNG_COLOR_MASK_ALPHA) ||
                        png_get_valid(png, info, PNG_INFO_tRNS);
    png_set_expand(png);
    png_set_scale_16(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, UINT8_MAX, PNG_FILLER_AFTER);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);

    size_t row_bytes = 4 * (size_t)pixels->width;
    pixels->rgba = malloc(row_bytes * (size_t)pixels->height);
    if (!pixels->rgba) png_error(png, "out of memory");
    for (int row = 0; row < passes * pixels->height; row++)
        png_read_row(png, pixels->rgba + (size_t)(row % pixels->height) * row_bytes, NULL);
}

static bool try_to_read_rows(png_structp png, png_infop info, spim_png_pixels *pixels)
{
    if (setjmp(png_jmpbuf(png))) return false;
    read_rows(png, info, pixels);
    return true;
}

/* `*row` is the caller's to free. */
static void read_plane(png_structp png, png_infop info, spim_png_plane *plane, char **row)
{
    png_read_info(png, info);
    const int64_t width = png_get_image_width(png, info), height = png_get_image_height(png, info);
    const int bytes = png_get_bit_depth(png, info) / 8;
    if (png_get_color_type(png, info) != PNG_COLOR_TYPE_GRAY || !bytes ||
        png_get_interlace_type(png, info) != PNG_INTERLACE_NONE)
        png_error(png, "a plane must be grey, of 8 or 16 bits, and not interlaced");
    if (plane->rows && (width != plane->width || height != plane->height || bytes != plane->bytes))
        png_error(png, "it has changed");
    plane->width = width;
    plane->height = height;
    plane->bytes = bytes;
    if (bytes == 2 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) png_set_swap(png);
    if (plane->rows && !(*row = malloc((size_t)(width * bytes)))) png_error(png, "out of memory");
    for (int64_t y = 0; y < plane->rows; y++) {
        png_read_row(png, (png_bytep)*row, NULL);
        plane->take_row(plane->user, y, *row);
    }
}

static bool try_to_read_plane(png_structp png, png_infop info, spim_png_plane *plane, char **row)
{
    if (setjmp(png_jmpbuf(png))) return false;
    read_plane(png, info, plane, row);
    return true;
}

spim_status spim_png_read_plane(const spim_file *file, spim_png_plane *plane, spim_error *err)
{
    png_session session = {.problem = "out of memory", .file = file};
    png_structp png = start_reading(&session);
    png_infop info = png_create_info_struct(png);
    char *row = NULL;
    const bool is_read = info && try_to_read_plane(png, info, plane, &row);
    png_destroy_read_struct(&png, &info, NULL);
    free(row);
    if (is_read) return SPIM_OK;
    if (strcasestr(session.problem, "memory")) return spim_fail_memory(err, "a PNG");
    return spim_fail(err, SPIM_ERR_FORMAT, "cannot read the PNG '%s': %s", file->path,
                     session.problem);
}

static spim_status read_pixels(const char *path, spim_png_pixels *pixels, spim_error *err)
{
    spim_file *file;
    SPIM_TRY(spim_file_open(path, &file, err));
    png_session session = {.problem = "out of memory", .file = file};
    png_structp png = start_reading(&session);
    png_infop info = png_create_info_struct(png);
    bool is_read = info && try_to_read_rows(png, info, pixels);
    png_destroy_read_struct(&png, &info, NULL);
    spim_file_close(file);
    if (is_read) return SPIM_OK;
    free(pixels->rgba);
    return spim_fail(err, SPIM_ERR_FORMAT, "cannot read the PNG '%s': %s", path, session.problem);
}

spim_status spim_png_read(const char *path, spim_png_pixels *pixels, spim_error *err)
{
    *pixels = (spim_png_pixels){0};
    return SPIM_IN_ERROR_SCOPE(read_pixels(path, pixels, err), err);
}
