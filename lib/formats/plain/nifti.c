/* NIfTI-1 and NIfTI-2: one file, perhaps within gzip, or a header beside an .img. */
#include "formats/plain/nifti.h"

#include <stdlib.h>

#include "formats/common/fields.h"
#include "formats/common/record.h"
#include "formats/common/samples.h"
#include "formats/common/store.h"
#include "formats/plain/plain.h"
#include "os/path.h"

/* clang-format off */
const spim_nifti_layout spim_nifti_layouts[2] = {
    {348, 344, "n+1", {40, 2}, {68, 2}, {70, 2}, {72, 2}, {76, 4, true}, {108, 4, true},
     {112, 4, true}, {124, 4, true}, {123, 1}, {252, 2}, {256, 4, true}, {280, 4, true}},
    {540, 4, "n+2\0\r\n\x1A\n", {16, 8}, {504, 4}, {12, 2}, {14, 2}, {104, 8, true}, {168, 8},
     {176, 8, true}, {192, 8, true}, {500, 4}, {344, 4}, {352, 8, true}, {400, 8, true}}};
/* clang-format on */

static const struct {
    int code;
    spim_stored_type type;
    int colors;
} datatypes[] = {{2, {'u', 1}},    {4, {'i', 2}},    {8, {'i', 4}},      {16, {'f', 4}},
                 {64, {'f', 8}},   {256, {'i', 1}},  {512, {'u', 2}},    {768, {'u', 4}},
                 {1024, {'i', 8}}, {1280, {'u', 8}}, {128, {'u', 1}, 3}, {2304, {'u', 1}, 4}};

int spim_nifti_datatype(spim_stored_type type)
{
    for (int i = 0; i < SPIM_COUNT(datatypes); i++)
        if (datatypes[i].type.kind == type.kind && datatypes[i].type.size == type.size)
            return datatypes[i].code;
    return datatypes->code; /* truths are bytes */
}

typedef struct {
    const spim_nifti_layout *layout; /* NULL if it is no NIfTI */
    const char *bytes;
    bool big_endian;
} header;

static header header_in(const char *bytes)
{
    for (int i = 0; i < 4; i++) {
        const spim_nifti_layout *layout = &spim_nifti_layouts[i / 2];
        const char *magic = bytes + layout->magic_at;
        if (spim_signed_at(bytes, 4, i % 2) == layout->bytes && magic[0] == 'n' &&
            (magic[1] == '+' || magic[1] == 'i') && magic[2] == layout->magic[2])
            return (header){layout, bytes, i % 2};
    }
    return (header){0};
}

/* 0 in place of a number that is not finite. */
static double item(const header *self, spim_nifti_field field, int index)
{
    const char *at = self->bytes + field.at + (size_t)index * (size_t)field.bytes;
    const double number = field.is_real ? spim_real_at(at, field.bytes, self->big_endian)
                                        : (double)spim_signed_at(at, field.bytes, self->big_endian);
    return isfinite(number) ? number : 0;
}

/* The fourth dimension is time, and all after it are channels. */
static spim_status describe(const header *self, const spim_open_request *request,
                            spim_plain_array *array, int *colors, spim_error *err)
{
    const spim_nifti_layout *layout = self->layout;
    const double code = item(self, layout->datatype, 0), rank = item(self, layout->dim, 0);
    for (int i = 0; i < SPIM_COUNT(datatypes); i++)
        if (datatypes[i].code == code) {
            array->type = datatypes[i].type;
            *colors = datatypes[i].colors;
        }
    array->type.big_endian = self->big_endian;
    SPIM_TRY(spim_stored_check(array->type, spim_key_in("", "datatype %g", code).text,
                               request->path, request->logger, err));
    double sizes[5] = {1, 1, 1, 1, 1};
    for (int dim = 0; dim < fmin(rank, 7); dim++)
        sizes[spim_min(dim, 4)] *= fmax(item(self, layout->dim, dim + 1), 0);
    if (rank < 1 || rank > 7 || (*colors && sizes[4] != 1))
        return spim_fail(err, SPIM_ERR_FORMAT, "'%s' is damaged: it claims %g dimensions",
                         request->path, rank);
    array->dims = (spim_dims){5, .letters = "CTZYX"};
    if (*colors) array->dims = (spim_dims){5, {[4] = *colors}, "TZYXC"};
    for (int dim = 0; dim < 5 - !!*colors; dim++)
        array->dims.size[4 - !!*colors - dim] = (int64_t)fmin(sizes[dim], 1e18);
    const double slope = item(self, layout->scaling, 0), intercept = item(self, layout->scaling, 1);
    if (slope != 0 && (slope != 1 || intercept != 0) && !*colors) {
        array->slope = slope;
        array->intercept = intercept;
    }
    return spim_dims_settle(&array->dims, request, err);
}

/* From the indices of voxels' centres. Without a form, only the steps. */
static spim_affine map_of(const header *self)
{
    const spim_nifti_layout *layout = self->layout;
    spim_affine map = {0};
    if (item(self, layout->form_codes, 1) > 0) {
        for (int i = 0; i < 12; i++)
            (i % 4 < 3 ? &map.column[i % 4] : &map.shift)->at[i / 4] = item(self, layout->sform, i);
        return map;
    }
    spim_vec axis = {{0}};
    const bool has_qform = item(self, layout->form_codes, 0) > 0;
    for (int i = 0; i < 3 && has_qform; i++) {
        axis.at[i] = item(self, layout->qform, i);
        map.shift.at[i] = item(self, layout->qform, 3 + i);
    }
    const double rest = 1 - spim_vec_dot(axis, axis), real = rest > 1e-7 ? sqrt(rest) : 0;
    if (real == 0) axis = spim_vec_unit(axis);
    for (int i = 0; i < 3; i++) {
        spim_vec unit = {{0}};
        unit.at[i] = fabs(item(self, layout->pixdim, i + 1));
        if (i == 2 && has_qform && item(self, layout->pixdim, 0) < 0) unit.at[i] *= -1;
        const spim_vec across = spim_vec_cross(axis, unit);
        map.column[i] =
            spim_vec_move(spim_vec_move(unit, 2 * real, across), 2, spim_vec_cross(axis, across));
    }
    return map;
}

/* Whether a map is the one whose rows a record lists, as far as floats tell. */
static bool is_as_recorded(const spim_affine *map, const json_t *rows)
{
    for (size_t i = 0; i < 12; i++) {
        const spim_vec own = i % 4 < 3 ? map->column[i % 4] : map->shift;
        const double scale = spim_vec_length(own) + spim_vec_length(map->column[i / 4]);
        if (fabs(own.at[i / 4] - json_number_value(json_array_get(rows, i))) > 1e-5 * scale)
            return false;
    }
    return true;
}

/* Other programs keep the record when they move a volume, so the header has the last word. A volume
 * without a position was written with its corner at 0, or, from Zarr or MRC, its first centre. */
static void reconcile(json_t *record, spim_affine map, spim_source *source)
{
    const json_t *rows = json_array_get(json_object_get(record, "placements"), 0);
    json_object_del(record, "proportions");
    if (rows && !is_as_recorded(&map, rows)) json_object_del(record, "placements");
    if (json_object_get(record, "position")) return;
    const double near = 1e-5 * spim_vec_length(spim_affine_sides(&map));
    if (spim_vec_length(map.shift) <= near)
        map.shift = (spim_vec){{0}};
    else if (spim_vec_length(spim_affine_point(&map, (spim_vec){{0.5, 0.5, 0.5}})) > near)
        return;
    spim_source_place(source, map, SPIM_POSITION_NONE);
}

/* What spimray notes in a comment, which is then the first extension. */
static spim_status apply_record(const header *self, const spim_plain_array *array,
                                const spim_open_request *request, spim_affine map,
                                spim_source *source, spim_error *err)
{
    const size_t start = (size_t)self->layout->bytes + NIFTI_EXTENDER + 8;
    const uint64_t end = array->is_gzip ? array->skipped : array->offset;
    if (end <= start || end > SPIM_LARGEST_METADATA ||
        !spim_starts_with(self->bytes + start, SPIM_RECORD_IN_IMAGEJ))
        return SPIM_OK;
    spim_bytes all;
    SPIM_TRY(spim_plain_load_start(request, array->is_gzip, end, &all, err));
    json_t *record =
        all.size > start ? spim_record_at(all.data + start + strlen(SPIM_RECORD_IN_IMAGEJ)) : NULL;
    if (record) reconcile(record, map, source);
    const spim_status status =
        spim_record_apply(record, (spim_axes){0}, spim_dims_shape(&array->dims), source, err);
    json_decref(record);
    free(all.data);
    return status;
}

static spim_status open_array(const header *self, spim_plain_array *array,
                              const spim_open_request *request, spim_source **out, spim_error *err)
{
    static const double micrometres[8] = {0, 1e6, 1e3, 1}, seconds[8] = {0, 1, 1e-3, 1e-6};
    const spim_nifti_layout *layout = self->layout;
    int colors = 0;
    SPIM_TRY(describe(self, request, array, &colors, err));
    const unsigned units = (unsigned)(int)item(self, layout->units, 0);
    const double unit = micrometres[units & 7];
    spim_affine map = map_of(self);
    spim_source_info info = {.format = "nifti",
                             .time_interval_s = spim_as_written(item(self, layout->pixdim, 4) *
                                                                seconds[units >> 3 & 7])};
    for (int axis = 0; axis < 3; axis++) {
        info.voxel_size_um[axis] = spim_as_written(unit * spim_vec_length(map.column[axis]));
        if (spim_vec_length(map.column[axis]) == 0) /* as for the z of a plane */
            map.column[axis].at[axis] = spim_vec_length(map.column[0]);
        if (info.voxel_size_um[axis] > 0)
            map.column[axis] =
                spim_vec_scale(spim_vec_unit(map.column[axis]), info.voxel_size_um[axis]);
        else if (unit > 0)
            map.column[axis] = spim_vec_scale(map.column[axis], unit);
    }
    if (unit > 0) map.shift = spim_vec_scale(map.shift, unit);
    SPIM_TRY(spim_plain_source(info, array, request, out, err));
    const bool has_form =
        item(self, layout->form_codes, 0) > 0 || item(self, layout->form_codes, 1) > 0;
    if (has_form) map = spim_affine_from_centres(map);
    spim_source_place(*out, map, has_form ? SPIM_POSITION_STATED : SPIM_POSITION_NONE);
    for (int c = 0; c < (*out)->info.shape.c; c++) {
        (*out)->channels[c].is_labels = item(self, layout->intent, 0) == NIFTI_LABELS;
        spim_source_set_window(*out, c, item(self, layout->display, 1),
                               item(self, layout->display, 0));
        if (c < spim_min(colors, 3)) spim_source_name_sample(*out, c, NULL, c);
        if (colors && c == 3) spim_source_set_color(*out, c, 0); /* alpha, which adds nothing */
    }
    return apply_record(self, array, request, map, *out, err);
}

/* "a.hdr" goes with "a.img", and "a.hdr.gz" with "a.img.gz". NULL if memory runs out. */
static char *image_beside(const char *path)
{
    char *image = spim_text_copy(path);
    const size_t tail =
        spim_path_ends_with(path, ".hdr.gz") ? 6 : 3 * spim_path_ends_with(path, ".hdr");
    for (size_t i = 0; image && tail && i < 3; i++) image[strlen(path) - tail + i] = "img"[i];
    return image;
}

static spim_status nifti_open(const spim_open_request *request, spim_source **out, spim_error *err)
{
    char head[SPIM_PROBE_BYTES];
    spim_plain_array array = {0};
    SPIM_TRY(spim_plain_read_head(request, head, &array.is_gzip, err));
    const header self = header_in(head);
    if (!self.layout) return spim_fail(err, SPIM_ERR_FORMAT, "'%s' has changed", request->path);
    const bool is_pair = head[self.layout->magic_at + 1] == 'i';
    if (is_pair && !spim_path_ends_with(request->path, array.is_gzip ? ".hdr.gz" : ".hdr"))
        return spim_fail(err, SPIM_ERR_FORMAT,
                         "'%s' is a NIfTI header without voxels; name it .hdr, beside its .img",
                         request->path);
    *(array.is_gzip ? &array.skipped : &array.offset) =
        (uint64_t)fmin(fmax(item(&self, self.layout->vox_offset, 0),
                            is_pair ? 0 : self.layout->bytes + NIFTI_EXTENDER),
                       1e18);
    char *image = is_pair ? image_beside(request->path) : spim_text_copy(request->path);
    array.path = image;
    const spim_status status =
        image ? open_array(&self, &array, request, out, err) : spim_fail_memory(err, "a path");
    free(image);
    return status;
}

static bool nifti_probe(const char head[SPIM_PROBE_BYTES])
{
    char plain[SPIM_PROBE_BYTES];
    spim_gzip_peek(head, plain);
    return header_in(plain).layout;
}

const spim_format_row spim_format_nifti = {"NIfTI", nifti_probe, .open = nifti_open,
                                           SPIM_TAKES_AXES};
