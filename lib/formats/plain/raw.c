/* Bare voxels, as --raw TYPE:X,Y,Z[:offset] describes them. */
#include <stdlib.h>

#include "formats/plain/plain.h"

enum { MOST_SIZES = 5 };

static bool take_count(const char *text, int64_t *count)
{
    size_t digits = strspn(text, "0123456789");
    *count = strtoll(text, NULL, 10);
    return digits && digits < 19 && !text[digits];
}

static bool parse(char *rest, spim_plain_array *array)
{
    char *type = spim_split(&rest, ':'), *sizes = rest ? spim_split(&rest, ':') : NULL;
    const size_t length = strlen(type);
    const bool big_endian = length > 2 && strcmp(type + length - 2, "be") == 0;
    if (big_endian || (length > 2 && strcmp(type + length - 2, "le") == 0)) type[length - 2] = '\0';
    array->type = spim_stored_parse(type);
    array->type.big_endian |= big_endian;

    int64_t fastest_first[MOST_SIZES], offset = 0;
    int rank = 0;
    for (; sizes; rank++)
        if (rank == MOST_SIZES || !take_count(spim_split(&sizes, ','), &fastest_first[rank]) ||
            !fastest_first[rank])
            return false;
    array->dims.rank = rank;
    for (int dim = 0; dim < rank; dim++) array->dims.size[dim] = fastest_first[rank - 1 - dim];
    if (rest && !take_count(rest, &offset)) return false;
    array->offset = (uint64_t)offset;
    return rank >= 2 && spim_stored_dtype(array->type);
}

/* Bytes that are left over are the only sign of a wrong description. */
static spim_status warn_of_surplus(const spim_plain_array *array, const spim_open_request *request,
                                   spim_error *err)
{
    uint64_t end = (uint64_t)array->type.size;
    for (int dim = 0; dim < array->dims.rank; dim++)
        end = spim_size_mul(end, (uint64_t)array->dims.size[dim]);
    end = spim_size_add(end, array->offset);
    spim_file *file;
    SPIM_TRY(spim_file_open(request->path, &file, err));
    if (file->size > end)
        spim_log(request->logger, SPIM_LOG_WARNING,
                 "'%s' has %s more than --raw %s describes; they are not read", request->path,
                 spim_bytes_phrase(file->size - end).text, request->input->raw);
    spim_file_close(file);
    return SPIM_OK;
}

static spim_status raw_open(const spim_open_request *request, spim_source **out, spim_error *err)
{
    spim_plain_array array = {request->path};
    spim_phrase text;
    spim_format(text.text, sizeof text.text, "%s", request->input->raw);
    if (!parse(text.text, &array))
        return spim_fail(
            err, SPIM_ERR_ARGUMENT,
            "option 'raw': '%s' is not TYPE:X,Y,Z[:offset], as in uint16:512,512,100 or "
            "float32be:64,64,64:1024",
            request->input->raw);
    SPIM_TRY(spim_stored_check(array.type, "", request->path, request->logger, err));
    SPIM_TRY(spim_dims_settle(&array.dims, request, err));
    SPIM_TRY(warn_of_surplus(&array, request, err));
    return spim_plain_source((spim_source_info){.format = "raw"}, &array, request, out, err);
}

const spim_format_row spim_format_raw = {"raw voxels", .open = raw_open, SPIM_TAKES_AXES};
