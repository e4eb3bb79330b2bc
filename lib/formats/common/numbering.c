#include "formats/common/numbering.h"

#include <math.h>

/* A stage or clock may miss a step by a tenth, and by `rounding` in the names. */
static bool fits_step(const double *numbers, int64_t count, double step, double rounding,
                      int64_t *places)
{
    for (int64_t i = 1; i < count; i++) {
        const double apart = numbers[i] - numbers[i - 1], steps = round(apart / step);
        if (steps < 1 || steps >= (double)(spim_most_places(count) - places[i - 1]) ||
            fabs(apart - steps * step) > fmax(step * fmin(steps, 3) / 10, rounding))
            return false;
        places[i] = places[i - 1] + (int64_t)steps;
    }
    return true;
}

static double common_divisor(double a, double b)
{
    while (b > 0) {
        const double rest = fmod(a, b);
        a = b;
        b = rest;
    }
    return a;
}

spim_numbering spim_numbering_fit(const double *numbers, int64_t count, int64_t *places)
{
    double least = INFINITY, divisor = 0, sum = 0;
    bool are_whole = true;
    for (int64_t i = 1; i < count; i++) {
        const double apart = numbers[i] - numbers[i - 1];
        least = fmin(least, apart);
        are_whole &= apart == floor(apart);
        if (are_whole) divisor = common_divisor(apart, divisor);
    }
    int64_t single_steps = 0;
    for (int64_t i = 1; i < count; i++) {
        if (numbers[i] - numbers[i - 1] > 1.5 * least) continue;
        sum += numbers[i] - numbers[i - 1];
        single_steps++;
    }
    /* 0, 2, 5, 7, 10 is a step of 2.5, but 0, 2, 5 is too few to tell, and so a count with gaps. */
    const double rounding = are_whole && least >= 2 && single_steps >= 4 ? 0.9 : 0;
    places[0] = 0;
    if (count < 2 || fits_step(numbers, count, sum / (double)single_steps, rounding, places) ||
        (are_whole && fits_step(numbers, count, divisor, 0, places)))
        return SPIM_NUMBERS_IN_STEP;
    for (int64_t i = 0; i < count; i++) places[i] = i;
    return single_steps == count - 1 ? SPIM_NUMBERS_UNEVEN : SPIM_NUMBERS_SCATTERED;
}
