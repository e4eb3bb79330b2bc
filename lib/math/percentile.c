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

/* Finds the key digit by digit, from the top. *equal_after counts the further values that have
 * the same key. */
static float value_at_rank(const float *values, size_t count, size_t rank, size_t *equal_after)
{
    uint64_t prefix = 0;
    for (int shift = 2 * DIGIT_BITS; shift >= 0; shift -= DIGIT_BITS) {
        size_t tally[DIGITS] = {0};
        for (size_t i = 0; i < count; i++) {
            uint64_t key = key_of(values[i]) >> shift;
            if (key >> DIGIT_BITS == prefix && isfinite(values[i])) tally[key % DIGITS]++;
        }
        unsigned digit = 0;
        while (rank >= tally[digit]) rank -= tally[digit++];
        prefix = prefix << DIGIT_BITS | digit;
        *equal_after = tally[digit] - rank - 1;
    }
    return value_of((uint32_t)prefix);
}

double spim_percentile(const float *values, size_t count, double percent)
{
    size_t finite = 0, equal_after;
    for (size_t i = 0; i < count; i++) finite += isfinite(values[i]) != 0;
    if (!finite) return NAN;

    double position = percent / 100 * (double)(finite - 1), between = position - floor(position);
    double below = value_at_rank(values, count, (size_t)position, &equal_after);
    if (between == 0 || equal_after) return below;
    double above = value_at_rank(values, count, (size_t)position + 1, &equal_after);
    return below + between * (above - below);
}
