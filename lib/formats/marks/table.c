/* Points and tracks from a table with named columns, in a CSV file or in memory. */
#include <inttypes.h>
#include <stdlib.h>

#include "formats/common/units.h"
#include "formats/marks/csv.h"
#include "formats/marks/reading.h"

enum { X, Y, Z, TIME, TRACK, VISIBLE, VALUE, ROLES };
enum { NO_COLUMN = -1, MOST_AXES = 5, MOST_SUBHEADINGS = 3, MOST_SISTERS = 4096 };

/* The first that a table has counts. --measure adds voxels only where µm are missing. */
static const struct {
    const char *names[3];
    bool is_in_file, is_in_voxels;
} coordinates[] = {
    {{"xvoxels", "yvoxels", "zvoxels"}, .is_in_voxels = true},
    {{"xum", "yum", "zum"}},
    {{"x", "y", "z"}},
    {{"positionx", "positiony", "positionz"}, .is_in_file = true}, /* TrackMate */
};

/* Indices in an array's order, from napari and scikit-image. */
static const char *const numbered[][MOST_AXES] = {
    {"axis0", "axis1", "axis2", "axis3", "axis4"},
    {"centroid0", "centroid1", "centroid2", "centroid3", "centroid4"}};

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
    spim_marks_reading *reading;
    int columns[ROLES];
    double unit;       /* a coordinate's factor */
    int64_t placeless; /* rows that lack a coordinate or the time, */
    int empty_column;  /* and where the last of them does */
} table;

static int column_named(const char *const *names, const char *name)
{
    for (int i = 0; names[i]; i++)
        if (spim_column_is(names[i], name)) return i;
    return NO_COLUMN;
}

static int first_named(const char *const *names, const char *const *choices)
{
    int found = NO_COLUMN;
    while (*choices && found == NO_COLUMN) found = column_named(names, *choices++);
    return found;
}

static int track_column(const char *const *names)
{
    return first_named(names, WORDS("track", "trackid", "particle"));
}

static int count_named(const char *const *names, const char *const *wanted, int most)
{
    int count = 0;
    while (count < most && column_named(names, wanted[count]) != NO_COLUMN) count++;
    return count;
}

static bool has_coordinates(const char *const *names)
{
    for (int i = 0; i < SPIM_COUNT(coordinates); i++)
        if (count_named(names, coordinates[i].names, 2) == 2) return true;
    return count_named(names, numbered[0], 2) == 2 || count_named(names, numbered[1], 2) == 2;
}

static spim_status choose_numbered(table *self, const char *const *names, spim_error *err)
{
    const spim_axes shape = self->reading->request->shape;
    const char *const *axes = numbered[count_named(names, numbered[0], 2) < 2];
    const int count = count_named(names, axes, MOST_AXES);
    const bool is_flat = shape.z == 1 && shape.t > 1 && count == 3;
    if (count == MOST_AXES || (count == 4 && shape.c > 1 && (shape.t == 1 || shape.z == 1)))
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "one of its %d numbered axes may be the channel; remove that column, and "
                         "number the others in the order t, z, y, x",
                         count);
    for (int i = 0; i < count; i++)
        self->columns[is_flat && i == Z ? TIME : i] = column_named(names, axes[count - 1 - i]);
    self->reading->marks->is_in_file = self->reading->marks->is_in_voxels = true;
    return SPIM_OK;
}

static spim_status choose_coordinates(table *self, const char *const *names, spim_error *err)
{
    for (int i = 0; i < SPIM_COUNT(coordinates); i++) {
        if (count_named(names, coordinates[i].names, 2) < 2) continue;
        for (int axis = X; axis <= Z; axis++)
            self->columns[axis] = column_named(names, coordinates[i].names[axis]);
        self->reading->marks->is_in_file = coordinates[i].is_in_file;
        self->reading->marks->is_in_voxels = coordinates[i].is_in_voxels;
        return SPIM_OK;
    }
    return choose_numbered(self, names, err);
}

static spim_status refuse_twins(const table *self, const char *const *names, spim_error *err)
{
    for (const int *column = self->columns; column < self->columns + ROLES; column++)
        for (int i = *column + 1; *column != NO_COLUMN && names[i]; i++)
            if (spim_same_word(names[i], names[*column]))
                return spim_fail(err, SPIM_ERR_FORMAT, "two columns are named '%s'; remove one",
                                 names[i]);
    return SPIM_OK;
}

static spim_status choose_columns(table *self, const char *const *names, spim_error *err)
{
    const spim_marks_request *request = self->reading->request;
    spim_marks *marks = self->reading->marks;
    int *columns = self->columns;
    if (!has_coordinates(names))
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "no row names the columns x_um,y_um,z_um or x,y,z, nor those of napari "
                         "or TrackMate");
    columns[Z] = columns[VALUE] = NO_COLUMN;
    columns[TIME] = first_named(names, WORDS("frame", "t", "time", "timepoint"));
    columns[TRACK] = track_column(names);
    SPIM_TRY(choose_coordinates(self, names, err));
    columns[VISIBLE] = marks->is_in_file ? column_named(names, "visibility") : NO_COLUMN;
    for (int i = 0; request->column && names[i] && columns[VALUE] == NO_COLUMN; i++)
        if (spim_same_word(names[i], request->column)) columns[VALUE] = i;
    marks->has_z = columns[Z] != NO_COLUMN;
    marks->has_values = columns[VALUE] != NO_COLUMN;
    if (request->column) marks->hint = spim_hint(request->column, names);
    if (request->kind == SPIM_TRACKS && columns[TRACK] == NO_COLUMN)
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "it has no column 'track' that says which points belong together; "
                         "--points draws them without lines");
    return refuse_twins(self, names, err);
}

/* A role without a column has NaN. */
static spim_status add_row(table *self, const double cells[ROLES], spim_error *err)
{
    if (cells[VISIBLE] == 0) return SPIM_OK;
    for (int role = X; role <= TIME; role++)
        if (self->columns[role] != NO_COLUMN && isnan(cells[role])) {
            self->placeless++;
            self->empty_column = self->columns[role];
            return SPIM_OK;
        }
    spim_mark_row row = {.value = cells[VALUE], .time = cells[TIME], .id = cells[TRACK]};
    for (int axis = X; axis < Z + self->reading->marks->has_z; axis++)
        row.at[axis] = cells[axis] * self->unit;
    return spim_marks_add(self->reading, &row, err);
}

static int32_t nearest(const spim_marks *marks, const spim_mark_key *keys, int64_t count,
                       const spim_mark *mark)
{
    int32_t best = keys->index;
    double least = INFINITY;
    for (int64_t i = 0; i < count; i++) {
        double square = 0;
        for (int axis = 0; axis < 3; axis++) {
            const double way = marks->at[keys[i].index].at[axis] - mark->at[axis];
            square += way * way;
        }
        if (square >= least) continue;
        least = square;
        best = keys[i].index;
    }
    return best;
}

/* Links a track's points by time, or else as they came. A table does not say how a track branches,
 * so each point comes of the nearest at the time before. */
static spim_status link_track(const table *self, const spim_mark_key *keys, int64_t count,
                              bool *is_guessed, spim_error *err)
{
    spim_marks *marks = self->reading->marks;
    for (int64_t i = 1, before = 0, now = 0; i < count; i++) {
        if (keys[i].time != keys[now].time || keys[i].time == SPIM_ANY_TIME) {
            before = now;
            now = i;
        }
        if (i - now >= MOST_SISTERS)
            return spim_fail(err, SPIM_ERR_FORMAT,
                             "a track has more than %d points at one time; give each its own "
                             "track, or use TrackMate's XML",
                             MOST_SISTERS);
        *is_guessed |= now - before > 1;
        if (!now) continue;
        const int32_t from = nearest(marks, keys + before, now - before, &marks->at[keys[i].index]);
        SPIM_TRY(spim_marks_link(marks, from, keys[i].index, err));
    }
    return SPIM_OK;
}

static spim_status finish(const table *self, spim_error *err)
{
    spim_marks_reading *reading = self->reading;
    const spim_marks_request *request = reading->request;
    spim_marks *marks = reading->marks;
    if (self->placeless && !marks->count)
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "each of its rows lacks a coordinate or its time; column %d is empty",
                         self->empty_column + 1);
    bool is_guessed = false;
    spim_marks_sort_keys(reading);
    for (int64_t first = 0, stop = 0; first < reading->key_count; first = stop) {
        const spim_mark_key *keys = reading->keys;
        while (stop < reading->key_count && keys[stop].id == keys[first].id)
            marks->at[keys[stop++].index].group = marks->group_count;
        marks->group_count++;
        if (request->kind == SPIM_TRACKS)
            SPIM_TRY(link_track(self, keys + first, stop - first, &is_guessed, err));
    }
    if (self->placeless)
        spim_log(request->logger, SPIM_LOG_WARNING,
                 "'%s' lacks a coordinate or the time in %" PRId64
                 " of its rows, which are left out",
                 request->path, self->placeless);
    if (is_guessed)
        spim_log(request->logger, SPIM_LOG_WARNING,
                 "'%s' has tracks with several points at one time, and does not say how they "
                 "branch; joining each point to the nearest one before it",
                 request->path);
    return SPIM_OK;
}

spim_status spim_marks_from_table(spim_marks_reading *reading, const spim_table *given,
                                  spim_error *err)
{
    table self = {reading, .unit = 1};
    SPIM_TRY(choose_columns(&self, given->names, err));
    for (int64_t row = 0; row < given->rows; row++) {
        double cells[ROLES];
        for (int role = 0; role < ROLES; role++)
            cells[role] =
                self.columns[role] == NO_COLUMN ? NAN : given->columns[self.columns[role]][row];
        const spim_status status = add_row(&self, cells, err);
        if (status) return spim_fail_within(err, status, "row %" PRId64, row);
    }
    return finish(&self, err);
}

static bool is_among(const char *word, const char *const *words)
{
    while (*words && !spim_column_is(word, *words)) words++;
    return *words;
}

/* TrackMate has three more rows of names and units, and people add one of units. */
static bool takes_subheading(table *self, const spim_csv *csv)
{
    spim_marks *marks = self->reading->marks;
    const char *cell = spim_csv_cell(csv, self->columns[X]);
    char inside[32];
    spim_format(inside, sizeof inside, "%s", cell + strspn(cell, "(["));
    inside[strcspn(inside, ")]")] = '\0';
    const char *unit = spim_trim(inside);
    if (spim_micrometres_in(unit) > 0 || (marks->is_in_file && *cell == '(') ||
        is_among(unit, WORDS("px", "pixel", "pixels", "voxel", "voxels"))) {
        self->unit = spim_marks_take_unit(marks, unit);
        return true;
    }
    return strcmp(cell, "-") == 0 || (marks->is_in_file && spim_same_word(cell, "X"));
}

/* A track may have a name for a number. */
static spim_status read_cells(const table *self, spim_csv *csv, double cells[ROLES],
                              spim_error *err)
{
    const int *columns = self->columns;
    for (int role = 0; role < ROLES; role++) {
        const bool is_track = columns[role] == columns[TRACK];
        const spim_status status = (role <= Z ? spim_csv_length : spim_csv_number)(
            csv, columns[role], &cells[role], is_track ? NULL : err);
        if (!status) continue;
        if (!is_track) return status;
        const char *name = spim_csv_cell(csv, columns[role]);
        cells[role] = (double)(spim_hash(0, name, strlen(name)) % ((uint64_t)1 << 53));
    }
    return SPIM_OK;
}

static spim_status read_row(table *self, spim_csv *csv, int width, spim_error *err)
{
    if (csv->count > width)
        return spim_fail(err, SPIM_ERR_FORMAT, "it has %d cells, and the header names only %d%s",
                         csv->count, width,
                         csv->separator == ',' ? "; with decimal commas, part them by ';'" : "");
    const spim_marks_request *request = self->reading->request;
    if (spim_is_letter(*csv->cells[0]) &&
        is_among(csv->cells[0], WORDS("total", "totals", "sum", "mean", "average", "median"))) {
        spim_log(request->logger, SPIM_LOG_WARNING,
                 "'%s' has a row '%.40s', which is left out as a summary", request->path,
                 csv->cells[0]);
        return SPIM_OK;
    }
    double cells[ROLES];
    SPIM_TRY(read_cells(self, csv, cells, err));
    return add_row(self, cells, err);
}

static bool is_header(const spim_csv *csv)
{
    /* A title may well speak of x and y. */
    const char *next = csv->next + strspn(csv->next, " \t\r\n");
    return has_coordinates(csv->cells) &&
           (csv->separator != ' ' || (*next && strchr("0123456789-.", *next) &&
                                      strcspn(next, " \t") < strcspn(next, ";\r\n")));
}

static spim_status read_rows(table *self, spim_csv *csv, spim_error *err)
{
    spim_csv_find(csv, is_header);
    SPIM_TRY(choose_columns(self, csv->count ? csv->cells : WORDS(NULL), err));
    const int width = csv->count;
    SPIM_TRY(spim_csv_next(csv, err));
    for (int i = 0; i < MOST_SUBHEADINGS && takes_subheading(self, csv); i++)
        SPIM_TRY(spim_csv_next(csv, err));
    while (csv->count) {
        SPIM_TRY(spim_csv_at_line(csv, read_row(self, csv, width, err), err));
        SPIM_TRY(spim_csv_next(csv, err));
    }
    SPIM_TRY(spim_csv_check_lengths(csv, err));
    return finish(self, err);
}

spim_mark_kind spim_marks_probe_csv(const char *text)
{
    spim_csv *csv;
    if (spim_csv_open(text, (spim_progress){0}, &csv, NULL)) return SPIM_MARK_KINDS;
    spim_csv_find(csv, is_header);
    const spim_mark_kind kind = !csv->count                             ? SPIM_MARK_KINDS
                                : track_column(csv->cells) == NO_COLUMN ? SPIM_POINTS
                                                                        : SPIM_TRACKS;
    free(csv);
    return kind;
}

spim_status spim_marks_from_csv(spim_marks_reading *reading, const char *text, spim_error *err)
{
    spim_csv *csv;
    SPIM_TRY(spim_csv_open(text, reading->request->progress, &csv, err));
    const spim_status status = read_rows(&(table){reading, .unit = 1}, csv, err);
    free(csv);
    return status;
}
