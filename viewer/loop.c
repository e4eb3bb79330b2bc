/* The event loop. It sleeps until an event comes or something is due. */
#include "panels/panels.h"
#include "session/recent.h"
#include "warm_up.h"

static const double tooltip_delay = 0.45; /* seconds */

/* Dear ImGui learns a size in one frame, and uses it in the next. */
enum { SETTLING_FRAMES = 3, MOST_DROPPED = 64 };

typedef struct {
    app *app;
    double last_frame, last_motion;
    bool moved; /* since the last frame of the interface */
    char *dropped[MOST_DROPPED];
    int dropped_count;
    bool dropped_too_many;
    warm_up warm_up;
} loop;

static void run_interface(loop *l)
{
    app *a = l->app;
    double now = seconds_now();
    json_object_clear(a->trace.controls);
    ui_frame_begin(a->window.points, now - l->last_frame, now >= l->last_motion + tooltip_delay);
    layout_show(a);
    ui_frame_end();
    l->last_frame = now;
    l->moved = false;
}

/* Each file would be a channel, so a great many are surely slices or time points. */
static void take_drop(loop *l, const SDL_DropEvent *drop)
{
    l->dropped_too_many |= drop->type == SDL_DROPFILE && l->dropped_count == MOST_DROPPED;
    if (drop->type == SDL_DROPFILE && !l->dropped_too_many)
        l->dropped[l->dropped_count++] = drop->file;
    else
        SDL_free(drop->file);
    if (drop->type != SDL_DROPCOMPLETE || !l->dropped_count) return;
    if (l->dropped_too_many)
        messages_add(&l->app->session->messages, MESSAGE_ERROR,
                     phrase_of("files that are dropped together become channels, and may be %d at "
                               "most; for slices or time points, drop their folder",
                               MOST_DROPPED)
                         .text);
    else
        session_open(l->app->session, (const char *const *)l->dropped, l->dropped_count);
    while (l->dropped_count) SDL_free(l->dropped[--l->dropped_count]);
    l->dropped_too_many = false;
}

/* Each press and release gets a frame of its own, so that none is lost however fast they come. */
static void take_stroke(loop *l, const SDL_Event *event)
{
    app *a = l->app;
    session *s = a->session;
    if (l->moved) run_interface(l);
    session_checkpoint(s);
    uint64_t before = scene_hash(s->doc.scene);
    a->trace.marks += event->type == SDL_KEYUP && event->key.keysym.sym == SDLK_PAUSE;
    input_key(a, event);
    ui_feed(event, a->window.points_per_unit);
    s->is_held = ui_is_held();
    for (int i = 0; i < SETTLING_FRAMES; i++) run_interface(l);
    s->edited |= scene_hash(s->doc.scene) != before || event->type == SDL_MOUSEBUTTONUP;
}

static void take_event(loop *l, const SDL_Event *event)
{
    switch (event->type) {
    case SDL_QUIT: l->app->quitting = true; break;
    case SDL_DROPFILE:
    case SDL_DROPTEXT:
    case SDL_DROPCOMPLETE: take_drop(l, &event->drop); break;
    case SDL_KEYDOWN:
    case SDL_KEYUP:
    case SDL_TEXTINPUT:
    case SDL_MOUSEBUTTONDOWN:
    case SDL_MOUSEBUTTONUP:
    case SDL_MOUSEWHEEL: take_stroke(l, event); break;
    case SDL_MOUSEMOTION:
    case SDL_WINDOWEVENT:
        l->app->window.damaged |=
            event->type == SDL_WINDOWEVENT && event->window.event == SDL_WINDOWEVENT_EXPOSED;
        l->last_motion = seconds_now();
        l->moved = true;
        ui_feed(event, l->app->window.points_per_unit);
        break;
    default: break;
    }
}

static void name_window(const app *a)
{
    const char *input = spim_scene_input(a->session->doc.scene, 0);
    phrase title =
        input ? phrase_of("%s — spimray", session_stem(a->session).text) : phrase_of("spimray");
    if (strcmp(title.text, SDL_GetWindowTitle(a->window.sdl)) != 0)
        SDL_SetWindowTitle(a->window.sdl, title.text);
}

/* Returns when the next round is due, if no event comes. */
static double run_round(loop *l)
{
    app *a = l->app;
    session *s = a->session;
    window_measure(&a->window);
    session_receive(s);
    recent_update(s);
    for (int i = 0; i < (s->is_held ? 1 : SETTLING_FRAMES); i++) {
        session_checkpoint(s);
        run_interface(l);
    }
    session_send(s);
    name_window(a);
    warm_up_for(&l->warm_up, &s->facts);
    a->trace.paints += window_present(&a->window);
    const double due = session_rest(s), tooltip = l->last_motion + tooltip_delay;
    trace_write(&a->trace, s);
    return tooltip > s->round_began ? fmin(due, tooltip) : due;
}

void loop_run(app *a)
{
    loop l = {.app = a};
    while (!a->quitting) {
        double wait = run_round(&l) - seconds_now();
        SDL_Event event;
        bool waiting =
            SDL_WaitEventTimeout(&event, isinf(wait) ? -1 : (int)fmax(ceil(1e3 * wait), 0));
        for (; waiting && !a->quitting; waiting = SDL_PollEvent(&event)) take_event(&l, &event);
    }

    while (l.dropped_count) SDL_free(l.dropped[--l.dropped_count]);
}
