#include "session/objects.h"

#include <errno.h>
#include <unistd.h>

#include "session/camera.h"

static const double diameters_in_view = 8;

static uint64_t key_of(const spim_scene *scene)
{
    uint64_t key = inputs_hash(scene);
    for (const char *const *name = WORDS("series", "filter", "labels", "crop", "clip", "slab",
                                         "voxel-size", "translate", "tile-shifts", "deskew");
         *name; name++)
        key += option_hash(scene, *name);
    return key;
}

static double *row_of(const object_list *list, int row)
{
    return (double *)list->cells + (size_t)row * (size_t)list->columns;
}

static object_list *read_list(FILE *file)
{
    object_list *list = must(calloc(1, sizeof *list));
    size_t size = 0;
    char *line = NULL, *rest = getline(&line, &size, file) > 0 ? line : NULL;
    while (rest && *rest && list->columns < MOST_COLUMNS)
        (void)snprintf(list->names[list->columns++], sizeof *list->names, "%s",
                       strsep(&rest, ",\n"));
    for (size_t room = 0; getline(&line, &size, file) > 0; list->rows++) {
        if ((size_t)list->rows == room) {
            room = 2 * room + 64;
            list =
                must(realloc(list, sizeof *list + room * (size_t)list->columns * sizeof(double)));
        }
        rest = line;
        for (int column = 0; column < list->columns; column++) {
            const char *cell = strsep(&rest, ",\n");
            row_of(list, list->rows)[column] = cell && *cell ? strtod(cell, NULL) : NAN;
        }
    }
    free(line);
    return list;
}

/* A time point or channel that is 0 throughout says nothing either. */
static void drop_empty_columns(object_list *list)
{
    bool is_used[MOST_COLUMNS] = {0};
    const size_t columns = (size_t)list->columns, cells = (size_t)list->rows * columns;
    for (size_t i = 0; i < cells; i++)
        if (!is_used[i % columns] && !isnan(list->cells[i]))
            is_used[i % columns] =
                list->cells[i] != 0 || !is_among(list->names[i % columns], WORDS("t", "channel"));
    for (size_t i = 0, kept = 0; i < cells; i++)
        if (is_used[i % columns]) list->cells[kept++] = list->cells[i];
    list->columns = 0;
    for (size_t i = 0; i < columns; i++)
        if (is_used[i] || !cells)
            memmove(list->names[list->columns++], list->names[i], sizeof *list->names);
}

static spim_status fail_in(const char *folder, spim_error *err)
{
    (void)snprintf(err->message, sizeof err->message,
                   "cannot list the objects in '%.900s': %s; set TMPDIR to a folder that you can "
                   "write",
                   folder, strerror(errno));
    return err->status = SPIM_ERR_IO;
}

/* Through the file of `--measure`, so that the two cannot differ. */
static spim_status measure(task *t, spim_error *err)
{
    phrase folder = phrase_of("%s/spimray-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    if (!mkdtemp(folder.text)) return fail_in(folder.text, err);
    const phrase path = phrase_of("%s/" SCRATCH_NAME ".csv", folder.text);
    spim_status status =
        spim_filter_to_files(t->ctx, t->scene,
                             SPIM_FILTER_OUTPUTS(.measurements = path.text, .progress = t->progress,
                                                 .progress_user = t->progress_user),
                             err);
    FILE *file = status ? NULL : fopen(path.text, "re");
    if (!status && !file) status = fail_in(folder.text, err);
    if (file) {
        drop_empty_columns(t->data = read_list(file));
        (void)fclose(file);
    }
    unlink(path.text);
    rmdir(folder.text);
    return status;
}

static void keep_list(session *s, task *t)
{
    objects_close(s);
    s->objects = t->data;
    t->data = NULL;
    s->objects->inputs = inputs_hash(t->scene);
    s->objects->key = key_of(t->scene);
    s->objects->sorted_by = s->objects->chosen = -1;
}

void objects_measure(session *s)
{
    worker_add_task(s->exporter, NULL,
                    (task){measure, scene_copy(s->doc.scene), .finish = keep_list});
}

const object_list *objects_of(const session *s)
{
    return s->objects && session_knows_data(s) && s->objects->inputs == s->facts.inputs_key
               ? s->objects
               : NULL;
}

bool objects_are_stale(const session *s)
{
    return s->objects->key != key_of(s->doc.scene);
}

void objects_close(session *s)
{
    free(s->objects);
    s->objects = NULL;
}

phrase objects_cell(const object_list *list, int row, int column)
{
    const double value = row_of(list, row)[column];
    if (isnan(value)) return (phrase){0};
    return phrase_of(value == floor(value) || fabs(value) >= 1e5 ? "%.0f" : "%.5g", value);
}

/* Empty cells come last either way, and equal ones keep their order. */
static int compare_rows(const void *a, const void *b, void *user)
{
    const object_list *list = user;
    const int one = *(const int *)a, other = *(const int *)b;
    const double first = row_of(list, one)[list->sorted_by],
                 second = row_of(list, other)[list->sorted_by];
    if (!isnan(first) != !isnan(second)) return isnan(first) ? 1 : -1;
    const int order = (first > second) - (first < second);
    return order ? (list->descends ? -order : order) : one - other;
}

void objects_sort(session *s, int column)
{
    object_list *list = s->objects;
    list->descends = list->sorted_by == column && !list->descends;
    list->sorted_by = column;
    const size_t rows = (size_t)list->rows, row_bytes = (size_t)list->columns * sizeof(double);
    int *order = must(malloc((rows + 1) * sizeof *order));
    for (int row = 0; row < list->rows; row++) order[row] = row;
    qsort_r(order, rows, sizeof *order, compare_rows, list);
    object_list *sorted = s->objects = must(malloc(sizeof *list + rows * row_bytes));
    *sorted = *list;
    for (int row = 0; row < list->rows; row++) {
        memcpy(row_of(sorted, row), row_of(list, order[row]), row_bytes);
        if (order[row] == list->chosen) sorted->chosen = row;
    }
    free(order);
    free(list);
}

static double chosen_cell(const object_list *list, const char *name)
{
    for (int column = 0; column < list->columns; column++)
        if (strcmp(list->names[column], name) == 0) return row_of(list, list->chosen)[column];
    return NAN;
}

static double chosen_time(const object_list *list)
{
    return fmax(chosen_cell(list, "t"), 0);
}

/* Without µm, the table counts the voxels of the unfiltered data, and so does the world along x. */
static void locate_chosen(const session *s, world_point *middle, double *diameter)
{
    const double *sides = s->facts.voxel_size, unit = s->facts.calibrated ? 1 : sides[0];
    for (int axis = 0; axis < 3; axis++) {
        middle->at[axis] = chosen_cell(s->objects, phrase_of("%c_um", 'x' + axis).text);
        if (isnan(middle->at[axis]))
            middle->at[axis] = chosen_cell(s->objects, phrase_of("%c_voxels", 'x' + axis).text) *
                               sides[axis] / unit;
    }
    const double area = chosen_cell(s->objects, "voxels") * sides[0] * sides[1];
    *diameter = s->facts.shape[2] == 1 ? sqrt(4 / M_PI * area) : cbrt(6 / M_PI * area * sides[2]);
}

bool objects_chosen(const session *s, world_point *middle, double *diameter)
{
    const object_list *list = objects_of(s);
    if (!list || list->chosen < 0 ||
        chosen_time(list) != (double)spim_frame_geometry(s->facts.frame)->time)
        return false;
    locate_chosen(s, middle, diameter);
    return true;
}

void objects_go_to(session *s, int row)
{
    s->objects->chosen = row;
    world_point middle;
    double diameter;
    locate_chosen(s, &middle, &diameter);
    motion_stop(s);
    session_set_numbers(s, "time", &(double){chosen_time(s->objects)}, 1);
    camera_frame(s, middle, diameters_in_view * diameter);
    slice_move_cursor(s, middle);
    s->edited = true;
}
