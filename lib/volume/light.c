#include "volume/light.h"

#include <stdlib.h>

#include "os/system.h"
#include "os/thread.h"
#include "source/boxes.h"

enum { MOST_CELLS = 1 << 18, LEAST_CELLS = 4096, VOXELS_OF_A_CELL = 4, TABLE = 1024 };

/* Matter further off than this share of the box's side hardly keeps the ambient light away. */
#define AMBIENT_REACH 0.12
/* Tissue scatters light on, so that it gets further in than the eye sees. */
#define SHADOW_DENSITY 0.6

static int64_t most_cells(const spim_render_desc *desc, int channel)
{
    const spim_box box = desc->instances[desc->channels[channel].first].region.box;
    return spim_clamp((int64_t)spim_box_voxels(box) / VOXELS_OF_A_CELL, LEAST_CELLS, MOST_CELLS);
}

uint64_t spim_light_bytes(const spim_render_desc *desc, int channel)
{
    return 2 * (uint64_t)most_cells(desc, channel);
}

void spim_light_clear(spim_light *light)
{
    free(light->thickness);
    free(light->passed);
    free(light->cells);
    *light = (spim_light){0};
}

/* ---- The matter in each cell ---- */

typedef struct {
    spim_light *light;
    const spim_matter *matter;
    const spim_lattice *lattice; /* the lead's; all have its size */
    int64_t group[3];            /* points of a cell */
    spim_half_space cuts[SPIM_MAX_CUTS];
    float tables[SPIM_MAX_MATES][TABLE + 1]; /* from a place in the window to a thickness */
} filling;

static spim_status lay_out(filling *self, spim_error *err)
{
    spim_light *light = self->light;
    const spim_matter *matter = self->matter;
    const spim_vec sides = spim_affine_sides(&matter->world_from_lattice);
    const uint64_t most = (uint64_t)most_cells(matter->desc, matter->lead->mates[0]);
    spim_light_clear(light);
    double side = fmin(fmin(sides.at[0], sides.at[1]), sides.at[2]);
    do {
        for (int axis = 0; axis < 3; axis++) {
            const int64_t points = self->lattice->size[axis];
            self->group[axis] =
                (int64_t)fmin(fmax(round(side / sides.at[axis]), 1), (double)points);
            light->size[axis] = spim_ceil_div(points, self->group[axis]) + 2;
        }
        side *= 1.05;
    } while (spim_size_product(light->size) > most);

    spim_affine lattice_from_cell = {0};
    for (int axis = 0; axis < 3; axis++) {
        lattice_from_cell.column[axis].at[axis] = (double)self->group[axis];
        lattice_from_cell.shift.at[axis] = -0.5 * (double)(self->group[axis] + 1);
    }
    light->world_from_cell = spim_affine_compose(&matter->world_from_lattice, &lattice_from_cell);
    const spim_vec cell = spim_affine_sides(&light->world_from_cell);
    light->cell_side = cbrt(cell.at[0] * cell.at[1] * cell.at[2]);
    const size_t count = (size_t)spim_size_product(light->size);
    light->thickness = calloc(count, sizeof(float));
    light->passed = malloc(count * sizeof(float));
    light->cells = malloc(count * sizeof *light->cells);
    return light->thickness && light->passed && light->cells ? SPIM_OK
                                                             : spim_fail_memory(err, "the light");
}

static void tabulate(filling *self, int mate)
{
    const spim_render_desc *desc = self->matter->desc;
    const int channel = self->matter->lead->mates[mate];
    const spim_channel_desc *own = &desc->channels[channel];
    const double density = SHADOW_DENSITY * spim_density_shown(desc, channel) *
                           self->light->cell_side / spim_bounds_longest_side(desc->world.whole);
    for (int i = 0; i <= TABLE; i++) {
        const double n = own->gamma == 1 ? (double)i / TABLE : pow((double)i / TABLE, own->gamma);
        self->tables[mate][i] = (float)fmin(density * spim_opacity_at(&own->curve, n), 1e3);
    }
}

SPIM_WIDE_LOOP static void add_thickness(const float *restrict values, const double window[2],
                                         const float *restrict table, float *restrict sums,
                                         int64_t count)
{
    const float low = (float)(window[0] / 2), scale = (float)(2 * TABLE / (window[1] - window[0]));
    for (int64_t x = 0; x < count; x++) {
        const float place = (0.5F * values[x] - low) * scale;
        const float found = table[(int)(place > 0 ? (place < TABLE ? place : TABLE) : 0)];
        sums[x] += isnan(place) ? 0 : found;
    }
}

/* Fades the points of a row out across a cut, which a sharp end would turn into a staircase. */
SPIM_WIDE_LOOP static void fade_out(spim_half_space cut, int64_t y, int64_t z, float *shares,
                                    int count)
{
    const double *normal = cut.normal.at;
    const double width = 2 * (fabs(normal[0]) + fabs(normal[1]) + fabs(normal[2]));
    const float first =
                    (float)((cut.offset - normal[1] * (double)y - normal[2] * (double)z) / width),
                rate = (float)(normal[0] / width);
    for (int x = 0; x < count; x++) {
        const float left = 0.5F + first - rate * (float)x;
        shares[x] *= left > 0 ? (left < 1 ? left : 1) : 0;
    }
}

/* Adds what each point of a row would stop of the light, if its cell were all like it. */
static void add_row(const filling *self, int64_t y, int64_t z, float *sums, float *stopped)
{
    const int64_t *size = self->lattice->size;
    const spim_channel_desc *lead = self->matter->lead;
    memset(sums, 0, (size_t)size[0] * sizeof *sums);
    for (int i = 0; i < lead->mate_count; i++)
        add_thickness(self->matter->lattices[lead->mates[i]].values + (z * size[1] + y) * size[0],
                      self->matter->windows[lead->mates[i]], self->tables[i], sums, size[0]);
    for (int64_t x = 0; x < size[0]; x++) sums[x] /= 1 + sums[x];
    for (int i = 0; i < self->matter->desc->camera.cut_count; i++)
        fade_out(self->cuts[i], y, z, sums, (int)size[0]);
    for (int64_t x = 0; x < size[0]; x++) stopped[x] += sums[x];
}

/* A cell that is half full stops half the light, however dense that half is. */
static spim_status fill_layer(void *user, int64_t layer, void *scratch, spim_error *err)
{
    (void)err;
    const filling *self = user;
    const int64_t *size = self->lattice->size, *group = self->group, *cells = self->light->size;
    float *sums = scratch, *stopped = sums + size[0];
    const float per_point = 1 / (float)spim_size_product(group);
    for (int64_t row = 0; row < cells[1] - 2; row++) {
        memset(stopped, 0, (size_t)(size[0] + group[0]) * sizeof *stopped);
        for (int64_t z = layer * group[2]; z < spim_min((layer + 1) * group[2], size[2]); z++)
            for (int64_t y = row * group[1]; y < spim_min((row + 1) * group[1], size[1]); y++)
                add_row(self, y, z, sums, stopped);
        float *into = self->light->thickness + ((layer + 1) * cells[1] + row + 1) * cells[0] + 1;
        for (int64_t x = 0; x < cells[0] - 2; x++) {
            float mean = 0;
            for (int64_t i = 0; i < group[0]; i++) mean += stopped[x * group[0] + i] * per_point;
            into[x] = mean / (1.0001F - mean);
        }
    }
    return SPIM_OK;
}

static spim_status fill(spim_light *light, const spim_matter *matter, spim_error *err)
{
    filling self = {light, matter, &matter->lattices[matter->lead->mates[0]]};
    SPIM_TRY(lay_out(&self, err));
    const spim_camera *camera = &matter->desc->camera;
    for (int i = 0; i < camera->cut_count; i++)
        self.cuts[i] = spim_half_space_before(&matter->world_from_lattice, camera->cuts[i]);
    for (int i = 0; i < matter->lead->mate_count; i++) tabulate(&self, i);
    const spim_loop layers = {
        light->size[2] - 2, 3 * (uint64_t)self.lattice->size[0] * sizeof(float), fill_layer, &self};
    return spim_loop_run(&layers, (spim_progress){0}, err);
}

/* ---- Light through the cells ---- */

typedef struct {
    float from[3]; /* the share of a cell's light that comes from its neighbour along each axis */
    float length;  /* of its way through the cell, in cell_side */
    float renewed; /* the share that is made whole again */
} flow;

/* All that does not wait for the neighbour along x, in a form that vectorises. */
SPIM_WIDE_LOOP static void prepare_row(flow way, const float *restrict thickness,
                                       const float *restrict beside, const float *restrict above,
                                       float *restrict row, float *restrict carried, int64_t count)
{
    for (int64_t x = 0; x < count; x++) {
        const float passes = 1 / (1 + way.length * thickness[x]);
        row[x] = passes * (way.renewed + way.from[1] * beside[x] + way.from[2] * above[x]) + 1e-9F;
        carried[x] = passes * way.from[0];
    }
}

/* Fills `passed` for light from a direction. Each cell takes its light from the three neighbours on
 * that side. That blurs shadows with distance, and changes smoothly with the direction. */
static void sweep(spim_light *light, spim_vec towards, double reach, float *carried)
{
    spim_affine cell_from_world;
    spim_affine_invert(&light->world_from_cell, &cell_from_world);
    const spim_vec rates = spim_affine_direction(&cell_from_world, spim_vec_unit(towards));
    const double length = 1 / (fabs(rates.at[0]) + fabs(rates.at[1]) + fabs(rates.at[2]));
    flow way = {.length = (float)(length / light->cell_side),
                .renewed = (float)-expm1(-length / reach)};
    for (int axis = 0; axis < 3; axis++)
        way.from[axis] = (float)(fabs(rates.at[axis]) * length) * (1 - way.renewed);

    const int64_t *size = light->size, plane = size[0] * size[1];
    const int64_t on[3] = {rates.at[0] > 0 ? -1 : 1, rates.at[1] > 0 ? -size[0] : size[0],
                           rates.at[2] > 0 ? -plane : plane};
    for (int64_t z = 0; z < size[2]; z++)
        for (int64_t y = 0; y < size[1]; y++) {
            const int64_t at = (on[2] < 0 ? size[2] - 1 - z : z) * plane +
                               (on[1] < 0 ? size[1] - 1 - y : y) * size[0];
            float *row = light->passed + at, last = 1;
            for (int64_t x = 0; x < size[0] && !(y && z); x++) row[x] = 1;
            if (!y || !z) continue;
            prepare_row(way, light->thickness + at, row - on[1], row - on[2], row, carried,
                        size[0]);
            for (int64_t x = on[0] < 0 ? size[0] - 1 : 0, left = size[0]; left--; x += on[0])
                row[x] = last = row[x] + carried[x] * last;
        }
}

SPIM_WIDE_LOOP static void store(const float *restrict shares, float gain,
                                 uint8_t (*restrict cells)[2], int which, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const float level = shares[i] * gain * 255 + 0.5F;
        cells[i][which] = (uint8_t)(int)(level < 255 ? level : 255);
    }
}

/* From the eight corners of the world. An open surface sees half of them, and a little more. */
static spim_status gather_ambient(spim_light *light, double side, float *carried, spim_error *err)
{
    const size_t count = (size_t)spim_size_product(light->size);
    float *sums = calloc(count, sizeof *sums);
    if (!sums) return spim_fail_memory(err, "the light");
    for (int corner = 0; corner < 8; corner++) {
        sweep(light, spim_bounds_corner((spim_bounds){{{-1, -1, -1}}, {{1, 1, 1}}}, corner),
              AMBIENT_REACH * side, carried);
        for (size_t i = 0; i < count; i++) sums[i] += light->passed[i];
    }
    store(sums, 1.0F / 6, light->cells, 1, count);
    free(sums);
    return SPIM_OK;
}

static uint64_t key_of(const spim_matter *matter)
{
    const spim_render_desc *desc = matter->desc;
    const spim_camera *camera = &desc->camera;
    uint64_t key = spim_hash(0, &matter->world_from_lattice, sizeof matter->world_from_lattice);
    for (int i = 0; i < matter->lead->mate_count; i++) {
        const int c = matter->lead->mates[i];
        key = spim_hash(key, &matter->lattices[c].key, sizeof key);
        key = spim_opacity_hash(key, desc, c, matter->windows[c]);
    }
    /* A cut that leaves all, as the eye's plane mostly does, need not count when it moves. */
    for (int i = 0; i < camera->cut_count; i++)
        for (int corner = 0; corner < 8; corner++)
            if (spim_vec_dot(camera->cuts[i].normal,
                             spim_bounds_corner(desc->world.cropped, corner)) >
                camera->cuts[i].offset)
                key = spim_hash(key, &camera->cuts[i], sizeof *camera->cuts);
    return key;
}

spim_status spim_light_update(spim_light *light, const spim_matter *matter, spim_vec key,
                              spim_error *err)
{
    const uint64_t matter_key = key_of(matter), whole_key = spim_hash(matter_key, &key, sizeof key);
    if (light->key == whole_key) return SPIM_OK;
    const bool is_new = light->matter_key != matter_key;
    if (is_new) SPIM_TRY(fill(light, matter, err));
    float *carried = malloc((size_t)light->size[0] * sizeof *carried);
    spim_status status = carried ? SPIM_OK : spim_fail_memory(err, "the light");
    if (is_new && !status)
        status = gather_ambient(light, spim_bounds_longest_side(matter->desc->world.cropped),
                                carried, err);
    if (!status) {
        sweep(light, key, INFINITY, carried);
        store(light->passed, 1.05F, light->cells, 0, (size_t)spim_size_product(light->size));
        light->matter_key = matter_key;
        light->key = whole_key;
    }
    free(carried);
    return status;
}
