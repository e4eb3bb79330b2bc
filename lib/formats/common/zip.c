#include "formats/common/zip.h"

#include <libdeflate.h>
#include <stdlib.h>

#include "base/growing.h"
#include "formats/common/codec.h"
#include "formats/common/fields.h"
#include "os/path.h"

enum { STORED = 0, DEFLATED = 8 };
enum { LOCAL_BYTES = 30, ENTRY_BYTES = 46, END_BYTES = 22, LOCATOR_BYTES = 20, END_64_BYTES = 56 };
#define LARGEST_DEFLATED (2048 * SPIM_MIB)

typedef struct {
    const char *name; /* in the directory */
    uint64_t bytes, stored, offset;
    uint32_t checksum;
    uint16_t method;
    bool is_encrypted;
} member;

struct spim_zip {
    spim_file *file;
    spim_bytes directory;
    member *members; /* sorted by name, and among equals the last written first */
    int64_t count, capacity;
    spim_key root;
};

/* Fails with SPIM_ERR_FORMAT if the file has no end. Large archives have a second, wider one. */
static spim_status load_directory(spim_zip *zip, spim_error *err)
{
    const uint64_t size = zip->file->size,
                   bytes = spim_size_min(size, UINT16_MAX + END_BYTES + LOCATOR_BYTES);
    spim_bytes tail;
    SPIM_TRY(spim_file_load_part(zip->file, size - bytes, bytes, &tail, err));
    int64_t at = (int64_t)bytes - END_BYTES;
    while (at >= 0 && memcmp(tail.data + at, "PK\5\6", 4) != 0) at--;
    spim_status status = at < 0 ? SPIM_ERR_FORMAT : SPIM_OK;
    uint64_t length = status ? 0 : spim_u32_at(tail.data + at + 12),
             offset = status ? 0 : spim_u32_at(tail.data + at + 16);
    if (at >= LOCATOR_BYTES && memcmp(tail.data + at - LOCATOR_BYTES, "PK\6\7", 4) == 0) {
        char end[END_64_BYTES] = "";
        status = spim_file_read(zip->file, spim_size_min(spim_u64_at(tail.data + at - 12), size),
                                end, sizeof end, err);
        length = spim_u64_at(end + 40);
        offset = spim_u64_at(end + 48);
    }
    free(tail.data);
    return status ? status : spim_file_load_part(zip->file, offset, length, &zip->directory, err);
}

/* The extra field 1 has, in this order, those of the three numbers that do not fit 32 bits. */
static void widen(const char *extra, const char *end, member *own)
{
    while (end - extra >= 4 && spim_u16_at(extra) != 1)
        extra += spim_min(4 + (int64_t)spim_u16_at(extra + 2), end - extra);
    uint64_t *numbers[] = {&own->bytes, &own->stored, &own->offset};
    for (int i = 0, at = 4; i < SPIM_COUNT(numbers) && end - extra >= at + 8; i++)
        if (*numbers[i] == UINT32_MAX) {
            *numbers[i] = spim_u64_at(extra + at);
            at += 8;
        }
}

static int member_order(const void *first, const void *second)
{
    const member *a = first, *b = second;
    const int order = strcmp(a->name, b->name);
    return order ? order : (a->name < b->name) - (a->name > b->name);
}

static spim_status list_members(spim_zip *zip, spim_error *err)
{
    for (char *entry = zip->directory.data, *end = entry + zip->directory.size; entry < end;) {
        if (end - entry < ENTRY_BYTES || memcmp(entry, "PK\1\2", 4) != 0) return SPIM_ERR_FORMAT;
        const size_t name = spim_u16_at(entry + 28), extra = spim_u16_at(entry + 30),
                     all = ENTRY_BYTES + name + extra + spim_u16_at(entry + 32);
        if (all > (size_t)(end - entry)) return SPIM_ERR_FORMAT;
        member own = {entry,
                      spim_u32_at(entry + 24),
                      spim_u32_at(entry + 20),
                      spim_u32_at(entry + 42),
                      (uint32_t)spim_u32_at(entry + 16),
                      (uint16_t)spim_u16_at(entry + 10),
                      entry[8] & 1};
        widen(entry + ENTRY_BYTES + name, entry + ENTRY_BYTES + name + extra, &own);
        /* The name moves to the entry's start, where there is room to end it. */
        memmove(entry, entry + ENTRY_BYTES, name);
        entry[name] = '\0';
        for (char *letter = entry; (letter = strchr(letter, '\\'));) *letter = '/';
        SPIM_TRY(SPIM_RESERVE(zip->members, zip->capacity, zip->count, err));
        zip->members[zip->count++] = own;
        entry += all;
    }
    if (zip->count) qsort(zip->members, (size_t)zip->count, sizeof(member), member_order);
    return SPIM_OK;
}

static bool is_metadata(const member *own)
{
    static const char *const markers[] = {"zarr.json", ".zgroup", ".zarray", ".zattrs"};
    for (int i = 0; i < SPIM_COUNT(markers); i++)
        if (strcmp(spim_path_name(own->name), markers[i]) == 0) return true;
    return false;
}

/* The store starts where the outermost metadata is, and has all the rest within it. */
static spim_status find_root(spim_zip *zip, spim_error *err)
{
    const char *root = NULL;
    int64_t shortest = sizeof zip->root.text;
    for (int64_t i = 0; i < zip->count; i++) {
        const char *name = zip->members[i].name;
        if (spim_path_name(name) - name >= shortest || !is_metadata(&zip->members[i])) continue;
        root = name;
        shortest = spim_path_name(name) - name;
    }
    bool is_alone = root;
    for (int64_t i = 0; is_alone && i < zip->count; i++)
        is_alone = strncmp(zip->members[i].name, root, (size_t)shortest) == 0 ||
                   !is_metadata(&zip->members[i]);
    if (!is_alone)
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "'%s' is a ZIP file that holds %s; unpack it with 'unzip'",
                         zip->file->path, root ? "several Zarrs" : "no Zarr");
    zip->root = spim_key_in("", "%.*s", (int)shortest, root);
    return SPIM_OK;
}

spim_status spim_zip_open(const char *path, spim_zip **out, spim_error *err)
{
    spim_zip *zip = *out = calloc(1, sizeof *zip);
    if (!zip) return spim_fail_memory(err, "a store");
    SPIM_TRY(spim_file_open(path, &zip->file, err));
    spim_status status = load_directory(zip, err);
    if (!status) status = list_members(zip, err);
    if (status != SPIM_ERR_FORMAT) return status ? status : find_root(zip, err);
    return spim_fail(err, status,
                     "'%s' is truncated, damaged or still being written: the directory that ends a "
                     "ZIP file cannot be read",
                     path);
}

void spim_zip_close(spim_zip *zip)
{
    if (!zip) return;
    spim_file_close(zip->file);
    free(zip->directory.data);
    free(zip->members);
    free(zip);
}

/* The first member that is not before a name. */
static const member *seek(const spim_zip *zip, const char *name)
{
    int64_t low = 0;
    for (int64_t high = zip->count; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (strcmp(zip->members[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return &zip->members[low];
}

/* *out is the caller's in any case. */
static spim_status extract(const spim_zip *zip, const member *own, uint64_t offset, uint64_t bytes,
                           spim_bytes *out, spim_error *err)
{
    char local[LOCAL_BYTES];
    SPIM_TRY(spim_file_read(zip->file, spim_size_min(own->offset, zip->file->size), local,
                            sizeof local, err));
    if (memcmp(local, "PK\3\4", 4) != 0 || spim_size_add(offset, bytes) > own->bytes)
        return spim_fail(err, SPIM_ERR_FORMAT, "it is damaged or too short");
    const uint64_t start =
        own->offset + LOCAL_BYTES + spim_u16_at(local + 26) + spim_u16_at(local + 28);
    if (own->method == STORED) {
        SPIM_TRY(spim_file_load_part(zip->file, spim_size_add(start, offset), bytes, out, err));
    } else {
        const spim_codecs deflate = {{{spim_codec_find("ZIP deflate")}}, 1};
        SPIM_TRY(spim_file_load_part(zip->file, start, own->stored, out, err));
        SPIM_TRY(spim_decode(&deflate, 0, own->bytes, out, err));
    }
    if (out->size == own->bytes && libdeflate_crc32(0, out->data, out->size) != own->checksum)
        return spim_fail(err, SPIM_ERR_FORMAT, "its checksum is wrong");
    if (own->method == STORED) return SPIM_OK;
    memmove(out->data, out->data + offset, out->size = bytes);
    char *ended = realloc(out->data, bytes + 1);
    if (!ended) return spim_fail_memory(err, "a chunk");
    ended[bytes] = '\0';
    out->data = ended;
    return SPIM_OK;
}

spim_status spim_zip_get(const spim_zip *zip, const char *key, spim_range range, spim_bytes *out,
                         spim_error *err)
{
    const spim_key name = spim_key_in("", "%s%s", zip->root.text, key + strspn(key, "/"));
    const member *own = seek(zip, name.text);
    if (own == zip->members + zip->count || strcmp(own->name, name.text) != 0) return SPIM_OK;
    spim_status status;
    if (own->is_encrypted || (own->method != STORED && own->method != DEFLATED))
        status =
            spim_fail(err, SPIM_ERR_FORMAT,
                      "it is encrypted, or compressed with other than deflate; unpack the file");
    else if ((range.whole && own->bytes > range.length) ||
             (own->method && own->bytes > LARGEST_DEFLATED))
        status =
            spim_fail(err, SPIM_ERR_FORMAT, "it claims %s", spim_bytes_phrase(own->bytes).text);
    else if (range.whole)
        status = extract(zip, own, 0, own->bytes, out, err);
    else
        status = extract(zip, own,
                         range.from_end ? own->bytes - spim_size_min(own->bytes, range.length)
                                        : range.offset,
                         range.length, out, err);
    if (!status) return SPIM_OK;
    free(out->data);
    *out = (spim_bytes){0};
    return spim_fail_within(err, status, "cannot read '%s' in '%s'", name.text, zip->file->path);
}

spim_status spim_zip_list(const spim_zip *zip, const char *folder, const char *letters,
                          spim_names *names, spim_error *err)
{
    const spim_key prefix = spim_key_in("", "%s%s%s", zip->root.text, folder, *folder ? "/" : "");
    spim_key last = {""};
    for (const member *each = seek(zip, prefix.text);
         each < zip->members + zip->count && spim_starts_with(each->name, prefix.text); each++) {
        const char *name = each->name + strlen(prefix.text);
        const size_t length = strcspn(name, "/");
        if (!length || *name == '.' || (letters && strspn(name, letters) < length) ||
            (strncmp(name, last.text, length) == 0 && strlen(last.text) == length))
            continue;
        last = spim_key_in("", "%.*s", (int)length, name);
        SPIM_TRY(spim_names_add(names, last.text, err));
        if (letters) break;
    }
    spim_names_sort(names);
    return SPIM_OK;
}
