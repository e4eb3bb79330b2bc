/* The filter table: the families, in the order of help and menus. */
#include "filter/step.h"

const char spim_geometry_group[] = "Geometry", spim_restoring_group[] = "Restoring";

const spim_filter_key spim_channels_key = {
    "channels", "The channels to filter, by number or name; the others pass", NULL, SPIM_KEY_TEXT};

const spim_filter_row *spim_filter_row_at(int index)
{
    static const spim_filter_row *const families[] = {
        spim_neighbourhood_filters, spim_generic_filters,      spim_smoothing_filters,
        spim_kernel_filters,        spim_voxel_filters,        spim_geometry_filters,
        spim_pooling_filters,       spim_resampling_filters,   spim_correcting_filters,
        spim_drift_filters,         spim_deconvolving_filters, spim_segmenting_filters,
        spim_splitting_filters};
    for (int i = 0; i < SPIM_COUNT(families); i++)
        for (const spim_filter_row *row = families[i]; row->info.name; row++)
            if (index-- == 0) return row;
    return NULL;
}

const spim_filter_info *spim_filter_at(int index)
{
    const spim_filter_row *row = spim_filter_row_at(index);
    return row ? &row->info : NULL;
}

const spim_filter_info *spim_filter_find(const char *step)
{
    if (!step) return NULL;
    char copy[64];
    spim_format(copy, sizeof copy, "%.*s", (int)strcspn(step, ":"), step);
    const char *name = spim_trim(copy);
    for (int i = 0; spim_filter_at(i); i++)
        if (strcmp(spim_filter_at(i)->name, name) == 0) return spim_filter_at(i);
    return NULL;
}
