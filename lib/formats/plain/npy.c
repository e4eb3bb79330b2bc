/* NumPy's .npy. Its header is a Python dictionary. */
#include <stdlib.h>

#include "formats/common/units.h"
#include "formats/plain/plain.h"

enum { LONGEST_HEADER = 1 << 16 };

/* The text of a key's value, from its first character that is no quote. */
static const char *value_of(const char *header, const char *key)
{
    const char *at = strstr(header, key);
    at = at ? strchr(at, ':') : NULL;
    return at ? at + strspn(at, ": '\"") : "";
}

static spim_status parse_header(const char *header, const spim_open_request *request,
                                spim_plain_array *array, spim_error *err)
{
    const char *type = value_of(header, "descr"), *shape = value_of(header, "shape");
    spim_phrase word;
    spim_format(word.text, sizeof word.text, "%.*s", (int)strcspn(type, "'\""), type);
    array->type = spim_stored_parse(word.text);
    SPIM_TRY(spim_stored_check(array->type, *type == '[' ? "record" : word.text, request->path,
                               request->logger, err));
    array->first_is_fastest = *value_of(header, "fortran_order") == 'T';

    double sizes[SPIM_MAX_RANK + 1];
    spim_format(word.text, sizeof word.text, "%.*s", (int)strcspn(shape, ")"), shape);
    int rank = spim_numbers_in(word.text, '.', sizes, SPIM_COUNT(sizes));
    if (*shape != '(' || rank > SPIM_MAX_RANK)
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "'%s' states no shape, or has more than %d dimensions", request->path,
                         SPIM_MAX_RANK);
    array->dims.rank = rank;
    for (int dim = 0; dim < rank; dim++)
        array->dims.size[dim] = (int64_t)fmin(fmax(sizes[dim], 0), 1e18);
    return spim_dims_settle(&array->dims, request, err);
}

static spim_status load_header(const spim_file *file, uint64_t *end, spim_bytes *header,
                               spim_error *err)
{
    char start[12];
    SPIM_TRY(spim_file_read(file, 0, start, sizeof start, err));
    const int length_bytes = start[6] == 1 ? 2 : 4;
    const uint64_t length = spim_number_at(start + 8, length_bytes, false);
    *end = 8 + (uint64_t)length_bytes + length;
    return spim_file_load_part(file, *end - length, spim_size_min(length, LONGEST_HEADER), header,
                               err);
}

static spim_status npy_open(const spim_open_request *request, spim_source **out, spim_error *err)
{
    spim_plain_array array = {request->path};
    spim_bytes header = {0};
    spim_file *file;
    SPIM_TRY(spim_file_open(request->path, &file, err));
    spim_status status = load_header(file, &array.offset, &header, err);
    spim_file_close(file);
    if (!status) status = parse_header(header.data, request, &array, err);
    free(header.data);
    if (status) return status;
    return spim_plain_source((spim_source_info){.format = "npy"}, &array, request, out, err);
}

static bool npy_probe(const char head[SPIM_PROBE_BYTES])
{
    return spim_starts_with(head, "\x93NUMPY");
}

const spim_format_row spim_format_npy = {"NumPy", npy_probe, .open = npy_open, SPIM_TAKES_AXES};
