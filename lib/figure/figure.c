/* From the renderer's plain frames to the figures that scenes ask for. */
#include "figure/figure.h"

#include <stdlib.h>

#include "base/abi.h"
#include "base/growing.h"
#include "render/renderer.h"

/* The views of all figures go to the renderer together, so that they can share a pass. */
typedef struct {
    spim_figure *figures;
    const spim_scene **views;
    int64_t view_count, view_capacity;
    size_t figure; /* these two come next */
    int view;
    spim_logger *logger;
    spim_frame_fn take;
    void *user;
} sitting;

static spim_status take_view(void *user, size_t index, spim_frame *frame, spim_error *err)
{
    (void)index;
    sitting *self = user;
    spim_figure *figure = &self->figures[self->figure];
    SPIM_TRY(spim_figure_add(figure, self->view++, frame, self->logger, err));
    if (self->view < spim_figure_views(figure)) return SPIM_OK;
    frame = figure->frame;
    figure->frame = NULL;
    self->view = 0;
    return self->take(self->user, self->figure++, frame, err);
}

static spim_status plan(sitting *self, spim_renderer *renderer, const spim_scene *scene,
                        const spim_render_params *params, spim_figure *figure, spim_error *err)
{
    SPIM_REQUIRE(scene, err);
    SPIM_TRY(spim_figure_plan(renderer, scene, params, figure, err));
    for (int view = 0; view < spim_figure_views(figure); view++) {
        SPIM_TRY(spim_array_reserve(&self->views, &self->view_capacity, self->view_count,
                                    sizeof(void *), err));
        self->views[self->view_count++] = spim_figure_view(figure, view);
    }
    return SPIM_OK;
}

/* The renderer keeps a lone picture's streamed layers for the next call. */
static spim_status render_views(sitting *self, spim_renderer *renderer,
                                const spim_render_params *params, spim_error *err)
{
    if (self->view_count > 1)
        return spim_render_plain_many(renderer, self->views, (size_t)self->view_count, params,
                                      take_view, self, err);
    spim_frame *frame;
    SPIM_TRY(spim_render_plain(renderer, spim_figure_view(self->figures, 0), params, &frame, err));
    return take_view(self, 0, frame, err);
}

spim_status spim_render_many(spim_renderer *renderer, const spim_scene *const *scenes, size_t count,
                             const spim_render_params *params, spim_frame_fn take, void *user,
                             spim_error *err)
{
    SPIM_REQUIRE(renderer, err);
    SPIM_REQUIRE(take, err);
    if (!count) return SPIM_OK;
    SPIM_REQUIRE(scenes, err);
    spim_render_params own;
    SPIM_TRY(spim_params_read(&own, sizeof own, params, err));
    own.struct_size = sizeof own;

    sitting self = {.figures = calloc(count, sizeof *self.figures),
                    .logger = spim_renderer_logger(renderer),
                    .take = take,
                    .user = user};
    if (!self.figures) return spim_fail_memory(err, "the figures");
    spim_status status = SPIM_OK;
    for (size_t i = 0; i < count && !status; i++)
        status = plan(&self, renderer, scenes[i], &own, &self.figures[i], err);
    if (!status) status = render_views(&self, renderer, &own, err);
    for (size_t i = 0; i < count; i++) spim_figure_clear(&self.figures[i]);
    free(self.figures);
    free(self.views);
    return status;
}

static spim_status keep(void *out, size_t index, spim_frame *frame, spim_error *err)
{
    (void)index;
    (void)err;
    *(spim_frame **)out = frame;
    return SPIM_OK;
}

spim_status spim_render(spim_renderer *renderer, const spim_scene *scene,
                        const spim_render_params *params, spim_frame **out, spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = NULL;
    SPIM_REQUIRE(renderer, err);
    SPIM_REQUIRE(scene, err);
    spim_status status = spim_render_many(renderer, &scene, 1, params, keep, out, err);
    if (status) {
        spim_frame_destroy(*out);
        *out = NULL;
    }
    return status;
}
