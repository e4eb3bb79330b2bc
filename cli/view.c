/* spimray view: hands over to the viewer, so that this program needs no display library. */
#include "hand_over.h"

static spim_status view(const cli_arguments *arguments, spim_context *ctx, spim_error *err)
{
    (void)ctx;
    return cli_hand_over(arguments, "spimray-view",
                         "build with -DSPIMRAY_VIEWER=ON, or use 'spimray render'", err);
}

const cli_command cli_view = {
    .name = "view",
    .operands = "[IN...] [OPTION...]",
    .summary = "Open a volume in a window",
    .example = "spimray view stack.tif --save-scene view.json",
    .flags = {CLI_SCENE_FLAG,
              {"save-scene", "OUT.json", "Write the scene on show when the viewer ends", 0},
              {"ui-scale", "FACTOR",
               "The size of the panels and their type; the display's by default", 0}},
    .uses_device = true,
    .input_optional = true,
    .run = view,
};
