/* Filters whose window is an array of weights. */
#include <float.h>

#include "filter/window.h"

static spim_node *correlate(spim_build *build, spim_node *input)
{
    double *values, gain = 0;
    spim_window window = spim_build_array_window(build, input, "kernel", &values);
    if (build->status) return input;
    int64_t cells = window.count;
    window.count = 0;
    for (int64_t i = 0; i < cells; i++) {
        window.weights[i] = (float)spim_saturate(SPIM_DTYPE_FLOAT32, values[i]);
        window.count += window.weights[i] != 0;
        gain += values[i];
    }
    if (!window.count)
        spim_build_fail(build, "key 'kernel': it is empty; at least one weight must not be 0");
    if (build->step->row->variant) window = spim_window_mirrored(build, window);
    spim_work work = {SPIM_FLOATS_PROGRAM, "correlate",
                      .args = {SPIM_ARG((float)spim_saturate(SPIM_DTYPE_FLOAT32, gain))}};
    return spim_node_window(build, spim_node_under(build, input, &window),
                            (spim_window_job){window, work, .heaviest_first = true});
}

static spim_node *match_template(spim_build *build, spim_node *input)
{
    double *values, mean = 0, length = 0;
    spim_window window = spim_build_array_window(build, input, "template", &values);
    if (build->status) return input;
    for (int64_t i = 0; i < window.count; i++) mean += values[i] - values[0];
    mean = values[0] + mean / (double)window.count;
    for (int64_t i = 0; i < window.count; i++) length = hypot(length, values[i] - mean);
    for (int64_t i = 0; i < window.count; i++) {
        /* A weight of 0 would take its cell out of the window. */
        float weight = length > 0 ? (float)((values[i] - mean) / length) : 0;
        window.weights[i] = weight != 0 ? weight : FLT_MIN;
    }
    input = spim_node_under(build, input, &window);
    spim_node *r = spim_node_window(
        build, input, (spim_window_job){window, {SPIM_FLOATS_PROGRAM, "match_template"}, 3});
    return length > 0 ? r : spim_node_plus(build, NULL, 0, r);
}

#define GROUP "Kernels"
#define KERNEL                                                                                 \
    SPIM_KEYS(                                                                                 \
        SPIM_KEY("kernel", "An image of the weights", NULL, SPIM_KEY_ARRAY, .required = true), \
        SPIM_BORDER_KEYS, &spim_origin_key)

/* clang-format off */
const spim_filter_row spim_kernel_filters[] = {
    {{"convolve", GROUP, "Convolution with a kernel", "convolve:kernel=@kernel.tif", KERNEL},
     correlate, true, .traits = SPIM_COMPUTES},
    {{"correlate", GROUP, "Correlation with a kernel", "correlate:kernel=@kernel.tif", KERNEL},
     correlate, false, .traits = SPIM_COMPUTES},
    {{"match-template", GROUP, "Pearson's r with a template at each place; 0 where either is flat",
      "match-template:template=@template.tif",
      SPIM_KEYS(
          SPIM_KEY("template", "An image of what to find", NULL, SPIM_KEY_ARRAY, .required = true),
          SPIM_KEY("mode", "What lies beyond the volume's faces", "nearest",
                   SPIM_CHOICES("nearest", "reflect", "mirror", "wrap", "constant")),
          &spim_cval_key, &spim_origin_key)},
     match_template, .traits = SPIM_COMPUTES},
    {{0}}};
/* clang-format on */
