#include "registration/shift.h"

#include "os/system.h"
#include "registration/peaks.h"

enum { PART_VOXELS = 1 << 23, MOST_WORKERS = 8 };

static const double least_significance = 7;
static const double largest_error = 0.4, largest_error_in_time = 1.5; /* voxels */

/* Noise reaches a significance of 5 at the best of a million offsets, and any one cell looks much
 * like any other. Close to where the stage says, chance has far fewer tries. */
static bool is_credible(const spim_overlap_part *part, const spim_peak *peak)
{
    if (part->query->is_later && peak->significance >= least_significance &&
        peak->correlation >= 0.5)
        return true;
    bool is_close = !part->is_projected;
    for (int axis = 0; axis < 3; axis++)
        is_close &= fabs(peak->offset.at[axis] - (double)part->offset[axis]) <=
                    fmax(6, (double)part->reach[axis] / 5);
    if (is_close && peak->correlation >= 0.9) return peak->significance >= 5.5;
    const double least = peak->features >= 12 ? 0.2 : (is_close ? 0.6 : 0.85);
    return peak->significance >= least_significance && peak->features >= 3 &&
           peak->correlation >= least;
}

static double distance_of(const spim_overlap_part *part, const spim_peak *peak)
{
    return spim_vec_length(spim_vec_sub(peak->offset, part->query->expected));
}

static bool outdoes(const spim_overlap_part *part, const spim_peak *peak, const spim_peak *rival)
{
    bool is_the_same = true;
    for (int axis = 0; axis < 3; axis++)
        is_the_same &= fabs(peak->offset.at[axis] - rival->offset.at[axis]) <=
                       0.5 + 0.5 * (double)peak->bin[axis];
    if (is_the_same || 1 - rival->correlation > 3 * (1 - peak->correlation) + 0.05) return true;
    /* A period further in, more overlaps, and so the same pattern is more significant. */
    if (rival->correlation >= 0.9 && distance_of(part, rival) < distance_of(part, peak))
        return false;
    if (rival->significance == 0) return rival->score < 0.5 * peak->score;
    const double significance = rival->significance / peak->significance;
    return (significance < 0.5 && rival->correlation < 0.8 * peak->correlation) ||
           (significance < 0.67 && rival->significance < least_significance) ||
           (rival->features < 9 && rival->features < peak->features / 4);
}

static spim_shift judge(const spim_overlap_part *part, const spim_peak *peaks, int count)
{
    spim_shift best = {SPIM_MATCH_NONE,
                       .error = part->query->is_later ? largest_error_in_time : largest_error};
    for (const spim_peak *peak = peaks; peak < peaks + count; peak++) {
        if (best.grade <= SPIM_MATCH_AMBIGUOUS)
            best.correlation = fmax(best.correlation, peak->correlation);
        if (!is_credible(part, peak)) continue;
        if (!best.grade) best.grade = SPIM_MATCH_AMBIGUOUS;
        bool wins = peak->error < best.error;
        for (const spim_peak *rival = peaks; rival < peaks + count; rival++)
            wins &= outdoes(part, peak, rival);
        if (!wins) continue;
        best = (spim_shift){part->is_projected ? SPIM_MATCH_IN_PLANE : SPIM_MATCH_FOUND,
                            spim_vec_sub(peak->offset, part->query->expected), peak->error,
                            peak->correlation};
        for (int axis = 0; axis < 3; axis++)
            if (!part->reach[axis]) best.shift.at[axis] = 0;
    }
    return best;
}

/* Whether the peaks that are nearly the best differ only along z. */
static bool lie_in_a_column(const spim_peak *peaks, int count, double best_correlation)
{
    const spim_peak *first = NULL;
    for (const spim_peak *peak = peaks; peak < peaks + count; peak++) {
        if (peak->correlation < 0.8 * best_correlation) continue;
        if (!first) first = peak;
        for (int axis = 0; axis < 2; axis++)
            if (fabs(peak->offset.at[axis] - first->offset.at[axis]) > 1 + (double)peak->bin[axis])
                return false;
    }
    return true;
}

static spim_status match_part(const spim_overlap_part *part, spim_shift *out, bool *only_z_is_open,
                              spim_error *err)
{
    spim_peak peaks[SPIM_MOST_PEAKS];
    int found, count = 0;
    SPIM_TRY(spim_interrupt_check(part->query->interrupt, err));
    SPIM_TRY(spim_peaks_search(part, peaks, &found, err));
    *out = (spim_shift){SPIM_MATCH_NONE, .correlation = found ? peaks->correlation : 0};
    if (!found) return SPIM_OK;
    /* Low peaks that are all alike are those of noise. */
    const spim_peak top = peaks[0];
    if (found == SPIM_MOST_PEAKS && top.correlation < 0.25 &&
        peaks[found - 1].score > 0.7 * top.score)
        return SPIM_OK;
    for (int i = 0; i < found; i++) {
        if (peaks[i].score < 0.4 * top.score && peaks[i].correlation < 0.75 * top.correlation)
            continue;
        peaks[count] = peaks[i];
        SPIM_TRY(spim_peak_refine(part, &peaks[count++], err));
    }
    *out = judge(part, peaks, count);
    *only_z_is_open =
        out->grade == SPIM_MATCH_AMBIGUOUS && lie_in_a_column(peaks, count, out->correlation);
    return SPIM_OK;
}

/* A stack that hardly changes with depth still tells x and y. */
static spim_status match_or_project(spim_overlap_part part, spim_shift *out, spim_error *err)
{
    bool only_z_is_open = false;
    SPIM_TRY(match_part(&part, out, &only_z_is_open, err));
    if (!only_z_is_open || !part.reach[2]) return SPIM_OK;
    part.is_projected = true;
    part.reach[2] = 0;
    part.around.start[2] = part.overlap.start[2];
    part.around.stop[2] = part.overlap.stop[2];
    spim_shift flat;
    SPIM_TRY(match_part(&part, &flat, &only_z_is_open, err));
    if (flat.grade > out->grade) *out = flat;
    return SPIM_OK;
}

static spim_overlap_part whole_overlap(const spim_shift_query *query)
{
    const spim_box fixed = spim_source_box(query->fixed.source),
                   moving = spim_source_box(query->moving.source);
    spim_overlap_part whole = {query};
    for (int axis = 0; axis < 3; axis++) {
        const int64_t side = spim_min(fixed.stop[axis], moving.stop[axis]),
                      usual = spim_min(spim_ceil_div(side, 3), spim_max(64, side / 16));
        whole.offset[axis] = llround(query->expected.at[axis]);
        if (side > 1) whole.reach[axis] = query->reach ? spim_min(query->reach, side) : usual;
    }
    whole.overlap = spim_box_meet(fixed, spim_box_moved(moving, whole.offset));
    return whole;
}

/* Parts stay long enough to overlap well at any offset within reach. */
static spim_tiling parts_of(const spim_overlap_part *whole)
{
    int64_t sides[3];
    for (int axis = 0; axis < 3; axis++) sides[axis] = spim_box_side(whole->overlap, axis);
    for (int axis = 2; axis >= 0; axis--)
        while (spim_size_product(sides) > PART_VOXELS &&
               sides[axis] >= spim_max(6 * whole->reach[axis], 64))
            sides[axis] = spim_ceil_div(sides[axis], 2);
    return spim_tiling_from_corner(whole->overlap, sides);
}

/* A step that visits each of `count` parts once, and lands far from those before. */
static int64_t scattering_step(int64_t count)
{
    for (int64_t step = (int64_t)(0.382 * (double)count) + 1;; step++) {
        int64_t divisor = step;
        for (int64_t rest = count % divisor; rest;) {
            const int64_t next = divisor % rest;
            divisor = rest;
            rest = next;
        }
        if (divisor == 1) return step;
    }
}

spim_status spim_shift_find(const spim_shift_query *query, spim_shift *out, spim_error *err)
{
    spim_overlap_part part = whole_overlap(query);
    *out = (spim_shift){SPIM_MATCH_NONE};
    if (spim_box_is_empty(part.overlap)) return SPIM_OK;
    const spim_tiling parts = parts_of(&part);
    const int64_t step = scattering_step(parts.count);
    spim_shift found[SPIM_ENOUGH_MATCHES + 1] = {{SPIM_MATCH_NONE}};
    int count = 1;
    for (int64_t i = 0; i < parts.count && count <= SPIM_ENOUGH_MATCHES; i++) {
        part.around = part.overlap =
            spim_tiling_at(&parts, (parts.count / 2 + i * step) % parts.count);
        for (int axis = 0; axis < 3; axis++) {
            if (parts.counts[axis] > 1) continue;
            part.around.start[axis] -= part.reach[axis];
            part.around.stop[axis] += part.reach[axis];
        }
        SPIM_TRY(match_or_project(part, &found[count], err));
        count = spim_shifts_keep(found, count);
    }
    *out = spim_shifts_agreed(found, count);
    return SPIM_OK;
}

int spim_shift_workers(bool some_source_computes)
{
    return some_source_computes ? 1 : (int)spim_min(spim_os_cores(), MOST_WORKERS);
}

int spim_shifts_keep(spim_shift *shifts, int count)
{
    if (shifts[count].grade >= SPIM_MATCH_IN_PLANE) return count + 1;
    shifts[0] = spim_shifts_agreed((const spim_shift[]){shifts[0], shifts[count]}, 2);
    return count;
}

/* Optics bend a tile by a voxel or two. */
static bool agree(const spim_shift *a, const spim_shift *b)
{
    return a->grade == b->grade && spim_vec_length(spim_vec_sub(a->shift, b->shift)) <= 3;
}

spim_shift spim_shifts_agreed(const spim_shift *shifts, int count)
{
    const spim_shift *best = shifts;
    double most = 0;
    for (const spim_shift *each = shifts; each < shifts + count; each++) {
        double support = 0;
        for (int i = 0; i < count; i++)
            if (agree(each, &shifts[i]))
                support = each->grade < SPIM_MATCH_IN_PLANE ? each->correlation
                                                            : support + shifts[i].correlation;
        if (each->grade < best->grade || (each->grade == best->grade && support <= most)) continue;
        best = each;
        most = support;
    }
    if (best->grade < SPIM_MATCH_IN_PLANE) return *best;
    spim_shift mean = {best->grade};
    double total = 0;
    for (const spim_shift *each = shifts; each < shifts + count; each++) {
        if (!agree(best, each)) continue;
        const double weight = 1 / (each->error * each->error + 1e-4);
        mean.shift = spim_vec_move(mean.shift, weight, each->shift);
        mean.correlation += weight * each->correlation;
        total += weight;
    }
    mean.shift = spim_vec_scale(mean.shift, 1 / total);
    mean.correlation /= total;
    mean.error = 1 / sqrt(total);
    return mean;
}
