/* All that Richardson-Lucy does to single voxels. It lies between the last pass of one convolution
 * and the first of the next, so a blurred volume is never stored. */
#include "fft_moves.cl"
#include "richardson_lucy_job.h"

#define IS_MISSING(value) ((value) != (value))

INLINE lanes at_least(lanes value, lanes least)
{
    return value > least ? value : least;
}

/* Without the background. NaN stands for a voxel that is missing. */
INLINE lanes light(lanes value, int column, richardson_lucy_job job)
{
#if LANES > 1
    const int8 columns = column + (int8)(0, 1, 2, 3, 4, 5, 6, 7);
#else
    const int columns = column;
#endif
    value = IS_MISSING(value - value) ? NAN : at_least(value - job.background, 0);
    return columns < job.width ? value : 0;
}

/* A blurred value that far below the data is the transform's rounding, and would spread. */
INLINE lanes ratio(lanes data, lanes blurred)
{
    return IS_MISSING(data)                   ? 1
           : blurred > 1e-5f * data + FLT_MIN ? native_divide(data, blurred)
                                              : 0;
}

/* A voxel that momentum took to 0 would stay there, so it may only fall so far. */
INLINE lanes next_guess(lanes result, lanes estimate, lanes guess, richardson_lucy_job job)
{
    return at_least(result + job.momentum * (result - estimate) + job.overshoot * (result - guess),
                    0.6f * result);
}

INLINE global pair *beside(global pair *guess, long offset)
{
    return (global pair *)((global uchar *)guess + offset);
}

/* Tells whether a voxel is missing. */
INLINE bool start(line_t line, strand guesses, int count, richardson_lucy_job job)
{
    const int column = 2 * LANES * line.number;
    lanes sum = 0;
    EACH (i, count) {
        global pair *guess = element(guesses, i);
        pair data = *beside(guess, job.data);
        data = (pair){light(data.re, column, job), light(data.im, column + LANES, job)};
        const pair first = {at_least(data.re, 0), at_least(data.im, 0)};
        AT(i) = first;
        *beside(guess, job.data) = data;
        *guess = *beside(guess, job.estimate) = first;
        sum += data.re + data.im;
    }
    return any(IS_MISSING(sum) ? -1 : 0);
}

INLINE lanes one_if_known(lanes data)
{
    return IS_MISSING(data) ? (lanes)0 : (lanes)1;
}

/* Keeps the blurred data for `fill`. */
INLINE void mark_known(line_t line, strand guesses, int count, richardson_lucy_job job)
{
    EACH (i, count) {
        global pair *guess = element(guesses, i);
        const pair data = *beside(guess, job.data);
        *guess = AT(i);
        AT(i) = (pair){one_if_known(data.re), one_if_known(data.im)};
    }
}

/* A gap that started dark would stay so, and the voxels round it would make up for its light. So it
 * starts as their mean, which fades to 0 where their share is only the transform's rounding. */
INLINE lanes filled(lanes data, lanes blurred, lanes known_share)
{
    return IS_MISSING(data) ? at_least(blurred, 0) / at_least(known_share, 1e-3f) : data;
}

INLINE void fill(line_t line, strand guesses, int count, richardson_lucy_job job)
{
    EACH (i, count) {
        global pair *guess = element(guesses, i);
        const pair data = *beside(guess, job.data), blurred = *guess;
        const pair first = {filled(data.re, blurred.re, AT(i).re),
                            filled(data.im, blurred.im, AT(i).im)};
        AT(i) = *guess = *beside(guess, job.estimate) = first;
    }
}

INLINE void divide(line_t line, strand guesses, int count, richardson_lucy_job job)
{
    EACH_BATCH (first, count) {
        pair data[BATCH];
        IN_BATCH (b, i, first, count) {
            data[b] = *beside(element(guesses, i), job.data);
            foresee(beside(element(guesses, i), job.data) + 1);
        }
        IN_BATCH (b, i, first, count)
            AT(i) = (pair){ratio(data[b].re, AT(i).re), ratio(data[b].im, AT(i).im)};
    }
}

INLINE void correct(line_t line, strand guesses, int count, richardson_lucy_job job)
{
    const bool is_last = job.step == STEP_FINISH;
    const long other = is_last ? job.data : job.estimate;
    EACH_BATCH (first, count) {
        pair guess[BATCH], known[BATCH];
        IN_BATCH (b, i, first, count) {
            guess[b] = *element(guesses, i);
            known[b] = *beside(element(guesses, i), other);
            foresee(element(guesses, i) + 1);
            foresee(beside(element(guesses, i), other) + 1);
        }
        IN_BATCH (b, i, first, count) {
            pair result = {at_least(guess[b].re * AT(i).re, 0),
                           at_least(guess[b].im * AT(i).im, 0)};
            if (is_last) {
                result = plus_scaled(result, known[b], 0); /* what was missing still is */
            } else if (job.estimate) {
                *beside(element(guesses, i), other) = result;
                result = (pair){next_guess(result.re, known[b].re, guess[b].re, job),
                                next_guess(result.im, known[b].im, guess[b].im, job)};
            }
            AT(i) = *element(guesses, i) = result;
        }
    }
}

FFT_KERNEL void richardson_lucy(global uchar *memory, fft_pass pass, richardson_lucy_job job)
{
    FAST pair scratch[SCRATCH];
    const line_t line = line_of(scratch, memory, pass);
    const strand guesses = strand_of(memory, pass.real, line);
    const int count = line.is_real ? pass.size : 0;
    load_halves(line, memory, pass);
    inverse(line);
    if (job.step == STEP_START && start(line, guesses, count, job)) memory[job.has_gaps] = 1;
    if (job.step == STEP_MARK_KNOWN) mark_known(line, guesses, count, job);
    if (job.step == STEP_FILL) fill(line, guesses, count, job);
    if (job.step == STEP_DIVIDE) divide(line, guesses, count, job);
    if (job.step >= STEP_CORRECT) correct(line, guesses, count, job);
    extend(line, pass);
    forward(line);
    store_halves(line, memory, pass);
}
