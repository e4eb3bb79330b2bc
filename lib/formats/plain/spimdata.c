/* spimagine's SpimData folder: an index with a line for each time point, and one file of uint16. */
#include <stdlib.h>

#include "formats/common/store.h"
#include "formats/common/units.h"
#include "formats/plain/plain.h"
#include "os/path.h"

/* A line is "0 <tab> 0.0000 <tab> 1,X,Y,Z <tab> 0". */
static bool parse_index(char *rest, spim_dims *dims)
{
    *dims = (spim_dims){4, .letters = "TZYX"};
    while (rest) {
        const char *line = spim_split(&rest, '\n');
        for (int field = 0; field < 2 && line; field++) line = strchr(line + field, '\t');
        double sizes[4];
        if (spim_numbers_in(line, '.', sizes, 4) != 4) continue;
        for (int axis = 1; axis < 4 && !dims->size[0]; axis++)
            dims->size[4 - axis] = (int64_t)fmin(fmax(sizes[axis], 0), 1e18);
        dims->size[0]++;
    }
    return dims->size[0];
}

static double setting(const char *metadata, const char *name)
{
    const char *at = metadata ? strstr(metadata, name) : NULL;
    double value;
    return at && spim_numbers_in(at + strlen(name), ',', &value, 1) ? value : NAN;
}

static spim_status describe(spim_store *store, const char *path, spim_dims *dims, double *z_step,
                            spim_error *err)
{
    spim_bytes text;
    SPIM_TRY(spim_store_metadata(store, "data/index.txt", &text, err));
    bool valid = parse_index(text.data, dims);
    free(text.data);
    if (!valid)
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "'%s/data/index.txt' lists no time point with its size", path);
    if (spim_store_metadata(store, "metadata.txt", &text, NULL)) return SPIM_OK;
    *z_step = fabs(setting(text.data, "StopZ") - setting(text.data, "StartZ")) /
              (setting(text.data, "NumberOfPlanes") - 1);
    free(text.data);
    return SPIM_OK;
}

static spim_status spimdata_open(const spim_open_request *request, spim_source **out,
                                 spim_error *err)
{
    static const double spimagine_pixel_um = 0.162;
    spim_source_info info = {.format = "spimdata"};
    char *data = spim_path_join(request->path, "data/data.bin");
    spim_plain_array array = {data, .type = {'u', 2}};
    spim_store *store = NULL;
    spim_status status =
        data ? spim_store_create(request->path, request->input->interrupt, &store, err)
             : spim_fail_memory(err, "a path");
    if (!status) status = describe(store, request->path, &array.dims, &info.voxel_size_um[2], err);
    if (!status) status = spim_plain_source(info, &array, request, out, err);
    spim_store_destroy(store);
    free(data);
    if (status || (*out)->info.voxel_size_um[2] == 0) return status;

    for (int axis = 0; axis < 2; axis++)
        (*out)->world_from_voxel.column[axis].at[axis] = spimagine_pixel_um;
    spim_log(request->logger, SPIM_LOG_WARNING,
             "'%s' states no pixel size; taking %g µm, as spimagine does (--voxel-size sets it)",
             request->path, spimagine_pixel_um);
    return SPIM_OK;
}

const spim_format_row spim_format_spimdata = {"SpimData", .markers = {"data/index.txt"},
                                              spimdata_open};
