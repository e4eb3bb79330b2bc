/* The JSON that a Luxendo Image has for each volume. */
#include "base/json.h"
#include "formats/common/units.h"
#include "formats/tree/luxendo.h"

/* The matrix is given by rows. */
static spim_affine map_in(const json_t *step)
{
    spim_affine map;
    for (size_t row = 0; row < 3; row++) {
        const json_t *numbers = json_array_get(json_object_get(step, "matrix"), row);
        for (size_t axis = 0; axis < 3; axis++)
            map.column[axis].at[row] = json_number_value(json_array_get(numbers, axis));
        map.shift.at[row] =
            json_number_value(json_array_get(json_object_get(step, "translation"), row));
    }
    return map;
}

spim_luxendo_metadata spim_luxendo_parse(const char *text)
{
    json_t *all = NULL;
    spim_json_load(text, strlen(text), JSON_DECODE_INT_AS_REAL, &all, NULL);
    const json_t *about = json_object_get(all, "processingInformation"),
                 *steps = json_object_get(about, "affine_to_sample"),
                 *stamps = json_object_get(json_array_get(json_object_get(about, "acquisition"), 0),
                                           "time_stamps");
    spim_luxendo_metadata own = {about, .seconds = NAN};

    /* Unlike in BigDataViewer's list, the first step is applied first. */
    spim_affine map = spim_affine_identity();
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const spim_affine step = map_in(json_array_get(steps, i));
        map = spim_affine_compose(&step, &map);
    }
    own.sample_from_voxel = spim_affine_from_centres(map);
    own.is_placed = json_array_size(steps) && spim_affine_invert(&map, &(spim_affine){0});
    for (int axis = 0; axis < 3; axis++) {
        const char *name = (const char *[]){"width", "height", "depth"}[axis];
        own.voxel_size_um[axis] =
            json_number_value(json_object_get(json_object_get(about, "voxel_size_um"), name));
        if (own.voxel_size_um[axis] == 0 && own.is_placed)
            own.voxel_size_um[axis] = spim_vec_length(map.column[axis]);
    }

    double date[6];
    if (spim_numbers_in(spim_json_word(json_array_get(stamps, 0), NULL), '.', date, 6) == 6)
        own.seconds = spim_seconds_of_date(date);
    const char *name = spim_json_word(about, "channel_description");
    spim_format(own.channel.text, sizeof own.channel.text, "%s",
                *name ? name : spim_json_word(about, "channel"));
    json_decref(all);
    return own;
}
