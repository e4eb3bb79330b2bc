/* What the readers of marks share. Their messages give the cause alone. */
#ifndef SPIM_FORMATS_MARKS_READING_H
#define SPIM_FORMATS_MARKS_READING_H

#include "formats/marks/marks.h"
#include "os/file.h"

/* What a file calls a mark, or its track. */
typedef struct {
    double id;
    int32_t time, index;
} spim_mark_key;

typedef struct {
    const spim_marks_request *request;
    spim_marks *marks;
    spim_mark_key *keys; /* of the marks that have one */
    int64_t key_count, key_capacity;
} spim_marks_reading;

/* A mark as its file gives it. */
typedef struct {
    double at[3], radius, value, time, id; /* the last three may be NaN, for none */
} spim_mark_row;

spim_status spim_marks_add(spim_marks_reading *self, const spim_mark_row *row, spim_error *err);
spim_status spim_marks_link(spim_marks *marks, int32_t from, int32_t to, spim_error *err);

/* By id, then by time, then as they came. */
void spim_marks_sort_keys(spim_marks_reading *self);
/* Sorts the keys, and refuses two of one id. */
spim_status spim_marks_index_ids(spim_marks_reading *self, spim_error *err);
/* After that. -1 if no mark has the id. */
int32_t spim_marks_find(const spim_marks_reading *self, double id);

/* Takes a unit of length, or any other word for pixels. Gives a coordinate's factor. */
double spim_marks_take_unit(spim_marks *marks, const char *unit);

/* Whether a column has a name, which is given in small letters and digits. Only those count, so
 * "X (µm)" is "xum". */
bool spim_column_is(const char *column, const char *name);

/* By the header of a table; SPIM_MARK_KINDS if the text has none. */
spim_mark_kind spim_marks_probe_csv(const char *text);

spim_status spim_marks_from_table(spim_marks_reading *reading, const spim_table *given,
                                  spim_error *err);
spim_status spim_marks_from_csv(spim_marks_reading *reading, const char *text, spim_error *err);
spim_status spim_marks_from_swc(spim_marks_reading *reading, const char *text, spim_error *err);
spim_status spim_marks_from_trackmate(spim_marks_reading *reading, const spim_file *file,
                                      spim_error *err);

#endif
