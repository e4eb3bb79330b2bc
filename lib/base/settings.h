/* Settings as people type them: "key=value:key={value}". A value in braces may hold colons, and so
 * may a URL. */
#ifndef SPIM_BASE_SETTINGS_H
#define SPIM_BASE_SETTINGS_H

#include "base/error.h"
#include "base/text.h"

enum { SPIM_MAX_KEYS = 20 };

/* Values have lost their braces. */
typedef struct {
    char *text; /* owns the others */
    const char *name, *keys[SPIM_MAX_KEYS + 1], *values[SPIM_MAX_KEYS + 1];
    int count;
} spim_settings;

/* With `is_named`, a name comes before the first colon. The caller frees settings->text, after a
 * failure too. */
spim_status spim_settings_split(const char *text, bool is_named, spim_settings *settings,
                                spim_error *err);
bool spim_braces_pair_up(const char *text);

/* The start of what was typed, for a message. A URL that was cut first would keep its password. */
spim_phrase spim_excerpt(const char *typed);

/* Finds what was typed among NULL-ended names, in any letter case. `what` names their kind. */
spim_status spim_name_find(const char *what, const char *typed, const char *const *names,
                           int *index, spim_error *err);
/* Cuts micrometres, in any spelling, off the end of a word, and says whether it did. */
bool spim_cut_micrometres(char *word);
/* Refuses a number that is not finite, outside the range, or not whole when it must be. */
spim_status spim_number_check(double number, double min, double max, bool is_whole,
                              spim_error *err);

#endif
