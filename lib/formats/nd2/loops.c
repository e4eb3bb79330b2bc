/* The loops of an ND2 experiment, which say what each frame is. */
#include "formats/nd2/nd2.h"

enum { TIME = 1, POSITIONS, DEPTH = 4, SPECTRUM = 6, PHASES = 8 };

/* Version 2 wraps them once more. */
static const json_t *parameters_of(const json_t *loop)
{
    const json_t *all = json_object_get(loop, "uLoopPars");
    return json_object_size(all) == 1 && json_is_object(spim_nd2_first(all)) &&
                   !json_object_get(all, "Points") && !json_object_get(all, "pPeriod")
               ? spim_nd2_first(all)
               : all;
}

/* Goes through the items of a list that its flags, an array or an object, do not switch off. */
typedef struct {
    const json_t *list, *flags;
    void *item, *flag;
    size_t index;
} walk;

static walk walk_through(const json_t *list, const json_t *flags)
{
    return (walk){list, flags, json_object_iter((json_t *)list), json_object_iter((json_t *)flags)};
}

static const json_t *next_valid(walk *self)
{
    while (self->item) {
        const json_t *item = json_object_iter_value(self->item),
                     *flag = self->flag ? json_object_iter_value(self->flag)
                                        : json_array_get(self->flags, self->index++);
        self->item = json_object_iter_next((json_t *)self->list, self->item);
        self->flag = json_object_iter_next((json_t *)self->flags, self->flag);
        if (!flag || json_number_value(flag) != 0) return item;
    }
    return NULL;
}

/* Old files have a list for each coordinate in place of one of points. */
static walk positions_of(const json_t *loop, const char *coordinate)
{
    const json_t *points = json_object_get(parameters_of(loop), "Points");
    return walk_through(points ? points : json_object_get(parameters_of(loop), coordinate),
                        json_object_get(loop, "pItemValid"));
}

static int64_t length_of(const json_t *loop)
{
    const json_t *own = parameters_of(loop);
    const int64_t type = spim_nd2_count(loop, "eType");
    walk items = type == PHASES ? walk_through(json_object_get(own, "pPeriod"),
                                               json_object_get(own, "pPeriodValid"))
                                : positions_of(loop, "dPosX");
    if (!items.item) return spim_nd2_count(own, "uiCount");
    int64_t length = 0;
    for (const json_t *item; (item = next_valid(&items));)
        length += type == PHASES ? spim_nd2_count(item, "uiCount") : 1;
    return spim_min(length, INT32_MAX);
}

/* Positions or phases may each have an inner loop of their own; frames count through the longest.
 */
static const json_t *inner_of(const json_t *loop)
{
    const json_t *all = json_object_get(loop, "ppNextLevelEx"), *longest = NULL;
    if (!json_object_size(all))
        all = json_object_get(spim_nd2_first(json_object_get(parameters_of(loop), "pSubLoops")),
                              "ppNextLevelEx");
    walk items = walk_through(all, NULL);
    for (const json_t *item; (item = next_valid(&items));) {
        if (json_object_get(item, "SLxExperiment")) item = json_object_get(item, "SLxExperiment");
        if (!longest || (spim_nd2_count(item, "eType") == spim_nd2_count(longest, "eType") &&
                         length_of(item) > length_of(longest)))
            longest = item;
    }
    return longest;
}

static void add_loop(spim_nd2_loops *all, char axis, int64_t length, const json_t *about)
{
    all->loops[all->count].axis = axis;
    all->loops[all->count].length = length;
    all->loops[all->count++].about = about;
    all->frames = spim_min(all->frames * length, INT32_MAX);
}

spim_nd2_loops spim_nd2_find_loops(const json_t *experiment, int64_t frames)
{
    spim_nd2_loops all = {.frames = 1};
    for (const json_t *loop = experiment; loop && all.count < SPIM_MAX_RANK;
         loop = inner_of(loop)) {
        const json_t *own = parameters_of(loop);
        const int64_t type = spim_nd2_count(loop, "eType"), length = length_of(loop);
        if (type == SPECTRUM || !length) continue; /* channels lie within a frame */
        add_loop(&all, "STPSZSSSTS"[spim_min(type, PHASES + 1)], length, loop);
        if (type == TIME) all.period_s = spim_nd2_number(own, "dPeriod", 0) / 1e3;
        if (type != DEPTH) continue;
        all.z_step_um = fabs(spim_nd2_number(own, "dZStep", 0));
        if (all.z_step_um == 0 && length > 1)
            all.z_step_um =
                fabs(spim_nd2_number(own, "dZHigh", 0) - spim_nd2_number(own, "dZLow", 0)) /
                (double)(length - 1);
    }
    if (!all.count) add_loop(&all, 'T', frames, NULL);
    return all;
}

spim_nd2_place spim_nd2_place_of(const spim_nd2_loops *loops, int64_t frame)
{
    spim_nd2_place place = {0}, step = {1, 1, 1};
    for (int i = loops->count - 1; i >= 0 && frame; frame /= loops->loops[i--].length) {
        const char axis = loops->loops[i].axis;
        const int64_t index = frame % loops->loops[i].length;
        int64_t *along = axis == 'T' ? &place.t : (axis == 'Z' ? &place.z : &place.series),
                *stride = axis == 'T' ? &step.t : (axis == 'Z' ? &step.z : &step.series);
        *along += index * *stride;
        *stride *= loops->loops[i].length;
        if (axis == 'P') place.position = index;
    }
    return place;
}

/* NaN if it is not stated. */
static double coordinate_of(const json_t *loop, int64_t position, int axis)
{
    const char *name = (const char *[]){"dPosX", "dPosY", "dPosZ"}[axis];
    walk points = positions_of(loop, name);
    const json_t *point = next_valid(&points), *own = parameters_of(loop);
    while (point && position--) point = next_valid(&points);
    double value =
        json_is_number(point) ? json_number_value(point) : spim_nd2_number(point, name, NAN);
    if (axis == 2) return spim_nd2_count(own, "bUseZ") ? value : NAN;
    if (spim_nd2_count(own, "bRelativeXY"))
        value += spim_nd2_number(own, axis ? "dReferenceY" : "dReferenceX", 0);
    return value;
}

void spim_nd2_stage_position(const spim_nd2_loops *loops, int64_t position, spim_vec *stage_um)
{
    for (int i = 0; i < loops->count; i++)
        for (int axis = 0; axis < 3 && loops->loops[i].axis == 'P'; axis++) {
            const json_t *loop = loops->loops[i].about;
            double value = coordinate_of(loop, position, axis);
            /* A position's z is the home of its stack, and the stage's that of the first frame. */
            if (axis == 2 && !isnan(stage_um->at[2]))
                value += stage_um->at[2] - coordinate_of(loop, 0, axis);
            if (!isnan(value)) stage_um->at[axis] = value;
        }
}
