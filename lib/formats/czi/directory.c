/* The segments of a CZI: its subblocks, from the directory or else one by one, and its metadata. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/growing.h"
#include "formats/common/missing.h"
#include "formats/common/store.h"
#include "formats/czi/czi.h"
#include "os/path.h"

enum {
    SEGMENT_HEAD = 32, /* an id, and the bytes that are allocated and used */
    ENTRY_HEAD = 32,
    DIMENSION_BYTES = 20,
    MOST_DIMENSIONS = 40,
    SUBBLOCK_HEAD = SEGMENT_HEAD + 16, /* its entry follows */
    FIXED_PART = 256                   /* of a segment, before its XML, list or data */
};

typedef struct {
    char acquisition[16]; /* the GUID of the first file */
    int32_t part;
    uint64_t directory, metadata, attachments;
    bool is_being_written;
} header;

static spim_status read_header(const spim_file *file, header *out, spim_error *err)
{
    char bytes[112];
    SPIM_TRY(spim_file_read(file, 0, bytes, sizeof bytes, err));
    *out = (header){.part = spim_i32_at(bytes + 80),
                    spim_u64_at(bytes + 84),
                    spim_u64_at(bytes + 92),
                    spim_u64_at(bytes + 104),
                    spim_u32_at(bytes + 100) != 0};
    memcpy(out->acquisition, bytes + 48, sizeof out->acquisition);
    return SPIM_OK;
}

/* Whether such a segment starts there. `head` gets its first bytes. */
static bool has_segment(const spim_file *file, uint64_t offset, const char *id, char *head,
                        size_t bytes)
{
    return offset < file->size && !spim_file_read(file, offset, head, bytes, NULL) &&
           strncmp(head, id, 16) == 0;
}

static spim_status locate(const spim_file *file, uint64_t offset, spim_extent *pixels,
                          spim_error *err)
{
    char head[SUBBLOCK_HEAD + ENTRY_HEAD];
    if (!has_segment(file, offset, "ZISRAWSUBBLOCK", head, sizeof head))
        return spim_fail(err, SPIM_ERR_FORMAT, "the file is damaged, as no subblock starts there");
    const int64_t fixed = 16 + ENTRY_HEAD + DIMENSION_BYTES * (int64_t)spim_u32_at(head + 76);
    pixels->offset =
        offset + SEGMENT_HEAD + (uint64_t)spim_max(fixed, FIXED_PART) + spim_u32_at(head + 32);
    pixels->bytes = spim_u64_at(head + 40);
    if (spim_size_add(pixels->offset, pixels->bytes) <= file->size) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_FORMAT, "the file is truncated within the subblock");
}

spim_status spim_czi_locate(const spim_file *file, const spim_tile *tile, spim_extent *pixels,
                            spim_error *err)
{
    return locate(file, tile->record, pixels, err);
}

static bool is_whole(const spim_file *file, uint64_t subblock)
{
    char head[SEGMENT_HEAD];
    spim_extent pixels;
    return !locate(file, subblock, &pixels, NULL) &&
           !spim_file_read(file, subblock, head, sizeof head, NULL) &&
           !spim_file_fades_out(file, pixels.offset + pixels.bytes,
                                spim_size_add(subblock + SEGMENT_HEAD, spim_u64_at(head + 16)));
}

/* Returns the entry's bytes, or 0 if it is none. A depth of 0 marks one that cannot be read. */
static size_t parse_entry(const char *entry, size_t room, spim_czi_subblock *out)
{
    if (room < ENTRY_HEAD || memcmp(entry, "DV", 2) != 0) return 0;
    const size_t bytes = ENTRY_HEAD + DIMENSION_BYTES * spim_u32_at(entry + 28);
    if (bytes > room) return 0;
    *out = (spim_czi_subblock){spim_u64_at(entry + 6), spim_i32_at(entry + 14),
                               spim_i32_at(entry + 2), spim_i32_at(entry + 18), .depth = 1};
    for (const char *at = entry + ENTRY_HEAD; at < entry + bytes; at += DIMENSION_BYTES) {
        const char *letter = at[0] && !at[1] ? strchr(SPIM_CZI_LETTERS, at[0]) : NULL;
        if (!letter) continue;
        const int dim = (int)(letter - SPIM_CZI_LETTERS);
        const int32_t size = spim_i32_at(at + 8), stored = spim_i32_at(at + 16);
        out->start[dim] = spim_i32_at(at + 4);
        if (dim <= CZI_Y) {
            out->size[dim] = size;
            out->stored[dim] = stored ? stored : size;
        } else if (size > 1 && dim != CZI_M) { /* ZEN notes a pyramid's count of tiles in M */
            out->depth = out->depth == 1 && (dim == CZI_Z || dim == CZI_T) ? size : 0;
            out->deep = dim;
        }
    }
    return out->size[0] > 0 && out->size[1] > 0 && out->stored[0] > 0 && out->stored[1] > 0 ? bytes
                                                                                            : 0;
}

static spim_status add_subblock(spim_czi_contents *contents, spim_czi_subblock subblock,
                                spim_error *err)
{
    SPIM_TRY(SPIM_RESERVE(contents->subblocks, contents->capacity, contents->count, err));
    subblock.file = (int32_t)contents->paths.count - 1;
    contents->subblocks[contents->count++] = subblock;
    return SPIM_OK;
}

/* Fails with SPIM_ERR_FORMAT unless the directory and all that it lists are there. The first file's
 * may list the subblocks of the other parts too. */
static spim_status read_directory(const spim_file *file, const header *about,
                                  spim_czi_contents *contents, int32_t *last_part, spim_error *err)
{
    char head[SEGMENT_HEAD + 128];
    if (about->is_being_written ||
        !has_segment(file, about->directory, "ZISRAWDIRECTORY", head, sizeof head))
        return SPIM_ERR_FORMAT;
    const uint64_t used = spim_u64_at(head + 24) ? spim_u64_at(head + 24) : spim_u64_at(head + 16),
                   start = about->directory + sizeof head;
    spim_bytes list;
    SPIM_TRY(spim_file_load_part(file, start, spim_size_min(used, file->size - start), &list, err));
    spim_status status = SPIM_OK;
    uint64_t last = 0;
    for (uint64_t left = spim_u32_at(head + SEGMENT_HEAD), at = 0; left && !status; left--) {
        spim_czi_subblock subblock = {0};
        const size_t bytes = parse_entry(list.data + at, list.size - at, &subblock);
        at += bytes;
        *last_part = (int32_t)spim_max(*last_part, subblock.file);
        if (bytes && subblock.file && subblock.file != about->part) continue;
        status = bytes ? add_subblock(contents, subblock, err) : SPIM_ERR_FORMAT;
        if (subblock.offset > last) last = subblock.offset;
    }
    free(list.data);
    return status || !last || is_whole(file, last) ? status : SPIM_ERR_FORMAT;
}

/* Walks the segments for as long as they are whole, and notes where the metadata is. */
static spim_status scan(const spim_file *file, spim_interrupt interrupt, header *about,
                        spim_czi_contents *contents, spim_error *err)
{
    char head[SUBBLOCK_HEAD + ENTRY_HEAD + MOST_DIMENSIONS * DIMENSION_BYTES];
    for (uint64_t at = 0; spim_size_add(at, SUBBLOCK_HEAD) <= file->size;
         at = spim_size_add(at + SEGMENT_HEAD, spim_u64_at(head + 16))) {
        const size_t bytes = spim_size_min(sizeof head, file->size - at);
        SPIM_TRY(spim_interrupt_check(interrupt, err));
        SPIM_TRY(spim_file_read(file, at, head, bytes, err));
        if (memcmp(head, "ZISRAW", 6) != 0 && memcmp(head, "DELETED", 7) != 0) break;
        if (spim_starts_with(head, "ZISRAWMETADATA")) about->metadata = at;
        spim_czi_subblock subblock;
        if (!is_whole(file, at) ||
            !parse_entry(head + SUBBLOCK_HEAD, bytes - SUBBLOCK_HEAD, &subblock))
            continue;
        subblock.offset = at;
        SPIM_TRY(add_subblock(contents, subblock, err));
    }
    return SPIM_OK;
}

static spim_status add_part(const spim_open_request *request, const spim_file *file, header *about,
                            spim_czi_contents *contents, int32_t *last_part, spim_error *err)
{
    const int64_t before = contents->count;
    contents->bytes += file->size;
    SPIM_TRY(spim_names_add(&contents->paths, file->path, err));
    SPIM_TRY(spim_names_add(&request->input->container.files, file->path, err));
    const spim_status status = read_directory(file, about, contents, last_part, err);
    if (status != SPIM_ERR_FORMAT) return status;
    contents->count = before;
    contents->is_cut = true;
    SPIM_TRY(scan(file, request->input->interrupt, about, contents, err));
    if (contents->count)
        spim_log(request->logger, SPIM_LOG_WARNING,
                 "'%s' is truncated, damaged or still being written; opening the %" PRId64
                 " whole subblocks that are found in it",
                 file->path, contents->count - before);
    return SPIM_OK;
}

/* The data of a segment that starts with its size. No data if there is no such segment. */
static spim_bytes load_segment(const spim_file *file, uint64_t offset, const char *id,
                               uint64_t item_bytes)
{
    char head[SEGMENT_HEAD + 4];
    spim_bytes data = {0};
    if (has_segment(file, offset, id, head, sizeof head))
        spim_file_load_part(
            file, offset + SEGMENT_HEAD + FIXED_PART,
            spim_size_min(spim_u32_at(head + SEGMENT_HEAD) * item_bytes, SPIM_LARGEST_METADATA),
            &data, NULL);
    return data;
}

static void load_metadata(const spim_file *file, const header *about, spim_czi_contents *contents)
{
    enum { ATTACHMENT_ENTRY = 128, OFFSET_AT = 12, NAME_AT = 48 };
    const spim_bytes xml = load_segment(file, about->metadata, "ZISRAWMETADATA", 1);
    if (xml.data) spim_xml_parse(xml.data, file->path, &contents->document, NULL);
    free(xml.data);
    const spim_bytes list =
        load_segment(file, about->attachments, "ZISRAWATTDIR", ATTACHMENT_ENTRY);
    for (size_t at = 0; at < list.size && !contents->stamps.data; at += ATTACHMENT_ENTRY)
        if (strcmp(list.data + at + NAME_AT, "TimeStamps") == 0)
            contents->stamps =
                load_segment(file, spim_u64_at(list.data + at + OFFSET_AT), "ZISRAWATTACH", 1);
    free(list.data);
}

/* Parts are named "run.czi", "run(1).czi" and so on, some with a space. *out is NULL if there is no
 * such part, as for a second download of the same file. */
static spim_status open_part(const char *path, int stem, int32_t part, const header *first,
                             spim_file **out, header *about, spim_error *err)
{
    *out = NULL;
    for (int spaces = 0; spaces < 2 && !*out; spaces++) {
        spim_builder name = {0};
        spim_builder_add(&name, "%.*s", stem, path);
        if (part) spim_builder_add(&name, "%*s(%d)", spaces, "", part);
        spim_builder_add(&name, "%s", spim_path_extension(path));
        char *text = spim_builder_finish(&name);
        if (!text) return spim_fail_memory(err, "a path");
        spim_file_open_if_present(text, out, NULL);
        free(text);
        if (*out && (read_header(*out, about, NULL) || !about->part != !part ||
                     memcmp(about->acquisition, first->acquisition, 16) != 0)) {
            spim_file_close(*out);
            *out = NULL;
        }
    }
    return SPIM_OK;
}

/* How much of a path all parts share. */
static int stem_of(const char *path, const header *about)
{
    const char *end = spim_path_extension(path), *bracket = strrchr(spim_path_name(path), '(');
    if (about->part && bracket) end = bracket - (bracket > path && bracket[-1] == ' ');
    return (int)(end - path);
}

/* No file says for certain how many parts there are. */
static spim_status add_parts(const spim_open_request *request, const spim_file *named,
                             spim_czi_contents *contents, spim_error *err)
{
    enum { LONGEST_GAP = 8 };
    header own, about;
    SPIM_TRY(read_header(named, &own, err));
    int32_t last_part = own.part, found = 0;
    for (int32_t part = 0, gap = 0; gap < LONGEST_GAP; part++, gap++) {
        spim_file *file;
        SPIM_TRY(
            open_part(named->path, stem_of(named->path, &own), part, &own, &file, &about, err));
        if (!file) continue;
        const spim_status status = add_part(request, file, &about, contents, &last_part, err);
        if (!status && !contents->document) load_metadata(file, &about, contents);
        spim_file_close(file);
        if (status) return status;
        last_part = (int32_t)spim_max(last_part, part);
        found++;
        gap = -1;
    }
    if (!found) { /* a part that was renamed */
        SPIM_TRY(add_part(request, named, &own, contents, &last_part, err));
        load_metadata(named, &own, contents);
    }
    if (found <= last_part)
        spim_log(request->logger, SPIM_LOG_WARNING,
                 "'%s' is one of at least %" PRId64 " files of an acquisition, and not all lie "
                 "beside it under their own names; opening what is there",
                 named->path, (int64_t)last_part + 1);
    return SPIM_OK;
}

spim_status spim_czi_load(const spim_open_request *request, spim_czi_contents *contents,
                          spim_error *err)
{
    spim_file *file;
    SPIM_TRY(spim_file_open(request->path, &file, err));
    const spim_status status = add_parts(request, file, contents, err);
    spim_file_close(file);
    if (status) return status;
    if (!contents->count)
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "'%s' is truncated, damaged or still being written: it has no whole plane",
                         request->path);
    if (!contents->document)
        spim_log(request->logger, SPIM_LOG_WARNING,
                 "the metadata of '%s' is missing or damaged, so its voxel size, channel names and "
                 "times are unknown",
                 request->path);
    return SPIM_OK;
}
