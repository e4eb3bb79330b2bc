#include "volume/census.h"

#include <stdlib.h>

#include "source/boxes.h"

void spim_census_clear(spim_census *census)
{
    spim_survey_clear(&census->survey);
    spim_source_destroy(census->spec.source);
    *census = (spim_census){0};
}

bool spim_census_renew(spim_census *census, const spim_volume_spec *spec)
{
    if (spim_specs_agree(&census->spec, spec) &&
        spim_box_equal(census->spec.region.box, spec->region.box))
        return false;
    spim_census_clear(census);
    census->spec = *spec;
    spim_source_hold(spec->source);
    census->survey = (spim_survey){.min = INFINITY, .max = -INFINITY, .stride = 1};
    return true;
}

spim_status spim_census_open(spim_census *census, spim_error *err)
{
    census->is_complete = false;
    spim_survey_clear(&census->survey);
    return spim_survey_init(&census->survey, census->spec.region.box, err);
}

void spim_census_add(spim_census *census, const spim_survey *part, spim_traits traits)
{
    spim_survey *all = &census->survey;
    if (all->peaks && part->peaks && !census->is_complete) spim_survey_add_peaks(all, part);
    all->min = fminf(all->min, part->min);
    all->max = fmaxf(all->max, part->max);
    all->overflows |= part->overflows;
    census->traits.has_gaps |= traits.has_gaps;
    census->traits.fine_steps =
        traits.fine_steps && (census->traits.fine_steps || !census->has_seen_voxels);
    census->has_seen_voxels = true;
}

void spim_census_close(spim_census *census, int64_t step)
{
    spim_survey *all = &census->survey;
    census->is_complete = true;
    if (step == 1) return;
    size_t kept = 0;
    for (int64_t y = 0; y < all->height; y += step)
        for (int64_t x = 0; x < all->width; x += step)
            all->peaks[kept++] = all->peaks[y * all->width + x];
    float *shrunk = kept ? realloc(all->peaks, kept * sizeof *shrunk) : NULL;
    if (shrunk) all->peaks = shrunk;
    all->stride *= step;
    all->width = spim_ceil_div(all->width, step);
    all->height = spim_ceil_div(all->height, step);
}
