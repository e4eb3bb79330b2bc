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

static spim_status write_csv(const spim_object_table *table, spim_output *output, spim_error *err)
{
    SPIM_TRY(spim_output_text(
        output, "t,channel,label,voxels,volume_um3,x_um,y_um,z_um,mean,max,touches_border\n", err));
    for (const spim_object *one = table->objects; one && one < table->objects + table->count;
         one++) {
        char line[320];
        spim_format(line, sizeof line,
                    "%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64
                    ",%.10g,%.10g,%.10g,%.10g,%.12g,%.12g,%d\n",
                    one->time, one->channel, one->label, one->voxels, one->volume, one->centroid[0],
                    one->centroid[1], one->centroid[2], one->mean, one->max, one->touches_border);
        SPIM_TRY(spim_output_text(output, line, err));
    }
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
