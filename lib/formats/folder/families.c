/* Names that differ only in their numbers form a family. A folder stands for its largest one. */
#include <stdlib.h>
#include <strings.h>

#include "formats/folder/names.h"

static bool is_dye(const spim_named_file *file, spim_token word)
{
    static const char *const dyes[] = {"Cy",      "AF",   "Alexa", "Atto", "CF",    "JF",
                                       "Hoechst", "DRAQ", "GCaMP", "iRFP", "mKate", "mRuby"};
    for (int i = 0; i < SPIM_COUNT(dyes); i++)
        if (word.length >= strlen(dyes[i]) &&
            strncasecmp(file->name + word.start, dyes[i], strlen(dyes[i])) == 0 &&
            (word.length == strlen(dyes[i]) ||
             spim_is_digit(file->name[word.start + strlen(dyes[i])])))
            return true;
    return false;
}

/* Numbers, words, and runs of anything else. The last token takes what is left. */
spim_tokens spim_tokens_of(const spim_named_file *file)
{
    spim_tokens all = {.count = 0};
    for (size_t i = 0; i < file->length; i++) {
        const char *letter = file->name + i;
        const bool goes_on = i && spim_is_digit(*letter) == spim_is_digit(letter[-1]) &&
                             spim_is_letter(*letter) == spim_is_letter(letter[-1]);
        const bool is_of_dye =
            i && file->has_dyes && spim_is_digit(*letter) && is_dye(file, all.at[all.count - 1]);
        if (!goes_on && !is_of_dye && all.count < SPIM_MAX_TOKENS)
            all.at[all.count++] = (spim_token){(uint16_t)i, 0};
        all.at[all.count - 1].length++;
    }
    return all;
}

const char *spim_token_text(const spim_named_file *file, spim_token token)
{
    return file->name + token.start;
}

uint64_t spim_token_hash(uint64_t hash, const spim_named_file *file, spim_token token)
{
    for (; token.length > 1 && *spim_token_text(file, token) == '0'; token.length--) token.start++;
    return spim_hash(spim_hash(hash, spim_token_text(file, token), token.length), "/", 1);
}

/* Of a name with its numbers left out, and also the word at `skipped`. */
uint64_t spim_name_family(const spim_named_file *file, int skipped)
{
    const spim_tokens all = spim_tokens_of(file);
    uint64_t hash = 0;
    for (int i = 0; i < all.count; i++) {
        const char first = *spim_token_text(file, all.at[i]);
        const bool is_left_out = spim_is_digit(first) || (i == skipped && spim_is_letter(first));
        hash = is_left_out ? spim_hash(hash, spim_is_digit(first) ? "0" : "a", 2)
                           : spim_token_hash(hash, file, all.at[i]);
    }
    return hash;
}

static int compare_hashes(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

int64_t spim_count_distinct(uint64_t *hashes, int64_t count)
{
    qsort(hashes, (size_t)count, sizeof *hashes, compare_hashes);
    int64_t distinct = 1;
    for (int64_t i = 1; i < count; i++) distinct += hashes[i] != hashes[i - 1];
    return distinct;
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
    for (int word = spim_tokens_of(model).count - 1; word >= 0; word--)
        if (spim_name_family(file, word) == spim_name_family(model, word)) return true;
    return false;
}

static uint64_t bytes_of(const spim_named_file *named)
{
    spim_file *file;
    const uint64_t bytes = spim_file_open(named->path, &file, NULL) ? 0 : file->size;
    spim_file_close(file);
    return bytes;
}

/* Counts the largest family and its kin, and copies them to `kept` unless that is NULL. 0 if no two
 * names are of one family. Of two families of one size, the one with the smaller files holds
 * projections or previews. `families` has room for two hashes a file. */
static int64_t find_largest(spim_naming *naming, bool has_dyes, uint64_t *families,
                            spim_named_file *kept)
{
    const int64_t all = naming->count;
    uint64_t *sorted = families + all;
    for (int64_t i = 0; i < all; i++) {
        naming->files[i].has_dyes = has_dyes;
        sorted[i] = families[i] = spim_name_family(&naming->files[i], -1);
    }
    qsort(sorted, (size_t)all, sizeof *sorted, compare_hashes);
    int64_t largest = 0, best = 0;
    for (int64_t i = 0; i < all; i++) {
        const int64_t size = count_equal(sorted, all, families[i]);
        const bool ties = size == largest && families[i] != families[best];
        if (size > largest ||
            (ties && bytes_of(&naming->files[i]) > bytes_of(&naming->files[best])))
            best = i;
        largest = spim_max(largest, size);
    }
    const spim_named_file model = naming->files[best];
    int64_t count = 0;
    for (int64_t i = 0; i < all && largest > 1; i++) {
        if (families[i] != families[best] &&
            (2 * count_equal(sorted, all, families[i]) <= largest ||
             !is_kin(&naming->files[i], &model)))
            continue;
        if (kept) kept[count] = naming->files[i];
        count++;
    }
    return count;
}

/* Cy5_z1 is kin to DAPI_z1, but cy1_z1 and cy2_z1 may count cycles. */
spim_status spim_naming_choose(spim_naming *naming, spim_error *err)
{
    uint64_t *families = malloc(2 * (size_t)naming->count * sizeof *families);
    if (!families) return spim_fail_memory(err, "a list of files");
    const int64_t plain = find_largest(naming, false, families, NULL);
    if (plain && plain < naming->count) {
        const bool has_dyes = find_largest(naming, true, families, NULL) > plain;
        naming->count = find_largest(naming, has_dyes, families, naming->files);
    }
    free(families);
    return SPIM_OK;
}
