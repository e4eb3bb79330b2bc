/* Moments, ranks and grey morphology. */
#include "filter/window.h"

enum { MINIMUM, MAXIMUM, MEDIAN, PERCENTILE };
enum { OPENING = 0, CLOSING = 1, HAT = 2 };

static spim_node *moment(spim_build *build, spim_node *input)
{
    return spim_node_moment(build, input, spim_build_window(build, input),
                            build->step->row->variant);
}

static spim_window picking_window(spim_build *build, const spim_node *input)
{
    spim_window window = spim_build_window(build, input);
    if (isnan(window.border.value) && !spim_dtype_is_float(input->dtype))
        spim_build_fail(build, "key 'cval': %s cannot hold nan; put cast:type=float32 first",
                        spim_dtype_name(input->dtype));
    return window;
}

static spim_node *rank(spim_build *build, spim_node *input)
{
    spim_window window = picking_window(build, input);
    double percents[] = {0, 100, 50, spim_step_number(build->step, "p")};
    double percent = percents[build->step->row->variant];
    if (percent < 0) percent += 100;
    int64_t place = (int64_t)((double)window.count * percent / 100);
    return spim_node_rank(build, input, window, spim_min(place, window.count - 1));
}

static spim_node *open_or_close(spim_build *build, spim_node *input, spim_window window,
                                bool closes)
{
    spim_window mirrored = spim_window_mirrored(build, window);
    input = spim_node_extreme(build, input, closes ? mirrored : window, !closes, SPIM_GAPS_SPREAD);
    return spim_node_extreme(build, input, closes ? window : mirrored, closes, SPIM_GAPS_SPREAD);
}

static spim_node *morphology(spim_build *build, spim_node *input)
{
    const spim_window window = picking_window(build, input);
    const bool closes = build->step->row->variant & CLOSING;
    if (!(build->step->row->variant & HAT)) return open_or_close(build, input, window, closes);

    /* A border that the type cannot hold would be rounded before the subtraction. */
    const spim_dtype dtype = input->dtype;
    if (!spim_dtype_is_float(dtype) &&
        spim_saturate(dtype, window.border.value) != window.border.value)
        input = spim_node_real(build, input);
    spim_operation difference = {VOXEL_MIX, closes ? 1 : -1, closes ? -1 : 1};
    spim_node *smooth = open_or_close(build, input, window, closes);
    int64_t reach[3];
    spim_window_reach(&window, 2, reach);
    return spim_node_sharing(build, input, reach,
                             spim_node_operate(build, difference, smooth, input, dtype));
}

#define GROUP "Neighbourhood"
#define WINDOW SPIM_KEYS(SPIM_WINDOW_KEYS)

/* clang-format off */
const spim_filter_row spim_neighbourhood_filters[] = {
    {{"mean", GROUP, "The window's mean", "mean:size=3", WINDOW},
     moment, MOMENT_MEAN, spim_window_check, SPIM_AVERAGES},
    {{"median", GROUP, "The window's middle value, which removes hot pixels and keeps edges",
      "median:size=3", WINDOW},
     rank, MEDIAN, spim_window_check, SPIM_KEEPS_SCALE},
    {{"minimum", GROUP, "The window's lowest value: erosion", "minimum:size=3", WINDOW},
     rank, MINIMUM, spim_window_check, SPIM_KEEPS_SCALE},
    {{"maximum", GROUP, "The window's highest value: dilation", "maximum:size=3", WINDOW},
     rank, MAXIMUM, spim_window_check, SPIM_KEEPS_SCALE},
    {{"percentile", GROUP, "The window's value at a percentile", "percentile:p=25:size=3",
      SPIM_KEYS(SPIM_KEY("p", "The percentile; a negative one counts down from 100", NULL,
                         SPIM_NUMBERS(-100, 100), .required = true),
                SPIM_WINDOW_KEYS)},
     rank, PERCENTILE, spim_window_check, SPIM_KEEPS_SCALE},
    {{"variance", GROUP, "The window's variance", "variance:size=5", WINDOW},
     moment, MOMENT_VARIANCE, spim_window_check, SPIM_COMPUTES},
    {{"std", GROUP, "The window's standard deviation", "std:size=5", WINDOW},
     moment, MOMENT_STD, spim_window_check, SPIM_COMPUTES},
    {{"opening", GROUP, "Removes bright structures that the window does not fit into",
      "opening:size=3", WINDOW},
     morphology, OPENING, spim_window_check, SPIM_KEEPS_SCALE},
    {{"closing", GROUP, "Fills dark structures that the window does not fit into",
      "closing:size=3", WINDOW},
     morphology, CLOSING, spim_window_check, SPIM_KEEPS_SCALE},
    {{"top-hat", GROUP, "The data less its opening, which subtracts the background",
      "top-hat:size=21", WINDOW},
     morphology, OPENING | HAT, spim_window_check},
    {{"bottom-hat", GROUP, "The closing less the data, which brings out dark structures",
      "bottom-hat:size=21", WINDOW},
     morphology, CLOSING | HAT, spim_window_check},
    {{0}}};
/* clang-format on */
