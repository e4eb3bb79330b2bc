/* Richardson-Lucy deconvolution. Each tile takes all rounds by itself, with a halo so wide that
 * what lies beyond changes it no more than the transforms' rounding does. */
#include "compute/fft.h"
#include "filter/padding.h"
#include "filter/psf/step.h"
#include "kernels/fourier/richardson_lucy_job.h"

enum { ROUND_COST = 200 }; /* in visits, for each voxel of the transform */

typedef struct {
    const spim_psf *psfs;
    int64_t psf_count, halo[3];
    int rounds;
    bool accelerates;
    float background;
} deconvolution;

static spim_fft_array array_of(spim_tile tile)
{
    return (spim_fft_array){spim_tile_offset(tile, tile.box.start), tile.place.row,
                            tile.place.plane};
}

/* With rows as a transform needs them. */
static spim_tile floats_for(spim_run *run, spim_box box)
{
    spim_box wide = box;
    wide.stop[0] = box.start[0] + spim_round_up(spim_box_side(box, 0), SPIM_FFT_WIDTH);
    return spim_tile_create(run, wide, SPIM_DTYPE_FLOAT32);
}

static spim_status write_psf(void *user, spim_box box, spim_block voxels, spim_progress progress,
                             spim_error *err)
{
    (void)progress, (void)err;
    const spim_psf *psf = user;
    const int64_t *size = psf->size, *start = box.start;
    spim_block_clear(voxels, box, sizeof(float));
    for (int64_t z = start[2]; z < box.stop[2]; z++)
        for (int64_t y = start[1]; y < box.stop[1]; y++)
            memcpy(spim_block_row(voxels, y - start[1], z - start[2]),
                   psf->values + (z * size[1] + y) * size[0], (size_t)size[0] * sizeof(float));
    return SPIM_OK;
}

/* Plans a box's convolutions, and transforms the PSF. The caller drops the tile, which is the
 * plan's memory. */
static spim_tile begin(spim_run *run, const spim_psf *psf, spim_box box, spim_fft *fft)
{
    int64_t size[3], length[3], centre[3];
    for (int axis = 0; axis < 3; axis++) {
        size[axis] = spim_box_side(box, axis);
        centre[axis] = psf->size[axis] / 2;
        length[axis] = spim_fft_length(size[axis] + 2 * centre[axis]);
        if (length[axis] <= SPIM_FFT_LONGEST) continue;
        run->peak = UINT64_MAX;
        run->cost += 1e20 * (double)size[axis]; /* so that this axis is the one to be halved */
    }
    *fft = spim_fft_plan(run->device, size, psf->size, length);
    const spim_tile own =
        spim_tile_create_dense(run, (spim_box){.stop = {fft->bytes / 8, 1, 1}}, SPIM_DTYPE_FLOAT64);
    fft->memory = own.memory;
    fft->start = own.place.start;
    fft->watch = &run->watch;

    const spim_tile kernel =
        floats_for(run, (spim_box){.stop = {psf->size[0], psf->size[1], psf->size[2]}});
    spim_tile_write(run, kernel, NULL, write_psf, (void *)psf);
    if (spim_run_is_live(run))
        run->status = spim_fft_begin(fft, array_of(kernel), centre, &run->error);
    spim_tile_drop(run, kernel);
    return own;
}

static spim_status step(const spim_fft *fft, spim_fft_array guess, richardson_lucy_job job,
                        int which, spim_error *err)
{
    job.step = which;
    return spim_fft_real_pass(fft, "richardson_lucy.cl", "richardson_lucy", guess,
                              SPIM_STRUCT(richardson_lucy_job, &job), err);
}

static spim_status copy_flag(void *user, spim_box box, spim_block voxels, spim_progress progress,
                             spim_error *err)
{
    (void)box, (void)progress, (void)err;
    *(bool *)user = *(const uint8_t *)voxels.data;
    return SPIM_OK;
}

static spim_status fill_gaps(const spim_fft *fft, spim_fft_array guess, richardson_lucy_job job,
                             spim_error *err)
{
    SPIM_TRY(spim_fft_multiply(fft, FFT_CONVOLVE, 0, err));
    SPIM_TRY(step(fft, guess, job, STEP_MARK_KNOWN, err));
    SPIM_TRY(spim_fft_multiply(fft, FFT_CONVOLVE, 0, err));
    return step(fft, guess, job, STEP_FILL, err);
}

/* Makes the first guess. Only a tile with missing voxels pays for filling them. */
static void start(spim_run *run, const spim_fft *fft, spim_fft_array guess, richardson_lucy_job job)
{
    bool has_gaps = false;
    const spim_tile flag = spim_tile_of_table(run, &has_gaps, 1);
    job.has_gaps = flag.place.start;
    if (spim_run_is_live(run)) run->status = step(fft, guess, job, STEP_START, &run->error);
    spim_tile_read(run, flag, copy_flag, &has_gaps);
    if (has_gaps) SPIM_RUN_TRY(run, fill_gaps(fft, guess, job, &run->error));
    spim_tile_drop(run, flag);
}

/* The momentum follows Kim and Fessler's optimised gradient method. It gains more than that of
 * Biggs and Andrews, and unlike theirs takes no sums over the volume, so all tiles agree. */
static spim_status iterate(const spim_fft *fft, spim_fft_array guess, richardson_lucy_job job,
                           int rounds, spim_progress progress, spim_error *err)
{
    double pace = 1;
    for (int round = 0; round < rounds; round++) {
        const double next = (1 + sqrt(1 + 4 * pace * pace)) / 2;
        job.momentum = (float)((pace - 1) / next);
        job.overshoot = (float)(pace / next);
        pace = next;
        SPIM_TRY(spim_progress_report(progress, round / (double)rounds, err));
        SPIM_TRY(spim_fft_multiply(fft, FFT_CONVOLVE, 0, err));
        SPIM_TRY(step(fft, guess, job, STEP_DIVIDE, err));
        SPIM_TRY(spim_fft_multiply(fft, FFT_CORRELATE, 0, err));
        SPIM_TRY(step(fft, guess, job, round + 1 < rounds ? STEP_CORRECT : STEP_FINISH, err));
    }
    return SPIM_OK;
}

static spim_tile compute(spim_run *run, const spim_node *node, spim_box box)
{
    const deconvolution *self = node->state;
    const spim_box whole = spim_box_grown(box, self->halo, spim_node_box(node));
    const spim_tile input = spim_pull(run, node->input, whole);
    spim_tile data = floats_for(run, whole);
    data.box = whole;
    spim_tile_operate(run, (spim_operation){VOXEL_COPY}, input, (spim_tile){0}, data);
    spim_tile_drop(run, input);

    spim_fft fft;
    const spim_tile own =
        begin(run, &self->psfs[self->psf_count > 1 ? run->channel : 0], whole, &fft);
    spim_tile guess = floats_for(run, whole);
    const spim_tile estimate = self->accelerates ? floats_for(run, whole) : (spim_tile){0};
    const richardson_lucy_job job = {
        data.place.start - guess.place.start,
        self->accelerates ? estimate.place.start - guess.place.start : 0,
        .width = (cl_int)spim_box_side(whole, 0), .background = self->background};
    start(run, &fft, array_of(guess), job);
    const spim_progress progress =
        spim_run_spend(run, (double)spim_size_product(fft.length) * ROUND_COST * self->rounds);
    if (spim_run_is_live(run))
        run->status = iterate(&fft, array_of(guess), job, self->rounds, progress, &run->error);
    spim_tile_drop(run, estimate);
    spim_tile_drop(run, own);
    spim_tile_drop(run, data);
    guess.box = box;
    return guess;
}

/* A voxel's influence could spread by twice the PSF's radius in each round. But it fades fast:
 * this law was fitted to where it falls below 1e-5, for round, slanted and long-tailed PSFs. */
static int64_t halo_of(const deconvolution *self, const spim_psf *psf, int axis)
{
    const double rounds = self->rounds,
                 plain = rounds + (self->accelerates ? rounds * rounds / 4 : 0);
    const double faded = 8.5 * sqrt(spim_psf_moment(psf, axis, axis)) * pow(plain, 0.22);
    const int64_t each = psf->size[axis] / 2 * 2;
    return spim_clamp((int64_t)ceil(faded), each, each * self->rounds);
}

static spim_node *deconvolve(spim_build *build, spim_node *input)
{
    const spim_step *step = build->step;
    deconvolution self = {.rounds = (int)spim_step_number(step, "iterations"),
                          .accelerates = spim_step_number(step, "accelerate") != 0,
                          .background = (float)spim_step_number(step, "background")};
    self.psfs = spim_build_psfs(build, input, &self.psf_count);
    if (!self.psfs) return input;
    for (int64_t i = 0; i < 3 * self.psf_count; i++)
        self.halo[i % 3] =
            spim_max(self.halo[i % 3], halo_of(&self, &self.psfs[i / 3], (int)(i % 3)));
    memcpy(build->halo, self.halo, sizeof self.halo);
    input = spim_node_extended(build, input, self.halo, (spim_border){BORDER_REFLECT});
    return spim_node_add(build, input, (spim_node){compute, input, .dtype = SPIM_DTYPE_FLOAT32},
                         &self, sizeof self);
}

static spim_status check(const spim_step *step, spim_error *err)
{
    static const char *const optics[] = {"na", "wavelength", "index", "sheet"};
    for (int i = 0; i < SPIM_COUNT(optics); i++)
        SPIM_TRY(spim_step_either(step, "psf", optics[i], err));
    if (spim_step_has(step, "psf")) return SPIM_OK;
    if (!spim_step_has(step, "na") || !spim_step_has(step, "wavelength"))
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "it needs a PSF: psf=@FILE, or na= and wavelength= to compute one");
    return spim_optics_check(spim_step_optics(step), err);
}

/* clang-format off */
const spim_filter_row spim_deconvolving_filters[] = {
    {{"deconvolve", spim_restoring_group,
      "Richardson-Lucy deconvolution, with a measured or a computed PSF",
      "deconvolve:na=1.1:wavelength=0.52:sheet=2",
      SPIM_KEYS(
          SPIM_KEY("psf", "An image of the PSF, or of beads", NULL, SPIM_KEY_ARRAY),
          SPIM_KEY("na", "Or the objective's numerical aperture", NULL, SPIM_NUMBERS(0, 3)),
          SPIM_KEY("wavelength", "With na: of the emitted light, in µm", NULL,
                   SPIM_NUMBERS(0, 5000)),
          SPIM_KEY("index", "With na: the immersion's refractive index", "1.33", SPIM_NUMBERS(1, 3)),
          SPIM_KEY("sheet", "With na: the light sheet's thickness (FWHM) in µm; else even lighting",
                   NULL, SPIM_NUMBERS(0, 10000)),
          SPIM_KEY("iterations", "More give a sharper result, with more noise", "10",
                   SPIM_INTEGERS(1, 10000)),
          SPIM_KEY("background", "The camera's offset, which is taken off first", "0",
                   SPIM_NUMBERS(-1e30, 1e30)),
          SPIM_KEY("accelerate", "Whether the rounds gain momentum; 10 then do the work of 35",
                   "true", SPIM_CHOICES("false", "true")))},
     deconvolve, .check = check, .traits = SPIM_COMPUTES | SPIM_TAKES_TILES | SPIM_NEEDS_SCAN},
    {{0}}};
/* clang-format on */
