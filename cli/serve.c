/* spimray serve: hands over to the server, so that this program needs no web library. */
#include "hand_over.h"

static spim_status serve(const cli_arguments *arguments, spim_context *ctx, spim_error *err)
{
    (void)ctx;
    return cli_hand_over(arguments, "spimray-serve",
                         "install libcivetweb-dev, libturbojpeg0-dev and libcglm-dev, and build "
                         "again with -DSPIMRAY_BROWSER=ON",
                         err);
}

const cli_command cli_serve = {
    .name = "serve",
    .operands = "IN... [OPTION...]",
    .summary = "Show a volume in a browser, from a machine with no display",
    .example = "spimray serve /scratch/brain.ome.zarr --port 8765",
    .flags = {{"port", "N", "The port; 0 picks a free one. By default 8765, if that is free", 0},
              {"host", "ADDRESS", "Listen on this IPv4 address or name, instead of 127.0.0.1", 0},
              {"allow-host", "NAME", "Admit a name under which a proxy offers it; may be repeated",
               0},
              CLI_SCENE_FLAG},
    .uses_device = true,
    .run = serve,
};
