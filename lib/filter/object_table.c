#include "filter/object_table.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/abi.h"
#include "base/text.h"
#include "formats/replacing.h"
#include "source/files.h"

const spim_object *spim_object_table_at(const spim_object_table *table, int64_t index)
{
    return table && index >= 0 && index < table->count ? &table->objects[index] : NULL;
}

/* What is not known leaves its cell empty. */
static spim_status write_cells(spim_output *output, const double *numbers, int count,
                               spim_error *err)
{
    for (int i = 0; i < count; i++) {
        char cell[32] = ",";
        if (!isnan(numbers[i])) spim_format(cell, sizeof cell, ",%.10g", numbers[i]);
        SPIM_TRY(spim_output_text(output, cell, err));
    }
    return SPIM_OK;
}

static spim_status write_row(const spim_object *one, bool in_voxels, spim_output *output,
                             spim_error *err)
{
    char cells[128];
    spim_format(cells, sizeof cells, "%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64, one->time,
                one->channel, one->label, one->voxels);
    SPIM_TRY(spim_output_text(output, cells, err));
    SPIM_TRY(write_cells(output, &one->volume_um3, 1, err));
    SPIM_TRY(write_cells(output, one->centroid_um, 3, err));
    spim_format(cells, sizeof cells, ",%.12g,%.12g,%d", one->mean, one->max, one->touches_border);
    SPIM_TRY(spim_output_text(output, cells, err));
    SPIM_TRY(write_cells(output, one->centroid_voxels, in_voxels ? 3 : 0, err));
    return spim_output_text(output, "\n", err);
}

static spim_status write_csv(const spim_object_table *table, spim_output *output, spim_error *err)
{
    SPIM_TRY(spim_output_text(
        output, "t,channel,label,voxels,volume_um3,x_um,y_um,z_um,mean,max,touches_border", err));
    SPIM_TRY(
        spim_output_text(output, table->lacks_um ? ",x_voxels,y_voxels,z_voxels\n" : "\n", err));
    for (int64_t i = 0; i < table->count; i++)
        SPIM_TRY(write_row(&table->objects[i], table->lacks_um, output, err));
    return SPIM_OK;
}

spim_status spim_object_table_write(const spim_object_table *table, const char *path,
                                    spim_output *output, spim_error *err)
{
    SPIM_TRY(spim_source_guard(table->labels, path, err));
    SPIM_TRY(spim_source_guard(table->intensities, path, err));
    SPIM_TRY(spim_output_admit(path, SPIM_FILE_TABLE, err));
    SPIM_TRY(spim_output_open(output, path, err));
    SPIM_TRY(write_csv(table, output, err));
    return spim_output_finish(output, err);
}

spim_status spim_object_table_save(const spim_object_table *table, const char *path,
                                   spim_error *err)
{
    SPIM_REQUIRE(table, err);
    SPIM_REQUIRE(path, err);
    spim_output output = {0};
    spim_status status = spim_object_table_write(table, path, &output, err);
    if (!status) status = spim_output_publish(&output, err);
    spim_output_close(&output);
    return status;
}

void spim_object_table_destroy(spim_object_table *table)
{
    if (!table) return;
    spim_source_destroy(table->labels);
    spim_source_destroy(table->intensities);
    free(table->objects);
    free(table);
}
