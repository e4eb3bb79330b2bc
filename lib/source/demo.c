/* A made-up fruit fly embryo at the onset of gastrulation: a shell of nuclei in one channel, and
 * the seven stripes of a pair-rule gene in the other. Over time the head fold deepens and the
 * stripes lean backwards. Lengths are in micrometres, and x runs from head to tail. */
#include "source/demo.h"

#include <stdlib.h>

enum { TIMES = 5, CHANNELS = 2, SHELL_NUCLEI = 4200, POLE_CELLS = 24, YOLK_NUCLEI = 50 };
enum { NUCLEI = SHELL_NUCLEI + POLE_CELLS + YOLK_NUCLEI, CAMERA_OFFSET = 100 };

static const double voxel_um[3] = {0.7, 0.7, 1.6};
static const int64_t shape[3] = {768, 352, 144};
static const double half_length = 244, girth = 102;
static const double edge_um = 0.38; /* the blur of a nucleus's outline */

typedef struct {
    spim_vec centre, axis; /* `axis` is the unit vector along which it is longest */
    double radius, length;
    double brightness[CHANNELS];
} nucleus;

typedef struct {
    nucleus nuclei[TIMES][NUCLEI];
} embryo;

static uint32_t scramble(uint32_t bits)
{
    bits = (bits ^ bits >> 16) * 0x45D9F3BU;
    bits = (bits ^ bits >> 16) * 0x45D9F3BU;
    return bits ^ bits >> 16;
}

/* A fixed number from -1 to 1 for each trait of each nucleus. */
static double chance(int index, int trait)
{
    return scramble((uint32_t)(index * 16 + trait + 1)) / (double)INT32_MAX - 1;
}

static double bell(double x, double width)
{
    return exp(-0.5 * x * x / (width * width));
}

/* `along` runs from -1 at the head to 1 at the tail. */
static double radius_at(double along)
{
    return girth * pow(fmax(1 - along * along, 0), 0.44) * (1 + 0.07 * along);
}

/* `around` is 0 on the belly, which bulges more than the back. */
static spim_vec on_shell(double along, double around, double age)
{
    double fold = bell(along + 0.42 + 0.07 * cos(around), 0.03);
    double radius = radius_at(along) * (1 - (0.04 + 0.2 * age) * fold);
    return (spim_vec){{half_length * along, radius * cos(around) + 12 * (0.75 - along * along),
                       radius * sin(around)}};
}

static double stripes_at(double along, double around)
{
    double phase = (along + 0.3 + 0.05 * along * cos(around)) / 0.158;
    double stripe = fmin(fmax(round(phase), 0), 6);
    return 1 / (1 + exp((fabs(phase - stripe) - 0.23) / 0.035));
}

static nucleus shell_nucleus(int index, double along, double age)
{
    const double golden_angle = SPIM_PI * (3 - sqrt(5));
    double around = index * golden_angle + 1.3 * chance(index, 0) / fmax(radius_at(along), 10);
    along += 0.005 * chance(index, 1) * (1 - along * along);
    double level = 1 + 0.2 * chance(index, 2), stripe = stripes_at(along, around);
    nucleus cell = {.radius = 2.3 + 0.25 * chance(index, 3),
                    .length = 3.8 + 1.2 * age,
                    .brightness = {1700 * level * (1 - 0.8 * stripe), 2600 * level * stripe}};

    along += 0.14 * age * cos(around) * (1 - along * along) * (1 + along) / 2;
    cell.centre = on_shell(along, around, age);
    cell.axis =
        spim_vec_unit((spim_vec){{along * girth * girth / half_length,
                                  radius_at(along) * cos(around), radius_at(along) * sin(around)}});
    return cell;
}

/* Lays the nuclei on a spiral, each with an equal share of the surface. */
static void place_shell(nucleus *nuclei, double age)
{
    enum { RINGS = 4096 };
    double area[RINGS + 1] = {0};
    for (int i = 0; i < RINGS; i++) {
        double from = radius_at(2.0 * i / RINGS - 1), to = radius_at(2.0 * (i + 1) / RINGS - 1);
        area[i + 1] = area[i] + (from + to) * hypot(2 * half_length / RINGS, to - from);
    }
    for (int index = 0, ring = 0; index < SHELL_NUCLEI; index++) {
        while (area[ring + 1] < area[RINGS] * (index + 0.5) / SHELL_NUCLEI) ring++;
        nuclei[index] = shell_nucleus(index, 2 * (ring + 0.5) / RINGS - 1, age);
    }
}

static nucleus round_nucleus(spim_vec centre, double radius, double brightness)
{
    return (nucleus){centre, {{1, 0, 0}}, radius, radius, {brightness, 0}};
}

static void place_nuclei(nucleus *nuclei, double age)
{
    place_shell(nuclei, age);
    for (int i = 0; i < POLE_CELLS; i++) {
        double reach = 5.2 * sqrt(i + 0.5), turn = 2.4 * i;
        spim_vec centre = {{half_length + 12 - 0.011 * reach * reach - 6 * age,
                            reach * cos(turn) - 3 - 16 * age, reach * sin(turn)}};
        nuclei[SHELL_NUCLEI + i] = round_nucleus(centre, 3.5, 2300 + 300 * chance(i, 4));
    }
    for (int i = 0; i < YOLK_NUCLEI; i++) {
        spim_vec centre = {{170 * chance(i, 5), 42 * chance(i, 6) + 6, 42 * chance(i, 7)}};
        nuclei[NUCLEI - 1 - i] = round_nucleus(centre, 3.2, 700);
    }
}

static double position(int64_t index, int axis)
{
    return ((double)index + 0.5 - (double)shape[axis] / 2) * voxel_um[axis];
}

/* Light is lost on its way out through the tissue, so the far side is dimmer. */
static double light_from(double z)
{
    return 0.2 + 0.8 / (1 + exp((z / girth - 0.3) / 0.2));
}

/* The camera's offset and noise, and the yolk's faint glow. */
static void paint_background(spim_region region, spim_block into)
{
    spim_box box = region.box;
    for (int64_t z = box.start[2]; z < box.stop[2]; z++)
        for (int64_t y = box.start[1]; y < box.stop[1]; y++) {
            uint16_t *row = (uint16_t *)spim_block_row(into, y - box.start[1], z - box.start[2]);
            double off_axis = hypot(position(y, 1) - 6, position(z, 2)) / (0.92 * girth);
            float room = (float)(1 - off_axis * off_axis);
            float glow = region.channel ? 0 : (float)(150 * light_from(position(z, 2)));
            uint32_t seed = scramble(
                (uint32_t)(((region.time * CHANNELS + region.channel) * shape[2] + z) * shape[1] +
                           y));
            for (int64_t x = box.start[0]; x < box.stop[0]; x++) {
                float along = (float)(position(x, 0) * (1 / half_length));
                float inside = room - along * along;
                uint32_t noise = scramble(seed + (uint32_t)x);
                row[x - box.start[0]] =
                    (uint16_t)(CAMERA_OFFSET - 7 + (noise & 7) + (noise >> 8 & 7) +
                               (uint32_t)(inside > 0 ? glow * inside : 0));
            }
        }
}

static void paint_nucleus(const nucleus *cell, spim_region region, spim_block into)
{
    const int64_t *start = region.box.start;
    spim_box reach;
    for (int axis = 0; axis < 3; axis++) {
        double middle = (cell->centre.at[axis] - position(0, axis)) / voxel_um[axis];
        double half = (cell->length + 8 * edge_um) / voxel_um[axis];
        reach.start[axis] = spim_max((int64_t)ceil(middle - half), start[axis]);
        reach.stop[axis] = spim_min((int64_t)ceil(middle + half), region.box.stop[axis]);
        if (reach.start[axis] >= reach.stop[axis]) return;
    }
    double peak = cell->brightness[region.channel] * light_from(cell->centre.at[2]);
    double squeeze = 1 - pow(cell->radius / cell->length, 2);
    double farthest = pow(cell->radius + 6 * edge_um, 2);
    for (int64_t z = reach.start[2]; z < reach.stop[2]; z++)
        for (int64_t y = reach.start[1]; y < reach.stop[1]; y++) {
            uint16_t *row = (uint16_t *)spim_block_row(into, y - start[1], z - start[2]);
            for (int64_t x = reach.start[0]; x < reach.stop[0]; x++) {
                spim_vec offset = spim_vec_sub(
                    (spim_vec){{position(x, 0), position(y, 1), position(z, 2)}}, cell->centre);
                double lengthwise = spim_vec_dot(offset, cell->axis);
                double squared = spim_vec_dot(offset, offset) - squeeze * lengthwise * lengthwise;
                if (squared < farthest)
                    row[x - start[0]] +=
                        (uint16_t)(peak / (1 + exp((sqrt(squared) - cell->radius) / edge_um)));
            }
        }
}

static spim_status read_demo(const spim_source *source, spim_region region, spim_block into,
                             spim_error *err)
{
    (void)err;
    const nucleus *nuclei = ((const embryo *)source->state)->nuclei[region.time];
    paint_background(region, into);
    for (int i = 0; i < NUCLEI; i++)
        if (nuclei[i].brightness[region.channel] >= 1) paint_nucleus(&nuclei[i], region, into);
    return SPIM_OK;
}

spim_status spim_demo_open(spim_source **out, spim_error *err)
{
    static const spim_source_ops ops = {read_demo, free};
    *out = NULL;
    embryo *specimen = malloc(sizeof *specimen);
    if (!specimen) return spim_fail_memory(err, "the demo specimen");
    for (int t = 0; t < TIMES; t++) place_nuclei(specimen->nuclei[t], t / (TIMES - 1.0));

    spim_source_info info = {.name = SPIM_DEMO_PATH,
                             .format = "demo",
                             .shape = {TIMES, CHANNELS, shape[2], shape[1], shape[0]},
                             .dtype = SPIM_DTYPE_UINT16,
                             .voxel_size_um = {voxel_um[0], voxel_um[1], voxel_um[2]},
                             .time_interval_s = 90};
    SPIM_TRY(spim_source_create(info, &ops, specimen, out, err));
    (*out)->chunk[1] = 32;
    (*out)->chunk[2] = 8;
    spim_source_set_name(*out, 0, "nuclei");
    spim_source_set_color(*out, 0, 0x1E90FF);
    spim_source_set_name(*out, 1, "stripes");
    spim_source_set_color(*out, 1, 0xFF8C1A);
    return SPIM_OK;
}
