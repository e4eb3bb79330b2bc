/* Janelia's lattice light sheet notes its scan in a NAME_Settings.txt beside the stacks. */
#include <stdlib.h>

#include "formats/folder/schemes.h"
#include "os/path.h"

#define ORCA_PIXEL_UM 6.5
#define INTERVALS " Offset, Interval (um), # of Pixels for Excitation"

/* A folder may hold several runs, and the settings that start most like the stack are its own. */
static spim_status load(const spim_sidecar_query *query, char **text, spim_error *err)
{
    const char *stack = spim_path_name(query->path), *best = NULL;
    char *folder = spim_path_folder(query->path);
    spim_names names = {0};
    spim_status status =
        folder ? spim_names_in_folder(&names, folder, err) : spim_fail_memory(err, "a path");
    size_t longest = 0;
    for (int64_t i = 0; i < names.count; i++) {
        if (!spim_path_ends_with(names.items[i], "Settings.txt")) continue;
        size_t alike = 0;
        while (stack[alike] && stack[alike] == names.items[i][alike]) alike++;
        if (best && alike <= longest) continue;
        best = names.items[i];
        longest = alike;
    }
    *text = NULL;
    char *path = best ? spim_path_beside(query->path, best) : NULL;
    if (!status && best) status = spim_sidecar_load(query->request, path, text, err);
    free(path);
    free(folder);
    spim_names_clear(&names);
    return status;
}

/* The line goes on with " (0) :", the offset and the interval. 0 without one. */
static double interval_of(const char *text, const char *line)
{
    const double interval = spim_sidecar_number(strcasestr(text, line), ":", 1);
    return isnan(interval) ? 0 : interval;
}

/* NaN unless the camera is an ORCA, whose models are C11440 and the like. */
static double pixel_of(const char *text)
{
    const spim_phrase model = spim_sidecar_line(text, "\nModel :");
    if (*model.text && !spim_starts_with(model.text, "C1")) return NAN;
    return ORCA_PIXEL_UM * fmax(spim_sidecar_number(text, "\nBinning :", 0), 1) /
           spim_sidecar_number(text, "\nMagnification =", 0);
}

spim_status spim_lattice_sidecar(const spim_sidecar_query *query, spim_sidecar *sidecar,
                                 spim_error *err)
{
    char *text;
    SPIM_TRY(load(query, &text, err));
    if (!text) return SPIM_OK;
    const spim_phrase motion = spim_sidecar_line(text, "Z motion :");
    /* A MOSAIC's "Z galvo & DO XZ stage" moves the objective. */
    const bool by_piezo = strcasestr(motion.text, "sample piezo"),
               by_objective = strcasestr(motion.text, "XZ stage"),
               is_skewed = by_piezo || (strcasestr(motion.text, "stage") && !by_objective);
    double step = by_piezo ? interval_of(text, "S PZT" INTERVALS) : 0;
    if (step == 0 && is_skewed) step = interval_of(text, "X Stage" INTERVALS);
    if (!is_skewed)
        step = interval_of(text, by_objective ? "XZ stage" INTERVALS : "Z PZT" INTERVALS);
    const double pixel = pixel_of(text),
                 angle = spim_sidecar_number(text, "stage and bessel beam (deg)", 0);
    free(text);
    sidecar->voxel_size_um = (spim_vec){{pixel, pixel, fabs(step)}};
    /* A negative angle is the sheet that leans the other way, over the same cover glass. */
    const spim_deskew scan = {angle < 0 ? 180 + angle : angle, 0, step < 0 ? step : NAN, NAN};
    if (is_skewed && step != 0 && pixel > 0 && isfinite(pixel) && !spim_deskew_check(&scan, NULL))
        sidecar->skew.deskew = scan;
    else if (is_skewed)
        spim_log(query->request->logger, SPIM_LOG_WARNING,
                 "'%s' is a stage scan, but its settings lack the angle, the step or a known "
                 "camera's pixel size; give --voxel-size and --deskew",
                 query->request->path);
    return SPIM_OK;
}
