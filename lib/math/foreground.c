/* Otsu's threshold, with two changes. It is taken on a scale that is linear across the background's
 * noise and a square root above, so that bright dirt does not outweigh dim tissue. And each level's
 * merit is weighted by how well neighbours agree about it, which they do not in noise or among hot
 * voxels, and by how steeply they cross it, which they do not in haze. */
#include "math/foreground.h"

#include <math.h>

#include "math/percentile.h"

/* A bin is the leading bits of a float, which are its logarithm: 32 bins to an octave. */
enum { BIN_SHIFT = 18, BINS_IN_OCTAVE = 32, BINS = 32 * BINS_IN_OCTAVE, PROBES = 1 << 13 };

/* Evenly spaced runs of samples are enough, unless the specimen is in few of them. */
enum { RUN = 61, ENOUGH_OF_PICTURE = 1 << 16, ENOUGH_OF_VOLUME = 1 << 18, MOST_SAMPLES = 1 << 21 };
enum { ENOUGH_INSIDE = 500, SMALLEST_SHAPE = 32 };

/* The dark level is the 5th percentile, and a spread the way from there to the 25th: about the
 * noise's standard deviation. */
#define LINEAR_SPREADS 16       /* above the dark level, where the scale is linear */
#define CLEAR_SPREADS 9         /* that no noise reaches */
#define SPECKS_IN_VOLUME 0.0002 /* the share of all samples that may be hot, or dirt */
#define SPECKS_IN_PICTURE 0.005 /* a projection gathers those of all planes */
#define LEAST_AGREEMENT 0.2     /* of a level that outlines something */
#define LEAST_HEIGHT 0.3        /* of an outline, from the background to the specimen's median */
#define TISSUE_AGREEMENT 0.5
#define MOST_DIRT 0.07 /* the share of tissue that may be brighter things */
#define MOST_RIM 4     /* times the samples, within which a lower outline is only a rim */
#define UPPER_SHARE 0.05
#define BRIGHT_SHARE 0.01 /* of the specimen, that lies above its bright level */
#define BULKY_SHARE 0.05  /* of all samples, from which on a specimen is not sparse */

typedef struct {
    const float *samples;
    int64_t row, count, enough;
    bool skips_zeros;
} lattice;

typedef struct {
    double specks;
    float dark, spread;
    /* Pairs of neighbours whose lesser, or greater, sample lies in this bin or a higher one. */
    uint32_t lesser[BINS + 1], greater[BINS + 1];
    double steps[BINS + 1]; /* on the scale, summed over the pairs that cross this bin's low end */
    float value[BINS];      /* one of the bin's samples */
} histogram;

static bool is_data(const lattice *in, float value)
{
    return isfinite(value) && !(in->skips_zeros && value == 0);
}

static void measure_background(const lattice *in, histogram *out)
{
    float probes[PROBES] = {0};
    size_t count = 0;
    for (uint32_t i = 0; i < PROBES && in->count > PROBES; i++) {
        const uint32_t place = i * 2654435769U; /* the golden ratio keeps step with no row */
        probes[count] = in->samples[(int64_t)ldexp(place * (double)in->count, -32)];
        count += is_data(in, probes[count]);
    }
    for (int64_t i = 0, wanted = count ? 0 : PROBES; i < in->count && (int64_t)count < wanted; i++)
        if (is_data(in, in->samples[i])) probes[count++] = in->samples[i];
    double found[] = {5, 25};
    spim_percentiles(probes, count, found, SPIM_COUNT(found));
    out->dark = (float)found[0];
    out->spread = (float)(found[1] - found[0]);
}

static uint32_t bits_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Stands in for the spread of a background that is mostly one value. */
SPIM_WIDE_LOOP static float smallest_rise(const lattice *in, float dark)
{
    /* Floats that are not negative sort as integers do, whose minimum vectorises. */
    uint32_t least = UINT32_MAX;
    for (int64_t i = 0; i < in->count; i++) {
        const uint32_t below = bits_of(in->samples[i] - dark) - 1; /* 0 wraps round */
        least = below < least ? below : least;
    }
    float rise;
    least++;
    memcpy(&rise, &least, sizeof rise);
    return fmaxf(rise > 0 ? rise : INFINITY, 1e-6F * fabsf(dark));
}

static int bin_of(float rise)
{
    return (int)spim_min((bits_of(rise > 0 ? rise + 1 : 1) - bits_of(1)) >> BIN_SHIFT, BINS - 1);
}

static double scale_at(int bin)
{
    return exp2(bin / (2.0 * BINS_IN_OCTAVE));
}

/* Neighbours are taken along x and along y in turn. Planes often lie too far apart. */
static void count_pairs(const lattice *in, int64_t step, histogram *out)
{
    *out = (histogram){out->specks, out->dark, out->spread};
    float heights[BINS];
    for (int bin = 0; bin < BINS; bin++) heights[bin] = (float)scale_at(bin);
    const float scale =
        1 / (LINEAR_SPREADS * (out->spread > 0 ? out->spread : smallest_rise(in, out->dark)));
    for (int64_t start = 0, turn = 0; start < in->count; start += step * RUN) {
        const int64_t way = turn++ % 2 && in->row < in->count ? in->row : 1;
        for (int64_t i = start; i < spim_min(start + RUN, in->count); i++) {
            const float own = in->samples[i];
            if (!is_data(in, own)) continue;
            const float next = in->samples[i + way < in->count ? i + way : i];
            const int bin = bin_of((own - out->dark) * scale);
            const int other = is_data(in, next) ? bin_of((next - out->dark) * scale) : bin;
            out->value[bin] = own;
            out->lesser[spim_min(bin, other)]++;
            out->greater[spim_max(bin, other)]++;
            if (bin == other) continue;
            out->steps[bin] += heights[bin] - heights[other];
            out->steps[other] -= heights[bin] - heights[other];
        }
    }
    for (int bin = BINS - 1; bin >= 0; bin--) {
        out->lesser[bin] += out->lesser[bin + 1];
        out->greater[bin] += out->greater[bin + 1];
        out->steps[bin] += out->steps[bin + 1];
    }
}

/* Of all samples, in this bin or a higher one. */
static double share_from(const histogram *all, int bin)
{
    return ((double)all->lesser[bin] + all->greater[bin]) / (2.0 * all->lesser[0]);
}

/* The highest bin from which on more than this share of the samples lie. */
static int bin_with(const histogram *all, double share)
{
    int bin = 0;
    while (share_from(all, bin + 1) > share) bin++;
    return bin;
}

/* Cohen's kappa: 1 if no neighbours lie on either side of the level, and 0 if as many as by chance.
 */
static double agreement(const histogram *all, int bin)
{
    const double share = share_from(all, bin);
    const double parted = (double)(all->greater[bin] - all->lesser[bin]) / all->lesser[0];
    return bin ? 1 - parted / (2 * share * (1 - share)) : 0;
}

static int first_clear_bin(const histogram *all)
{
    return all->spread > 0 ? bin_of((float)CLEAR_SPREADS / LINEAR_SPREADS) : 1;
}

/* The specimen's first bin, or 0 if there is none. Samples above `top` count as if they lay in it.
 */
static int split(const histogram *all, int top)
{
    double moment[BINS + 1] = {0}, best = 0;
    for (int bin = top; bin >= 0; bin--) {
        const double share = share_from(all, bin) - (bin < top ? share_from(all, bin + 1) : 0);
        moment[bin] = moment[bin + 1] + share * scale_at(bin);
    }
    int found = 0;
    for (int bin = 1; bin <= top; bin++) {
        const double share = share_from(all, bin);
        if (share == 1) continue;
        /* What is clear of the noise may be finer than the lattice. */
        const double trust = fmax(agreement(all, bin), bin >= first_clear_bin(all) ? 0.7 : 0.01);
        const double gap = (moment[bin] - share * moment[0]) / (share * (1 - share));
        const double step = all->steps[bin] / fmax(all->greater[bin] - all->lesser[bin], 1);
        const double merit = share * (1 - share) * gap * fmin(step, gap) * trust * trust;
        if (merit < best) continue;
        best = merit;
        found = bin;
    }
    return found;
}

/* The same among what is dimmer, with the bins from `first` on held down. */
static int split_below(const histogram *all, int first)
{
    return split(all, bin_with(all, fmin(2 * share_from(all, first), 0.5)));
}

/* Whether the bins from `first` on are tissue, with a few bright things from `bright` on in it.
 * Haze and a cell's own glow are not: they are faint beside the camera's offset. But no picture is
 * all about specks. */
static bool is_tissue(const histogram *all, int first, int bright)
{
    const double share = share_from(all, first), few = share_from(all, bright);
    if (!first || few > MOST_DIRT * share || agreement(all, first) < TISSUE_AGREEMENT) return false;
    return few < all->specks ||
           all->value[bin_with(all, share / 2)] - all->dark > 2 * fabsf(all->dark);
}

static bool has_offset(const histogram *all)
{
    return all->spread > 0 && all->spread < all->dark / 4;
}

/* How many of the pairs lie in the specimen; 0 if it is not told from noise. */
static uint32_t read_levels(const histogram *all, spim_foreground *out)
{
    *out = (spim_foreground){all->dark, all->dark, all->dark, all->dark, all->dark};
    if (has_offset(all)) out->offset = all->dark;
    if (!all->lesser[0]) return 0;
    int top = bin_with(all, all->specks);
    for (int bin = top + 1; all->lesser[bin]; bin++)
        if (agreement(all, bin) >= LEAST_AGREEMENT) top = bin;
    int first = split(all, top);
    const bool is_shapeless = agreement(all, first) < LEAST_AGREEMENT;
    if (is_shapeless) { /* then lone samples are all there is to show */
        top = (int)spim_max(top, bin_with(all, share_from(all, first_clear_bin(all)) / 2));
        first = split(all, top);
    }
    if (!first) return 0;
    int lower = split_below(all, first);
    if (lower && share_from(all, lower) < MOST_RIM * share_from(all, first))
        lower = split_below(all, lower);
    if (is_tissue(all, lower, first)) first = lower;

    const double share = share_from(all, first);
    out->median = all->value[spim_min(bin_with(all, share / 2), top)];
    const double edge = ((double)all->value[bin_with(all, share)] + all->value[first]) / 2;
    out->background = all->value[bin_with(all, (1 + share) / 2)];
    out->bright = all->value[spim_min(bin_with(all, BRIGHT_SHARE * share), top)];
    out->upper = all->value[spim_min(bin_with(all, UPPER_SHARE * share), top)];
    /* The less neighbours agree, the more of the spread is noise, which would make specks. */
    const double noise = all->spread * fmin(2 - 2 * agreement(all, first), 1);
    const double height = out->median - out->background;
    out->threshold =
        fmax(edge, out->background + fmax(LEAST_HEIGHT * height, fmin(5 * noise, 0.9 * height)));
    out->is_distinct = !is_shapeless || first >= first_clear_bin(all);
    out->stands_alone = !is_shapeless && all->lesser[first] >= SMALLEST_SHAPE &&
                        agreement(all, bin_with(all, 0.5)) < LEAST_AGREEMENT;
    return out->is_distinct ? all->greater[first] : 0;
}

static bool outline(const lattice *in, histogram *all, spim_foreground *out)
{
    const int64_t finest = (in->count - 1) / MOST_SAMPLES | 1;
    for (int64_t step = in->count / in->enough | 1;; step = finest) {
        count_pairs(in, step, all);
        if (read_levels(all, out) >= ENOUGH_INSIDE || step == finest) return out->is_distinct;
    }
}

spim_foreground spim_foreground_of(const float *samples, int64_t nx, int64_t ny, int64_t nz)
{
    const lattice whole = {samples, nx, nx * ny * nz,
                           nz > 1 ? ENOUGH_OF_VOLUME : ENOUGH_OF_PICTURE};
    lattice inner = whole;
    inner.skips_zeros = true;
    histogram all = {nz > 1 ? SPECKS_IN_VOLUME : SPECKS_IN_PICTURE}, rest = all;
    spim_foreground found;
    measure_background(&whole, &all);
    if (all.dark == 0) {
        /* Zeros are a margin if the rest has a camera's offset, and a specimen above that. */
        measure_background(&inner, &rest);
        if (has_offset(&rest) && outline(&inner, &rest, &found) &&
            found.bright > rest.dark + CLEAR_SPREADS * rest.spread)
            return found;
    }
    outline(&whole, &all, &found);
    return found;
}

void spim_foreground_ramp(const spim_foreground *found, const float *samples, int64_t count,
                          double haze, double ends[2])
{
    enum { LEVELS = 64, LOWEST = 8 };
    const double step = (found->threshold - found->background) / LEVELS;
    double counts[LEVELS + 1] = {0}, all = 0;
    for (int64_t i = 0; i < count && step > 0; i += count / ENOUGH_OF_VOLUME | 1) {
        const double level = (samples[i] - found->background) / step;
        if (level >= 0) counts[level < LEVELS ? (int)level : LEVELS]++;
        all++;
    }
    const double bulk = fmin(fmax(counts[LEVELS] / all / BULKY_SHARE, 0.15), 1);
    ends[1] = found->threshold + bulk * (found->bright - found->threshold);
    int low = LOWEST;
    for (; low < LEVELS - LOWEST && step > 0; low++) {
        const double width = (ends[1] - found->background) / step - low;
        double sum = 0;
        for (int level = low; level < LEVELS; level++)
            sum += counts[level] * pow((level + 0.5 - low) / width, 2);
        if (sum <= haze * all) break;
    }
    ends[0] = found->background + low * step;
}
