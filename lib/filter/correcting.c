#include "filter/correcting.h"

#include <float.h>

#include "filter/geometry.h"

/* clang-format off */
const spim_filter_row spim_correcting_filters[] = {
    {{"destripe", spim_restoring_group, "Removes the shadows that run along the sheet, and keeps the specimen's own lines",
      "destripe:axis=x",
      SPIM_KEYS(SPIM_KEY("axis", "The axis that the stripes run along", "x", SPIM_AXES),
                SPIM_KEY("scale", "For wide stripes: 1 finds those up to about 6 voxels wide, and N those N times as wide", "1",
                         SPIM_INTEGERS(1, 16)),
                SPIM_KEY("dark", "The camera's offset, which no shadow darkens; found from the data by default", NULL,
                         SPIM_NUMBERS(-FLT_MAX, FLT_MAX)),
                SPIM_KEY("stripes", "Whether they are only dark, or both dark and bright", "auto",
                         SPIM_CHOICES("auto", "dark", "both")))},
     spim_destripe, .traits = SPIM_AVERAGES | SPIM_TAKES_TILES},
    {{"flat-field", spim_restoring_group, "Evens out shading: (v - dark) / flat, with flat scaled to mean 1",
      "flat-field:flat=@flat.tif:dark=100",
      SPIM_KEYS(SPIM_KEY("flat", "An image of an even sample, less its dark level: one plane for all, or the data's size",
                         NULL, SPIM_KEY_ARRAY, .required = true),
                SPIM_KEY("dark", "The camera's offset: a number, or an image like flat", "0", SPIM_KEY_ARRAY,
                         .min = -FLT_MAX, .max = FLT_MAX))},
     spim_flat_field, .traits = SPIM_COMPUTES | SPIM_TAKES_TILES},
    {{"bleach", spim_restoring_group, "Scales each time point to the first's brightness above background",
      "bleach",
      SPIM_KEYS(SPIM_KEY("background", "The level that does not fade; by default, each time point's own", NULL,
                         SPIM_NUMBERS(-FLT_MAX, FLT_MAX)))},
     spim_bleach, .traits = SPIM_AVERAGES},
    {{0}}};
/* clang-format on */
