/* A scene's surfaces, to a mesh and to its files. */
#include <stdlib.h>

#include "base/abi.h"
#include "base/error_scope.h"
#include "compute/context.h"
#include "formats/replacing.h"
#include "job/still.h"
#include "mesh/extract.h"
#include "mesh/write.h"
#include "os/path.h"
#include "render/render.h"
#include "scene/labeling.h"
#include "scene/scene_json.h"
#include "source/patches.h"

#define PLACEHOLDER "{label}"

typedef struct {
    spim_mesh_params params;
    spim_renderer *renderer; /* opens the inputs, and knows the automatic level */
    spim_scene *scene;       /* as the mode iso would show it, with nothing but its data and cuts */
    spim_render_desc desc;
    double levels[SPIM_MAX_SHOWN]; /* for each channel; NaN for labels, and infinite while open */
    spim_mesh *mesh;
} meshing;

static spim_progress progress_of(const meshing *self, const char *task)
{
    return spim_progress_begin(self->params.progress, self->params.progress_user, task);
}

/* A stored scene's level is what its picture could afford, and no wish for a coarser mesh. */
static spim_status copy_scene(meshing *self, const spim_scene *scene, spim_error *err)
{
    static const char *const settings[][2] = {
        {"mode", "iso"}, {"exact", "true"}, {"size", "16x16"}, {"reduce"}, {"supersample"},
        {"panels"},      {"margins"},       {"points"},        {"tracks"}, {"swc"}};
    SPIM_TRY(spim_scene_copy(scene, &self->scene, err));
    for (int i = 0; i < SPIM_COUNT(settings); i++)
        SPIM_TRY(spim_scene_set(self->scene, settings[i][0], settings[i][1], err));
    return scene->is_stored[SPIM_OPT_LEVEL] ? spim_scene_set(self->scene, "level", NULL, err)
                                            : SPIM_OK;
}

static spim_status begin(meshing *self, spim_context *ctx, const spim_scene *scene,
                         const spim_mesh_params *params, spim_error *err)
{
    SPIM_TRY(spim_params_read(&self->params, sizeof self->params, params, err));
    SPIM_TRY(spim_renderer_create(ctx, &self->renderer, err));
    SPIM_TRY(copy_scene(self, scene, err));
    SPIM_TRY(spim_renderer_describe(self->renderer, self->scene, progress_of(self, "opening"),
                                    &self->desc, err));
    self->mesh = calloc(1, sizeof *self->mesh);
    return self->mesh ? SPIM_OK : spim_fail_memory(err, "a mesh");
}

static void end(meshing *self)
{
    spim_mesh_destroy(self->mesh);
    spim_desc_clear(&self->desc);
    spim_scene_destroy(self->scene);
    spim_renderer_destroy(self->renderer);
}

/* ---- Levels ---- */

/* The option `labels` stands in for the channels. */
static bool is_wanted(const spim_render_desc *desc, int channel)
{
    if (desc->channel_count > desc->data_count) return channel == desc->data_count;
    return !desc->channels[channel].color.hidden;
}

static spim_status take_levels(void *user, size_t index, const spim_scene *settled, spim_error *err)
{
    (void)index;
    meshing *self = user;
    spim_render_desc desc = {0};
    const spim_status status =
        spim_renderer_describe(self->renderer, settled, progress_of(self, "opening"), &desc, err);
    for (int c = 0; c < desc.data_count && !status; c++) {
        const spim_channel_desc *own = &desc.channels[c];
        if (!isinf(self->levels[c]) || !is_wanted(&desc, c)) continue;
        self->levels[c] =
            spim_iso_level(own, (double[]){own->window[0].number, own->window[1].number});
        spim_log(&self->renderer->logger, SPIM_LOG_NOTE,
                 "taking the surface of channel %d at %.9g (--iso sets it)", (int)own->number,
                 self->levels[c]);
    }
    spim_desc_clear(&desc);
    return status;
}

/* A level that was stored beside labels was meant for other channels. */
static spim_status choose_level(meshing *self, int channel, spim_error *err)
{
    const spim_channel_desc *own = &self->desc.channels[channel];
    const spim_instance *instance = &self->desc.instances[own->first];
    bool is_labels = own->is_labels &&
                     (own->number < 0 || isnan(own->iso) || self->scene->is_stored[SPIM_OPT_ISO]);
    if (!is_labels && isnan(own->iso) && !spim_window_is_given(own)) {
        SPIM_TRY(spim_source_looks_like_labels(instance->source, instance->region.channel,
                                               &is_labels, err));
        if (is_labels) {
            spim_log(
                &self->renderer->logger, SPIM_LOG_NOTE,
                "taking '%s' for labels, since it is constant in patches (--iso gives a level)",
                instance->source->name);
            SPIM_TRY(spim_show_as_labels(self->scene, NULL, &self->desc, channel, err));
        }
    }
    self->levels[channel] = is_labels ? NAN : isnan(own->iso) ? INFINITY : own->iso;
    return SPIM_OK;
}

static spim_status choose_levels(meshing *self, spim_error *err)
{
    bool is_open = false;
    for (int c = 0; c < self->desc.channel_count; c++) {
        if (is_wanted(&self->desc, c)) SPIM_TRY(choose_level(self, c, err));
        is_open |= isinf(self->levels[c]) != 0;
    }
    if (!is_open) return SPIM_OK;
    const spim_scene *scene = self->scene;
    SPIM_TRY(spim_render_settle(self->renderer, &scene, 1,
                                SPIM_RENDER_PARAMS(.flags = SPIM_RENDER_ONCE,
                                                   .progress = self->params.progress,
                                                   .progress_user = self->params.progress_user),
                                take_levels, self, err));
    spim_renderer_reset(self->renderer);
    return SPIM_OK;
}

/* ---- Surfaces ---- */

/* The slab and the clipping planes are the last of the camera's cuts. */
static spim_status extract(meshing *self, int channel, spim_progress progress, spim_error *err)
{
    const spim_render_desc *desc = &self->desc;
    const spim_instance *instance = &desc->instances[desc->channels[channel].first];
    const int cuts = self->scene->values[SPIM_OPT_CLIP].count / 4 + (isinf(desc->slab) ? 0 : 2);
    spim_solid solid = {instance->source,
                        instance->region,
                        instance->world_from_voxel,
                        desc->camera.cuts + desc->camera.cut_count - cuts,
                        cuts,
                        self->levels[channel],
                        desc->channels[channel].number};
    spim_source *straight = NULL;
    spim_deskew deskew;
    spim_status status = SPIM_OK;
    if (instance->is_skewed &&
        spim_scene_deskew(self->scene, instance->source, desc->inputs[0], &deskew))
        status = spim_solid_straighten(self->renderer->ctx, &deskew, desc->world.calibrated, &solid,
                                       &straight, err);
    if (!status) status = spim_mesh_extract(self->mesh, &solid, progress, err);
    spim_source_destroy(straight);
    return status;
}

static spim_phrase emptiness(const meshing *self, int channel)
{
    const spim_channel_desc *own = &self->desc.channels[channel];
    const char *name = self->desc.instances[own->first].source->name;
    spim_phrase phrase;
    if (isnan(self->levels[channel]))
        spim_format(phrase.text, sizeof phrase.text, "no label of '%.200s' is on show", name);
    else
        spim_format(phrase.text, sizeof phrase.text,
                    "no voxel of channel %d ('%.200s') that is on show reaches %.9g",
                    (int)own->number, name, self->levels[channel]);
    return phrase;
}

/* Steps of the golden ratio keep the colours of neighbouring labels far apart. */
static void color_surfaces(const meshing *self)
{
    for (int64_t i = 0; i < self->mesh->entry_count; i++) {
        spim_mesh_entry *entry = &self->mesh->entries[i];
        const spim_channel_desc *own = self->desc.channels;
        while (own->number != entry->surface.channel) own++;
        if (entry->surface.label)
            spim_color_at(spim_default_depth_map(),
                          fmod((double)entry->surface.label * 0.6180339887498949, 1), entry->rgb);
        else
            spim_color_at(&own->color, 1, entry->rgb);
    }
}

static spim_status make_mesh(meshing *self, spim_error *err)
{
    const spim_render_desc *desc = &self->desc;
    spim_logger *logger = &self->renderer->logger;
    spim_layout_explain_sizes(self->scene, &self->renderer->inputs.shown, logger);
    spim_placement_warn(self->scene, &self->renderer->inputs.shown, logger);
    SPIM_TRY(choose_levels(self, err));

    int wanted = 0, last = 0;
    bool is_empty[SPIM_MAX_SHOWN] = {0};
    for (int c = 0; c < desc->channel_count; c++) wanted += is_wanted(desc, c);
    if (!wanted) return spim_fail(err, SPIM_ERR_ARGUMENT, "every channel has the colour none");
    for (int c = 0, done = 0; c < desc->channel_count; c++) {
        if (!is_wanted(desc, c)) continue;
        for (int other = 0; other < c; other++)
            if (desc->channels[other].number == desc->channels[c].number)
                return spim_fail(err, SPIM_ERR_ARGUMENT,
                                 "option 'channels': a mesh takes each channel once");
        const int64_t before = self->mesh->piece_count;
        SPIM_TRY(extract(self, c, spim_progress_share(progress_of(self, "meshing"), done++, wanted),
                         err));
        is_empty[c] = self->mesh->piece_count == before;
        last = c;
    }
    if (!self->mesh->piece_count)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "there is no surface: %s",
                         emptiness(self, last).text);
    for (int c = 0; c < desc->channel_count; c++)
        if (is_empty[c]) spim_log(logger, SPIM_LOG_WARNING, "%s", emptiness(self, c).text);
    SPIM_TRY(spim_mesh_finish(self->mesh, err));
    color_surfaces(self);
    return SPIM_OK;
}

spim_status spim_mesh_create(spim_context *ctx, const spim_scene *scene,
                             const spim_mesh_params *params, spim_mesh **out, spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = NULL;
    SPIM_REQUIRE(ctx, err);
    SPIM_REQUIRE(scene, err);
    meshing self = {0};
    spim_status status = begin(&self, ctx, scene, params, err);
    if (!status) status = make_mesh(&self, err);
    if (!status) {
        *out = self.mesh;
        self.mesh = NULL;
    }
    end(&self);
    return status;
}

/* ---- Files ---- */

static spim_status guard(const meshing *self, const spim_scene *scene, const char *path,
                         spim_error *err)
{
    SPIM_TRY(spim_scene_guard_inputs(scene, path, SPIM_SAVES_RESULT, err));
    SPIM_TRY(spim_desc_guard_sources(&self->desc, path, err));
    return SPIM_IN_ERROR_SCOPE(spim_replacing_check(path, SPIM_FILE_MESH, err), err);
}

/* All names are checked before the first file is written. */
static spim_status write_each(const meshing *self, const spim_scene *scene, const char *pattern,
                              spim_error *err)
{
    const spim_mesh *mesh = self->mesh;
    const char *place = strstr(spim_path_name(pattern), PLACEHOLDER);
    spim_status status = SPIM_OK;
    for (int64_t step = 0; step < 2 * mesh->entry_count && !status; step++) {
        const int64_t i = step % mesh->entry_count;
        spim_builder builder = {0};
        spim_builder_add(&builder, "%.*s%s%s", (int)(place - pattern), pattern,
                         spim_surface_name(mesh, &mesh->entries[i].surface).text,
                         place + strlen(PLACEHOLDER));
        char *path = spim_builder_finish(&builder);
        const spim_progress progress =
            spim_progress_share(progress_of(self, "writing"), i, mesh->entry_count);
        status = !path       ? spim_fail_memory(err, "a path")
                 : step == i ? guard(self, scene, path, err)
                             : spim_mesh_write(mesh, i, 1, path, progress, err);
        free(path);
    }
    return status;
}

static spim_status write_files(meshing *self, const spim_scene *scene, const char *path,
                               spim_error *err)
{
    SPIM_TRY(guard(self, scene, path, err));
    SPIM_TRY(spim_output_check(path, err));
    if (!(self->mesh->folder = spim_path_folder(path))) return spim_fail_memory(err, "a path");
    SPIM_TRY(make_mesh(self, err));
    const int64_t count = self->mesh->entry_count;
    if (strstr(spim_path_name(path), PLACEHOLDER)) return write_each(self, scene, path, err);
    if (count > 1 && spim_path_ends_with(path, ".stl"))
        spim_log(&self->renderer->logger, SPIM_LOG_WARNING,
                 "an STL file does not say which of its %lld surfaces is which; " PLACEHOLDER
                 " in the name gives each a file",
                 (long long)count);
    return spim_mesh_write(self->mesh, 0, count, path, progress_of(self, "writing"), err);
}

spim_status spim_mesh_to_file(spim_context *ctx, const spim_scene *scene, const char *path,
                              const spim_mesh_params *params, spim_error *err)
{
    SPIM_REQUIRE(ctx, err);
    SPIM_REQUIRE(scene, err);
    SPIM_REQUIRE(path, err);
    SPIM_TRY(spim_mesh_check_ending(path, err));
    meshing self = {0};
    spim_status status = begin(&self, ctx, scene, params, err);
    if (!status) status = write_files(&self, scene, path, err);
    end(&self);
    return status;
}
