/* An HDF5 dataset. Chunks are fetched as they are stored and decoded outside the library's lock, so
 * that all cores can work. The library reads only what has no filter, or no codec here. */
#include "formats/tree/tree.h"

#if SPIM_HAS_HDF5

#include <inttypes.h>
#include <stdlib.h>

#include "formats/common/codec.h"
#include "formats/tree/hdf5_session.h"
#include "os/system.h"

enum { PIECE_BYTES = 512 * 1024 }; /* of a dataset that has no chunks */

typedef struct {
    spim_chunked base;
    hid_t dataset, type;
    bool decodes_here, has_bare_edges; /* the latter: edge chunks have no filters */
    hsize_t file_bytes;                /* if it has chunks that are plain voxels; otherwise 0 */
    spim_codecs codecs;
    spim_hdf5_gap gap;
} hdf5_array;

static spim_status read_decoded(const hdf5_array *array, const hsize_t *start, spim_piece *out,
                                spim_error *err)
{
    const spim_dims *dims = &array->base.dims;
    hsize_t count[SPIM_MAX_RANK];
    bool meets_gap = *array->gap.file.text;
    for (int dim = 0; dim < dims->rank; dim++) {
        out->shape[dim] = spim_min(out->shape[dim], dims->size[dim] - (int64_t)start[dim]);
        count[dim] = (hsize_t)out->shape[dim];
        meets_gap &=
            start[dim] <= array->gap.last[dim] && start[dim] + count[dim] > array->gap.first[dim];
    }
    if (meets_gap)
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "its voxels are in the dataset %s, which is missing or damaged",
                         array->gap.file.text);
    out->bytes.size = spim_chunk_bytes(&array->base, out->shape);
    out->bytes.data = calloc(1, out->bytes.size);
    if (!out->bytes.data) return spim_fail_memory(err, "a chunk");
    hid_t in_file = H5Dget_space(array->dataset), here = H5Screate_simple(dims->rank, count, NULL);
    bool done =
        H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, count, NULL) >= 0 &&
        H5Dread(array->dataset, array->type, here, in_file, H5P_DEFAULT, out->bytes.data) >= 0;
    spim_status status = done ? SPIM_OK : spim_hdf5_fail(err);
    H5Sclose(here);
    H5Sclose(in_file);
    return status;
}

static spim_status read_stored(const hdf5_array *array, const hsize_t *start, hsize_t bytes,
                               uint32_t *skipped, spim_piece *out, spim_error *err)
{
    if (bytes > spim_stored_limit(spim_chunk_bytes(&array->base, out->shape)))
        return spim_fail(err, SPIM_ERR_FORMAT, "it claims %s", spim_bytes_phrase(bytes).text);
    out->bytes = (spim_bytes){malloc(bytes), bytes};
    if (!out->bytes.data) return spim_fail_memory(err, "a chunk");
    if (H5Dread_chunk(array->dataset, H5P_DEFAULT, start, skipped, out->bytes.data) < 0)
        return spim_hdf5_fail(err);
    return SPIM_OK;
}

/* The library reads a plain chunk at an edge row by row. It also hands one over at once, but
 * then writes as many bytes as its index claims, without telling how many. So it gets room for any
 * claim, which stays untouched, and a mark shows whether the claim was too small. */
static bool read_at_once(const hdf5_array *array, const hsize_t *start, spim_piece *out)
{
    enum { MARK = 0x5A };
    const size_t due = spim_chunk_bytes(&array->base, out->shape);
    char *room = malloc(due + spim_size_min(array->file_bytes, UINT32_MAX));
    if (!room) return false;
    room[due - 1] = MARK;
    if (H5Dread_chunk(array->dataset, H5P_DEFAULT, start, &(uint32_t){0}, room) >= 0 &&
        room[due - 1] != MARK && (out->bytes.data = malloc(due)))
        out->bytes = (spim_bytes){memcpy(out->bytes.data, room, due), due};
    free(room);
    return out->bytes.data;
}

static spim_status hdf5_fetch(const spim_chunked *base, const int64_t *index, spim_piece *out,
                              spim_error *err)
{
    const hdf5_array *array = (const hdf5_array *)base;
    hsize_t start[SPIM_MAX_RANK] = {0}, bytes = 0;
    char key[SPIM_MAX_RANK * 24] = "";
    bool is_edge = false, has_short_rows = false;
    for (int dim = 0; dim < base->dims.rank; dim++) {
        start[dim] = (hsize_t)index[dim] * (hsize_t)base->chunk[dim];
        const bool overhangs = (int64_t)start[dim] + base->chunk[dim] > base->dims.size[dim];
        is_edge |= overhangs;
        has_short_rows |= overhangs && dim > 0;
        spim_format(key + strlen(key), 24, "%s%" PRId64, dim ? "," : "", index[dim]);
    }
    uint32_t skipped = 0;
    spim_status status = SPIM_OK;
    spim_hdf5_session session = spim_hdf5_enter();
    /* Some versions report an absent chunk as an error; a plain read tells the two apart. */
    if (!array->decodes_here || H5Dget_chunk_storage_size(array->dataset, start, &bytes) < 0) {
        bytes = 0;
        spim_hdf5_note_system_error();
        if (!(array->file_bytes && has_short_rows && read_at_once(array, start, out)))
            status = read_decoded(array, start, out, err);
    } else if (bytes) {
        status = read_stored(array, start, bytes, &skipped, out, err);
    }
    spim_hdf5_leave(session);
    if (is_edge && array->has_bare_edges) skipped = UINT32_MAX;
    if (!status && bytes)
        status = spim_decode(&array->codecs, skipped, spim_chunk_bytes(base, out->shape),
                             &out->bytes, err);
    return spim_chunk_failure(base, key, status, err);
}

static const spim_codec_row *codec_for(H5Z_filter_t filter)
{
    static const struct {
        H5Z_filter_t filter;
        const char *name;
    } known[] = {{H5Z_FILTER_DEFLATE, "zlib"},
                 {H5Z_FILTER_SHUFFLE, "shuffle"},
                 {H5Z_FILTER_FLETCHER32, "fletcher32"},
                 {H5Z_FILTER_SCALEOFFSET, "HDF5 scale-offset"},
                 {307, "bzip2"},
                 {32000, "lzf"},
                 {32001, "blosc"},
                 {32004, "HDF5 lz4"},
                 {32015, "zstd"}};
    for (int i = 0; i < SPIM_COUNT(known); i++)
        if (known[i].filter == filter) return spim_codec_find(known[i].name);
    return NULL;
}

static spim_status read_filter(hdf5_array *array, hid_t creation, unsigned index, spim_error *err)
{
    enum { FIXED_BITS = 1, ELEMENTS = 2, HAS_FILL = 7, FILL = 8 }; /* of scale-offset */
    const spim_stored_type type = array->base.type;
    unsigned values[32] = {0};
    size_t count = SPIM_COUNT(values);
    char name[64] = "";
    H5Z_filter_t filter =
        H5Pget_filter2(creation, index, NULL, &count, values, sizeof name, name, NULL);
    spim_codec codec = {codec_for(filter), type.size, values[HAS_FILL], values[FILL],
                        values[ELEMENTS]};
    if (filter == H5Z_FILTER_SCALEOFFSET &&
        (type.kind == 'f' || type.size > 4 || type.big_endian || values[FIXED_BITS]))
        codec.row = NULL;
    if (codec.row && index < SPIM_MAX_CODECS) {
        array->codecs.steps[array->codecs.count++] = codec;
        return SPIM_OK;
    }
    array->decodes_here = false;
    if (H5Zfilter_avail(filter) > 0) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_FORMAT,
                     "'%s' needs the HDF5 filter %d (%s); install its plugin, or repack the file "
                     "with 'h5repack -f GZIP=1'",
                     array->base.name.text, filter, name);
}

static spim_status read_storage(hdf5_array *array, hid_t creation, spim_error *err)
{
    spim_chunked *base = &array->base;
    hsize_t sides[SPIM_MAX_RANK] = {0};
    const bool has_chunks = H5Pget_layout(creation) == H5D_CHUNKED &&
                            H5Pget_chunk(creation, SPIM_MAX_RANK, sides) == base->dims.rank;
    int64_t room = PIECE_BYTES / base->type.size;
    for (int dim = base->dims.rank - 1; dim >= 0; dim--) {
        base->chunk[dim] =
            has_chunks ? (int64_t)sides[dim] : spim_clamp(base->dims.size[dim], 1, room);
        if (!has_chunks) room /= base->chunk[dim];
    }
    array->decodes_here = has_chunks && H5Pget_nfilters(creation) > 0;
    unsigned options = 0;
    H5Pget_chunk_opts(creation, &options);
    array->has_bare_edges = options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS;
    H5D_fill_value_t fill; /* the library crashes if it is asked for a damaged one */
    if (H5Pfill_value_defined(creation, &fill) < 0)
        return spim_fail(err, SPIM_ERR_FORMAT, "the fill value of '%s' is damaged",
                         base->name.text);
    H5Pget_fill_value(creation, array->type, base->fill);
    for (int i = 0; i < H5Pget_nfilters(creation); i++)
        SPIM_TRY(read_filter(array, creation, (unsigned)i, err));
    return spim_chunked_check(base, err);
}

/* The library would read past the end of a dataset, and make up zeros past that of an external
 * file. */
static spim_status check_extent(const hdf5_array *array, hid_t creation, spim_error *err)
{
    const spim_chunked *base = &array->base;
    const H5D_layout_t layout = H5Pget_layout(creation);
    if (layout != H5D_CONTIGUOUS && layout != H5D_COMPACT) return SPIM_OK;
    const hid_t stored = H5Dget_type(array->dataset), space = H5Dget_space(array->dataset);
    uint64_t due =
        spim_size_mul((uint64_t)H5Sget_simple_extent_npoints(space), H5Tget_size(stored));
    H5Sclose(space);
    H5Tclose(stored);
    const uint64_t held = H5Dget_storage_size(array->dataset);
    const int files = H5Pget_external_count(creation);
    if (held && held != due && !files)
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "'%s' is damaged: it holds %" PRIu64 " bytes instead of %" PRIu64,
                         base->name.text, held, due);
    for (int i = 0; i < files && due && !spim_os_variable("HDF5_EXTFILE_PREFIX"); i++) {
        char path[4096] = "", last;
        off_t start = 0;
        hsize_t room = 0;
        H5Pget_external(creation, (unsigned)i, sizeof path - 1, path, &start, &room);
        const uint64_t used = spim_size_min(room, due);
        spim_file *file = NULL;
        spim_status status = spim_file_open(path, &file, err);
        if (!status && used)
            status = spim_file_read(file, spim_size_add((uint64_t)start, used - 1), &last, 1, err);
        spim_file_close(file);
        if (status)
            return spim_fail_within(err, status, "'%s' is stored in another file", base->name.text);
        due -= used;
    }
    return SPIM_OK;
}

/* h5py's bool is a list of two names. Any other list numbers its names, as labels. */
static bool is_bool(hid_t type)
{
    char values[2] = {0};
    return H5Tget_class(type) == H5T_ENUM && H5Tget_size(type) == 1 && H5Tget_nmembers(type) == 2 &&
           H5Tget_member_value(type, 0, values) >= 0 &&
           H5Tget_member_value(type, 1, values + 1) >= 0 && values[0] + values[1] == 1 &&
           values[0] * values[1] == 0;
}

static spim_stored_type type_of(hid_t type)
{
    spim_stored_type stored = {0, (int)H5Tget_size(type), H5Tget_order(type) == H5T_ORDER_BE};
    H5T_class_t class = H5Tget_class(type);
    if (class == H5T_FLOAT) stored.kind = 'f';
    if (class == H5T_INTEGER) stored.kind = H5Tget_sign(type) == H5T_SGN_NONE ? 'u' : 'i';
    if (is_bool(type)) stored.kind = 'b';
    return stored;
}

/* Whether the bytes are a number as they are, with no idle bits, and if a float, one of IEEE's. */
static bool is_usual(hid_t type)
{
    const size_t bytes = H5Tget_size(type);
    if (H5Tget_class(type) == H5T_INTEGER) return H5Tget_precision(type) == 8 * bytes;
    if (H5Tget_class(type) != H5T_FLOAT) return true;
    size_t fraction = 0;
    H5Tget_fields(type, NULL, NULL, NULL, NULL, &fraction);
    return H5Tget_precision(type) == 8 * bytes &&
           fraction == (bytes == 2 ? 10 : (bytes == 4 ? 23 : 52)) &&
           H5Tget_ebias(type) == (bytes == 2 ? 15 : (bytes == 4 ? 127 : 1023));
}

/* If the byte order changed too, the library would only swap the bytes, and lose the sign. */
static hid_t usual_for(hid_t type)
{
    const hid_t usual = H5Tget_native_type(type, H5T_DIR_ASCEND);
    H5Tset_order(usual, H5Tget_order(type) == H5T_ORDER_BE ? H5T_ORDER_BE : H5T_ORDER_LE);
    return usual;
}

static void replace_type(hdf5_array *array, hid_t type)
{
    H5Tclose(array->type);
    array->type = type;
}

static spim_status describe(hdf5_array *array, spim_error *err)
{
    spim_chunked *base = &array->base;
    hsize_t sides[H5S_MAX_RANK];
    hid_t space = H5Dget_space(array->dataset);
    int rank = H5Sget_simple_extent_dims(space, sides, NULL);
    H5Sclose(space);
    if (rank < 0 || rank > SPIM_MAX_RANK)
        return spim_fail(err, SPIM_ERR_FORMAT, "'%s' has too many dimensions", base->name.text);
    base->dims.rank = rank;
    for (int dim = 0; dim < rank; dim++)
        base->dims.size[dim] = (int64_t)spim_size_min(sides[dim], INT64_MAX / 2);
    array->type = H5Dget_type(array->dataset);
    if (H5Tget_class(array->type) == H5T_ENUM && !is_bool(array->type))
        replace_type(array, H5Tget_super(array->type));
    const bool is_converted = !is_usual(array->type);
    if (is_converted) replace_type(array, usual_for(array->type));
    base->type = type_of(array->type);
    SPIM_TRY(spim_stored_check(base->type, "text or compound", base->name.text, NULL, err));
    hid_t creation = H5Dget_create_plist(array->dataset);
    spim_status status = read_storage(array, creation, err);
    array->decodes_here &= !is_converted;
    if (!is_converted && H5Pget_layout(creation) == H5D_CHUNKED && !H5Pget_nfilters(creation)) {
        const hid_t file = H5Iget_file_id(array->dataset);
        H5Fget_filesize(file, &array->file_bytes);
        H5Fclose(file);
    }
    if (!status) status = check_extent(array, creation, err);
    if (!status && H5Pget_layout(creation) == H5D_VIRTUAL)
        status = spim_hdf5_find_gap(array->dataset, base->name.text, &array->gap, err);
    H5Pclose(creation);
    return status;
}

static void close_array(spim_chunked *base)
{
    hdf5_array *array = (hdf5_array *)base;
    spim_hdf5_session session = spim_hdf5_enter();
    H5Tclose(array->type);
    H5Oclose(array->dataset);
    spim_hdf5_leave(session);
    free(array);
}

spim_status spim_hdf5_array(spim_tree *tree, const char *path, spim_key name, spim_chunked **out,
                            spim_error *err)
{
    hdf5_array *array = malloc(sizeof *array);
    if (!array) return spim_fail_memory(err, "an array");
    spim_hdf5_session session = spim_hdf5_enter();
    *array =
        (hdf5_array){{name, .fetch = hdf5_fetch, .close = close_array}, .type = H5I_INVALID_HID};
    spim_status status = spim_hdf5_object(tree, path, &array->dataset, err);
    bool found = H5Iget_type(array->dataset) == H5I_DATASET;
    if (found) status = describe(array, err);
    spim_hdf5_leave(session);
    if (found)
        *out = &array->base;
    else
        close_array(&array->base);
    return status;
}

#endif
