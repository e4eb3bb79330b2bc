/* SWC: neuron traces as trees of nodes, in any order. */
#include <stdlib.h>

#include "base/growing.h"
#include "formats/marks/csv.h"
#include "formats/marks/reading.h"

enum { ID, TYPE, X, Y, Z, RADIUS, PARENT, COLUMNS };

typedef struct {
    spim_marks_reading *reading;
    double *parents; /* of each node, by id */
    int64_t capacity;
    int value_column; /* or -1 */
} trace;

static bool is_node(const spim_csv *csv)
{
    double number;
    return csv->count >= COLUMNS && spim_parse_number(csv->cells[ID], &number) &&
           spim_parse_number(csv->cells[PARENT], &number);
}

static spim_status add_node(trace *self, spim_csv *csv, spim_error *err)
{
    double cells[COLUMNS];
    for (int i = 0; i < COLUMNS; i++) {
        SPIM_TRY(
            (i >= X && i <= RADIUS ? spim_csv_length : spim_csv_number)(csv, i, &cells[i], err));
        if (isnan(cells[i]) && i != TYPE && i != RADIUS)
            return spim_fail(err, SPIM_ERR_FORMAT,
                             "a node needs seven numbers: its own, type, x, y, z, radius, parent");
    }
    const int64_t index = self->reading->marks->count;
    SPIM_TRY(SPIM_RESERVE(self->parents, self->capacity, index, err));
    self->parents[index] = cells[PARENT];
    const spim_mark_row row = {{cells[X], cells[Y], cells[Z]},
                               fmax(cells[RADIUS], 0),
                               self->value_column < 0 ? NAN : cells[self->value_column],
                               NAN,
                               cells[ID]};
    return spim_marks_add(self->reading, &row, err);
}

/* Until the trees are numbered, a node's group is another node that is nearer to its root. */
static int32_t root_of(spim_mark *nodes, int32_t node)
{
    while (nodes[node].group != SPIM_NO_GROUP) {
        const int32_t above = nodes[node].group;
        if (nodes[above].group != SPIM_NO_GROUP) nodes[node].group = nodes[above].group;
        node = nodes[node].group;
    }
    return node;
}

static spim_status link_nodes(const trace *self, spim_error *err)
{
    spim_marks *marks = self->reading->marks;
    if (!self->parents) return SPIM_OK;
    SPIM_TRY(spim_marks_index_ids(self->reading, err));
    for (int32_t node = 0; node < marks->count; node++) {
        const double id = self->parents[node];
        const int32_t parent = id < 0 ? -1 : spim_marks_find(self->reading, id);
        if (parent < 0 && id > 0)
            return spim_fail(err, SPIM_ERR_FORMAT, "there is no node %.15g, which is a parent", id);
        if (parent < 0) continue;
        if (root_of(marks->at, parent) == node)
            return spim_fail(err, SPIM_ERR_FORMAT, "node %.15g is its own ancestor", id);
        marks->at[node].group = parent;
        SPIM_TRY(spim_marks_link(marks, parent, node, err));
    }
    /* `parents` is done with, and takes the trees' numbers. */
    double *trees = self->parents;
    for (int32_t node = 0; node < marks->count; node++)
        if (marks->at[node].group == SPIM_NO_GROUP) trees[node] = marks->group_count++;
    for (int32_t node = 0; node < marks->count; node++)
        trees[node] = trees[root_of(marks->at, node)];
    for (int32_t node = 0; node < marks->count; node++)
        marks->at[node].group = (int32_t)trees[node];
    return SPIM_OK;
}

static spim_status read_nodes(trace *self, spim_csv *csv, spim_error *err)
{
    spim_csv_find(csv, is_node);
    if (!csv->count)
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "it is no SWC file: no line has a node's number, type, x, y, z, radius "
                         "and parent");
    do {
        SPIM_TRY(spim_csv_at_line(csv, add_node(self, csv, err), err));
        SPIM_TRY(spim_csv_next(csv, err));
    } while (csv->count);
    SPIM_TRY(spim_csv_check_lengths(csv, err));
    return link_nodes(self, err);
}

spim_status spim_marks_from_swc(spim_marks_reading *reading, const char *text, spim_error *err)
{
    static const char *const names[] = {"id", "type", "x", "y", "z", "radius", NULL};
    const char *column = reading->request->column;
    trace self = {reading, .value_column = -1};
    for (int i = 0; column && names[i]; i++)
        if (spim_same_word(column, names[i])) self.value_column = i;
    reading->marks->is_in_file = true;
    reading->marks->has_values = self.value_column >= 0;
    if (column) reading->marks->hint = spim_hint(column, names);

    spim_csv *csv;
    SPIM_TRY(spim_csv_open(text, reading->request->progress, &csv, err));
    const spim_status status = read_nodes(&self, csv, err);
    free(csv);
    free(self.parents);
    return status;
}
