/* The table of the measured objects. It has the columns of `--measure`, but for the empty ones. */
#ifndef VIEWER_SESSION_OBJECTS_H
#define VIEWER_SESSION_OBJECTS_H

#include "session/session.h"

enum { MOST_COLUMNS = 64 };

typedef struct object_list {
    uint64_t inputs, key; /* hashes of what was measured */
    int columns, rows;
    char names[MOST_COLUMNS][32];
    int sorted_by; /* a column, or -1 */
    bool descends;
    int chosen;     /* a row, or -1 */
    double cells[]; /* row by row; NaN is empty */
} object_list;

/* Starts to measure beside the view. The list then replaces the session's. */
void objects_measure(session *s);
/* NULL unless there is one of the inputs on show. */
const object_list *objects_of(const session *s);
/* Whether the document has changed what would be measured. */
bool objects_are_stale(const session *s);
void objects_close(session *s);

phrase objects_cell(const object_list *list, int row, int column);
/* A second time, it turns the order round. */
void objects_sort(session *s, int column);
/* Shows the object's time point, and brings the view and the slices to it. */
void objects_go_to(session *s, int row);
/* Where the chosen object is, and how wide a ball of its volume would be. False if there is none at
 * the time on show. */
bool objects_chosen(const session *s, world_point *middle, double *diameter);

#endif
