#include "web/still.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "session/must.h"
#include "session/options.h"
#include "session/world.h"
#include "web/view.h"

/* With a legend, the margins grow for the overlays: by up to an em for each letter that the client
 * gives. Type of the usual size takes only a share of the picture besides. */
static double room_for_type(const spim_scene *scene, int channels, double side)
{
    enum { EMS_PER_CHANNEL = 4, OTHER_EMS = 16, USUAL_EMS_PER_SIDE = 40, LEAST_EM = 10 };
    if (!option_is_set(scene, "channel-names") && option_number(scene, "color-bar") == 0) return 0;
    double letters = 0;
    const char *word;
    for (const char *const *name = WORDS("text", "channel-names"); *name; name++)
        for (int i = 0; (word = spim_scene_word(scene, *name, i)); i++)
            letters += (double)strlen(word);
    const double em = option_number(scene, "font-size");
    return isnan(em) ? letters * fmax(side / USUAL_EMS_PER_SIDE, LEAST_EM)
                     : em * (letters + EMS_PER_CHANNEL * channels + OTHER_EMS);
}

static void count_panels(const spim_scene *scene, int channels, double along[2])
{
    enum { MOST_IN_ONE_ROW = 4 };
    const char *panels = spim_scene_word(scene, "panels", 0);
    along[0] = along[1] = strcmp(panels, "ortho") == 0 ? 2 : 1;
    if (strcmp(panels, "channels") != 0) return;
    const double count = channels + 1, columns = option_number(scene, "columns");
    along[0] = isnan(columns) && count > MOST_IN_ONE_ROW ? ceil(sqrt(count)) : fmin(columns, count);
    along[1] = ceil(count / along[0]);
}

/* A scene without a size gets that of its box's outline, which a picture of one pixel tells. */
static spim_status estimate_size(spim_renderer *renderer, const spim_scene *scene,
                                 const spim_render_params *params, double size[2], spim_error *err)
{
    spim_scene *dot = scene_copy(scene);
    for (const char *const *name = WORDS("panels", "margins", "supersample"); *name; name++)
        spim_scene_set(dot, *name, NULL, NULL);
    spim_scene_set(dot, "size", "1x1", NULL);
    spim_frame *frame;
    const spim_status status = spim_render(renderer, dot, params, &frame, err);
    spim_scene_destroy(dot);
    if (status) return status;
    const spim_frame_geometry_info *g = spim_frame_geometry(frame);
    const bounds box = {point_of(g->crop_low), point_of(g->crop_high)};
    double pixel = option_number(scene, "pixel-size"), margins[4] = {0};
    if (isnan(pixel)) pixel = fmin(g->voxel_size[0], fmin(g->voxel_size[1], g->voxel_size[2]));
    option_numbers(scene, "margins", margins, 4);
    const char *panels = spim_scene_word(scene, "panels", 0);
    const int channels = spim_frame_describe(frame)->channels;
    double along[2];
    count_panels(scene, channels, along);
    for (int i = 0; i < 2; i++) {
        const double side = strcmp(panels, "ortho") == 0
                                ? bounds_diagonal(box)
                                : 2 * bounds_reach(box, direction_of(i ? g->down : g->right));
        size[i] = along[i] * (side / pixel + margins[i] + margins[i + 2] +
                              room_for_type(scene, channels, side / pixel));
    }
    spim_frame_destroy(frame);
    return SPIM_OK;
}

static spim_status read_file(const char *path, bytes *out, spim_error *err)
{
    struct stat facts;
    FILE *file = fopen(path, "rbe");
    bool is_whole = file && !fstat(fileno(file), &facts);
    if (is_whole) {
        *out = (bytes){must(malloc((size_t)facts.st_size)), (size_t)facts.st_size};
        is_whole = fread(out->data, 1, out->size, file) == out->size;
    }
    if (!is_whole) {
        view_refuse(err, "cannot read '%s': %s", path, strerror(errno));
        free(out->data);
        *out = (bytes){0};
    }
    if (file) (void)fclose(file);
    return is_whole ? SPIM_OK : (err->status = SPIM_ERR_IO);
}

/* The library writes pictures only as files. */
static spim_status through_file(spim_renderer *renderer, const spim_scene *scene,
                                const spim_render_params *params, const char *parent, bytes *out,
                                spim_error *err)
{
    phrase folder = phrase_of("%s/spimray-XXXXXX", parent);
    if (!mkdtemp(folder.text)) {
        view_refuse(err, "cannot make the folder '%s': %s; set TMPDIR", folder.text,
                    strerror(errno));
        return err->status = SPIM_ERR_IO;
    }
    const phrase path = phrase_of("%s/picture.png", folder.text);
    spim_status status =
        spim_render_to_files(renderer, scene,
                             SPIM_OUTPUTS(.picture = path.text, .progress = params->progress,
                                          .progress_user = params->progress_user),
                             err);
    if (!status) status = read_file(path.text, out, err);
    unlink(path.text);
    rmdir(folder.text);
    return status;
}

spim_status still_render(spim_renderer *renderer, const spim_scene *scene,
                         spim_progress_fn progress, void *user, bytes *out, spim_error *err)
{
    const spim_render_params *params =
        SPIM_RENDER_PARAMS(.progress = progress, .progress_user = user,
                           .flags = SPIM_RENDER_DRAFT | SPIM_RENDER_PROGRESSIVE);
    double size[2] = {0};
    *out = (bytes){0};
    if (!option_numbers(scene, "size", size, 2) &&
        estimate_size(renderer, scene, params, size, err))
        return err->status;
    if (fmax(size[0], size[1]) * option_number(scene, "supersample") > MOST_PICTURE_SIDE)
        return view_refuse(err,
                           "a browser gets at most %d pixels a side, supersampling included; ask "
                           "for a smaller size, or use 'spimray render'",
                           MOST_PICTURE_SIDE);
    /* The scene inside has whole paths if the file lies apart from the data, as TMPDIR may not. */
    const spim_status status = through_file(renderer, scene, params, "/dev/shm", out, err);
    if (status != SPIM_ERR_IO) return status;
    const char *temporary = getenv("TMPDIR");
    return through_file(renderer, scene, params, temporary && *temporary ? temporary : "/tmp", out,
                        err);
}
