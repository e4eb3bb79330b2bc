#include "math/percentile.h"

#include <math.h>
#include <string.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

/* Unsigned keys that sort as the floats do. */
static uint32_t key_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 31 ? ~bits : bits | 1U << 31;
}

static float value_of(uint32_t key)
{
    uint32_t bits = key >> 31 ? key ^ 1U << 31 : ~key;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The search for the value of one rank, digit by digit from the top. */
typedef struct {
    size_t rank;
    uint32_t prefix;
    int tally; /* searches with the same prefix share one */
} search;

enum { MOST_SEARCHES = 2 * SPIM_MOST_PERCENTILES };

static void narrow(search *self, const uint32_t tally[DIGITS])
{
    uint32_t digit = 0;
    while (self->rank >= tally[digit]) self->rank -= tally[digit++];
    self->prefix = self->prefix << DIGIT_BITS | digit;
}

static void find_next_digit(const float *values, size_t count, int shift, search *searches,
                            int search_count)
{
    uint32_t tallies[MOST_SEARCHES][DIGITS] = {{0}};
    bool is_near[DIGITS] = {0}; /* by a prefix's last digit, which rules out most values at once */
    for (int i = search_count - 1; i >= 0; i--) {
        is_near[searches[i].prefix % DIGITS] = true;
        for (int other = i; other >= 0; other--)
            if (searches[other].prefix == searches[i].prefix) searches[i].tally = other;
    }
    for (size_t i = 0; i < count; i++) {
        const uint32_t key = key_of(values[i]) >> shift;
        if (!is_near[(key >> DIGIT_BITS) % DIGITS] || !isfinite(values[i])) continue;
        int first = 0;
        while (first < search_count && searches[first].prefix != key >> DIGIT_BITS) first++;
        if (first < search_count) tallies[first][key % DIGITS]++;
    }
    for (int i = 0; i < search_count; i++) narrow(&searches[i], tallies[searches[i].tally]);
}

void spim_percentiles(const float *values, size_t count, double *percents, int wanted)
{
    uint32_t tally[DIGITS] = {0};
    size_t finite = 0;
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(values[i])) continue;
        tally[key_of(values[i]) >> 2 * DIGIT_BITS]++;
        finite++;
    }
    search searches[SPIM_MOST_PERCENTILES][2];
    for (int i = 0; i < wanted; i++) {
        percents[i] = finite ? percents[i] / 100 * (double)(finite - 1) : NAN;
        for (int end = 0; end < 2 && finite; end++) {
            searches[i][end] = (search){(size_t)(end ? ceil(percents[i]) : percents[i])};
            narrow(&searches[i][end], tally);
        }
    }
    for (int shift = DIGIT_BITS; shift >= 0 && finite; shift -= DIGIT_BITS)
        find_next_digit(values, count, shift, (search *)searches, 2 * wanted);
    for (int i = 0; i < wanted && finite; i++) {
        const double below = value_of(searches[i][0].prefix),
                     above = value_of(searches[i][1].prefix);
        percents[i] = below + (percents[i] - floor(percents[i])) * (above - below);
    }
}

double spim_percentile(const float *values, size_t count, double percent)
{
    spim_percentiles(values, count, &percent, 1);
    return percent;
}
