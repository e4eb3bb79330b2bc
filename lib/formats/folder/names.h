/* Time, channel, z and series, from the names of files. */
#ifndef SPIM_FORMATS_FOLDER_NAMES_H
#define SPIM_FORMATS_FOLDER_NAMES_H

#include "base/text.h"
#include "formats/format.h"
#include "source/stamps.h"

enum { SPIM_BY_T, SPIM_BY_C, SPIM_BY_Z, SPIM_BY_SERIES, SPIM_NAME_AXES, SPIM_MAX_TOKENS = 64 };

/* A run of digits, or of other characters, within a name. */
typedef struct {
    uint16_t start, length;
} spim_token;

typedef struct {
    const char *path, *name;    /* borrowed; the name is the path less the folder that all share */
    size_t length;              /* of the name, without its ending */
    char *keys[SPIM_NAME_AXES]; /* files with one key share an index, and keys sort as indices do */
    int32_t index[SPIM_NAME_AXES];
    double numbers[SPIM_NAME_AXES]; /* of a key that is one number, else NaN */
    const char *time_key;           /* where its last piece stands in the name */
    int64_t listed_as;              /* its index among all the folder's files */
    bool has_dyes;                  /* the number in a word such as Cy5 belongs to that word */
} spim_named_file;

/* The files of one series, by t, c and z. */
typedef struct {
    const spim_named_file *start, *end;
} spim_file_run;

typedef struct {
    spim_named_file *files; /* in natural order */
    int64_t count;
    int64_t size[SPIM_NAME_AXES];
    bool counts_off[SPIM_NAME_AXES]; /* the numbers give only the order */
    spim_stamps stamps;              /* from a clock in the names */
    spim_phrase gap_remark;          /* names the files around the first gap */
    char pattern[512];               /* the names as they were understood */
    char proposal[512];              /* another reading of numbers that have no label, or "" */
    bool is_doubtful;                /* that one is about as likely */
    bool are_tiles;                  /* the series are, if they state their places */
} spim_naming;

enum { SPIM_MAX_FIELDS = 16 };

/* What a placeholder takes of a text. */
typedef struct {
    size_t start;
    uint16_t length;
    int axis;
} spim_field;

typedef struct {
    bool is_found;
    int count;
    spim_field fields[SPIM_MAX_FIELDS];
} spim_match;

typedef struct {
    spim_token at[SPIM_MAX_TOKENS];
    int count;
} spim_tokens;

/* families.c */
spim_tokens spim_tokens_of(const spim_named_file *file);
const char *spim_token_text(const spim_named_file *file, spim_token token);
uint64_t spim_token_hash(uint64_t hash, const spim_named_file *file, spim_token token);
uint64_t spim_name_family(const spim_named_file *file, int skipped);
/* Sorts them too. */
int64_t spim_count_distinct(uint64_t *hashes, int64_t count);

/* pattern.c: the last match of an instrument's pattern. Its placeholders take a number; {c} and {s}
 * also one capital before more of the pattern; {C} and {S} a word; and any the rest of a line
 * before a newline. */
spim_match spim_pattern_find_last(const char *pattern, const char *text);
int spim_pattern_first_axis(const char *pattern);
spim_status spim_naming_add_keys(spim_named_file *file, const spim_match *match, const char *text,
                                 spim_error *err);
/* Keeps the files that follow the user's pattern, and sets their keys. */
spim_status spim_naming_match(spim_naming *naming, const char *pattern, spim_error *err);
/* The first chooses the files. The second needs to know which axes a file has within it. */
spim_status spim_naming_choose(spim_naming *naming, spim_error *err);
spim_status spim_naming_guess(spim_naming *naming, spim_axes inside, spim_error *err);

/* Adds a piece of a name to one of its keys. */
spim_status spim_naming_add_key(spim_named_file *file, int axis, const char *text, size_t length,
                                spim_error *err);
/* clock.c: sets the stamps, if a clock in the names rises with the files' time index. The files
 * must be in the order of that. `is_key` tells whether the clock is what gave them that order. */
spim_status spim_naming_read_clock(spim_naming *naming, bool *is_key, spim_error *err);
/* Sets indices and sizes from the keys. Numbers that are missing keep their places. */
spim_status spim_naming_rank(spim_naming *naming, const spim_open_request *request,
                             spim_error *err);
void spim_naming_clear(spim_naming *naming);

/* The rest need a naming that is ranked. */
spim_file_run spim_naming_series(const spim_naming *naming, int64_t series);
/* Whether a file may be short or unreadable because the acquisition ended there. */
bool spim_naming_is_at_end(const spim_naming *naming, const spim_named_file *file);
/* Of a file that has a key for its channel. */
spim_phrase spim_naming_channel(const spim_named_file *file);
/* What to do about a file that does not fit the others. */
spim_phrase spim_naming_remedy(const spim_naming *naming);

#endif
