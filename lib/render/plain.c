/* Frames without overlays, one by one or many to a pass. */
#include "base/os.h"
#include "render/exact.h"
#include "render/pass.h"

enum { MOST_CAMERAS = 1024 };
#define LEAST_FOR_SHEETS (160 * SPIM_MIB)

static void swap_sheets(spim_sheets *a, spim_sheets *b)
{
    spim_sheets first = *a;
    *a = *b;
    *b = first;
}

spim_status spim_render_plain(spim_renderer *renderer, const spim_scene *scene,
                              const spim_render_params *params, spim_frame **out, spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = NULL;
    spim_shot *shot;
    SPIM_TRY(spim_shot_open(renderer, scene, params, &shot, err));
    spim_sheets *kept = &renderer->sheets[shot->params.viewport];
    swap_sheets(kept, &shot->sheets);
    spim_status status = spim_supply_and_take(renderer, &shot, 1, out, err);
    swap_sheets(kept, &shot->sheets);
    spim_shot_close(shot);
    return status;
}

typedef struct {
    spim_renderer *renderer;
    const spim_render_params *params;
    spim_shot *shots[MOST_CAMERAS];
    int count;
} group;

/* The process may take as much as the budget, less what bricks take of it on a CPU. */
static uint64_t room_for_sheets(const spim_renderer *renderer)
{
    uint64_t rest = renderer->residency.budget;
    if (renderer->device->facts.shares_host_memory)
        rest -= spim_pass_device_bytes(&renderer->residency);
    return LEAST_FOR_SHEETS + spim_size_min(rest, spim_os_free_memory() / 2);
}

/* Opens the first scene, and those after it that can share its pass. */
static spim_status gather(group *self, const spim_scene *const *scenes, size_t count,
                          spim_error *err)
{
    uint64_t bytes = 0, room = 0;
    while ((size_t)self->count < spim_size_min(count, MOST_CAMERAS)) {
        spim_shot **shot = &self->shots[self->count];
        SPIM_TRY(spim_shot_open(self->renderer, scenes[self->count++], self->params, shot, err));
        (*shot)->is_one_of_many = true;
        SPIM_TRY(spim_supply_plan(self->renderer, *shot, err));
        if (!self->shots[0]->streams) break;
        if (!room) room = room_for_sheets(self->renderer);
        bytes += spim_collage_bytes(*shot);
        if (self->count == 1 ||
            ((*shot)->streams && bytes <= room && spim_exact_can_share(self->shots[0], *shot)))
            continue;
        spim_shot_close(self->shots[--self->count]);
        break;
    }
    return SPIM_OK;
}

spim_status spim_render_plain_many(spim_renderer *renderer, const spim_scene *const *scenes,
                                   size_t count, const spim_render_params *params,
                                   spim_frame_fn take, void *user, spim_error *err)
{
    spim_status status = SPIM_OK;
    for (size_t done = 0; done < count && !status;) {
        group self = {renderer, params};
        status = gather(&self, scenes + done, count - done, err);
        for (int i = 0; i < self.count; i++, done++) {
            spim_frame *frame = NULL;
            if (!status)
                status =
                    spim_supply_and_take(renderer, self.shots + i, i ? 1 : self.count, &frame, err);
            spim_shot_close(self.shots[i]);
            if (!status) status = take(user, done, frame, err);
        }
    }
    return status;
}
