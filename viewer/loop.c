#include "loop.h"

#include <stdlib.h>

#include "panels/panels.h"

static const double tooltip_delay = 0.45; /* seconds */

/* Dear ImGui learns a size in one frame, and uses it in the next. */
enum { SETTLING_FRAMES = 3, MOST_DROPPED = 64 };

typedef struct {
    app *app;
    trace *trace;
    double last_frame, last_motion;
    bool moved;  /* since the last frame of the interface */
    bool edited; /* by the user, since the last step of the history */
    char *dropped[MOST_DROPPED];
    int dropped_count;
    bool dropped_too_many;
} loop;

static void run_interface(loop *l)
{
    app *a = l->app;
    double now = seconds_now();
    json_object_clear(l->trace->controls);
    ui_frame_begin(a->window.points, now - l->last_frame, now >= l->last_motion + tooltip_delay);
    layout_show(a);
    ui_frame_end();
    l->last_frame = now;
    l->moved = false;
}

/* A whole drag, a run of the wheel, or a spell of playback is one step. */
static void record_history(loop *l)
{
    if (app_in_gesture(l->app) || (motion_is_on(l->app) && !l->edited)) return;
    app_record(l->app);
    l->edited = false;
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
        messages_add(&l->app->messages, MESSAGE_ERROR,
                     phrase_of("files that are dropped together become channels, and may be %d at "
                               "most; for slices or time points, drop their folder",
                               MOST_DROPPED)
                         .text);
    else
        app_open(l->app, (const char *const *)l->dropped, l->dropped_count);
    while (l->dropped_count) SDL_free(l->dropped[--l->dropped_count]);
    l->dropped_too_many = false;
}

/* Each press and release gets a frame of its own, so that none is lost however fast they come. */
static void take_stroke(loop *l, const SDL_Event *event)
{
    app *a = l->app;
    if (l->moved) run_interface(l);
    record_history(l);
    uint64_t before = scene_hash(a->doc.scene);
    l->trace->marks += event->type == SDL_KEYUP && event->key.keysym.sym == SDLK_PAUSE;
    input_key(a, event);
    ui_feed(event, a->window.points_per_unit);
    for (int i = 0; i < SETTLING_FRAMES; i++) run_interface(l);
    l->edited |= scene_hash(a->doc.scene) != before || event->type == SDL_MOUSEBUTTONUP;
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
    const char *input = spim_scene_input(a->doc.scene, 0);
    phrase title = input ? phrase_of("%s — spimray", app_stem(a).text) : phrase_of("spimray");
    if (strcmp(title.text, SDL_GetWindowTitle(a->window.sdl)) != 0)
        SDL_SetWindowTitle(a->window.sdl, title.text);
}

static double earlier(double due, double other, double since)
{
    return other > since && other < due ? other : due;
}

/* Returns when the next round is due, if no event comes. */
static double run_round(loop *l)
{
    app *a = l->app;
    double start = seconds_now(), due = messages_expire(&a->messages);
    window_measure(&a->window);
    panes_receive(a);
    questions_exchange(a);
    due = fmin(due, motion_step(a));
    for (int i = 0; i < (ui_is_held() ? 1 : SETTLING_FRAMES); i++) {
        record_history(l);
        run_interface(l);
    }
    panes_ask(a);
    name_window(a);
    l->trace->paints += window_present(&a->window);
    /* The disk may take a while, which a drag would feel. */
    if (!app_in_gesture(a)) due = fmin(due, recovery_step(&a->recovery, seconds_now()));
    trace_write(l->trace, a);
    due = earlier(due, l->last_motion + tooltip_delay, start);
    due = earlier(due, worker_progress(a->worker).next_change, start);
    return earlier(due, a->gesture_ends, start);
}

void loop_run(app *a, trace *t)
{
    loop l = {.app = a, .trace = t};
    while (!a->quitting) {
        double wait = run_round(&l) - seconds_now();
        SDL_Event event;
        bool waiting =
            SDL_WaitEventTimeout(&event, isinf(wait) ? -1 : (int)fmax(ceil(1e3 * wait), 0));
        for (; waiting && !a->quitting; waiting = SDL_PollEvent(&event)) take_event(&l, &event);
    }
    app_record(a);
    recovery_step(&a->recovery, INFINITY);
    while (l.dropped_count) SDL_free(l.dropped[--l.dropped_count]);
}
