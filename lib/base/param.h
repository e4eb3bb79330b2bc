/* Parameter tables: a row says what a value looks like, and one parser serves them all.
 *
 * A value is a list of items, and an item is `width` atoms: "0:100,5%:" is two items of two
 * atoms. It is stored flat, so that numbers can be read and interpolated without knowing the row.
 */
#ifndef SPIM_BASE_PARAM_H
#define SPIM_BASE_PARAM_H

#include "base/error.h"
#include "spimray/scene.h"

typedef enum {
    SPIM_ATOM_NUMBER,
    SPIM_ATOM_PERCENT,
    SPIM_ATOM_WORD, /* of a choice, `number` is the index */
    SPIM_ATOM_OPEN  /* an end that is left out */
} spim_atom_kind;

typedef struct {
    spim_atom_kind kind;
    double number;
    char *word; /* owned */
} spim_atom;

/* A range of values that is the word "auto" has two such ends. They are open, and unlike those that
 * are left out, no file fills them in. */
#define SPIM_AUTO_ATOM ((spim_atom){SPIM_ATOM_OPEN, 1})
static inline bool spim_atom_is_auto(const spim_atom *atom)
{
    return atom->kind == SPIM_ATOM_OPEN && atom->number != 0;
}

/* No atoms: left automatic. */
typedef struct {
    spim_atom *atoms;
    int count;
} spim_value;

/* A new text for the caller to free; NULL if memory runs out. */
typedef char *(*spim_path_mover)(const char *path, void *user);

typedef struct spim_param {
    spim_option option;
    int width;      /* atoms in an item; 0 means 1 */
    char joint;     /* between an item's atoms; 0 means as between items */
    char parting;   /* between items; 0 means a comma */
    int min_items;  /* 0 means 1 */
    int max_items;  /* 0 means min_items */
    bool above_min; /* option.min itself is refused */
    bool percents, open_ends;
    /* An item is one text, with its commas and spaces. Those of a repeatable option are parted by
     * line ends outside braces. */
    bool verbatim;
    const char *word; /* one that may stand for a number, such as "all"; its number is -1 */
    /* For words that name files: a copy with `move` applied to each path. NULL if memory runs out.
     */
    char *(*move_paths)(const char *word, spim_path_mover move, void *user);
    /* Rules that span atoms. The message gives the cause alone. */
    spim_status (*check)(const spim_value *value, spim_error *err);
} spim_param;

static inline int spim_param_width(const spim_param *param)
{
    return param->width ? param->width : 1;
}

/* Whether it has atoms, and all are plain numbers. */
static inline bool spim_value_is_numeric(const spim_value *value)
{
    for (int i = 0; i < value->count; i++)
        if (value->atoms[i].kind != SPIM_ATOM_NUMBER) return false;
    return value->count > 0;
}

/* These add to a value, and check each atom. */
spim_status spim_value_add_text(spim_value *value, const spim_param *param, const char *text,
                                spim_error *err);
spim_status spim_value_add_atom(spim_value *value, const spim_param *param, const char *text,
                                spim_error *err);
spim_status spim_value_add_number(spim_value *value, const spim_param *param, double number,
                                  spim_error *err);

/* For a verbatim list. The text may hold nothing but comments, which run from a "#" on. */
spim_status spim_value_add_lines(spim_value *value, const spim_param *param, const char *text,
                                 spim_error *err);

/* Checks a complete value. */
spim_status spim_value_check(const spim_value *value, const spim_param *param, spim_error *err);

/* Text that parses back to the same value; NULL if memory runs out. */
char *spim_value_text(const spim_value *value, const spim_param *param);

spim_status spim_value_copy(const spim_value *value, spim_value *copy, spim_error *err);
/* The same, into a value that may hold something. */
spim_status spim_value_replace(const spim_value *value, spim_value *copy, spim_error *err);
void spim_value_clear(spim_value *value);

#endif
