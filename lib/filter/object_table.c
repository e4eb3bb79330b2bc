#include "filter/object_table.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/abi.h"
#include "base/growing.h"
#include "base/text.h"
#include "formats/replacing.h"
#include "os/thread.h"
#include "source/files.h"

struct spim_object_values {
    struct spim_object_values *older;
    double at[];
};

const spim_object *spim_object_table_at(const spim_object_table *table, int64_t index)
{
    return table && index >= 0 && index < table->count ? &table->objects[index] : NULL;
}

spim_status spim_object_table_allocate(spim_object_table *table, int64_t count, double **out,
                                       spim_error *err)
{
    struct spim_object_values *block = malloc(sizeof *block + (size_t)count * sizeof(double));
    if (!block) return spim_fail_memory(err, "the objects");
    block->older = table->values;
    table->values = block;
    *out = block->at;
    return SPIM_OK;
}

static bool has_name(const spim_object_table *table, const char *name)
{
    for (int64_t c = 0; c < table->name_count; c++)
        if (table->names[c] && strcmp(table->names[c], name) == 0) return true;
    return false;
}

spim_status spim_object_table_name(spim_object_table *table, int64_t number,
                                   const spim_source *source, int64_t channel, spim_error *err)
{
    for (; table->name_count <= number; table->name_count++) {
        SPIM_TRY(SPIM_RESERVE(table->names, table->name_capacity, table->name_count, err));
        table->names[table->name_count] = NULL;
    }
    if (table->names[number]) return SPIM_OK;
    spim_builder name = {0};
    if (spim_source_has_name(source, channel))
        spim_builder_add(&name, "%s", source->channels[channel].name);
    else
        spim_builder_add(&name, "ch%d", (int)number);
    if (!name.failed) spim_make_one_line(name.text);
    while (!name.failed && has_name(table, name.text)) spim_builder_add(&name, "_%d", (int)number);
    table->names[number] = spim_builder_finish(&name);
    return table->names[number] ? SPIM_OK : spim_fail_memory(err, "a channel's name");
}

/* The prefix keeps a spreadsheet from taking the name for a formula. */
static void add_heading(spim_builder *line, const char *prefix, const char *name)
{
    const char *quote = strpbrk(name, ",;\"") ? "\"" : "";
    spim_builder_add(line, ",%s%s", quote, prefix);
    for (; *name; name++) spim_builder_add(line, "%s%c", *name == '"' ? quote : "", *name);
    spim_builder_add(line, "%s", quote);
}

static spim_status write_headings(const spim_object_table *table, spim_output *output,
                                  spim_error *err)
{
    spim_builder line = {0};
    spim_builder_add(
        &line,
        "t,channel,label,voxels,volume_um3,x_um,y_um,z_um,mean,max,touches_border%s,sum,"
        "x_min_um,y_min_um,z_min_um,x_max_um,y_max_um,z_max_um,surface_um2,sphericity,"
        "major_axis_um,middle_axis_um,minor_axis_um,major_x,major_y,major_z,"
        "middle_x,middle_y,middle_z,minor_x,minor_y,minor_z%s",
        table->lacks_um ? ",x_voxels,y_voxels,z_voxels" : "",
        table->lacks_um ? ",x_min_voxels,y_min_voxels,z_min_voxels,x_max_voxels,y_max_voxels,"
                          "z_max_voxels,surface_voxels,major_axis_voxels,middle_axis_voxels,"
                          "minor_axis_voxels"
                        : "");
    for (int64_t c = 0; c < table->name_count; c++) {
        if (!table->names[c]) continue;
        add_heading(&line, "mean_", table->names[c]);
        add_heading(&line, "sum_", table->names[c]);
    }
    spim_builder_add(&line, "\n");
    char *text = spim_builder_finish(&line);
    const spim_status status =
        text ? spim_output_text(output, text, err) : spim_fail_memory(err, "the table");
    free(text);
    return status;
}

enum { CELL_BYTES = 28, FIXED_CELLS = 48, ROWS_OF_A_PAGE = 128, PAGES_AT_ONCE = 64 };

/* What is not known leaves its cell empty. Gives the end of the text. */
static char *add_cells(char *text, const double *numbers, int count, int digits)
{
    for (int i = 0; i < count; i++) {
        *text++ = ',';
        if (!isnan(numbers[i])) text += spim_format(text, CELL_BYTES, "%.*g", digits, numbers[i]);
    }
    return text;
}

/* Its lengths are in µm where those are known. */
static char *add_in_voxels(char *text, const spim_object *one)
{
    text = add_cells(text, one->low_voxels, 3, 10);
    text = add_cells(text, one->high_voxels, 3, 10);
    text = add_cells(text, &(double){isnan(one->surface_um2) ? one->surface : NAN}, 1, 7);
    for (int rank = 0; rank < 3; rank++)
        text = add_cells(
            text, &(double){isnan(one->axis_lengths_um[rank]) ? one->axis_lengths[rank] : NAN}, 1,
            7);
    return text;
}

static char *add_row(char *text, const spim_object_table *table, const spim_object *one)
{
    text +=
        spim_format(text, (size_t)4 * CELL_BYTES, "%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64,
                    one->time, one->channel, one->label, one->voxels);
    text = add_cells(text, &one->volume_um3, 1, 10);
    text = add_cells(text, one->centroid_um, 3, 10);
    text += spim_format(text, (size_t)3 * CELL_BYTES, ",%.12g,%.12g,%d", one->mean, one->max,
                        one->touches_border);
    text = add_cells(text, one->centroid_voxels, table->lacks_um ? 3 : 0, 10);
    text = add_cells(text, &one->sum, 1, 15);
    text = add_cells(text, one->low_um, 3, 10);
    text = add_cells(text, one->high_um, 3, 10);
    text = add_cells(text, (const double[]){one->surface_um2, one->sphericity}, 2, 7);
    text = add_cells(text, one->axis_lengths_um, 3, 7);
    for (int rank = 0; rank < 3; rank++) text = add_cells(text, one->axis_directions[rank], 3, 6);
    if (table->lacks_um) text = add_in_voxels(text, one);
    for (int64_t c = 0; c < table->name_count; c++) {
        if (!table->names[c]) continue;
        text = add_cells(text, &(double){c < one->channel_count ? one->means[c] : NAN}, 1, 12);
        text = add_cells(text, &(double){c < one->channel_count ? one->sums[c] : NAN}, 1, 15);
    }
    *text++ = '\n';
    return text;
}

/* Spelling the numbers of many objects takes as long as counting them, so all cores do it. */
typedef struct {
    const spim_object_table *table;
    int64_t first_page;
    size_t page_bytes;
    char *text;
} pages;

static spim_status spell_page(void *user, int64_t page, void *scratch, spim_error *err)
{
    (void)scratch, (void)err;
    const pages *self = user;
    const int64_t first = (self->first_page + page) * ROWS_OF_A_PAGE;
    char *text = self->text + (size_t)page * self->page_bytes;
    for (int64_t i = first; i < spim_min(first + ROWS_OF_A_PAGE, self->table->count); i++)
        text = add_row(text, self->table, &self->table->objects[i]);
    *text = 0;
    return SPIM_OK;
}

static spim_status write_csv(const spim_object_table *table, spim_output *output, spim_error *err)
{
    const int64_t count = spim_ceil_div(table->count, ROWS_OF_A_PAGE);
    pages self = {table, 0,
                  (size_t)(FIXED_CELLS + 2 * table->name_count) * CELL_BYTES * ROWS_OF_A_PAGE};
    self.text = malloc(self.page_bytes * (size_t)spim_clamp(count, 1, PAGES_AT_ONCE));
    spim_status status =
        self.text ? write_headings(table, output, err) : spim_fail_memory(err, "the table");
    for (; self.first_page < count && !status; self.first_page += PAGES_AT_ONCE) {
        const spim_loop loop = {spim_min(count - self.first_page, PAGES_AT_ONCE), 0, spell_page,
                                &self};
        status = spim_loop_run(&loop, (spim_progress){0}, err);
        for (int64_t page = 0; page < loop.items && !status; page++)
            status = spim_output_text(output, self.text + (size_t)page * self.page_bytes, err);
    }
    free(self.text);
    return status;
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
    for (struct spim_object_values *block = table->values, *older; block; block = older) {
        older = block->older;
        free(block);
    }
    for (int64_t c = 0; c < table->name_count; c++) free(table->names[c]);
    free((void *)table->names);
    free(table->objects);
    free(table);
}
