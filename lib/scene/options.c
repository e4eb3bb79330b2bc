#include "scene/options.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "filter/step.h"
#include "math/deskew.h"
#include "scene/color.h"
#include "scene/labeling.h"
#include "scene/lighting.h"
#include "scene/mode.h"
#include "scene/scale_bar.h"

static spim_status check_size(const spim_value *value, spim_error *err)
{
    if (value->atoms[0].number * value->atoms[1].number <= SPIM_MAX_PICTURE_PIXELS) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT, "a picture may have at most %d pixels",
                     SPIM_MAX_PICTURE_PIXELS);
}

static spim_status check_matrix(const spim_value *value, spim_error *err)
{
    double matrix[16];
    for (int i = 0; i < 16; i++) matrix[i] = value->atoms[i].number;
    if (!spim_matrix_is_singular(matrix)) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT, "the matrix is singular, so it defines no rays");
}

static spim_status check_ranges(const spim_value *value, spim_error *err)
{
    for (int i = 0; i < value->count; i += 2) {
        const spim_atom *low = &value->atoms[i], *high = low + 1;
        if (low->kind == high->kind && low->kind != SPIM_ATOM_OPEN && low->number >= high->number)
            return spim_fail(err, SPIM_ERR_ARGUMENT,
                             "the range %.15g:%.15g is empty; its end must lie above its start",
                             low->number, high->number);
    }
    return SPIM_OK;
}

static spim_status check_clips(const spim_value *value, spim_error *err)
{
    for (int i = 0; i < value->count; i += 4) {
        const spim_atom *n = &value->atoms[i];
        if (!isnormal(spim_vec_length((spim_vec){{n[0].number, n[1].number, n[2].number}})))
            return spim_fail(err, SPIM_ERR_ARGUMENT, "the plane's normal nx,ny,nz is zero");
    }
    return SPIM_OK;
}

static spim_status check_colors(const spim_value *value, spim_error *err)
{
    spim_color color;
    for (int i = 0; i < value->count; i++)
        if (!spim_color_names_file(value->atoms[i].word))
            SPIM_TRY(spim_channel_color_parse(value->atoms[i].word, &color, err));
    return SPIM_OK;
}

static spim_status check_point_color(const spim_value *value, spim_error *err)
{
    if (!spim_same_word(value->atoms->word, "none")) return check_colors(value, err);
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "annotations need a colour; to hide them, give no file");
}

static char *move_color(const char *word, spim_path_mover move, void *user)
{
    if (!spim_color_names_file(word)) return spim_text_copy(word);
    /* A word loses the spaces before it when it is read, which "./" keeps in a folder's name. */
    char *path = move(word, user);
    spim_builder moved = {.failed = !path};
    if (path) spim_builder_add(&moved, "%s%s", strspn(path, " \t\r\n") ? "./" : "", path);
    free(path);
    return spim_builder_finish(&moved);
}

static spim_status check_curves(const spim_value *value, spim_error *err)
{
    spim_opacity_curve curve;
    for (int i = 0; i < value->count; i++)
        SPIM_TRY(spim_opacity_curve_parse(value->atoms[i].word, &curve, err));
    return SPIM_OK;
}

static spim_status check_light(const spim_value *value, spim_error *err)
{
    spim_lighting lighting;
    return spim_lighting_parse(value, &lighting, err);
}

static spim_status check_scale_bar(const spim_value *value, spim_error *err)
{
    spim_bar_request wish;
    return spim_scale_bar_parse(value->atoms[0].word, &wish, err);
}

static spim_status check_background(const spim_value *value, spim_error *err)
{
    float rgba[4];
    return spim_background_parse(value->atoms[0].word, rgba, err);
}

static spim_status check_deskew(const spim_value *value, spim_error *err)
{
    spim_deskew deskew;
    if (spim_same_word(value->atoms[0].word, "none")) return SPIM_OK;
    return spim_deskew_parse(value->atoms[0].word, &deskew, err);
}

static char *move_whole(const char *word, spim_path_mover move, void *user)
{
    return move(word, user);
}

#define DATA "Data"
#define READING "Reading"
#define CAMERA "Camera"
#define CUTS "Cuts"
#define LOOK "Appearance"
#define ANNOTATIONS "Annotations"
#define FIGURE "Figure"
#define OVERLAYS "Overlays"

#define REAL(low, high) .type = SPIM_OPTION_NUMBER, .min = (low), .max = (high), .animatable = true
#define WHOLE(low, high) .type = SPIM_OPTION_INTEGER, .min = (low), .max = (high)
#define ONE_OF(...)                                              \
    .type = SPIM_OPTION_CHOICE, .choices = (const char *const[]) \
    {                                                            \
        __VA_ARGS__, NULL                                        \
    }
#define SWITCH "false", .type = SPIM_OPTION_FLAG, .min = 0, .max = 1
#define ANGLE REAL(-1e9, 1e9)
#define PLACE REAL(-1e15, 1e15)
#define VOXEL_VALUE REAL(-FLT_MAX, FLT_MAX)

/* name, group, syntax, summary, default; then the type, and after the brace the value's shape */
/* clang-format off */
const spim_param spim_options[SPIM_OPT_COUNT] = {
    [SPIM_OPT_TIME] = {
        {"time", DATA, "T", "The time point", "0", WHOLE(0, INT32_MAX), .animatable = true}},
    [SPIM_OPT_CHANNELS] = {
        {"channels", DATA, "C[,...]",
         "The channels to show, by number or name, counted across all inputs; by default all but "
         "those that the file marks as inactive",
         NULL, .type = SPIM_OPTION_TEXT},
        .max_items = SPIM_MAX_SHOWN},
    [SPIM_OPT_SERIES] = {
        {"series", DATA, "N|all",
         "Which image of a file that holds several; all joins its tiles or views. By default the "
         "first, or all of a list of tiles",
         NULL, WHOLE(0, INT32_MAX)},
        .word = "all"},
    [SPIM_OPT_LEVEL] = {
        {"level", DATA, "N", "The level of the file's pyramid; the finest by default", NULL,
         WHOLE(0, 63)}},
    [SPIM_OPT_REDUCE] = {
        {"reduce", DATA, "x,y,z",
         "Downsample by these factors; by default, only as far as the device's memory demands",
         NULL, WHOLE(1, 1 << 22)},
        .width = 3},
    [SPIM_OPT_EXACT] = {
        {"exact", DATA, NULL,
         "Stream a volume that is over budget through in bricks, instead of downsampling it",
         "false", .type = SPIM_OPTION_FLAG, .min = 0, .max = 1}},
    [SPIM_OPT_VOXEL_SIZE] = {
        {"voxel-size", DATA, "dx,dy,dz", "The voxel size in µm, instead of the file's", NULL,
         REAL(1e-9, 1e9)},
        .width = 3, .above_min = true},
    [SPIM_OPT_TRANSLATE] = {
        {"translate", DATA, "x,y,z[;...]",
         "Move the inputs, in µm: a triple for each, and if you like one more for the labels", NULL,
         .type = SPIM_OPTION_NUMBER, .min = -1e15, .max = 1e15},
        .width = 3, .joint = ',', .parting = ';', .max_items = SPIM_MAX_SHOWN + 1},
    [SPIM_OPT_TILE_SHIFTS] = {
        {"tile-shifts", DATA, "x,y,z[;...]",
         "Move the tiles, in µm: a triple for each series, as stitching finds them", NULL,
         .type = SPIM_OPTION_NUMBER, .min = -1e15, .max = 1e15},
        .width = 3, .joint = ',', .parting = ';', .max_items = SPIM_MAX_SHIFTED_TILES},
    [SPIM_OPT_PLACEMENT] = {
        {"placement", DATA, "KIND",
         "Lay the inputs where and when their files say, or each as if it were alone", "shared",
         ONE_OF("shared", "separate")}},
    [SPIM_OPT_DESKEW] = {
        {"deskew", DATA, "angle=A:axis=y:step=S",
         "Straighten a stage-scanned stack; S is the stage's travel per plane in µm, dz by default. "
         "Without it, as the file states; none leaves the planes raw",
         NULL, .type = SPIM_OPTION_TEXT},
        .verbatim = true, .check = check_deskew},
    [SPIM_OPT_INTERPOLATION] = {
        {"interpolation", DATA, "KIND", "How values between voxel centres are found", "linear",
         ONE_OF("linear", "nearest")}},
    [SPIM_OPT_LABELS] = {
        {"labels", DATA, "FILE", "A label volume to draw over the data, with a colour for each label",
         NULL, .type = SPIM_OPTION_TEXT},
        .verbatim = true, .move_paths = move_whole},
    [SPIM_OPT_FILTER] = {
        {"filter", DATA, "NAME:key=value...", "A step of the pipeline; 'spimray filters' lists them",
         NULL, .type = SPIM_OPTION_TEXT, .repeatable = true},
        .max_items = SPIM_MAX_FILTERS, .verbatim = true, .move_paths = spim_step_move_paths,
        .check = spim_steps_check},

    [SPIM_OPT_PATTERN] = {
        {"pattern", READING, "PATTERN",
         "Where time, channel and z stand in a folder's file names, as in ch{c}_stack{t}; "
         "{t:order} ignores gaps", NULL,
         .type = SPIM_OPTION_TEXT},
        .verbatim = true},
    [SPIM_OPT_INPUT_AXES] = {
        {"input-axes", READING, "AXES", "The axes of a plain TIFF or array, slowest first, as in TZC",
         NULL, .type = SPIM_OPTION_TEXT},
        .verbatim = true},
    [SPIM_OPT_DATASET] = {
        {"dataset", READING, "PATH", "The array to read inside HDF5, N5 or Zarr, or a LIF's image", NULL,
         .type = SPIM_OPTION_TEXT},
        .verbatim = true},
    [SPIM_OPT_RAW] = {
        {"raw", READING, "TYPE:X,Y,Z[:offset]", "Read the file as bare voxels", NULL,
         .type = SPIM_OPTION_TEXT},
        .verbatim = true},

    [SPIM_OPT_VIEW] = {
        {"view", CAMERA, "PLANE", "The view that the turns start from", "xy",
         ONE_OF("xy", "xz", "zy")}},
    [SPIM_OPT_AZIMUTH] = {
        {"azimuth", CAMERA, "DEGREES", "Turn about the picture's vertical axis", "0", ANGLE}},
    [SPIM_OPT_ELEVATION] = {
        {"elevation", CAMERA, "DEGREES", "Then raise the camera", "0", ANGLE}},
    [SPIM_OPT_ROLL] = {
        {"roll", CAMERA, "DEGREES", "Then turn about the line of sight", "0", ANGLE}},
    [SPIM_OPT_CENTER] = {
        {"center", CAMERA, "x,y,z",
         "The point in the middle of the picture, in µm; the cropped box's middle by default",
         NULL, PLACE},
        .width = 3},
    [SPIM_OPT_SIZE] = {
        {"size", CAMERA, "WxH", "The picture's size in pixels; the box's outline by default", NULL,
         WHOLE(1, SPIM_MAX_PICTURE_SIDE)},
        .width = 2, .joint = 'x', .check = check_size},
    [SPIM_OPT_PIXEL_SIZE] = {
        {"pixel-size", CAMERA, "P",
         "A pixel's side in µm; by default the box fits the size, or else a pixel is a voxel",
         NULL, REAL(1e-15, 1e18)},
        .above_min = true},
    [SPIM_OPT_ZOOM] = {
        {"zoom", CAMERA, "Z", "Magnify, once size and pixel size are settled", "1",
         REAL(1e-6, 1e6)},
        .above_min = true},
    [SPIM_OPT_PERSPECTIVE] = {
        {"perspective", CAMERA, "DEGREES", "The vertical field of view; 0 is orthographic", "0",
         REAL(0, 179)}},
    [SPIM_OPT_RAYS] = {
        {"rays", CAMERA, "KIND",
         "In max, depth and min: as few as meet every voxel, or more in perspective and with nearest",
         "fewest", ONE_OF("fewest", "dense")}},
    [SPIM_OPT_MODELVIEW] = {
        {"modelview", CAMERA, "M",
         "16 numbers, row by row; with projection, it replaces all camera options but size", NULL,
         PLACE},
        .width = 16, .check = check_matrix},
    [SPIM_OPT_PROJECTION] = {
        {"projection", CAMERA, "M", "16 numbers, row by row, as in OpenGL", NULL, PLACE},
        .width = 16, .check = check_matrix},

    [SPIM_OPT_CROP] = {
        {"crop", CUTS, "x0:x1,y0:y1,z0:z1", "Keep these voxels; any end may be left out", NULL,
         WHOLE(0, 1e15), .animatable = true},
        .width = 2, .joint = ':', .min_items = 3, .open_ends = true, .check = check_ranges},
    [SPIM_OPT_SLAB] = {
        {"slab", CUTS, "T", "Keep a slab T µm thick about the centre, across the line of sight",
         NULL, REAL(0, 1e15)},
        .above_min = true},
    [SPIM_OPT_CLIP] = {
        {"clip", CUTS, "nx,ny,nz,o", "Keep the points p with n·p ≤ o, in µm", NULL, PLACE,
         .repeatable = true},
        .width = 4, .max_items = SPIM_MAX_CLIPS, .check = check_clips},

    [SPIM_OPT_MODE] = {
        {"mode", LOOK, "M[,...]", "What a ray computes", "max",
         .type = SPIM_OPTION_CHOICE, .choices = spim_mode_names,
         .per_channel = true},
        .max_items = SPIM_MAX_SHOWN},
    [SPIM_OPT_WINDOW] = {
        {"window", LOOK, "lo:hi[,...]",
         "The values shown as black and as full; an end may be a percentile (99.9%) or left out. "
         "By default the file's, if it suits; auto goes by the data alone",
         NULL, VOXEL_VALUE, .per_channel = true},
        .width = 2, .joint = ':', .max_items = SPIM_MAX_SHOWN, .percents = true,
        .open_ends = true, .check = check_ranges},
    [SPIM_OPT_GAMMA] = {
        {"gamma", LOOK, "G[,...]", "The power of the windowed value; below 1 lifts dim parts", "1",
         REAL(0, 100), .per_channel = true},
        .max_items = SPIM_MAX_SHOWN, .above_min = true},
    [SPIM_OPT_COLOR] = {
        {"color", LOOK, "C[,...]",
         "A name, #rrggbb, a colour map, an ImageJ .lut file or none; by default gray for one "
         "channel, else the file's colours or a colour-blind-safe set",
         NULL, .type = SPIM_OPTION_TEXT, .per_channel = true},
        .max_items = SPIM_MAX_SHOWN, .check = check_colors, .move_paths = move_color},
    [SPIM_OPT_ATTENUATION] = {
        {"attenuation", LOOK, "K[,...]", "How strongly the mode attenuated dims what lies behind",
         "5", REAL(0, 1e9), .per_channel = true},
        .max_items = SPIM_MAX_SHOWN},
    [SPIM_OPT_OPACITY] = {
        {"opacity", LOOK, "K[,...]", "How dense the specimen is: by default 100 in blend, 600 in lit",
         NULL, REAL(0, 1e9), .per_channel = true},
        .max_items = SPIM_MAX_SHOWN},
    [SPIM_OPT_OPACITY_CURVE] = {
        {"opacity-curve", LOOK, "n:a,n:a,...[;...]",
         "In lit, the opacity a at each place n of the window, from 0 to 1; n² by default", NULL,
         .type = SPIM_OPTION_TEXT, .per_channel = true},
        .parting = ';', .max_items = SPIM_MAX_SHOWN, .check = check_curves},
    [SPIM_OPT_LIGHT] = {
        {"light", LOOK, "studio|flat|AZ,EL",
         "In lit: shading and shadows, none, or the key light's angles to the right and above",
         "studio", .type = SPIM_OPTION_TEXT, .animatable = true},
        .max_items = 2, .check = check_light},
    [SPIM_OPT_ISO] = {
        {"iso", LOOK, "V[,...]",
         "The level of the mode iso; by default the specimen's outline, or a given window's middle",
         NULL, VOXEL_VALUE, .per_channel = true},
        .max_items = SPIM_MAX_SHOWN},
    [SPIM_OPT_SMOOTH] = {
        {"smooth", LOOK, "R", "Blur the normals of iso and lit over R voxels", "0", REAL(0, 16)}},
    [SPIM_OPT_OCCLUSION] = {
        {"occlusion", LOOK, NULL, "Darken the creases in the modes iso and blend", SWITCH}},
    [SPIM_OPT_SEE_THROUGH] = {
        {"see-through", LOOK, NULL, "Let channels and labels show through surfaces and lit volumes", SWITCH}},
    [SPIM_OPT_LABEL_STYLE] = {
        {"label-style", LOOK, "KIND", "How labels are drawn; by default lit in the mode lit, else flat",
         NULL, ONE_OF("flat", "lit", "outline")}},
    [SPIM_OPT_LABEL_IDS] = {
        {"label-ids", LOOK, "N[,N-M...]", "Show only these labels, or none; a range has both its ends", NULL,
         .type = SPIM_OPTION_TEXT},
        .max_items = 100000, .check = spim_label_ids_check},
    [SPIM_OPT_LABEL_OPACITY] = {
        {"label-opacity", LOOK, "A",
         "How far labels cover what lies under them; by default flat ones by half over data, else fully",
         NULL, REAL(0, 1)}},
    [SPIM_OPT_LABEL_OVERLAY] = {
        {"label-overlay", LOOK, NULL,
         "Draw the labels that filters make over the signal that they come from, not in its place", SWITCH}},
    [SPIM_OPT_TILE_COLORS] = {
        {"tile-colors", LOOK, NULL,
         "In max and slice, colour each tile unlike its neighbours, so that a misfit shows double", SWITCH}},
    [SPIM_OPT_BACKGROUND] = {
        {"background", LOOK, "C", "A name, #rrggbb or transparent", "black",
         .type = SPIM_OPTION_TEXT},
        .check = check_background},
    [SPIM_OPT_BITS] = {
        {"bits", LOOK, "N", "The bits of each colour component", "8", ONE_OF("8", "16")}},
    [SPIM_OPT_INVERT] = {
        {"invert", LOOK, NULL, "Show the channels as inks on white", SWITCH}},

    [SPIM_OPT_POINTS] = {
        {"points", ANNOTATIONS, "FILE",
         "Draw balls, from a CSV with x,y,z in µm, or one of --measure, napari or TrackMate", NULL,
         .type = SPIM_OPTION_TEXT},
        .verbatim = true, .move_paths = move_whole},
    [SPIM_OPT_TRACKS] = {
        {"tracks", ANNOTATIONS, "FILE",
         "Draw lines up to the time point, from such a CSV with a column track, or TrackMate's XML",
         NULL, .type = SPIM_OPTION_TEXT},
        .verbatim = true, .move_paths = move_whole},
    [SPIM_OPT_TAIL] = {
        {"tail", ANNOTATIONS, "N", "How many time points the tracks reach back; all by default", NULL,
         WHOLE(0, INT32_MAX), .animatable = true}},
    [SPIM_OPT_SWC] = {
        {"swc", ANNOTATIONS, "FILE", "Draw neuron traces, with their radii", NULL,
         .type = SPIM_OPTION_TEXT},
        .verbatim = true, .move_paths = move_whole},
    [SPIM_OPT_POINT_SIZE] = {
        {"point-size", ANNOTATIONS, "D",
         "A ball's diameter in µm, three times a track's; as suits their number by default", NULL,
         REAL(0, 1e15)},
        .above_min = true},
    [SPIM_OPT_POINT_COLOR] = {
        {"point-color", ANNOTATIONS, "C",
         "Their colour, or the map for color-by; by default one that no channel has, and one for "
         "each track", NULL, .type = SPIM_OPTION_TEXT},
        .check = check_point_color, .move_paths = move_color},
    [SPIM_OPT_COLOR_BY] = {
        {"color-by", ANNOTATIONS, "COLUMN", "Colour them by a column of numbers, or by z, t or track",
         NULL, .type = SPIM_OPTION_TEXT},
        .verbatim = true},

    [SPIM_OPT_SUPERSAMPLE] = {
        {"supersample", FIGURE, "N", "Smooth edges: each pixel is the mean of N by N", "1",
         WHOLE(1, 16)}},
    [SPIM_OPT_PANELS] = {
        {"panels", FIGURE, "KIND",
         "xy, xz and zy at one scale, or each channel and their merge, in one picture", "none",
         ONE_OF("none", "ortho", "channels")}},
    [SPIM_OPT_COLUMNS] = {
        {"columns", FIGURE, "N", "The channels' panels in a row; as suits the size by default",
         NULL, WHOLE(1, SPIM_MAX_SHOWN + 1)}},
    [SPIM_OPT_MARGINS] = {
        {"margins", FIGURE, "L,T,R,B",
         "Pixels around each panel, within the size; with a legend and no size, as the overlays need", NULL,
         WHOLE(0, SPIM_MAX_PICTURE_SIDE)},
        .width = 4},

    [SPIM_OPT_SCALE_BAR] = {
        {"scale-bar", OVERLAYS, "[=LENGTH]",
         "A scale bar of a round length, or of one such as 50 (µm), 500nm or 2mm", NULL,
         .type = SPIM_OPTION_TEXT},
        .check = check_scale_bar},
    [SPIM_OPT_BOX] = {
        {"box", OVERLAYS, NULL, "The cropped box, with ticks", SWITCH}},
    [SPIM_OPT_TILE_OUTLINES] = {
        {"tile-outlines", OVERLAYS, NULL, "Each tile's edges, with its series number", SWITCH}},
    [SPIM_OPT_AXES] = {
        {"axes", OVERLAYS, NULL, "Arrows along x, y and z", SWITCH}},
    [SPIM_OPT_COLOR_BAR] = {
        {"color-bar", OVERLAYS, NULL, "Each channel's colours, with the values they stand for",
         SWITCH}},
    [SPIM_OPT_CHANNEL_NAMES] = {
        {"channel-names", OVERLAYS, "[=NAME,...]",
         "The channels' names in their colours: the file's, or these", NULL,
         .type = SPIM_OPTION_TEXT, .per_channel = true},
        .max_items = SPIM_MAX_SHOWN},
    [SPIM_OPT_TIME_STAMP] = {
        {"time-stamp", OVERLAYS, NULL, "The time since the first time point", SWITCH}},
    [SPIM_OPT_TIME_INTERVAL] = {
        {"time-interval", OVERLAYS, "SECONDS", "From one time point to the next, instead of the file's",
         NULL, .type = SPIM_OPTION_NUMBER, .min = 1e-9, .max = 1e9},
        .above_min = true},
    [SPIM_OPT_TEXT] = {
        {"text", OVERLAYS, "TEXT", "A caption in UTF-8, which may have several lines", NULL,
         .type = SPIM_OPTION_TEXT},
        .verbatim = true},
    [SPIM_OPT_FONT_SIZE] = {
        {"font-size", OVERLAYS, "PIXELS",
         "The size of the overlays' type and lines; it grows with the picture by default", NULL,
         .type = SPIM_OPTION_NUMBER, .min = 4, .max = 4096}},
};
/* clang-format on */

const spim_option *spim_option_at(int index)
{
    return index >= 0 && index < SPIM_OPT_COUNT ? &spim_options[index].option : NULL;
}

spim_status spim_option_lookup(const char *name, spim_option_id *id, spim_error *err)
{
    const char *names[SPIM_OPT_COUNT + 1] = {0};
    for (*id = 0; *id < SPIM_OPT_COUNT; ++*id) {
        names[*id] = spim_options[*id].option.name;
        if (strcmp(name, names[*id]) == 0) return SPIM_OK;
    }
    return spim_fail(err, SPIM_ERR_ARGUMENT, "unknown option '%s'%s", name,
                     spim_hint(name, names).text);
}

const spim_option *spim_option_find(const char *name)
{
    spim_option_id id;
    return name && !spim_option_lookup(name, &id, NULL) ? &spim_options[id].option : NULL;
}
