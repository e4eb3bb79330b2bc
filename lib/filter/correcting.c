#include "filter/correcting.h"

#include <float.h>

/* clang-format off */
const spim_filter_row spim_correcting_filters[] = {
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
