#include "formats/marks/csv.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/text.h"

enum { MOST_TITLE_LINES = 100, LINES_OF_A_REPORT = 1 << 14 };

spim_status spim_csv_open(const char *text, spim_progress progress, spim_csv **out, spim_error *err)
{
    spim_csv *self = *out = calloc(1, sizeof *self);
    if (!self) return spim_fail_memory(err, "a table");
    self->text = self->next = text;
    self->length = strlen(text);
    self->progress = progress;
    self->next_line = 1;
    return SPIM_OK;
}

static bool ends_line(char letter)
{
    return letter == '\n' || letter == '\r' || !letter;
}

static void pass_line(spim_csv *self)
{
    self->next += strcspn(self->next, "\r\n");
    self->next += spim_starts_with(self->next, "\r\n") ? 2 : *self->next != '\0';
    self->next_line++;
}

static bool is_blank(const spim_csv *self, char letter)
{
    return letter == ' ' || (letter == '\t' && self->separator != '\t');
}

static bool ends_cell(const spim_csv *self, char letter)
{
    return ends_line(letter) ||
           (self->separator == ' ' ? is_blank(self, letter) : letter == self->separator);
}

/* Copies a cell to *to, and moves both past it. */
static spim_status read_cell(spim_csv *self, char **to, spim_error *err)
{
    const char *from = self->next, *const end = self->room + SPIM_LONGEST_ROW;
    char *const cell = *to;
    bool is_quoted = *from == '"';
    for (from += is_quoted; *from && *to < end && (is_quoted || !ends_cell(self, *from)); from++) {
        if (is_quoted && *from == '"' && from[1] != '"') {
            is_quoted = false;
            continue;
        }
        from += is_quoted && *from == '"';
        self->next_line += *from == '\n';
        *(*to)++ = *from;
    }
    if (*to >= end || self->count == SPIM_MAX_CELLS)
        return spim_fail(err, SPIM_ERR_FORMAT, "a row may have %d cells and %s%s", SPIM_MAX_CELLS,
                         spim_bytes_phrase(SPIM_LONGEST_ROW).text,
                         is_quoted ? "; is a quote left open?" : "");
    if (is_quoted) return spim_fail(err, SPIM_ERR_FORMAT, "a quote is left open");
    *(*to)++ = '\0';
    self->cells[self->count++] = spim_trim(cell);
    self->next = from;
    return SPIM_OK;
}

static spim_status read_row(spim_csv *self, spim_error *err)
{
    char *to = self->room;
    self->line = self->next_line;
    self->count = 0;
    for (;; self->next++) {
        while (is_blank(self, *self->next)) self->next++;
        SPIM_TRY(read_cell(self, &to, err));
        if (ends_line(*self->next)) break;
    }
    while (self->count && !*self->cells[self->count - 1]) self->count--;
    self->cells[self->count] = NULL;
    pass_line(self);
    return SPIM_OK;
}

/* A header may stand in a comment, as NumPy writes it. */
void spim_csv_find(spim_csv *self, bool (*accepts)(const spim_csv *self))
{
    for (int titles = 0; *self->next && titles < MOST_TITLE_LINES; pass_line(self)) {
        const char *start = self->next;
        const int64_t line = self->next_line;
        titles += *start != '#' && !ends_line(*start);
        for (const char *separator = ";\t,| "; *separator; separator++) {
            self->separator = *separator;
            self->next += *start == '#';
            if (!read_row(self, NULL) && accepts(self) &&
                (*start != '#' || !strpbrk(self->cells[0], "0123456789")))
                return;
            self->next = start;
            self->next_line = line;
        }
    }
    self->count = 0;
}

spim_status spim_csv_next(spim_csv *self, spim_error *err)
{
    for (self->count = 0; !self->count && *self->next;) {
        if (self->next_line % LINES_OF_A_REPORT == 0)
            SPIM_TRY(spim_progress_report(
                self->progress, (double)(self->next - self->text) / (double)self->length, err));
        if (self->next[strspn(self->next, " \t")] == '#')
            pass_line(self);
        else
            SPIM_TRY(spim_csv_at_line(self, read_row(self, err), err));
    }
    return SPIM_OK;
}

spim_status spim_csv_number(spim_csv *self, int index, double *number, spim_error *err)
{
    static const char *const gaps[] = {"", "NA", "N/A", "#N/A", "None", "null"};
    const char *cell = spim_csv_cell(self, index), *comma = strchr(cell, ',');
    char pointed[64] = "";
    if (comma && strlen(cell) < sizeof pointed) {
        memcpy(pointed, cell, strlen(cell) + 1);
        pointed[comma - cell] = '.';
    }
    if (*cell && spim_parse_number(comma ? pointed : cell, number)) return SPIM_OK;
    *number = NAN;
    for (int i = 0; i < SPIM_COUNT(gaps); i++)
        if (spim_same_word(cell, gaps[i])) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_FORMAT,
                     "'%.40s' in column %d is no plain number; write it without a unit and "
                     "without marks between thousands",
                     cell, index + 1);
}

static bool may_part_thousands(const char *cell, const char *mark)
{
    cell += *cell == '-';
    return *cell != '0' && mark > cell && mark - cell <= 3 && strlen(mark + 1) == 3 &&
           strspn(mark + 1, "0123456789") == 3;
}

spim_status spim_csv_length(spim_csv *self, int index, double *number, spim_error *err)
{
    SPIM_TRY(spim_csv_number(self, index, number, err));
    const char *cell = spim_csv_cell(self, index), *mark = strpbrk(cell, ".,");
    self->has_bare |= !mark && *number > 0;
    if (!mark) return SPIM_OK;
    if (!self->mark) spim_format(self->example, sizeof self->example, "%s", cell);
    if (self->mark && self->mark != *mark)
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "'%.40s' has another decimal mark than '%s'; write all numbers with one, "
                         "and with none between thousands",
                         cell, self->example);
    self->mark = *mark;
    self->is_decimal = self->is_decimal || !may_part_thousands(cell, mark);
    return SPIM_OK;
}

/* Semicolons part the cells where commas are decimal. */
spim_status spim_csv_check_lengths(const spim_csv *self, spim_error *err)
{
    const char usual = self->separator == ';' ? ',' : '.';
    if (!self->mark || self->mark == usual || self->is_decimal || !self->has_bare) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_FORMAT,
                     "the '%c' in numbers such as %s may part thousands or decimals; write them "
                     "with none between thousands, and with a decimal '%c'",
                     self->mark, self->example, usual);
}

spim_status spim_csv_at_line(const spim_csv *self, spim_status status, spim_error *err)
{
    if (status != SPIM_ERR_FORMAT) return status;
    return spim_fail_within(err, status, "line %" PRId64, self->line);
}
