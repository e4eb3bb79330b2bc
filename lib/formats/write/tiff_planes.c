#include "formats/write/tiff_planes.h"

#include <stdlib.h>
#include <tiffio.h>

#include "formats/common/stored.h"

enum { MOST_TAGS = 20, MOST_PAGES = 1 << 24 };

/* With `data` NULL, bytes are only counted. */
typedef struct {
    char *data;
    uint64_t start, used; /* `start` is the offset of `data` in the file */
    size_t word;          /* the bytes of an offset: 4, or 8 in a BigTIFF */
} cursor;

static void put(cursor *to, const void *from, size_t bytes)
{
    if (to->data) memcpy(to->data + to->used, from, bytes);
    to->used += bytes;
}

static void put_number(cursor *to, uint64_t number, size_t bytes)
{
    put(to, (const char *)&number + (SPIM_BIG_ENDIAN ? sizeof number - bytes : 0), bytes);
}

static size_t bytes_of(const spim_tiff_tag *tag)
{
    return tag->count * (size_t)TIFFDataWidth(tag->type);
}

/* Values that do not fit their entry follow the directory. `next` is 0 after the last. */
static void put_directory(cursor *to, const spim_tiff_tag *tags, int count, uint64_t next)
{
    put_number(to, (uint64_t)count, to->word == 8 ? 8 : 2);
    cursor values = *to;
    values.used += (size_t)count * (4 + 2 * to->word) + to->word;
    for (const spim_tiff_tag *tag = tags; tag < tags + count; tag++) {
        put_number(to, tag->id, 2);
        put_number(to, tag->type, 2);
        put_number(to, tag->count, to->word);
        if (bytes_of(tag) <= to->word) {
            put(to, tag->values, bytes_of(tag));
            to->used += to->word - bytes_of(tag);
            continue;
        }
        put_number(to, values.start + values.used, to->word);
        put(&values, tag->values, bytes_of(tag));
        values.used += bytes_of(tag) % 2;
    }
    put_number(to, next, to->word);
    to->used = values.used;
}

/* The continued fraction of 1 / size, as far as 32 bits hold it. */
static void resolution_of(double size, uint32_t fraction[2])
{
    double rest = size > 0 ? fmin(fmax(1 / size, 1e-9), 4e9) : 1;
    double before[2] = {0, 1}, now[2] = {1, 0};
    for (;;) {
        double whole = floor(rest + 1e-9);
        double next[2] = {whole * now[0] + before[0], whole * now[1] + before[1]};
        if (next[0] > UINT32_MAX || next[1] > UINT32_MAX) break;
        memcpy(before, now, sizeof now);
        memcpy(now, next, sizeof now);
        if (rest - whole < 1e-9) break;
        rest = 1 / (rest - whole);
    }
    for (int i = 0; i < 2; i++) fraction[i] = (uint32_t)now[i];
}

typedef struct {
    const spim_source_info *info;
    const spim_tiff_design *design;
    size_t word;
    int64_t directories;
    uint64_t plane_bytes, all_bytes, head_bytes;
} layout;

static void put_page(cursor *to, const layout *file, int64_t page, uint64_t next)
{
    const spim_tiff_design *design = file->design;
    const spim_stored_type type = spim_stored_of(file->info->dtype);
    const uint32_t width = (uint32_t)file->info->shape.x, height = (uint32_t)file->info->shape.y;
    const uint16_t one = 1, bits = (uint16_t)(8 * type.size);
    const uint16_t format = type.kind == 'f'   ? SAMPLEFORMAT_IEEEFP
                            : type.kind == 'i' ? SAMPLEFORMAT_INT
                                               : SAMPLEFORMAT_UINT;
    const uint16_t word_type = file->word == 8 ? TIFF_LONG8 : TIFF_LONG;
    char strip[16];
    cursor words = {strip};
    put_number(&words, file->head_bytes + (uint64_t)page * file->plane_bytes, file->word);
    put_number(&words, file->plane_bytes, file->word);
    uint32_t resolution[2][2];
    for (int axis = 0; axis < 2; axis++) resolution_of(design->pixel_size[axis], resolution[axis]);

    const spim_tiff_tag usual[] = {
        {TIFFTAG_IMAGEWIDTH, TIFF_LONG, 1, &width},
        {TIFFTAG_IMAGELENGTH, TIFF_LONG, 1, &height},
        {TIFFTAG_BITSPERSAMPLE, TIFF_SHORT, 1, &bits},
        {TIFFTAG_COMPRESSION, TIFF_SHORT, 1, &one},
        {TIFFTAG_PHOTOMETRIC, TIFF_SHORT, 1, &one},
        {TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, page ? 0 : strlen(design->description) + 1,
         design->description},
        {TIFFTAG_STRIPOFFSETS, word_type, 1, strip},
        {TIFFTAG_SAMPLESPERPIXEL, TIFF_SHORT, 1, &one},
        {TIFFTAG_ROWSPERSTRIP, TIFF_LONG, 1, &height},
        {TIFFTAG_STRIPBYTECOUNTS, word_type, 1, strip + file->word},
        {TIFFTAG_XRESOLUTION, TIFF_RATIONAL, 1, resolution[0]},
        {TIFFTAG_YRESOLUTION, TIFF_RATIONAL, 1, resolution[1]},
        {TIFFTAG_RESOLUTIONUNIT, TIFF_SHORT, 1, &design->resolution_unit},
        {TIFFTAG_SAMPLEFORMAT, TIFF_SHORT, 1, &format}};
    spim_tiff_tag tags[MOST_TAGS];
    int count = 0;
    for (int i = 0; i < SPIM_COUNT(usual); i++)
        if (usual[i].count) tags[count++] = usual[i];
    for (int i = 0; !page && i < design->more_tag_count; i++) {
        int at = count++;
        for (; tags[at - 1].id > design->more_tags[i].id; at--) tags[at] = tags[at - 1];
        tags[at] = design->more_tags[i];
    }
    put_directory(to, tags, count, next);
}

static uint64_t directory_bytes(const layout *file, int64_t page)
{
    cursor counter = {.word = file->word};
    put_page(&counter, file, page, 0);
    return counter.used;
}

/* The first directory goes before the planes, and the others after them, on an even offset. */
static uint64_t tail_bytes(const layout *file)
{
    return file->all_bytes % 2 + (uint64_t)(file->directories - 1) * directory_bytes(file, 1);
}

static void measure_head(layout *file)
{
    file->head_bytes =
        (uint64_t)spim_round_up((int64_t)(2 * file->word + directory_bytes(file, 0)), 64);
}

static void put_all(const layout *file, cursor head, cursor tail)
{
    put(&head, SPIM_BIG_ENDIAN ? "MM" : "II", 2);
    put_number(&head, file->word == 8 ? TIFF_VERSION_BIG : TIFF_VERSION_CLASSIC, 2);
    if (file->word == 8) {
        put_number(&head, 8, 2);
        put_number(&head, 0, 2);
    }
    put_number(&head, 2 * file->word, file->word);

    uint64_t next = tail.start + tail.used, each = directory_bytes(file, 1);
    for (int64_t page = 0; page < file->directories; page++, next += each)
        put_page(page ? &tail : &head, file, page, page + 1 < file->directories ? next : 0);
}

spim_status spim_write_tiff_planes(const spim_save_job *job, const spim_tiff_design *design,
                                   spim_error *err)
{
    const spim_source_info *info = &job->source->info;
    layout file = {info, design, 4, .all_bytes = spim_source_bytes(job->source)};
    file.plane_bytes = (uint64_t)(info->shape.x * info->shape.y) * spim_dtype_size(info->dtype);
    file.directories = (int64_t)(file.all_bytes / file.plane_bytes);
    if (file.directories > MOST_PAGES || (design->never_big && file.plane_bytes > INT32_MAX))
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "cannot write '%s': the planes of '%s' are too many or too large for this "
                         "format; write an .ome.zarr",
                         job->path, info->name);
    measure_head(&file);
    if (file.head_bytes + file.all_bytes + tail_bytes(&file) > UINT32_MAX) {
        if (design->never_big)
            file.directories = 1;
        else
            file.word = 8;
        measure_head(&file);
    }

    char *head = calloc(1, file.head_bytes + tail_bytes(&file));
    if (!head) return spim_fail_memory(err, "a TIFF's directories");
    char *tail = head + file.head_bytes;
    put_all(&file, (cursor){head, 0, 0, file.word},
            (cursor){tail, file.head_bytes + file.all_bytes, file.all_bytes % 2, file.word});
    spim_status status =
        spim_write_planes(job,
                          &(spim_plane_file){head, tail, file.head_bytes, tail_bytes(&file), true,
                                             .has_top_bit = design->has_top_bit},
                          err);
    free(head);
    return status;
}
