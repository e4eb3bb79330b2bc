/* The shapes of windows. */
#include "filter/window.h"
#include "source/dtype.h"
#include "source/stream.h"

const spim_filter_key spim_size_key = {
    "size",           "The window's sides", "3", SPIM_INTEGERS(1, SPIM_LONGEST_WINDOW),
    .per_axis = true, .takes_um = true};
const spim_filter_key spim_radius_key = {"radius",
                                         "Instead of size, which is then 2 radius + 1",
                                         NULL,
                                         SPIM_INTEGERS(0, 0.5 * (SPIM_LONGEST_WINDOW - 1)),
                                         .per_axis = true,
                                         .takes_um = true};
const spim_filter_key spim_shape_key = {"shape", "The whole box, or the ball inside it", "box",
                                        SPIM_CHOICES("box", "ball")};
const spim_filter_key spim_footprint_key = {
    "footprint", "Instead of size and shape: an image whose cells other than 0 are the window",
    NULL, SPIM_KEY_ARRAY};
const spim_filter_key spim_origin_key = {"origin", "Shifts the window towards lower indices", "0",
                                         SPIM_INTEGERS(-SPIM_LONGEST_WINDOW, SPIM_LONGEST_WINDOW),
                                         .per_axis = true};

spim_status spim_window_check(const spim_step *step, spim_error *err)
{
    SPIM_TRY(spim_step_either(step, "size", "radius", err));
    SPIM_TRY(spim_step_either(step, "size", "footprint", err));
    SPIM_TRY(spim_step_either(step, "radius", "footprint", err));
    return spim_step_either(step, "shape", "footprint", err);
}

spim_window spim_window_box(spim_build *build, const int64_t size[3], spim_border border,
                            bool has_weights)
{
    spim_window window = {.count = (int64_t)spim_size_product(size), .border = border};
    for (int axis = 0; axis < 3; axis++) {
        window.size[axis] = size[axis];
        window.before[axis] = size[axis] / 2;
    }
    if (has_weights && window.count > SPIM_MOST_CELLS)
        spim_build_fail(build, "a window of %lld x %lld x %lld is too large; it may have %d cells",
                        (long long)size[0], (long long)size[1], (long long)size[2],
                        SPIM_MOST_CELLS);
    if (has_weights)
        window.weights = spim_build_allocate(build, (uint64_t)window.count * sizeof(float));
    return build->status ? (spim_window){{1, 1, 1}, .count = 1, .border = border} : window;
}

static spim_border border_of(spim_build *build)
{
    return spim_step_setting(build->step, "mode")->text ? spim_build_border(build)
                                                        : (spim_border){BORDER_CONSTANT, NAN};
}

static void shift_by_origin(spim_build *build, const spim_node *input, spim_window *window)
{
    double origin[3];
    spim_build_triple(build, input, "origin", 0, origin);
    bool is_for_all = spim_step_setting(build->step, "origin")->count == 1;
    for (int axis = 0; axis < 3; axis++) {
        int64_t size = window->size[axis], before = size / 2 + (int64_t)origin[axis];
        if (before >= 0 && before < size)
            window->before[axis] = before;
        else if (size > 1 || !is_for_all)
            spim_build_fail(build,
                            "key 'origin': %g puts the voxel outside its window along %c; choose "
                            "from %d to %d",
                            origin[axis], 'x' + axis, (int)-(size / 2), (int)((size - 1) / 2));
    }
}

spim_window spim_build_array_window(spim_build *build, const spim_node *input, const char *key,
                                    double **values)
{
    const spim_source *array = spim_build_operand(build, key);
    const spim_box box = array ? spim_source_box(array) : (spim_box){.stop = {1, 1, 1}};
    if (array && array->info.shape.t * array->info.shape.c > 1)
        spim_build_fail(build,
                        "key '%s': '%s' has several channels or time points; save it as one grey "
                        "plane or stack, or as .npy",
                        key, array->name);
    spim_window window = spim_window_box(build, box.stop, border_of(build), true);
    uint64_t bytes = (uint64_t)window.count * sizeof(double);
    void *stored = spim_build_allocate(build, bytes);
    *values = spim_build_allocate(build, bytes);
    if (!*values || !array) return window;

    spim_block into = spim_block_dense(stored, box, spim_dtype_size(array->info.dtype));
    build->status =
        spim_source_fill(array, (spim_region){.box = box}, into, (spim_progress){0}, build->err);
    spim_row_to_double(array->info.dtype, stored, *values, window.count);
    for (int64_t i = 0; i < window.count; i++)
        if (!isfinite((*values)[i]))
            spim_build_fail(build, "key '%s': '%s' holds %g; all its values must be finite", key,
                            array->name, (*values)[i]);
    shift_by_origin(build, input, &window);
    return window;
}

/* An odd side's radius reaches the outermost centres, as in scikit-image; an even one's the faces.
 */
static bool is_in_ball(const int64_t size[3], int64_t cell)
{
    double distance = 0;
    for (int axis = 0; axis < 3; cell /= size[axis++]) {
        int64_t radius = spim_max(size[axis] / 2, 1);
        double along =
            ((double)(cell % size[axis]) - 0.5 * (double)(size[axis] - 1)) / (double)radius;
        distance += along * along;
    }
    return distance <= 1 + 1e-12;
}

static spim_window sized_window(spim_build *build, const spim_node *input)
{
    bool by_radius = spim_step_has(build->step, "radius");
    double lengths[3];
    int64_t size[3];
    spim_build_triple(build, input, by_radius ? "radius" : "size", !by_radius, lengths);
    for (int axis = 0; axis < 3; axis++)
        size[axis] = (int64_t)(by_radius ? 2 * lengths[axis] + 1 : lengths[axis]);
    spim_window window =
        spim_window_box(build, size, border_of(build), spim_step_number(build->step, "shape") == 1);
    shift_by_origin(build, input, &window);
    return window;
}

spim_window spim_build_window(spim_build *build, const spim_node *input)
{
    double *values = NULL;
    spim_window window = spim_step_has(build->step, "footprint")
                             ? spim_build_array_window(build, input, "footprint", &values)
                             : sized_window(build, input);
    if (!window.weights || build->status) return window;
    int64_t cells = window.count;
    window.count = 0;
    for (int64_t i = 0; i < cells; i++) {
        bool is_in = values ? values[i] != 0 : is_in_ball(window.size, i);
        window.weights[i] = is_in;
        window.count += is_in;
    }
    if (!window.count)
        spim_build_fail(build, "key 'footprint': it is empty; at least one cell must not be 0");
    if (window.count == cells) window.weights = NULL;
    return window;
}

spim_window spim_window_mirrored(spim_build *build, spim_window window)
{
    uint64_t cells = spim_size_product(window.size);
    float *weights = window.weights ? spim_build_allocate(build, cells * sizeof *weights) : NULL;
    for (uint64_t i = 0; weights && i < cells; i++) weights[i] = window.weights[cells - 1 - i];
    window.weights = weights;
    for (int axis = 0; axis < 3; axis++)
        window.before[axis] = window.size[axis] - 1 - window.before[axis];
    return window;
}

void spim_window_reach(const spim_window *window, int64_t times, int64_t reach[3])
{
    for (int axis = 0; axis < 3; axis++)
        reach[axis] =
            times * spim_max(window->before[axis], window->size[axis] - 1 - window->before[axis]);
}
