/* Reading a folder's names without a pattern. Names that differ only in their numbers form a
 * family. In the largest one, each number that varies is an axis, which the letters before it may
 * name. */
#include <stdlib.h>
#include <strings.h>

#include "base/text.h"
#include "formats/folder/names.h"

enum { NO_LABEL = -1, WEAK_SERIES = SPIM_NAME_AXES, UNUSED };

typedef struct {
    spim_token at[SPIM_MAX_TOKENS];
    int count;
} tokens;

/* Numbers, words, and runs of anything else. The last token takes what is left. */
static tokens tokens_of(const spim_named_file *file)
{
    tokens all = {.count = 0};
    for (size_t i = 0; i < file->length; i++) {
        const char *letter = file->name + i;
        const bool goes_on = i && spim_is_digit(*letter) == spim_is_digit(letter[-1]) &&
                             spim_is_letter(*letter) == spim_is_letter(letter[-1]);
        if (!goes_on && all.count < SPIM_MAX_TOKENS)
            all.at[all.count++] = (spim_token){(uint16_t)i, 0};
        all.at[all.count - 1].length++;
    }
    return all;
}

static const char *text_of(const spim_named_file *file, spim_token token)
{
    return file->name + token.start;
}

static uint64_t hash_token(uint64_t hash, const spim_named_file *file, spim_token token)
{
    for (; token.length > 1 && *text_of(file, token) == '0'; token.length--) token.start++;
    return spim_hash(spim_hash(hash, text_of(file, token), token.length), "/", 1);
}

/* Of a name with its numbers left out, and also the word at `skipped`. */
static uint64_t family_of(const spim_named_file *file, int skipped)
{
    const tokens all = tokens_of(file);
    uint64_t hash = 0;
    for (int i = 0; i < all.count; i++) {
        const char first = *text_of(file, all.at[i]);
        const bool is_left_out = spim_is_digit(first) || (i == skipped && spim_is_letter(first));
        hash = is_left_out ? spim_hash(hash, spim_is_digit(first) ? "0" : "a", 2)
                           : hash_token(hash, file, all.at[i]);
    }
    return hash;
}

static int compare_hashes(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static int64_t count_equal(const uint64_t *sorted, int64_t count, uint64_t hash)
{
    int64_t ends[2];
    for (int upper = 0; upper < 2; upper++) {
        int64_t low = 0, high = count;
        while (low < high)
            if (sorted[(low + high) / 2] < hash || (upper && sorted[(low + high) / 2] == hash))
                low = (low + high) / 2 + 1;
            else
                high = (low + high) / 2;
        ends[upper] = low;
    }
    return ends[1] - ends[0];
}

/* A family of about the same size that differs in one word, as GFP_z1 does from DAPI_z1, is kin. */
static bool is_kin(const spim_named_file *file, const spim_named_file *model)
{
    for (int word = tokens_of(model).count - 1; word >= 0; word--)
        if (family_of(file, word) == family_of(model, word)) return true;
    return false;
}

spim_status spim_naming_choose(spim_naming *naming, spim_error *err)
{
    const int64_t all = naming->count;
    uint64_t *families = malloc(2 * (size_t)all * sizeof *families), *sorted = families + all;
    if (!families) return spim_fail_memory(err, "a list of files");
    for (int64_t i = 0; i < all; i++) sorted[i] = families[i] = family_of(&naming->files[i], -1);
    qsort(sorted, (size_t)all, sizeof *sorted, compare_hashes);
    int64_t largest = 0, best = 0;
    for (int64_t i = 0; i < all; i++) {
        const int64_t size = count_equal(sorted, all, families[i]);
        if (size > largest) best = i;
        largest = spim_max(largest, size);
    }
    const spim_named_file model = naming->files[best];
    naming->count = 0;
    for (int64_t i = 0; i < all; i++)
        if (largest == 1 || families[i] == families[best] ||
            (2 * count_equal(sorted, all, families[i]) > largest &&
             is_kin(&naming->files[i], &model)))
            naming->files[naming->count++] = naming->files[i];
    free(families);
    return SPIM_OK;
}

static bool is_word(const spim_named_file *file, spim_token token, const char *word)
{
    const size_t length = strlen(word);
    if (token.length < length) return false;
    /* "embryoT" ends in the word "T". */
    const char *end = text_of(file, token) + token.length - length;
    const bool starts = token.length == length || (*end <= 'Z' && end[-1] >= 'a');
    return starts && strncasecmp(end, word, length) == 0;
}

/* The axis that the letters around a number name. A word that varies is a channel. */
static int label_of(const spim_named_file *file, const tokens *all, int token)
{
    static const char *const labels[][13] = {
        [SPIM_BY_T] = {"t", "tp", "tm", "tl", "time", "timepoint"},
        [SPIM_BY_C] = {"c", "ch", "chn", "chan", "channel", "w", "wavelength", "cam", "camera",
                       "cm"},
        [SPIM_BY_Z] = {"z", "slice", "plane", "pln", "section"},
        [SPIM_BY_SERIES] = {"pos", "position", "tile", "view", "angle", "series", "spm", "fov",
                            "ill", "illum", "well"},
        [WEAK_SERIES] = {"s", "p", "v", "m", "x", "y", "xy"}};
    if (!spim_is_digit(*text_of(file, all->at[token]))) return SPIM_BY_C;
    if (token + 1 < all->count && is_word(file, all->at[token + 1], "nm")) return SPIM_BY_C;
    if (token >= 2 && *text_of(file, all->at[token - 1]) == '.' &&
        spim_is_digit(*text_of(file, all->at[token - 2])))
        token -= 2; /* a fraction belongs to its number */
    int word = token - 1;
    if (word > 0 && all->at[word].length == 1 && strchr("_-= ", *text_of(file, all->at[word])))
        word--;
    for (int axis = 0; word >= 0 && axis < SPIM_COUNT(labels); axis++)
        for (const char *const *label = labels[axis]; *label; label++)
            if (is_word(file, all->at[word], *label)) return axis;
    return NO_LABEL;
}

typedef struct {
    const spim_naming *naming;
    tokens *tokens;           /* of each file */
    uint64_t *places, *trial; /* a hash of each file's tokens that are in use */
    int64_t distinct;
    int axes[SPIM_MAX_TOKENS];
} guess;

/* Uses a token if it tells more files apart. One that only follows others, as a time stamp does,
 * does not. */
static bool try_token(guess *self, int token)
{
    const int64_t count = self->naming->count;
    if (self->distinct == count) return false;
    for (int64_t i = 0; i < count; i++)
        self->trial[i] =
            hash_token(self->places[i], &self->naming->files[i], self->tokens[i].at[token]);
    qsort(self->trial, (size_t)count, sizeof *self->trial, compare_hashes);
    int64_t distinct = 1;
    for (int64_t i = 1; i < count; i++) distinct += self->trial[i] != self->trial[i - 1];
    if (distinct == self->distinct) return false;
    self->distinct = distinct;
    for (int64_t i = 0; i < count; i++)
        self->places[i] =
            hash_token(self->places[i], &self->naming->files[i], self->tokens[i].at[token]);
    return true;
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
            const int label = label_of(model, self->tokens, token);
            const bool is_number = spim_is_digit(*text_of(model, self->tokens->at[token]));
            const int turn = !is_number ? 1 : (label == NO_LABEL || label == WEAK_SERIES ? 2 : 0);
            if (turn != round || !try_token(self, token)) continue;
            self->axes[token] = label;
            if (label != NO_LABEL) taken[label] = true;
            used++;
        }
    /* Numbers without a label are, from the last on, the first of z, t and c that is free. */
    static const int usual[] = {SPIM_BY_Z, SPIM_BY_T, SPIM_BY_C, SPIM_BY_SERIES};
    for (int token = count - 1; token >= 0; token--) {
        int *axis = &self->axes[token], next = 0;
        if (*axis == WEAK_SERIES)
            *axis = used > 1 && (taken[SPIM_BY_Z] || token < count - 1) ? SPIM_BY_SERIES : NO_LABEL;
        if (*axis != NO_LABEL) continue;
        while (next < 3 && taken[usual[next]]) next++;
        *axis = used == 1 && next > 1 ? SPIM_BY_T : usual[next];
        taken[*axis] = true;
    }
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
            varies |= hash_token(0, file, own) != hash_token(0, naming->files, first);
            if (axis != UNUSED)
                SPIM_TRY(spim_naming_add_key(file, axis, text_of(file, own), own.length, err));
        }
        const char *shown = axis != UNUSED ? &"{t}{c}{z}{s}"[3 * (size_t)axis]
                                           : (varies ? "*" : text_of(naming->files, first));
        used += spim_format(naming->pattern + used, sizeof naming->pattern - used, "%.*s",
                            axis != UNUSED ? 3 : (varies ? 1 : first.length), shown);
        used = spim_size_min(used, sizeof naming->pattern - 1);
    }
    return SPIM_OK;
}

/* Names that have no number in common count in their natural order. */
static spim_status count_off(spim_naming *naming, spim_axes inside, spim_error *err)
{
    const int axis = inside.z > 1 ? SPIM_BY_T : SPIM_BY_Z;
    spim_format(naming->pattern, sizeof naming->pattern, "%s in the order of their names",
                axis == SPIM_BY_T ? "{t}" : "{z}");
    for (spim_named_file *file = naming->files; file < naming->files + naming->count; file++)
        SPIM_TRY(spim_naming_add_key(file, axis, file->name, strlen(file->name), err));
    return SPIM_OK;
}

spim_status spim_naming_guess(spim_naming *naming, spim_axes inside, spim_error *err)
{
    const size_t count = (size_t)naming->count;
    guess self = {naming, malloc(count * sizeof(tokens)), calloc(count, sizeof(uint64_t)),
                  malloc(count * sizeof(uint64_t)), 1};
    spim_status status = self.tokens && self.places && self.trial
                             ? SPIM_OK
                             : spim_fail_memory(err, "a list of files");
    bool alike = true;
    size_t like_first = 0;
    for (size_t i = 0; !status && i < count; i++) {
        self.tokens[i] = tokens_of(&naming->files[i]);
        alike &= self.tokens[i].count == self.tokens[0].count;
        like_first += family_of(&naming->files[i], -1) == family_of(naming->files, -1);
    }
    if (!status && alike && like_first > 1) {
        choose_axes(&self, inside);
        status = set_keys(&self, naming, err);
    } else if (!status) {
        status = count_off(naming, inside, err);
    }
    free(self.trial);
    free(self.places);
    free(self.tokens);
    return status;
}
