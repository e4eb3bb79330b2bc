/* The viewer's state. It belongs to the thread that runs the window. */
#ifndef VIEWER_APP_H
#define VIEWER_APP_H

#include "document.h"
#include "facts.h"
#include "messages.h"
#include "session/consent.h"
#include "session/recovery.h"
#include "ui/chooser.h"
#include "ui/window.h"
#include "worker/worker.h"

/* A picture on the screen. */
typedef struct {
    ui_rect rect, image;       /* the picture fills the pane, except just after a resize */
    int size[2];               /* pixels; 0 while it is hidden */
    uint64_t ticket, answered; /* the last that was asked for, and that the worker replied to */
    bool final;                /* no better reply will come */
    picture shown;
    texture texture;
    long count; /* of the pictures that it has shown */
} pane;

typedef enum { TAB_DISPLAY, TAB_GEOMETRY, TAB_FILTERS, TAB_FIGURE, TAB_MOVIE, TAB_COUNT } tab;

typedef struct app app;
typedef void (*path_action)(app *a, const char *path);

struct app {
    window window;
    worker *worker;
    messages messages;
    bool quitting;
    unsigned leave;   /* that scenes have as they are opened */
    unsigned reloads; /* how often the files on show were opened again */
    uint64_t stopped; /* a hash of the voxels whose loading the user has stopped; or 0 */

    document doc;
    document good; /* the last one whose picture came out */
    history history;
    double gesture_ends; /* the wheel and held keys have no release to wait for */
    recovery recovery;
    struct {
        unsigned wanted; /* a bit of leave; 0 while the user is asked for none */
        document doc;    /* that failed for the lack of it */
        spim_error error;
        bool is_taken_back; /* or else it stays, as only its pipeline fails */
    } request;

    pane panes[PANE_COUNT];
    facts facts;
    json_t *held_windows;
    histogram **histograms; /* by channel; some are NULL */
    int histogram_count;
    bool counting;
    vec cursor; /* where the slices cross */
    bool cursor_is_set;
    struct {
        int pane; /* under the pointer; -1 for none */
        uint64_t key;
        spim_pick pick, each[MOST_PICKED]; /* on show, and there in each of a few channels */
    } pointed;

    struct {
        uint64_t key; /* of the pipeline that failed; the last good one is shown meanwhile */
        spim_error error;
        int open_step;
        bool all_keys, edited;
        phrase search, refusal;
        json_t *draft; /* the steps with what is being typed into one, or NULL */
        bool is_drafting;
    } filters;

    bool playing, spinning, previewing;
    int time_step; /* the way that time last went, and so what to load ahead; or 0 */
    double fps, last_play, last_turn;
    struct {
        double frame, fps, seconds;
        int size, motion; /* places in their menus */
        bool had_keys;
    } movie;

    bool panels_hidden, slices_hidden, help_shown;
    tab tab;
    bool folded[16];
    int screenshot_scale;
    chooser chooser;
    path_action on_chosen;
};

/* app.c */

/* Takes over the document. Clear the app even after a failure. */
spim_status app_start(app *a, spim_context *ctx, document doc, spim_error *err);
void app_clear(app *a);

/* Set an option of the document, or show why not. NULL or no numbers restore the default. */
bool app_set(app *a, const char *name, const char *text);
bool app_set_numbers(app *a, const char *name, const double *numbers, int count);
/* Shows the error of a call that failed. Returns whether the call succeeded. */
bool app_check(app *a, spim_status status, const spim_error *err);
void app_note(app *a, const char *text);

/* Whether the path is that of a stored scene, by its name. */
bool names_scene(const char *path);
/* Volumes as the channels of a new scene, or one stored scene. */
void app_open(app *a, const char *const *paths, int count);
void app_open_one(app *a, const char *path);
/* As chooser_ask. */
void app_choose(app *a, const char *title, const char *name, path_action then);
/* Makes the document a step of the history, and work to be kept. */
void app_record(app *a);
void app_undo(app *a, int direction);
/* Takes up one of the recovery's offers. */
void app_restore(app *a, int offer);
/* Returns whether a picture failed for the lack of the user's word, and asks for that if so. */
bool app_request_leave(app *a, const spim_error *error, bool is_taken_back);
/* Whether the request is still about what the user wants to see. */
bool app_awaits_leave(const app *a);
void app_answer_request(app *a, bool allowed);
/* Keeps the changes of the next moment in one step of the history. */
void app_extend_gesture(app *a);
bool app_in_gesture(const app *a);

/* Whether the facts are those of the document's inputs. */
bool app_knows_data(const app *a);
const char *app_unit(const app *a);
/* The first input's name, without its folder and extension. */
phrase app_stem(const app *a);

/* panes.c */

/* The document's scene as it is rendered at a size. The caller destroys it. */
spim_scene *panes_scene(const app *a, const int size[2]);
/* Such options have effect in a saved picture only. */
bool panes_leave_out(const spim_option *option);
/* Asks the worker for the pictures that are out of date. */
void panes_ask(app *a);
/* Takes in what the worker has finished. */
void panes_receive(app *a);
/* The 3D view shows the document as it is now, if only as a draft. */
bool panes_show_document(const app *a);
/* The worker has replied to every pane's last order; and for good. */
bool panes_are_current(const app *a);
bool panes_are_final(const app *a);
/* Whether finer voxels than those on show are coming, or would be had they not been stopped. */
bool panes_await_voxels(const app *a);
/* The view keeps what has loaded. A change that needs other voxels ends the stop too. */
void panes_stop_loading(app *a, bool stop);
/* Gives a pane its place, draws its picture, and returns what the pointer does to it. */
ui_touch panes_show(app *a, int index, const char *name, ui_rect rect);
/* Between the window and the world, for the picture on show. */
bool pane_project(const pane *p, vec point, ui_point *place);
vec pane_unproject(const pane *p, ui_point place);

/* questions.c */

/* Asks for the voxel under the pointer in a pane. */
void questions_point(app *a, int index, question_kind kind);
/* Takes in the answers, and asks for a histogram that is out of date. */
void questions_exchange(app *a);
/* NULL until there is one of the data on show. */
const histogram *questions_histogram(const app *a, int channel);
void questions_clear(app *a);

/* slices.c */

/* Turns the scene of the 3D view into that of a slice. */
void slice_scene(const app *a, int index, spim_scene *scene);
/* The axis that a slice pane looks along. */
int slice_axis(int index);
vec slice_cursor(const app *a);
void slice_move_cursor(app *a, vec point);

/* motion.c */

/* Advances playback, turning and the preview. Returns when it wants to be called again. */
double motion_step(app *a);
bool motion_is_on(const app *a);
void motion_stop(app *a);
void motion_toggle_play(app *a);
void motion_toggle_spin(app *a);
void motion_step_time(app *a, int steps);

/* input.c */

typedef struct {
    const char *keys, *summary; /* for the help; NULL if another row speaks for it */
    SDL_Keycode code;
    int modifiers; /* KMOD_CTRL and KMOD_SHIFT */
    enum { NEEDS_NOTHING, NEEDS_INPUT, NEEDS_DATA } needs;
    bool repeats;
    void (*act)(app *a);
} binding;

/* NULL past the last. */
const binding *binding_at(int index);
void input_key(app *a, const SDL_Event *event);
void action_open(app *a);

/* outputs.c */

/* The scene of the 3D view's picture, at a multiple of its size. The caller destroys it. */
spim_scene *output_scene(const app *a, int scale);
/* Whether the library makes pictures that large. */
bool output_scale_fits(const app *a, int scale);
void output_screenshot(app *a);
/* The first `length` bytes of `stem`, a number if need be, and `ending`: the name of no file yet.
 * The caller frees it. */
char *output_free_name(const char *stem, int length, const char *ending);
/* The input after its filters, and the table of its labels. */
void output_volume(app *a, const char *path);
void output_measurements(app *a, const char *path);
/* Takes over the scene and the keyframes, which may be NULL. */
void output_movie(app *a, const char *path, spim_scene *scene, spim_movie_params params,
                  spim_keyframes *keys);

/* clipboard.c */

void clipboard_copy_command(app *a);
void clipboard_copy(app *a, const char *text, const char *note);
/* As a command for a POSIX shell. */
void clipboard_copy_words(app *a, const char *const *words, const char *note);

#endif
