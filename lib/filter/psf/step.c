#include "filter/psf/step.h"

#include <stdlib.h>

#include "compute/context.h"

#define TELL(level, format, ...) \
    spim_log(&build->ctx->logger, level, "%s: " format, build->title, __VA_ARGS__)

spim_optics spim_step_optics(const spim_step *step)
{
    return (spim_optics){spim_step_number(step, "na"), spim_step_number(step, "wavelength"),
                         spim_step_number(step, "index"), spim_step_number(step, "sheet")};
}

/* The angle is 0 unless the stage moved at a slant to the planes. */
static spim_deskew scan_of(const spim_build *build)
{
    if (isnan(build->scan.angle) || build->source->info.shape.z == 1) return (spim_deskew){0};
    return build->scan.angle != 0 ? build->scan : spim_source_skew(build->source).deskew;
}

/* Of a scan's raw planes; or once they are deskewed, of voxels that are turned against the lens. */
static spim_affine grid_of(spim_deskew scan, spim_vec sides, bool is_deskewed)
{
    const spim_affine upright = spim_affine_scaling(sides);
    if (scan.angle == 0) return upright;
    const spim_affine raw = spim_deskew_map(&scan, sides, (int64_t[]){1, 1, 1});
    spim_affine world_from_lens = {{spim_vec_unit(raw.column[0]), spim_vec_unit(raw.column[1])}};
    world_from_lens.column[2] =
        spim_vec_cross(world_from_lens.column[0], world_from_lens.column[1]);
    spim_affine grid = spim_affine_between(&world_from_lens, is_deskewed ? &upright : &raw);
    grid.shift = (spim_vec){{0}};
    return grid;
}

static spim_vec sides_of(const spim_build *build)
{
    return (spim_vec){{build->sides[0], build->sides[1], build->sides[2]}};
}

static spim_affine grid_of_data(const spim_build *build)
{
    return grid_of(scan_of(build), sides_of(build), build->source->descent.is_deskewed);
}

static bool knows_sides(const spim_build *build, const spim_node *input)
{
    const spim_deskew scan = scan_of(build);
    const bool has_step = scan.angle != 0 && !(isnan(scan.step) && isnan(scan.spacing));
    return build->in_um[0] && (build->in_um[2] || has_step || input->size[2] == 1);
}

/* Makes a PSF of what a file holds. */
static spim_status clean(spim_build *build, const char *name, spim_psf *psf, spim_error *err)
{
    if (spim_psf_has_pedestal(psf)) {
        spim_psf image = *psf;
        int count;
        *psf = (spim_psf){0};
        const spim_status status = spim_psf_of_beads(&image, psf, &count, err);
        free(image.values);
        if (!status)
            TELL(SPIM_LOG_WARNING,
                 "'%s' has a camera's background, so the PSF is averaged from its %d bead%s", name,
                 count, count == 1 ? "" : "s");
        return status;
    }
    long long unusable = 0;
    for (int64_t i = 0; i < spim_psf_count(psf); i++) {
        unusable += !(psf->values[i] >= 0);
        psf->values[i] = fmaxf(psf->values[i], 0);
    }
    SPIM_TRY(spim_psf_finish(psf, 1e-9, err));
    if (unusable)
        TELL(SPIM_LOG_WARNING, "'%s' is negative, NaN or infinite in %lld voxel%s, taken as 0",
             name, unusable, unusable == 1 ? "" : "s");
    return SPIM_OK;
}

/* Whether its long axis runs through the planes more as a scan with this grid would show it, than
 * straight. */
static bool leans(const spim_psf *psf, const spim_affine *grid, int axis)
{
    const double slope = -grid->column[2].at[axis] / grid->column[axis].at[axis];
    return spim_psf_moment(psf, axis, 2) / slope > spim_psf_moment(psf, 2, 2) / 2;
}

typedef struct {
    const spim_psf *psf;
    spim_affine voxel_from_place;
} measured;

static double measured_at(const void *user, spim_vec place)
{
    const measured *self = user;
    return spim_psf_at(self->psf, spim_affine_point(&self->voxel_from_place, place));
}

static spim_status resample(spim_psf *psf, const spim_affine *from, const spim_affine *to,
                            spim_error *err)
{
    const spim_psf original = *psf;
    const spim_vec low = spim_psf_offset(psf, 0);
    measured self = {&original};
    if (!spim_affine_invert(from, &self.voxel_from_place))
        return spim_fail(err, SPIM_ERR_ARGUMENT, "its planes all lie in one");
    self.voxel_from_place.shift = spim_vec_scale(low, -1);
    const spim_bounds bounds = {low, self.voxel_from_place.shift};
    const spim_spread spread = {measured_at, &self,
                                spim_bounds_join_mapped(spim_bounds_empty(), from, bounds),
                                spim_vec_length(from->column[0])};
    *psf = (spim_psf){0};
    const spim_status status = spim_psf_sample(&spread, to, original.size[2] == 1, psf, err);
    free(original.values);
    return status;
}

/* One with the data's voxel size, or with none, is taken to have the data's grid. */
static spim_status fit_to_data(spim_build *build, const spim_node *input, const spim_source *file,
                               spim_psf *psf, spim_error *err)
{
    const spim_deskew scan = scan_of(build);
    const spim_affine to = grid_of_data(build);
    const bool is_raw_scan = scan.angle != 0 && !build->source->descent.is_deskewed;
    spim_vec sides = sides_of(build);
    bool differs = false;
    for (int axis = 0; axis < 3 && knows_sides(build, input); axis++) {
        const double side = file->info.voxel_size_um[axis];
        if (side > 0 && psf->size[axis] > 1 && input->size[axis] > 1) sides.at[axis] = side;
        differs |= fabs(sides.at[axis] / build->sides[axis] - 1) > 1e-3;
    }
    if (spim_source_is_calibrated(file) && !knows_sides(build, input))
        TELL(SPIM_LOG_NOTE, "'%s' states no voxel size, and is taken to have the PSF's",
             build->source->name);
    if (!differs && is_raw_scan && psf->size[2] > 1 && fabs(scan.angle) != 90 &&
        !leans(psf, &to, scan.axis))
        TELL(SPIM_LOG_WARNING,
             "'%s' is used as it is, though it does not lean as the stage scan does; if it was "
             "taken upright, give it its own voxel size",
             file->name);
    if (!differs) return SPIM_OK;

    spim_deskew own = spim_source_skew(file).deskew;
    if (own.angle == 0 && scan.angle != 0) {
        own = (spim_deskew){scan.angle, scan.axis, copysign(sides.at[2], scan.step), NAN};
        const spim_affine scanned = grid_of(own, sides, false);
        if (fabs(scan.angle) == 90 || !leans(psf, &scanned, scan.axis)) own.angle = 0;
    }
    TELL(SPIM_LOG_NOTE, "the PSF is resampled from %s voxels of %.4g x %.4g x %.4g µm",
         own.angle != 0 ? "skewed" : "upright", sides.at[0], sides.at[1], sides.at[2]);
    const spim_affine from = grid_of(own, sides, false);
    return resample(psf, &from, &to, err);
}

/* An uncropped bead, or a PSF with its peak in the corners, as Fourier transforms want it. */
static void check_centre(spim_build *build, const char *name, const spim_psf *psf)
{
    int64_t peak = 0;
    const int64_t centre = spim_psf_count(psf) / 2;
    for (int64_t i = 0; i < spim_psf_count(psf); i++)
        if (psf->values[i] > psf->values[peak]) peak = i;
    if (psf->values[centre] >= psf->values[peak] / 2) return;
    const spim_vec offset = spim_psf_offset(psf, peak);
    TELL(SPIM_LOG_WARNING,
         "the peak of '%s' lies %g, %g, %g voxels (x, y, z) from its middle, so the result is "
         "shifted; crop it about its peak",
         name, offset.at[0], offset.at[1], offset.at[2]);
}

static spim_status read_psf(spim_build *build, const spim_node *input, const spim_source *file,
                            int64_t channel, spim_psf *psf, spim_error *err)
{
    SPIM_TRY(spim_psf_read(file, channel, psf, (spim_progress){0}, err));
    SPIM_TRY(clean(build, file->name, psf, err));
    check_centre(build, file->name, psf);
    if (input->size[2] == 1 && psf->size[2] > 1) {
        TELL(SPIM_LOG_WARNING, "the data is one plane, so only the middle one of '%s' is used",
             file->name);
        SPIM_TRY(spim_psf_resize(psf, (int64_t[]){psf->size[0], psf->size[1], 1}, err));
        SPIM_TRY(spim_psf_finish(psf, 1e-9, err));
    }
    return fit_to_data(build, input, file, psf, err);
}

static spim_status compute_psf(spim_build *build, const spim_node *input, spim_psf *psf,
                               spim_error *err)
{
    if (!knows_sides(build, input))
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "a computed PSF needs the voxel size, which '%s' does not state; give "
                         "--voxel-size",
                         build->source->name);
    const spim_affine grid = grid_of_data(build);
    return spim_psf_compute(spim_step_optics(build->step), &grid, input->size[2] == 1, psf, err);
}

/* Takes `made`, and gives a copy that the step owns. */
static spim_psf keep(spim_build *build, const spim_node *input, spim_psf made)
{
    spim_psf kept = made;
    const size_t bytes = (size_t)spim_psf_count(&made) * sizeof(float);
    kept.values = spim_build_allocate(build, bytes);
    if (kept.values && made.values) memcpy(kept.values, made.values, bytes);
    free(made.values);
    for (int axis = 0; axis < 3 && kept.values; axis++)
        if (kept.size[axis] > input->size[axis] + 1)
            TELL(SPIM_LOG_NOTE,
                 "the PSF is larger than the volume along %c (%lld voxels against %lld), which is "
                 "mirrored to fill it",
                 'x' + axis, (long long)kept.size[axis], (long long)input->size[axis]);
    return kept;
}

const spim_psf *spim_build_psfs(spim_build *build, const spim_node *input, int64_t *count)
{
    const spim_source *file =
        spim_step_has(build->step, "psf") ? spim_build_operand(build, "psf") : NULL;
    const long long channels = build->source->info.shape.c;
    *count = file ? file->info.shape.c : 1;
    if (file && (file->info.shape.t > 1 || (*count != 1 && *count != channels)))
        spim_build_fail(build,
                        "key 'psf': '%s' has %lld time points and %lld channels; it needs one time "
                        "point, and one channel or the data's %lld",
                        file->name, (long long)file->info.shape.t, (long long)*count, channels);
    spim_psf *psfs = spim_build_allocate(build, (uint64_t)*count * sizeof *psfs);
    for (int64_t c = 0; c < *count && !build->status; c++) {
        spim_psf made = {0};
        build->status = file ? read_psf(build, input, file, c, &made, build->err)
                             : compute_psf(build, input, &made, build->err);
        if (build->status && file) spim_error_wrap(build->err, build->status, "'%s'", file->name);
        psfs[c] = keep(build, input, made);
    }
    return build->status ? NULL : psfs;
}
