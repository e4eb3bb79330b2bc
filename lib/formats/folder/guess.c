/* Reading a family of names without a pattern: each number that varies is an axis, which the
 * letters before it may name. */
#include <stdlib.h>
#include <strings.h>

#include "base/text.h"
#include "formats/common/units.h"
#include "formats/folder/names.h"

enum { NO_LABEL = -1, WEAK_SERIES = SPIM_NAME_AXES, UNUSED };

static bool is_word(const spim_named_file *file, spim_token token, const char *word)
{
    const size_t length = strlen(word);
    if (token.length < length) return false;
    /* "embryoT" ends in the word "T". */
    const char *end = spim_token_text(file, token) + token.length - length;
    const bool starts = token.length == length || (*end <= 'Z' && end[-1] >= 'a');
    return starts && strncasecmp(end, word, length) == 0;
}

static bool is_fraction(const spim_named_file *file, const spim_tokens *all, int token)
{
    return token >= 2 && *spim_token_text(file, all->at[token - 1]) == '.' &&
           spim_is_digit(*spim_token_text(file, all->at[token - 2]));
}

/* The axis that the letters around a number name. A word that varies is a channel. */
static int label_of(const spim_named_file *file, const spim_tokens *all, int token)
{
    static const char *const labels[][16] = {
        [SPIM_BY_T] = {"t", "tp", "tm", "tl", "time", "timepoint"},
        [SPIM_BY_C] = {"c", "ch", "chn", "chan", "channel", "w", "wavelength", "cam", "camera",
                       "cm", "ex", "em", "laser", "filter"},
        [SPIM_BY_Z] = {"z", "slice", "plane", "pln", "section"},
        [SPIM_BY_SERIES] = {"pos", "position", "tile", "view", "angle", "series", "spm", "fov",
                            "ill", "illum", "well"},
        [WEAK_SERIES] = {"s", "p", "v", "m", "x", "y", "xy"}};
    if (!spim_is_digit(*spim_token_text(file, all->at[token]))) return SPIM_BY_C;
    if (token + 1 < all->count && is_word(file, all->at[token + 1], "nm")) return SPIM_BY_C;
    if (is_fraction(file, all, token)) token -= 2;
    int word = token - 1;
    if (word > 0 && all->at[word].length == 1 &&
        strchr("_-= ", *spim_token_text(file, all->at[word])))
        word--;
    for (int axis = 0; word >= 0 && axis < SPIM_COUNT(labels); axis++)
        for (const char *const *label = labels[axis]; *label; label++)
            if (is_word(file, all->at[word], *label)) return axis;
    return NO_LABEL;
}

typedef struct {
    const spim_naming *naming;
    spim_tokens *tokens;      /* of each file */
    uint64_t *places, *trial; /* a hash of each file's tokens that are in use */
    int64_t distinct;
    int axes[SPIM_MAX_TOKENS];
    int unlabelled; /* a bit for each axis that was given to a number without a label */
} guess;

/* Uses a token if it tells more files apart. One that only follows others, as a time stamp does,
 * does not. */
static bool try_token(guess *self, int token)
{
    const int64_t count = self->naming->count;
    if (self->distinct == count) return false;
    for (int64_t i = 0; i < count; i++)
        self->trial[i] =
            spim_token_hash(self->places[i], &self->naming->files[i], self->tokens[i].at[token]);
    const int64_t distinct = spim_count_distinct(self->trial, count);
    if (distinct == self->distinct) return false;
    self->distinct = distinct;
    for (int64_t i = 0; i < count; i++)
        self->places[i] =
            spim_token_hash(self->places[i], &self->naming->files[i], self->tokens[i].at[token]);
    return true;
}

static bool holds_laser_lines(const guess *self, int token)
{
    static const char lines[] =
        "405 445 458 488 514 515 532 552 560 561 568 594 633 637 638 639 640 642 647 685 730 785";
    for (int64_t i = 0; i < self->naming->count; i++) {
        const spim_token own = self->tokens[i].at[token];
        char number[4] = "";
        if (own.length != 3 ||
            !strstr(lines, memcpy(number, spim_token_text(&self->naming->files[i], own), 3)))
            return false;
    }
    return true;
}

/* How many values the tokens of a mask take together. */
static int64_t count_values(const guess *self, uint64_t mask)
{
    for (int64_t i = 0; i < self->naming->count; i++) {
        self->trial[i] = 0;
        for (int token = 0; token < self->tokens->count; token++)
            if (mask >> token & 1)
                self->trial[i] = spim_token_hash(self->trial[i], &self->naming->files[i],
                                                 self->tokens[i].at[token]);
    }
    return spim_count_distinct(self->trial, self->naming->count);
}

/* The parts of a date or a clock time vary together, and leave much of their grid empty. */
static bool unlabelled_form_a_grid(const guess *self)
{
    uint64_t mask = 0;
    double cells = 1;
    for (int token = 0; token < self->tokens->count; token++) {
        if (self->axes[token] != NO_LABEL) continue;
        mask |= (uint64_t)1 << token;
        cells *= (double)count_values(self, (uint64_t)1 << token);
    }
    return (double)count_values(self, mask) > 0.75 * cells;
}

static void choose_axes(guess *self, spim_axes inside)
{
    const spim_named_file *model = self->naming->files;
    const int count = self->tokens->count;
    bool taken[UNUSED] = {[SPIM_BY_T] = inside.t > 1 && inside.z > 1, [SPIM_BY_Z] = inside.z > 1};
    int used = 0;
    for (int token = 0; token < count; token++) self->axes[token] = UNUSED;
    for (int round = 0; round < 3; round++) /* labelled numbers, then words, then the rest */
        for (int token = 0; token < count; token++) {
            int label = label_of(model, self->tokens, token);
            if (label == NO_LABEL && holds_laser_lines(self, token)) label = SPIM_BY_C;
            const bool is_number = spim_is_digit(*spim_token_text(model, self->tokens->at[token]));
            const int turn = !is_number ? 1 : (label == NO_LABEL || label == WEAK_SERIES ? 2 : 0);
            if (turn != round || !try_token(self, token)) continue;
            self->axes[token] = label;
            if (label != NO_LABEL) taken[label] = true;
            used++;
        }
    /* Numbers without a label are, from the last on, the first of z, t and c that is free. */
    static const int usual[] = {SPIM_BY_Z, SPIM_BY_T, SPIM_BY_C, SPIM_BY_SERIES};
    const bool are_one = !unlabelled_form_a_grid(self);
    for (int token = count - 1; token >= 0; token--) {
        int *axis = &self->axes[token], next = 0;
        if (*axis == WEAK_SERIES)
            *axis = used > 1 && (taken[SPIM_BY_Z] || token < count - 1) ? SPIM_BY_SERIES : NO_LABEL;
        if (*axis != NO_LABEL) continue;
        while (next < 3 && taken[usual[next]]) next++;
        *axis = used == 1 && next > 1 ? SPIM_BY_T : usual[next];
        taken[*axis] |= !are_one;
        self->unlabelled |= 1 << *axis;
    }
}

/* Swaps two axes that were guessed, or replaces a single one by the next likeliest. */
static void propose(int unlabelled, spim_naming *naming)
{
    static const char letters[] = "tczs", instead[] = "sstc";
    char pair[SPIM_NAME_AXES + 1] = "";
    int count = 0;
    for (int axis = 0; axis < SPIM_NAME_AXES; axis++)
        if (unlabelled >> axis & 1) {
            pair[count++] = letters[axis];
            if (count == 1) pair[1] = instead[axis];
        }
    if (!count) return;
    naming->is_doubtful = count > 1 || *pair == 'c' || *pair == 's';
    memcpy(naming->proposal, naming->pattern, sizeof naming->proposal);
    for (char *brace = naming->proposal; (brace = strchr(brace, '{')); brace++)
        if (brace[1] == pair[0])
            brace[1] = pair[1];
        else if (count > 1 && brace[1] == pair[1])
            brace[1] = pair[0];
}

/* A depth may be a decimal, of which only one part is needed to tell the files apart. */
static double depth_at(const spim_named_file *file, const spim_tokens *all, int token)
{
    double depth = NAN;
    spim_numbers_in(
        spim_token_text(file, all->at[is_fraction(file, all, token) ? token - 2 : token]), '.',
        &depth, 1);
    return depth;
}

static spim_status set_keys(const guess *self, spim_naming *naming, spim_error *err)
{
    size_t used = 0;
    for (int token = 0; token < self->tokens->count; token++) {
        const int axis = self->axes[token];
        const spim_token first = self->tokens->at[token];
        bool varies = false;
        for (int64_t i = 0; i < naming->count; i++) {
            spim_named_file *file = &naming->files[i];
            const spim_token own = self->tokens[i].at[token];
            varies |= spim_token_hash(0, file, own) != spim_token_hash(0, naming->files, first);
            char fraction[] = "1000000"; /* so that .5 sorts after .25 */
            memcpy(fraction + 1, spim_token_text(file, own),
                   spim_size_min(own.length, sizeof fraction - 2));
            const bool is_depth =
                axis == SPIM_BY_Z && label_of(file, &self->tokens[i], token) == axis;
            if (is_depth && is_fraction(file, &self->tokens[i], token))
                SPIM_TRY(spim_naming_add_key(file, axis, fraction, strlen(fraction), err));
            else if (axis != UNUSED)
                SPIM_TRY(
                    spim_naming_add_key(file, axis, spim_token_text(file, own), own.length, err));
            if (is_depth) file->numbers[axis] = depth_at(file, &self->tokens[i], token);
        }
        const char *shown = axis != UNUSED ? &"{t}{c}{z}{s}"[3 * (size_t)axis]
                                           : (varies ? "*" : spim_token_text(naming->files, first));
        used += spim_format(naming->pattern + used, sizeof naming->pattern - used, "%.*s",
                            axis != UNUSED ? 3 : (varies ? 1 : first.length), shown);
        used = spim_size_min(used, sizeof naming->pattern - 1);
    }
    return SPIM_OK;
}

/* Names that have no number in common count in their natural order. A few stacks that are named by
 * words alone are channels. */
static spim_status count_off(spim_naming *naming, spim_axes inside, spim_error *err)
{
    spim_named_file *const end = naming->files + naming->count;
    bool are_words = naming->count <= 4;
    for (const spim_named_file *file = naming->files; file < end; file++)
        are_words &= file->length > 1 && strcspn(file->name, "0123456789") >= file->length;
    const int axis = inside.z == 1 ? SPIM_BY_Z : (are_words ? SPIM_BY_C : SPIM_BY_T);
    spim_format(naming->pattern, sizeof naming->pattern, "{%c} in the order of their names",
                "tcz"[axis]);
    for (spim_named_file *file = naming->files; file < end; file++)
        SPIM_TRY(spim_naming_add_key(file, axis, file->name, file->length, err));
    return SPIM_OK;
}

spim_status spim_naming_guess(spim_naming *naming, spim_axes inside, spim_error *err)
{
    const size_t count = (size_t)naming->count;
    guess self = {naming, malloc(count * sizeof(spim_tokens)), calloc(count, sizeof(uint64_t)),
                  malloc(count * sizeof(uint64_t)), 1};
    spim_status status = self.tokens && self.places && self.trial
                             ? SPIM_OK
                             : spim_fail_memory(err, "a list of files");
    bool alike = true;
    size_t like_first = 0;
    for (size_t i = 0; !status && i < count; i++) {
        self.tokens[i] = spim_tokens_of(&naming->files[i]);
        alike &= self.tokens[i].count == self.tokens[0].count;
        like_first +=
            spim_name_family(&naming->files[i], -1) == spim_name_family(naming->files, -1);
    }
    if (!status && alike && like_first > 1) {
        choose_axes(&self, inside);
        status = set_keys(&self, naming, err);
        propose(self.unlabelled, naming);
    } else if (!status) {
        status = count_off(naming, inside, err);
    }
    free(self.trial);
    free(self.places);
    free(self.tokens);
    return status;
}
