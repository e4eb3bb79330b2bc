/* Turns the files that are scripts into HDF5, and goes on as source.c. Voxels that the HDF5 library
 * has stored must also come out of our decoders as they come out of its own. */
#include <math.h>
#include <stdlib.h>

#include "formats/tree/tree.h"
#include "hdf5_script.h"
#include "source/dtype.h"

enum { MOST_VOXELS = 1 << 16, MOST_COMPARED = 2 };

static void compare(const spim_tree *tree, const char *path, const spim_chunked *array)
{
    static double theirs[MOST_VOXELS], stored[MOST_VOXELS], ours[MOST_VOXELS];
    const spim_axes shape = spim_dims_shape(&array->dims);
    const spim_dtype dtype = spim_stored_dtype(array->type);
    const hid_t dataset = H5Dopen2(tree->handle, path, H5P_DEFAULT);
    const hid_t type = dtype == SPIM_DTYPE_FLOAT32 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
    const bool is_read = H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, theirs) >= 0 &&
                         H5Tconvert(type, H5T_NATIVE_DOUBLE, (size_t)(shape.x * shape.y * shape.z),
                                    theirs, NULL, H5P_DEFAULT) >= 0;
    H5Dclose(dataset);
    if (!is_read || !array->dims.rank || !spim_chunk_bytes(array, array->dims.size)) return;
    spim_error err;
    const size_t row = (size_t)shape.x * spim_dtype_size(dtype);
    if (spim_chunked_read(array, (spim_region){.box.stop = {shape.x, shape.y, shape.z}},
                          (spim_block){(char *)stored, row, row * (size_t)shape.y}, &err)) {
        fuzz_require(strstr(err.message, "32 bits"), "what the library reads is read", err.message);
        return;
    }
    spim_row_to_double(dtype, stored, ours, shape.x * shape.y * shape.z);
    for (int64_t i = 0; i < shape.x * shape.y * shape.z; i++) {
        const double expected = dtype == SPIM_DTYPE_BOOL ? theirs[i] != 0 : theirs[i];
        fuzz_require(ours[i] == expected || (!isfinite(ours[i]) && !isfinite(expected)),
                     "a voxel is what the library makes of it", array->name.text);
    }
    fuzz_say("'%s' is as the library reads it", array->name.text);
}

static void compare_filled(const char *file, const spim_names *filled)
{
    spim_cache cache;
    spim_cache_init(&cache);
    spim_tree *tree;
    spim_tree_open(spim_hdf5_start, file, &cache, (spim_interrupt){0}, &tree, NULL);
    for (int64_t i = 0; tree && i < spim_min(filled->count, MOST_COMPARED); i++) {
        spim_chunked *array;
        if (!spim_tree_volume(tree, filled->items[i], &array, NULL))
            compare(tree, filled->items[i], array);
        spim_chunked_close(array);
    }
    spim_tree_close(tree);
    spim_cache_clear(&cache);
}

spim_status fuzz_hdf5(const fuzz_input *input, spim_error *err)
{
    fuzz_opens_hdf5 = true;
    H5PLset_loading_state(0);
    for (int64_t i = 0; i < input->entries->count; i++) {
        const char *file = input->entries->items[i];
        spim_bytes script = {0};
        spim_names filled = {0};
        if (!spim_path_load(file, SPIM_MIB, &script, NULL) &&
            spim_starts_with(script.data, FUZZ_HDF5_SCRIPT))
            fuzz_write_hdf5(file, script, &filled);
        if (filled.count) compare_filled(file, &filled);
        spim_names_clear(&filled);
        free(script.data);
    }
    const spim_status status = fuzz_source(input, err);
    fuzz_require(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL & ~H5F_OBJ_DATATYPE) == 0,
                 "nothing of a file stays open", input->first);
    fuzz_require(status != SPIM_ERR_MEMORY, "memory is not blamed", err->message);
    return status;
}
