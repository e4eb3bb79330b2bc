/* NRRD, with its voxels after the header or in another file. It lists the fastest axis first. */
#include <stdlib.h>

#include "formats/common/units.h"
#include "formats/plain/plain.h"
#include "os/path.h"

#define LONGEST_HEADER (4 * SPIM_MIB)

typedef enum {
    TYPE,
    SIZES,
    ENCODING,
    ENDIAN,
    KINDS,
    SPACINGS,
    UNITS,
    SPACE,
    DIRECTIONS,
    SPACE_UNITS,
    ORIGIN,
    MINS,
    MAXS,
    CENTERS,
    CENTERINGS,
    DATA_FILE,
    LINE_SKIP,
    BYTE_SKIP,
    FIELDS
} field;

typedef struct {
    char *fields[FIELDS]; /* NULL if absent */
    uint64_t end;
} header;

/* Field names may be written with or without their spaces. */
static void take_field(header *self, char *line)
{
    static const char *const names[FIELDS] = {
        "type",     "sizes",   "encoding",        "endian",     "kinds",       "spacings",
        "units",    "space",   "spacedirections", "spaceunits", "spaceorigin", "axismins",
        "axismaxs", "centers", "centerings",      "datafile",   "lineskip",    "byteskip"};
    char *value = line, *name = spim_split(&value, ':'), *to = name;
    for (const char *from = name; *from; from++)
        if (*from != ' ') *to++ = *from;
    *to = '\0';
    for (int i = 0; i < FIELDS && value && *value != '='; i++)
        if (spim_same_word(name, names[i])) self->fields[i] = spim_trim(value);
}

static header parse_header(spim_bytes text)
{
    header self = {.end = text.size};
    for (char *rest = text.data; rest;) {
        char *line = spim_trim(spim_split(&rest, '\n'));
        if (!*line && rest) self.end = (uint64_t)(rest - text.data);
        if (!*line) break;
        take_field(&self, line);
    }
    return self;
}

/* An item of a list: a word, a "quoted text" without its quotes, or a (vector). */
static spim_phrase item_at(const char *list, int index)
{
    spim_phrase item = {""};
    for (; list && index >= 0; index--) {
        list += strspn(list, " \t");
        const bool closes = *list == '"' || *list == '(';
        size_t length = strcspn(list + closes, *list == '"' ? "\"" : (closes ? ")" : " \t"));
        spim_format(item.text, sizeof item.text, "%.*s", (int)length, list + closes);
        list += closes + length;
        list += closes && *list;
    }
    return item;
}

static spim_stored_type type_named(const char *name)
{
    static const struct {
        const char *part;
        int size;
    } sizes[] = {{"64", 8},   {"long", 8}, {"double", 8}, {"16", 2},   {"short", 2},
                 {"char", 1}, {"8", 1},    {"int", 4},    {"float", 4}};
    spim_stored_type type = {'i'};
    if (*name == 'u' || *name == 'U') type.kind = 'u';
    if (spim_contains_word(name, "float") || spim_same_word(name, "double")) type.kind = 'f';
    for (int i = 0; i < SPIM_COUNT(sizes) && !type.size; i++)
        if (spim_contains_word(name, sizes[i].part)) type.size = sizes[i].size;
    return type;
}

/* '?' for an axis of space, or of a kind that is not stated. */
static char letter_by_kind(const header *self, int axis)
{
    const spim_phrase kind = item_at(self->fields[KINDS], axis);
    if (spim_same_word(kind.text, "time")) return 'T';
    if (spim_same_word(item_at(self->fields[DIRECTIONS], axis).text, "none")) return 'C';
    static const char *const spatial[] = {"", "domain", "space", "none", "???"};
    for (int i = 0; i < SPIM_COUNT(spatial); i++)
        if (spim_same_word(kind.text, spatial[i])) return '?';
    return 'C';
}

static spim_status read_dims(const header *self, const spim_open_request *request, spim_dims *dims,
                             spim_error *err)
{
    double sizes[SPIM_MAX_RANK + 1];
    dims->rank = spim_numbers_in(self->fields[SIZES], '.', sizes, SPIM_COUNT(sizes));
    if (!dims->rank || dims->rank > SPIM_MAX_RANK)
        return spim_fail(err, SPIM_ERR_FORMAT, "'%s' states no sizes, or more than %d",
                         request->path, SPIM_MAX_RANK);
    for (int axis = 0, in_space = 0; axis < dims->rank; axis++) {
        const int dim = dims->rank - 1 - axis;
        dims->size[dim] = (int64_t)fmin(fmax(sizes[axis], 0), 1e18);
        dims->letters[dim] = letter_by_kind(self, axis);
        if (dims->letters[dim] == '?' && in_space < 3) dims->letters[dim] = "XYZ"[in_space++];
    }
    return spim_dims_settle(dims, request, err);
}

/* An axis as the file states it. */
typedef struct {
    spim_vec direction; /* 0 if it has only a step */
    double step;        /* with its sign; 0 if it is not stated */
    double start;       /* of its first cell; NaN likewise */
    double unit;        /* in micrometres or seconds */
} course;

static double number_for(const header *self, field name, int axis)
{
    return spim_stated_number(item_at(self->fields[name], axis).text, NAN);
}

static course course_of(const header *self, const spim_dims *dims, char letter)
{
    course own = {.start = NAN};
    const int dim = spim_dims_find(dims, letter), axis = dims->rank - 1 - dim;
    if (dim < 0) return own;
    spim_numbers_in(item_at(self->fields[DIRECTIONS], axis).text, '.', own.direction.at, 3);
    int main_axis = 0;
    for (int i = 1; i < 3; i++)
        if (fabs(own.direction.at[i]) > fabs(own.direction.at[main_axis])) main_axis = i;
    spim_phrase name = item_at(self->fields[UNITS], axis);
    if (!*name.text && letter != 'T') name = item_at(self->fields[SPACE_UNITS], main_axis);
    own.unit = letter == 'T' ? spim_seconds_in(name.text) : spim_micrometres_in(name.text);

    const field centring = self->fields[CENTERS] ? CENTERS : CENTERINGS;
    const bool has_nodes = spim_same_word(item_at(self->fields[centring], axis).text, "node");
    const double least = number_for(self, MINS, axis),
                 steps[] = {spim_vec_length(own.direction), number_for(self, SPACINGS, axis),
                            (number_for(self, MAXS, axis) - least) /
                                (double)(dims->size[dim] - has_nodes)};
    for (int i = 0; i < SPIM_COUNT(steps) && own.step == 0; i++)
        if (isfinite(steps[i])) own.step = steps[i];
    own.start = least - has_nodes * own.step / 2;
    return own;
}

static bool is_left_handed(const header *self)
{
    const spim_phrase space = item_at(self->fields[SPACE], 0);
    return spim_contains_word(space.text, "left-anterior") ||
           spim_contains_word(space.text, "left-handed") || spim_contains_word(space.text, "LAS");
}

/* The world's axes are the file's, whatever part of a patient it says that they point to. But the
 * world is right-handed, so a left-handed space has its x reversed. */
static void place(const header *self, const course courses[3], spim_source *source)
{
    const bool is_calibrated = spim_source_is_calibrated(source);
    /* Steps without a unit still give the proportions. */
    if (!is_calibrated)
        spim_source_set_proportions(
            source, (spim_vec){{fabs(courses[0].step), fabs(courses[1].step),
                                fabs(courses[2].step != 0 ? courses[2].step : courses[0].step)}});
    const spim_vec sides = spim_vec_scale(spim_source_sides(source), source->unit);
    spim_affine map = spim_affine_scaling(sides);
    spim_vec centre = {{0}};
    const bool has_origin = spim_numbers_in(self->fields[ORIGIN], '.', centre.at, 3) > 0;
    bool has_start = false;
    for (int axis = 0; axis < 3; axis++) {
        const course *own = &courses[axis];
        double unit = spim_micrometres_in(item_at(self->fields[SPACE_UNITS], axis).text);
        if (unit == 0) unit = own->unit;
        if (!is_calibrated) unit = 1;
        if (spim_vec_length(own->direction) > 0)
            map.column[axis] = spim_vec_scale(spim_vec_unit(own->direction), sides.at[axis]);
        else
            map.column[axis].at[axis] = copysign(sides.at[axis], own->step);
        has_start |= !isnan(own->start);
        map.shift.at[axis] =
            unit * (has_origin || isnan(own->start) ? centre.at[axis] : own->start);
    }
    if (courses[2].step == 0 && spim_vec_length(courses[0].direction) > 0)
        map.column[2] = spim_vec_scale(spim_vec_unit(spim_vec_cross(map.column[0], map.column[1])),
                                       sides.at[2]);
    const spim_affine mirror = spim_affine_scaling((spim_vec){{-1, 1, 1}});
    if (is_left_handed(self)) map = spim_affine_compose(&mirror, &map);
    spim_source_place(source, has_origin ? spim_affine_from_centres(map) : map,
                      has_origin || has_start ? SPIM_POSITION_STATED : SPIM_POSITION_NONE);
}

/* The voxels end the file, or its decoded stream. */
static spim_status skip_to_last(const spim_file *file, spim_shared_input *input,
                                spim_plain_array *array, spim_error *err)
{
    uint64_t all = (uint64_t)array->type.size, held = file->size - array->offset;
    for (int dim = 0; dim < array->dims.rank; dim++)
        all = spim_size_mul(all, (uint64_t)array->dims.size[dim]);
    if (array->is_gzip) {
        spim_gzip *gzip;
        held = UINT64_MAX;
        const spim_status status = spim_gzip_open(file, array->offset, input, &held, &gzip, err);
        spim_gzip_close(gzip);
        SPIM_TRY(status);
    }
    if (held < all)
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "'%s' is truncated or wrongly described: it should end in %s of voxels, "
                         "but has %s",
                         array->path, spim_bytes_phrase(all).text, spim_bytes_phrase(held).text);
    *(array->is_gzip ? &array->skipped : &array->offset) += held - all;
    return SPIM_OK;
}

/* Moves the array's offset past the lines and bytes that the header says to skip. */
static spim_status skip_to_data(const header *self, spim_shared_input *input,
                                spim_plain_array *array, spim_error *err)
{
    double lines = spim_stated_number(self->fields[LINE_SKIP], 0);
    const double bytes = fmin(spim_stated_number(self->fields[BYTE_SKIP], 0), 1e18);
    spim_file *file;
    SPIM_TRY(spim_file_open(array->path, &file, err));
    spim_bytes text = {0};
    spim_status status = SPIM_OK;
    if (lines >= 1)
        status = spim_file_load_part(file, array->offset,
                                     spim_size_min(file->size - array->offset, LONGEST_HEADER),
                                     &text, err);
    for (size_t i = 0; i < text.size && lines >= 1; i++, array->offset++)
        lines -= text.data[i] == '\n';
    if (bytes >= 0)
        *(array->is_gzip ? &array->skipped : &array->offset) += (uint64_t)bytes;
    else if (!status)
        status = skip_to_last(file, input, array, err);
    free(text.data);
    spim_file_close(file);
    return status;
}

static spim_status describe(const header *self, const spim_open_request *request,
                            spim_plain_array *array, spim_error *err)
{
    const char *type = self->fields[TYPE] ? self->fields[TYPE] : "";
    const char *encoding = self->fields[ENCODING] ? self->fields[ENCODING] : "raw";
    const char *name = self->fields[DATA_FILE];
    array->type = type_named(type);
    array->type.big_endian = spim_same_word(item_at(self->fields[ENDIAN], 0).text, "big");
    SPIM_TRY(spim_stored_check(array->type, type, request->path, request->logger, err));
    array->is_gzip = spim_same_word(encoding, "gzip") || spim_same_word(encoding, "gz");
    if (!array->is_gzip && !spim_same_word(encoding, "raw"))
        return spim_fail(
            err, SPIM_ERR_FORMAT,
            "'%s' has the encoding '%.20s', which is not supported; save it as raw or gzip",
            request->path, encoding);
    if (name && !spim_path_exists(array->path) &&
        (strchr(name, '%') || spim_starts_with(name, "LIST")))
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "'%s' spreads its voxels over several files, which is not supported; join "
                         "them with 'unu save'",
                         request->path);
    array->offset = name ? 0 : self->end;
    SPIM_TRY(read_dims(self, request, &array->dims, err));
    return skip_to_data(self, request->input, array, err);
}

static spim_status open_described(const header *self, spim_plain_array *array,
                                  const spim_open_request *request, spim_source **out,
                                  spim_error *err)
{
    SPIM_TRY(describe(self, request, array, err));
    spim_source_info info = {.format = "nrrd"};
    course courses[3];
    for (int axis = 0; axis < 3; axis++) {
        courses[axis] = course_of(self, &array->dims, (char)('X' + axis));
        info.voxel_size_um[axis] =
            spim_round_to_digits(fabs(courses[axis].step) * courses[axis].unit, 15);
    }
    const course time = course_of(self, &array->dims, 'T');
    info.time_interval_s = fabs(time.step) * time.unit;
    SPIM_TRY(spim_plain_source(info, array, request, out, err));
    place(self, courses, *out);
    return SPIM_OK;
}

static spim_status nrrd_open(const spim_open_request *request, spim_source **out, spim_error *err)
{
    spim_file *file;
    spim_bytes text;
    SPIM_TRY(spim_file_open(request->path, &file, err));
    spim_status status =
        spim_file_load_part(file, 0, spim_size_min(file->size, LONGEST_HEADER), &text, err);
    spim_file_close(file);
    if (status) return status;

    const header self = parse_header(text);
    const char *name = self.fields[DATA_FILE];
    char *data = name ? spim_path_beside(request->path, name) : spim_text_copy(request->path);
    status = data ? open_described(&self, &(spim_plain_array){data}, request, out, err)
                  : spim_fail_memory(err, "a path");
    free(data);
    free(text.data);
    return status;
}

static bool nrrd_probe(const char head[SPIM_PROBE_BYTES])
{
    return spim_starts_with(head, "NRRD000");
}

const spim_format_row spim_format_nrrd = {"NRRD", nrrd_probe, .open = nrrd_open, SPIM_TAKES_AXES};
