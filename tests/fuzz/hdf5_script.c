/* Changed bytes of an HDF5 file would mostly end in the HDF5 library. So an input holds a script,
 * from which the library writes a sound file of whatever content. Each record starts a line with
 * '@', and is a JSON object and then bytes:
 *
 *     {"group": path}
 *     {"link": path, "to": path, "file": name}        soft without a file
 *     {"dataset": path, TYPE, "shape": […], …}values  also "chunks", "filters", "bare edges",
 *                                                     "fill", "compact", "external" and "virtual"
 *     {"attribute": name, TYPE, "shape": […]}values   of the last group or dataset
 *     {"chunk": […], "skipped": mask}bytes            of the last dataset, as stored
 *
 * TYPE is NumPy's "kind" and "bytes", and maybe "big", "bits" and "bias". Values repeat as needed,
 * and "numbers" may stand for them. What the library refuses is left out. */
#include "hdf5_script.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

#include "base/json.h"
#include "formats/common/codec.h"
#include "formats/common/store.h"

enum { MOST_BYTES = 1 << 16, MOST_DIMENSIONS = 12, MOST_VALUES = 8, MOST_WORDS = 40 };

typedef struct {
    hid_t file, object, with_parents;
    bool is_filled; /* the object, by the library alone */
    bool takes_chunks;
    spim_key name;
    spim_names *filled;
} writer;

static hsize_t whole(const json_t *number)
{
    return (hsize_t)fmin(fmax(json_number_value(number), 0), 1e19);
}

static hsize_t whole_at(const json_t *record, const char *key)
{
    return whole(json_object_get(record, key));
}

static const char *word_at(const json_t *record, const char *key)
{
    return json_string_value(json_object_get(record, key));
}

static int wholes(const json_t *list, hsize_t *out)
{
    const int count = (int)spim_size_min(json_array_size(list), MOST_DIMENSIONS);
    for (int i = 0; i < count; i++) out[i] = whole(json_array_get(list, (size_t)i));
    return count;
}

static hid_t number_type(const json_t *record, char kind, size_t bytes)
{
    const hid_t type = H5Tcopy(kind == 'f' ? (bytes > 4 ? H5T_IEEE_F64LE : H5T_IEEE_F32LE)
                                           : (kind == 'i' ? H5T_STD_I8LE : H5T_STD_U8LE));
    if (kind == 'f' && bytes == 2) {
        H5Tset_fields(type, 15, 10, 5, 0, 10);
        H5Tset_ebias(type, 15);
    }
    H5Tset_size(type, spim_size_min(bytes, kind == 'b' ? 8 : 16));
    const size_t bits = whole_at(record, "bits"), bias = whole_at(record, "bias") % 2048;
    if (kind != 'f') H5Tset_precision(type, 1 + (bits - 1) % (8 * H5Tget_size(type)));
    if (bias) H5Tset_ebias(type, bias);
    if (whole_at(record, "big")) H5Tset_order(type, H5T_ORDER_BE);
    return type;
}

static hid_t type_of(const json_t *record)
{
    const char kind = *(word_at(record, "kind") ? word_at(record, "kind") : "u");
    const size_t bytes = spim_size_min(whole_at(record, "bytes"), MOST_BYTES);
    if (kind == 'O' || kind == 'S') {
        const hid_t text = H5Tcopy(H5T_C_S1);
        H5Tset_size(text, kind == 'O' ? H5T_VARIABLE : bytes);
        return text;
    }
    const hid_t number = number_type(record, kind, bytes);
    if (kind != 'b' && kind != 'V') return number;
    const hid_t type =
        kind == 'b' ? H5Tenum_create(number) : H5Tcreate(H5T_COMPOUND, H5Tget_size(number));
    H5Tinsert(type, "field", 0, number);
    H5Tenum_insert(type, "FALSE", (char[16]){0});
    H5Tenum_insert(type, "TRUE", (char[16]){1});
    H5Tclose(number);
    return type;
}

static hid_t space_of(const json_t *shape, bool may_grow)
{
    hsize_t sides[MOST_DIMENSIONS], limits[MOST_DIMENSIONS];
    for (int i = 0; i < MOST_DIMENSIONS; i++) limits[i] = H5S_UNLIMITED;
    return json_is_null(shape)
               ? H5Screate(H5S_NULL)
               : H5Screate_simple(wholes(shape, sides), sides, may_grow ? limits : NULL);
}

static uint64_t product(const json_t *shape)
{
    hsize_t sides[MOST_DIMENSIONS];
    uint64_t count = 1;
    for (int i = wholes(shape, sides) - 1; i >= 0; i--) count = spim_size_mul(count, sides[i]);
    return count;
}

/* In a buffer that the next call uses again. NULL if there are none, or too many are needed. */
static const void *values_of(const json_t *record, spim_bytes bytes, hid_t *type)
{
    static union {
        char bytes[MOST_BYTES];
        double numbers[MOST_BYTES / sizeof(double)];
        char *words[MOST_WORDS];
    } values;
    const json_t *numbers = json_object_get(record, "numbers");
    if (json_array_size(numbers)) *type = H5T_NATIVE_DOUBLE;
    const uint64_t count = product(json_object_get(record, "shape")),
                   size = spim_size_mul(count, H5Tget_size(*type));
    if (size > MOST_BYTES || (!bytes.size && !json_array_size(numbers))) return NULL;
    if (json_array_size(numbers)) {
        for (size_t i = 0; i < count; i++)
            values.numbers[i] =
                json_number_value(json_array_get(numbers, i % json_array_size(numbers)));
    } else if (H5Tis_variable_str(*type) > 0) {
        if (count > MOST_WORDS) return NULL;
        for (size_t i = 0, at = 0; i < count; i++, at += strlen(bytes.data + at) + 1)
            values.words[i] = bytes.data + (at %= bytes.size + 1);
    } else {
        for (size_t i = 0; bytes.size && i < size; i++)
            values.bytes[i] = bytes.data[i % bytes.size];
    }
    return &values;
}

static void add_filter(hid_t creation, const json_t *filter)
{
    hsize_t numbers[MOST_DIMENSIONS] = {0};
    unsigned values[MOST_VALUES];
    const int count = (int)spim_clamp(wholes(filter, numbers) - 1, 0, MOST_VALUES);
    for (int i = 0; i < count; i++) values[i] = (unsigned)numbers[i + 1];
    const H5Z_filter_t id = (uint16_t)numbers[0];
    if (id == H5Z_FILTER_SZIP)
        H5Pset_szip(creation, H5_SZIP_NN_OPTION_MASK, 8);
    else if (id == H5Z_FILTER_SCALEOFFSET)
        H5Pset_scaleoffset(creation, numbers[1] % 3, (int)(numbers[2] % 8));
    else if (id)
        H5Pset_filter(creation, id, H5Z_FLAG_OPTIONAL, (size_t)count, values);
}

/* {"file": name, "dataset": path, "start": […], "shape": […]} */
static void add_mapping(hid_t creation, hid_t space, const json_t *mapping)
{
    hsize_t start[MOST_DIMENSIONS] = {0}, sides[MOST_DIMENSIONS] = {0};
    wholes(json_object_get(mapping, "start"), start);
    wholes(json_object_get(mapping, "shape"), sides);
    const hid_t part = H5Scopy(space), source = space_of(json_object_get(mapping, "shape"), false);
    H5Sselect_hyperslab(part, H5S_SELECT_SET, start, NULL, sides, NULL);
    H5Pset_virtual(creation, part, word_at(mapping, "file"), word_at(mapping, "dataset"), source);
    H5Sclose(source);
    H5Sclose(part);
}

static hid_t creation_of(const json_t *record, hid_t space)
{
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    hsize_t sides[MOST_DIMENSIONS];
    size_t i;
    const json_t *item;
    H5Pset_chunk(creation, wholes(json_object_get(record, "chunks"), sides), sides);
    json_array_foreach(json_object_get(record, "filters"), i, item) add_filter(creation, item);
    json_array_foreach(json_object_get(record, "virtual"), i, item)
        add_mapping(creation, space, item);
    if (whole_at(record, "bare edges"))
        H5Pset_chunk_opts(creation, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS);
    if (whole_at(record, "compact")) H5Pset_layout(creation, H5D_COMPACT);
    H5Pset_external(creation, word_at(record, "external"), 0, H5F_UNLIMITED);
    if ((item = json_object_get(record, "fill")))
        H5Pset_fill_value(creation, H5T_NATIVE_DOUBLE, &(double){json_number_value(item)});
    return creation;
}

/* The library's decoders trust a chunk, so chunks are made up only for ours. */
static bool is_decoded_by_us(const json_t *record, hid_t type, hid_t creation)
{
    const hid_t native =
        H5Tget_class(type) == H5T_ENUM ? H5I_INVALID_HID : H5Tget_native_type(type, H5T_DIR_ASCEND);
    const bool is_native = H5Tequal(type, native) > 0;
    H5Tclose(native);
    bool is_ours = H5Pget_nfilters(creation) <= SPIM_MAX_CODECS && is_native;
    size_t i;
    const json_t *filter;
    json_array_foreach(json_object_get(record, "filters"), i, filter)
    {
        const uint16_t id = (uint16_t)whole(json_array_get(filter, 0));
        is_ours &= id != H5Z_FILTER_SZIP && id != H5Z_FILTER_NBIT &&
                   (id != H5Z_FILTER_SCALEOFFSET ||
                    (H5Tget_class(type) != H5T_FLOAT && H5Tget_size(type) <= 4 &&
                     whole(json_array_get(filter, 2)) % 8 == 0));
    }
    return is_ours;
}

static void end_object(writer *self)
{
    if (self->is_filled) spim_names_add(self->filled, self->name.text, NULL);
    self->is_filled = self->takes_chunks = false;
    H5Oclose(self->object);
}

static void add_dataset(writer *self, const char *path, const json_t *record, spim_bytes bytes)
{
    const json_t *chunks = json_object_get(record, "chunks");
    const hid_t type = type_of(record), space = space_of(json_object_get(record, "shape"), chunks),
                creation = creation_of(record, space);
    self->object =
        H5Dcreate2(self->file, path, type, space, self->with_parents, creation, H5P_DEFAULT);
    hid_t given = type;
    const void *values = values_of(record, bytes, &given);
    self->takes_chunks = is_decoded_by_us(record, type, creation);
    self->name = spim_key_in("", "%s", path);
    self->is_filled = values && spim_size_mul(product(chunks), H5Tget_size(type)) <= MOST_BYTES &&
                      H5Pget_layout(creation) != H5D_VIRTUAL &&
                      H5Pget_external_count(creation) == 0 &&
                      H5Dwrite(self->object, given, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0;
    H5Pclose(creation);
    H5Sclose(space);
    H5Tclose(type);
}

static void add_attribute(hid_t object, const char *name, const json_t *record, spim_bytes bytes)
{
    const hid_t type = type_of(record), space = space_of(json_object_get(record, "shape"), false);
    hid_t given = type;
    const void *values = values_of(record, bytes, &given);
    if (values && H5Sget_simple_extent_npoints(space) * (hssize_t)H5Tget_size(type) < MOST_BYTES) {
        const hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
        H5Awrite(attribute, given, values);
        H5Aclose(attribute);
    }
    H5Sclose(space);
    H5Tclose(type);
}

static void add_chunk(writer *self, const json_t *record, spim_bytes bytes)
{
    hsize_t start[MOST_DIMENSIONS] = {0}, sides[MOST_DIMENSIONS];
    wholes(json_object_get(record, "chunk"), start);
    const hid_t space = H5Dget_space(self->object);
    bool fits = bytes.size;
    for (int dim = H5Sget_simple_extent_dims(space, sides, NULL) - 1; dim >= 0; dim--)
        fits &= start[dim] < sides[dim];
    H5Sclose(space);
    if (!fits) return;
    self->is_filled = false;
    H5Dwrite_chunk(self->object, H5P_DEFAULT, (uint32_t)whole_at(record, "skipped"), start,
                   bytes.size, bytes.data);
}

static void add_record(writer *self, const json_t *record, spim_bytes bytes)
{
    const char *name, *to = word_at(record, "to"), *file = word_at(record, "file");
    if ((name = word_at(record, "attribute"))) {
        add_attribute(self->object, name, record, bytes);
    } else if (self->takes_chunks && json_object_get(record, "chunk")) {
        add_chunk(self, record, bytes);
    } else if ((name = word_at(record, "link"))) {
        if (file) H5Lcreate_external(file, to, self->file, name, self->with_parents, H5P_DEFAULT);
        if (!file) H5Lcreate_soft(to, self->file, name, self->with_parents, H5P_DEFAULT);
    } else if ((name = word_at(record, "group"))) {
        end_object(self);
        self->object = H5Gcreate2(self->file, name, self->with_parents, H5P_DEFAULT, H5P_DEFAULT);
        if (self->object < 0) self->object = H5Oopen(self->file, name, H5P_DEFAULT);
    } else if ((name = word_at(record, "dataset"))) {
        end_object(self);
        add_dataset(self, name, record, bytes);
    }
}

void fuzz_write_hdf5(const char *path, spim_bytes script, spim_names *filled)
{
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    writer self = {H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT), H5I_INVALID_HID,
                   H5Pcreate(H5P_LINK_CREATE), .filled = filled};
    H5Pset_create_intermediate_group(self.with_parents, true);
    while (script.data) {
        const spim_bytes part = fuzz_cut(&script, "\n@");
        json_error_t end;
        json_t *record = json_loadb(part.data, part.size,
                                    JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, &end);
        if (record)
            add_record(&self, record,
                       (spim_bytes){part.data + end.position, part.size - (size_t)end.position});
        json_decref(record);
    }
    end_object(&self);
    H5Pclose(self.with_parents);
    H5Fclose(self.file);
}
