#include <float.h>
#include <stdlib.h>

#include "base/growing.h"
#include "base/unicode.h"
#include "formats/common/units.h"
#include "formats/marks/reading.h"
#include "os/path.h"

#define LARGEST_TEXT (16384 * SPIM_MIB)
#define FARTHEST 1e15

enum { PROBED_BYTES = 1 << 15 };

spim_status spim_marks_add(spim_marks_reading *self, const spim_mark_row *row, spim_error *err)
{
    spim_marks *marks = self->marks;
    if (marks->count == SPIM_MAX_MARKS)
        return spim_fail(err, SPIM_ERR_FORMAT, "it has more than %d points", SPIM_MAX_MARKS);
    for (int i = 0; i < 4; i++)
        if (!(fabs(i < 3 ? row->at[i] : row->radius) <= FARTHEST))
            return spim_fail(err, SPIM_ERR_FORMAT, "a length is no number within ±%g", FARTHEST);
    if (row->time < 0 || row->time >= INT32_MAX || row->time > floor(row->time))
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "the time %g is no time point; count them 0, 1, 2 and so on, in a column "
                         "t or frame",
                         row->time);
    const spim_mark mark = {{(float)row->at[0], (float)row->at[1], (float)row->at[2]},
                            (float)fmax(row->radius, 0),
                            fabs(row->value) <= FLT_MAX ? (float)row->value : NAN,
                            isnan(row->time) ? SPIM_ANY_TIME : (int32_t)row->time,
                            SPIM_NO_GROUP};
    if (!isnan(row->id)) {
        SPIM_TRY(SPIM_RESERVE(self->keys, self->key_capacity, self->key_count, err));
        self->keys[self->key_count++] = (spim_mark_key){row->id, mark.time, (int32_t)marks->count};
    }
    SPIM_TRY(SPIM_RESERVE(marks->at, marks->capacity, marks->count, err));
    marks->at[marks->count++] = mark;
    return SPIM_OK;
}

spim_status spim_marks_link(spim_marks *marks, int32_t from, int32_t to, spim_error *err)
{
    if (marks->link_count == SPIM_MAX_MARKS)
        return spim_fail(err, SPIM_ERR_FORMAT, "it has more than %d links", SPIM_MAX_MARKS);
    SPIM_TRY(SPIM_RESERVE(marks->links, marks->link_capacity, marks->link_count, err));
    marks->links[marks->link_count++] =
        marks->at[from].time <= marks->at[to].time ? (spim_link){from, to} : (spim_link){to, from};
    return SPIM_OK;
}

static int by_id(const void *one, const void *other)
{
    const spim_mark_key *a = one, *b = other;
    return (a->id > b->id) - (a->id < b->id);
}

static int by_id_and_time(const void *one, const void *other)
{
    const spim_mark_key *a = one, *b = other;
    if (a->id != b->id) return by_id(a, b);
    return a->time != b->time ? (a->time > b->time ? 1 : -1) : a->index - b->index;
}

void spim_marks_sort_keys(spim_marks_reading *self)
{
    if (self->keys) qsort(self->keys, (size_t)self->key_count, sizeof *self->keys, by_id_and_time);
}

spim_status spim_marks_index_ids(spim_marks_reading *self, spim_error *err)
{
    spim_marks_sort_keys(self);
    for (int64_t i = 1; i < self->key_count; i++)
        if (self->keys[i].id == self->keys[i - 1].id)
            return spim_fail(err, SPIM_ERR_FORMAT, "two points have the number %.15g",
                             self->keys[i].id);
    return SPIM_OK;
}

int32_t spim_marks_find(const spim_marks_reading *self, double id)
{
    if (!self->keys || isnan(id)) return -1;
    const spim_mark_key *key = bsearch(&(spim_mark_key){id}, self->keys, (size_t)self->key_count,
                                       sizeof *self->keys, by_id);
    return key ? key->index : -1;
}

double spim_marks_take_unit(spim_marks *marks, const char *unit)
{
    const double micrometres = spim_micrometres_in(unit);
    marks->is_in_voxels = micrometres == 0;
    return marks->is_in_voxels ? 1 : micrometres;
}

bool spim_column_is(const char *column, const char *name)
{
    for (; *column; column++) {
        /* The last byte of µ, as the sign or the Greek letter. */
        const int letter = *column == '\xB5' || *column == '\xBC' ? 'u' : spim_folded(*column);
        if (((letter >= 'a' && letter <= 'z') || spim_is_digit(*column)) && letter != *name++)
            return false;
    }
    return !*name;
}

/* What every mark has goes by these names, whatever its file calls it. */
static bool own_value(const spim_marks *marks, const spim_mark *mark, const char *column,
                      float *value)
{
    for (int axis = 0; axis < 2 + marks->has_z; axis++)
        if (spim_column_is(column, (const char[]){(char)('x' + axis), '\0'})) {
            *value = mark->at[axis];
            return true;
        }
    if (spim_column_is(column, "t") && marks->last_time != SPIM_ANY_TIME)
        *value = (float)mark->time;
    else if (spim_column_is(column, "track") && marks->group_count)
        *value = mark->group == SPIM_NO_GROUP ? NAN : (float)mark->group;
    else
        return false;
    return true;
}

static void summarise(spim_marks *marks, const char *column)
{
    int32_t first_time = INT32_MAX;
    for (const spim_mark *each = marks->at; each < marks->at + marks->count; each++) {
        first_time = (int32_t)spim_min(first_time, spim_max(each->time, 0));
        marks->last_time = (int32_t)spim_max(marks->last_time, each->time);
    }
    marks->time_count = (int32_t)spim_max(marks->last_time - first_time + 1, 1);

    const bool is_derived =
        column && !marks->has_values && own_value(marks, marks->at, column, &(float){0});
    marks->has_values |= is_derived;
    for (spim_mark *each = marks->at; each < marks->at + marks->count; each++) {
        if (is_derived) own_value(marks, each, column, &each->value);
        marks->range[0] = fminf(marks->range[0], each->value);
        marks->range[1] = fmaxf(marks->range[1], each->value);
    }
}

static spim_status parse_text(spim_marks_reading *self, spim_bytes bytes, spim_error *err)
{
    const char *text = bytes.data;
    SPIM_TRY(spim_skip_byte_order_mark(&text, err));
    return self->request->kind == SPIM_TRACES ? spim_marks_from_swc(self, text, err)
                                              : spim_marks_from_csv(self, text, err);
}

static spim_status parse_file(spim_marks_reading *self, const spim_file *file, spim_error *err)
{
    static const char binary[] = "it is no plain text; save it as CSV, in UTF-8";
    char head[64] = {0};
    const size_t head_bytes = spim_size_min(sizeof head - 1, file->size);
    SPIM_TRY(spim_file_read(file, 0, head, head_bytes, err));
    if (self->request->kind != SPIM_TRACES && head[strspn(head, "\xEF\xBB\xBF \t\r\n")] == '<')
        return spim_marks_from_trackmate(self, file, err);
    if (strlen(head) < head_bytes) return spim_fail(err, SPIM_ERR_FORMAT, binary);

    spim_bytes bytes;
    SPIM_TRY(spim_file_load(file, LARGEST_TEXT, &bytes, err));
    const spim_status status = strlen(bytes.data) < bytes.size
                                   ? spim_fail(err, SPIM_ERR_FORMAT, binary)
                                   : parse_text(self, bytes, err);
    free(bytes.data);
    return status;
}

/* Volumes come as .xml and .txt too. What is named as a table is one, however faulty. */
spim_mark_kind spim_marks_probe(const char *path)
{
    if (spim_path_ends_with(path, ".swc")) return SPIM_TRACES;
    const bool is_xml = spim_path_ends_with(path, ".xml"),
               is_text = spim_path_ends_with(path, ".txt");
    if (!is_xml && !is_text && !spim_path_ends_with(path, ".csv") &&
        !spim_path_ends_with(path, ".tsv"))
        return SPIM_MARK_KINDS;
    char head[PROBED_BYTES] = {0};
    spim_file *file = NULL;
    if (spim_file_open(path, &file, NULL) ||
        spim_file_read(file, 0, head, spim_size_min(sizeof head - 1, file->size), NULL))
        *head = '\0';
    spim_file_close(file);
    if (is_xml)
        return strstr(head, "<TrackMate") || strstr(head, "<Tracks") ? SPIM_TRACKS
                                                                     : SPIM_MARK_KINDS;
    const char *text = head;
    const spim_mark_kind kind =
        spim_skip_byte_order_mark(&text, NULL) ? SPIM_MARK_KINDS : spim_marks_probe_csv(text);
    return kind == SPIM_MARK_KINDS && !is_text ? SPIM_POINTS : kind;
}

static void destroy(spim_marks *marks)
{
    if (!marks) return;
    free(marks->at);
    free(marks->links);
    free(marks);
}

spim_status spim_marks_read(const spim_marks_request *request, spim_marks **out, spim_error *err)
{
    *out = NULL;
    spim_file *file = NULL;
    if (!request->table) SPIM_TRY(spim_file_open(request->path, &file, err));
    spim_marks_reading self = {request, malloc(sizeof *self.marks)};
    spim_status status = self.marks ? SPIM_OK : spim_fail_memory(err, "annotations");
    if (!status) {
        *self.marks =
            (spim_marks){1, .last_time = SPIM_ANY_TIME, .has_z = true, .range = {NAN, NAN}};
        status =
            file ? parse_file(&self, file, err) : spim_marks_from_table(&self, request->table, err);
    }
    free(self.keys);
    spim_file_close(file);
    if (status) {
        destroy(self.marks);
        if (status == SPIM_ERR_CANCELLED) return status;
        return spim_fail_within(err, status, "cannot read '%s'", request->path);
    }
    if (self.marks->count) summarise(self.marks, request->column);
    *out = self.marks;
    return SPIM_OK;
}

spim_marks *spim_marks_hold(spim_marks *marks)
{
    if (marks) marks->holders++;
    return marks;
}

void spim_marks_release(spim_marks *marks)
{
    if (marks && !--marks->holders) destroy(marks);
}
