/* Finding the chunks of an ND2: by the map at its end, or else one by one. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/growing.h"
#include "formats/common/missing.h"
#include "formats/nd2/nd2.h"

#define MAP_END "ND2 CHUNK MAP SIGNATURE 0000001!"
#define FRAME "ImageDataSeq|"
enum { CHUNK_HEAD = 16, LONGEST_NAME = 48, PAGE = 4096 };

spim_status spim_nd2_locate(const spim_file *file, uint64_t chunk, spim_extent *data,
                            spim_error *err)
{
    char head[CHUNK_HEAD] = "";
    if (chunk < file->size) SPIM_TRY(spim_file_read(file, chunk, head, sizeof head, err));
    if (memcmp(head, SPIM_ND2_MAGIC, 4) != 0)
        return spim_fail(err, SPIM_ERR_FORMAT, "the file is damaged, as no chunk starts there");
    *data = (spim_extent){chunk + CHUNK_HEAD + spim_u32_at(head + 4), spim_u64_at(head + 8)};
    if (spim_size_add(data->offset, data->bytes) <= file->size) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_FORMAT, "the file is truncated within the chunk");
}

/* A name ends with '!'. Version 3 has binary forms, named LV, of version 2's XML. */
static spim_status note_chunk(const char *name, uint64_t offset, spim_nd2_map *map, spim_error *err)
{
    static const char *const names[ND2_CHUNKS][2] = {
        {"ImageAttributesLV!", "ImageAttributes!"},
        {"ImageMetadataSeqLV|0!", "ImageMetadataSeq|0!"},
        {"ImageMetadataLV!", "ImageMetadata!"},
        {"CustomDataVar|LUTDataV1_0!"},
        {"CustomData|AcqTimesCache!"}};
    if (spim_starts_with(name, FRAME)) {
        const long long number = strtoll(name + strlen(FRAME), NULL, 10);
        if (number < 0 || number >= INT32_MAX) return SPIM_OK;
        SPIM_TRY(SPIM_RESERVE(map->frames, map->capacity, map->count, err));
        map->frames[map->count++] = (spim_nd2_frame){offset, number};
        return SPIM_OK;
    }
    for (int i = 0; i < ND2_CHUNKS; i++)
        if (spim_starts_with(name, names[i][0]) ||
            (!map->chunks[i] && names[i][1] && spim_starts_with(name, names[i][1])))
            map->chunks[i] = offset;
    return SPIM_OK;
}

/* Fails with SPIM_ERR_FORMAT unless the map is whole. */
static spim_status read_listed(const spim_file *file, spim_nd2_map *map, spim_error *err)
{
    char tail[sizeof MAP_END - 1 + 8];
    SPIM_TRY(spim_file_read(file, file->size - spim_size_min(file->size, sizeof tail), tail,
                            sizeof tail, err));
    if (memcmp(tail, MAP_END, strlen(MAP_END)) != 0) return SPIM_ERR_FORMAT;
    spim_extent extent;
    spim_bytes list;
    SPIM_TRY(spim_nd2_locate(file, spim_u64_at(tail + strlen(MAP_END)), &extent, err));
    SPIM_TRY(spim_file_load_part(file, extent.offset, extent.bytes, &list, err));
    spim_status status = SPIM_OK;
    for (const char *name = list.data, *end = name + list.size;
         !status && !spim_starts_with(name, MAP_END);) {
        const char *mark = memchr(name, '!', (size_t)(end - name));
        if (!mark || end - mark <= 16) {
            status = SPIM_ERR_FORMAT;
            break;
        }
        status = note_chunk(name, spim_u64_at(mark + 1), map, err);
        name = mark + 1 + 16;
    }
    free(list.data);
    return status;
}

/* A chunk follows the one before, or starts a page. */
static bool fades_out(const spim_file *file, uint64_t end)
{
    const uint64_t page = (uint64_t)spim_round_up((int64_t)end, PAGE);
    return spim_file_fades_out(file, end, end) &&
           (page >= file->size || spim_file_fades_out(file, end, page));
}
static spim_status scan(const spim_file *file, spim_interrupt interrupt, spim_nd2_map *map,
                        spim_error *err)
{
    for (uint64_t at = 0; at + CHUNK_HEAD < file->size;) {
        SPIM_TRY(spim_interrupt_check(interrupt, err));
        spim_extent data;
        if (spim_nd2_locate(file, at, &data, NULL)) {
            at += PAGE - at % PAGE;
            continue;
        }
        char name[LONGEST_NAME + 1] = "";
        SPIM_TRY(spim_file_read(file, at + CHUNK_HEAD, name,
                                spim_size_min(LONGEST_NAME, data.offset - at - CHUNK_HEAD), err));
        const uint64_t end = data.offset + data.bytes;
        if (!spim_starts_with(name, FRAME) || !fades_out(file, end))
            SPIM_TRY(note_chunk(name, at, map, err));
        at = end;
    }
    return SPIM_OK;
}

spim_status spim_nd2_read_map(const spim_file *file, const spim_open_request *request,
                              spim_nd2_map *map, spim_error *err)
{
    const spim_status status = read_listed(file, map, err);
    if (status != SPIM_ERR_FORMAT) return status;
    map->count = 0;
    memset(map->chunks, 0, sizeof map->chunks);
    SPIM_TRY(scan(file, request->input->interrupt, map, err));
    if (!map->chunks[ND2_ATTRIBUTES] || !map->count)
        return spim_fail(
            err, SPIM_ERR_FORMAT,
            "'%s' is truncated or still being written: it lacks %s; copy it again once "
            "it is finished",
            file->path, map->count ? "the size of its frames" : "a whole frame");
    spim_log(request->logger, SPIM_LOG_WARNING,
             "'%s' is truncated, damaged or still being written; opening the %" PRId64
             " whole frames that are found in it",
             file->path, map->count);
    return SPIM_OK;
}
