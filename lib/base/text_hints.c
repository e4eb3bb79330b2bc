/* Hints for mistyped names. */
#include "base/text.h"
#include "spimray/base.h"

enum { LONGEST_NAME = 48 };

/* Insertions, deletions, substitutions and swaps of neighbours. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length)
{
    int cost[LONGEST_NAME + 1][LONGEST_NAME + 1] = {{0}};
    for (int i = 0; i <= a_length; i++)
        for (int j = 0; j <= b_length; j++) {
            int64_t best = i + j;
            if (i && j) {
                best = spim_min(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = spim_min(best, cost[i - 1][j - 1] +
                                          (spim_folded(a[i - 1]) != spim_folded(b[j - 1])));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = spim_min(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (int)best;
        }
    return cost[a_length][b_length];
}

/* Our name for what other programs call `typed`, or NULL. */
static const char *synonym(const char *typed, const char *const *names)
{
    static const char *const pairs[][2] = {
        {"mip", "max"},     {"minip", "min"},         {"average", "mean"},   {"avg", "mean"},
        {"surface", "iso"}, {"translucent", "blend"}, {"colormap", "color"}, {"cmap", "color"}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        for (const char *const *name = names; *name && spim_same_word(typed, pairs[i][0]); name++)
            if (!strcmp(*name, pairs[i][1])) return *name;
    return NULL;
}

const char *spim_suggest(const char *typed, const char *const *names)
{
    if (!typed || !names || strlen(typed) > LONGEST_NAME) return NULL;
    const char *suggestion = synonym(typed, names);
    if (suggestion) return suggestion;
    int length = (int)strlen(typed), nearest = length < 3 ? 1 : 2 + length / 5;
    for (; *names; names++) {
        if (strlen(*names) > LONGEST_NAME) continue;
        int distance = edit_distance(typed, length, *names, (int)strlen(*names));
        bool related = spim_starts_with(*names, typed) || spim_starts_with(typed, *names);
        if (related && length >= 3 && strlen(*names) >= 3) distance = (int)spim_min(distance, 1);
        if (distance < nearest) {
            nearest = distance;
            suggestion = *names;
        }
    }
    return suggestion;
}

spim_phrase spim_hint(const char *typed, const char *const *names)
{
    spim_phrase hint = {""};
    const char *suggestion = spim_suggest(typed, names);
    if (suggestion) {
        spim_format(hint.text, sizeof hint.text, "; did you mean '%s'?", suggestion);
        return hint;
    }
    size_t used = 0;
    for (int i = 0; names[i] && used < sizeof hint.text; i++)
        used += spim_format(hint.text + used, sizeof hint.text - used, "%s%s",
                            i ? ", " : "; choose from ", names[i]);
    return hint;
}
