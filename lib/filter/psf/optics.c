/* The PSF of an ideal objective, by the scalar Debye integral, under a Gaussian sheet. */
#include <stdlib.h>

#include "filter/psf/psf.h"

enum { RADII = 384, DEPTHS = 96, RINGS = 160 };

spim_status spim_optics_check(spim_optics optics, spim_error *err)
{
    if (!(optics.wavelength >= 0.1 && optics.wavelength <= 5))
        return spim_fail(
            err, SPIM_ERR_ARGUMENT,
            "the wavelength is in µm, such as 0.52 for GFP's emission, and cannot be %g",
            optics.wavelength);
    if (!(optics.index >= 1 && optics.index <= 3))
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "the refractive index must lie from 1 to 3, and is %g", optics.index);
    if (!(optics.na >= 0.005 && optics.na < optics.index))
        return spim_fail(
            err, SPIM_ERR_ARGUMENT,
            "na must be at least 0.005 and below the immersion's refractive index, but "
            "na is %g and index is %g",
            optics.na, optics.index);
    if (optics.sheet < 0.01 || optics.sheet > 1e4)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "the sheet's thickness must lie from 0.01 to 10000 µm, and is %g",
                         optics.sheet);
    return SPIM_OK;
}

/* It is round, and the same above and below the focus. */
typedef struct {
    double radius, depth; /* of the table's last entries */
    float light[DEPTHS][RADII];
    double waves[DEPTHS][RINGS][2]; /* from each ring of the pupil, on the axis */
} table;

static void tabulate(table *self, spim_optics optics)
{
    const double k = 2 * SPIM_PI / optics.wavelength;
    for (int d = 0; d < DEPTHS; d++) {
        const double z = self->depth * d / (DEPTHS - 1);
        const double lighting = isnan(optics.sheet) ? 1 : exp2(-2 * pow(z / optics.sheet, 2));
        for (int ring = 0; ring < RINGS; ring++) {
            const double rho = (ring + 0.5) / RINGS;
            const double phase = k * z * sqrt(pow(optics.index, 2) - pow(optics.na * rho, 2));
            self->waves[d][ring][0] = lighting * rho * cos(phase);
            self->waves[d][ring][1] = lighting * rho * sin(phase);
        }
    }
    for (int r = 0; r < RADII; r++) {
        double bessel[RINGS];
        for (int ring = 0; ring < RINGS; ring++)
            bessel[ring] =
                j0(k * optics.na * self->radius * r / (RADII - 1) * (ring + 0.5) / RINGS);
        for (int d = 0; d < DEPTHS; d++) {
            double re = 0, im = 0;
            for (int ring = 0; ring < RINGS; ring++) {
                re += bessel[ring] * self->waves[d][ring][0];
                im += bessel[ring] * self->waves[d][ring][1];
            }
            self->light[d][r] = (float)(re * re + im * im);
        }
    }
}

static double look_up(const void *user, spim_vec place)
{
    const table *self = user;
    const double r = hypot(place.at[0], place.at[1]) / self->radius * (RADII - 1),
                 d = fabs(place.at[2]) / self->depth * (DEPTHS - 1);
    if (r >= RADII - 1 || d >= DEPTHS - 1) return 0;
    const int column = (int)r, row = (int)d;
    const float *near = &self->light[row][column], *far = &self->light[row + 1][column];
    const double across = r - column, down = d - row;
    return (1 - down) * (near[0] + across * (near[1] - near[0])) +
           down * (far[0] + across * (far[1] - far[0]));
}

spim_status spim_psf_compute(spim_optics optics, const spim_affine *grid, bool is_plane,
                             spim_psf *psf, spim_error *err)
{
    SPIM_TRY(spim_optics_check(optics, err));
    table *self = malloc(sizeof *self);
    if (!self) return spim_fail_memory(err, "a PSF");
    /* Three dark rings, and the cone of light as far as the third dark place on the axis. */
    const double axial = sqrt(pow(optics.index, 2) - pow(optics.na, 2));
    const double width = optics.wavelength / optics.na;
    self->depth = fmin(3 * optics.wavelength / (optics.index - axial), 1.6 * optics.sheet);
    self->radius = 1.62 * width + self->depth * fmin(optics.na / axial, 1);
    tabulate(self, optics);
    const spim_vec reach = {{self->radius, self->radius, self->depth}};
    const spim_spread spread = {look_up, self, {spim_vec_scale(reach, -1), reach}, width / 8};
    const spim_status status = spim_psf_sample(&spread, grid, is_plane, psf, err);
    free(self);
    return status;
}
