#include "scene/tables.h"

#include <stdlib.h>

#include "base/abi.h"
#include "formats/marks/csv.h"
#include "formats/marks/marks.h"
#include "scene/scene.h"

spim_held_table *spim_table_hold(spim_held_table *held)
{
    if (held) held->holders++;
    return held;
}

void spim_table_release(spim_held_table *held)
{
    if (held && !--held->holders) free(held);
}

static spim_status copy_table(const spim_table *table, spim_held_table **out, spim_error *err)
{
    SPIM_REQUIRE(table->names, err);
    SPIM_REQUIRE(table->columns, err);
    size_t count = 0, text_bytes = 0;
    for (; table->names[count] && count <= SPIM_MAX_CELLS; count++) {
        if (table->rows) SPIM_REQUIRE(table->columns[count], err);
        text_bytes += strlen(table->names[count]) + 1;
    }
    if (table->rows < 0 || table->rows > SPIM_MAX_MARKS || count > SPIM_MAX_CELLS)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "a table may have 0 to %d rows, and %d columns",
                         SPIM_MAX_MARKS, SPIM_MAX_CELLS);
    const size_t rows = (size_t)table->rows;
    spim_held_table *held = *out = malloc(sizeof *held + count * rows * sizeof(double) +
                                          (2 * count + 1) * sizeof(void *) + text_bytes);
    if (!held) return spim_fail_memory(err, "a table");
    double *numbers = (double *)(held + 1);
    const double **columns = (const double **)(numbers + count * rows);
    const char **names = (const char **)(columns + count);
    char *text = (char *)(names + count + 1);
    for (size_t i = 0; i < count; i++, numbers += rows, text += strlen(text) + 1) {
        if (rows) memcpy(numbers, table->columns[i], rows * sizeof *numbers);
        columns[i] = numbers;
        names[i] = memcpy(text, table->names[i], strlen(table->names[i]) + 1);
    }
    names[count] = NULL;
    *held = (spim_held_table){1, {sizeof *table, table->rows, names, columns}};
    return SPIM_OK;
}

spim_status spim_scene_set_table(spim_scene *scene, const char *name, const spim_table *table,
                                 spim_error *err)
{
    SPIM_REQUIRE(scene, err);
    SPIM_REQUIRE(name, err);
    spim_option_id id;
    SPIM_TRY(spim_option_lookup(name, &id, err));
    if (id != SPIM_OPT_POINTS && id != SPIM_OPT_TRACKS)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "option '%s' takes no table; only points and tracks do", name);
    if (!table) return spim_scene_set(scene, name, NULL, err);
    spim_table own;
    spim_held_table *held;
    SPIM_TRY(spim_params_read(&own, sizeof own, table, err));
    SPIM_TRY(copy_table(&own, &held, err));
    const spim_status status = spim_scene_set(scene, name, SPIM_ARRAY_PATH, err);
    if (status)
        spim_table_release(held);
    else
        scene->tables[id] = held;
    return status;
}
