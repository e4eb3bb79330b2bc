/* Rows of cells in a text, as programs and spreadsheets save them in any country. */
#ifndef SPIM_FORMATS_CSV_H
#define SPIM_FORMATS_CSV_H

#include "base/log.h"

enum { SPIM_MAX_CELLS = 16384, SPIM_LONGEST_ROW = 1 << 20 };

typedef struct {
    const char *text, *next;
    size_t length;
    spim_progress progress;
    char separator;          /* a space stands for any run of spaces and tabs */
    int64_t line, next_line; /* from 1; where the row begins */
    int count;               /* its cells, less the empty ones at its end; 0 after the last row */
    const char *cells[SPIM_MAX_CELLS + 1]; /* without quotes and outer spaces; then NULL */
    char room[SPIM_LONGEST_ROW + 1];

    /* What its numbers have shown of their spelling. */
    char mark;        /* '.' or ','; 0 before the first */
    bool is_decimal;  /* the mark stood where it cannot part thousands */
    bool has_bare;    /* a length had no mark */
    char example[32]; /* the first number with the mark */
} spim_csv;

/* Borrows the text. The caller frees *out. */
spim_status spim_csv_open(const char *text, spim_progress progress, spim_csv **out,
                          spim_error *err);

/* Passes over titles and comments, to the first row that `accepts` with one of the separators.
 * Without any, `count` is 0. */
void spim_csv_find(spim_csv *self, bool (*accepts)(const spim_csv *self));
/* Passes over empty rows, and comments that start with "#". */
spim_status spim_csv_next(spim_csv *self, spim_error *err);

/* "" past the row's end, and for -1. */
static inline const char *spim_csv_cell(const spim_csv *self, int index)
{
    return index >= 0 && index < self->count ? self->cells[index] : "";
}

/* With a decimal point or comma. NaN for a cell that is empty, or says that it is. */
spim_status spim_csv_number(spim_csv *self, int index, double *number, spim_error *err);
/* The same for a coordinate. All have the same decimal mark, so that it is known as that. */
spim_status spim_csv_length(spim_csv *self, int index, double *number, spim_error *err);
/* After the last row: refuses lengths whose mark may just as well part thousands. */
spim_status spim_csv_check_lengths(const spim_csv *self, spim_error *err);

/* Puts the row's line before a failure's message. */
spim_status spim_csv_at_line(const spim_csv *self, spim_status status, spim_error *err);

#endif
