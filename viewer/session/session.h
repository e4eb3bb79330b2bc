/* All that a viewer does, without a window: commands go in, and state and frames come out.
 *
 * A session belongs to one thread, and shares nothing with another but the context. Its front end
 * reads the struct as it likes, and works in rounds:
 *
 *     session_receive; edits, commands and gestures; session_send; show the panes; session_rest
 *
 * It then sleeps until the user acts, `wake` is called, or the time from session_rest has come. */
#ifndef VIEWER_SESSION_SESSION_H
#define VIEWER_SESSION_SESSION_H

#include <string.h>
#include <sys/param.h>

#include "session/consent.h"
#include "session/facts.h"
#include "session/recovery.h"
#include "session/worker/worker.h"

typedef struct {
    int size[2];            /* pixels; the front end sets it, to 0 for a slice that is hidden */
    uint64_t key, answered; /* the last that was requested, and that the worker replied to */
    bool final;             /* no better reply will come */
    picture shown;
    long count; /* of the pictures that it has shown */
} pane;

/* What a click in a pane does. */
typedef enum { TOOL_NONE, TOOL_RULER, TOOL_POINTS } pointer_tool;

typedef struct session {
    /* The front end keeps these true. */
    bool is_held; /* a button or a finger is down */
    bool wants_histograms;
    bool shows_handles; /* of the crop and the clipping plane; see session/handles.h */
    bool edited;        /* by the user, since the last step of the history */
    bool may_replace;   /* the user has agreed to that for the next volume that is written */

    worker *worker, *exporter; /* the second does long work beside the view */
    messages messages;
    unsigned leave;   /* that scenes have as they are opened */
    unsigned reloads; /* how often the files on show were opened again */
    uint64_t stopped; /* a hash of the voxels whose loading the user has stopped; or 0 */
    double round_began, due;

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
    } consent;

    pane panes[PANE_COUNT];
    facts facts;
    json_t *held_windows;
    histogram **histograms; /* by channel; some are NULL */
    int histogram_count;
    bool counting;
    world_point cursor; /* where the slices cross */
    bool cursor_is_set;
    struct {
        int pane; /* under the pointer; the front end sets -1 when that leaves */
        uint64_t key;
        spim_pick pick, each[MOST_PICKED]; /* on show, and there in each of a few channels */
    } pointed;
    struct {
        pane_place start;
        double travel; /* pixels, since the press */
        bool primary;
        int handle;         /* that it holds, or -1 */
        double value;       /* the handle's at the press, */
        double per_unit[2]; /* and the pixels that it moves right and down for 1 more */
    } hand;
    pointer_tool tool;
    struct {
        world_point ends[2];
        int count;
    } ruler;
    struct object_list *objects; /* see session/objects.h; or NULL */
    struct {
        json_t *list; /* see session/recent.h */
        uint64_t noted;
    } recent;

    struct {
        uint64_t key; /* of the pipeline that failed; the last good one is shown meanwhile */
        spim_error error;
        unsigned failures;       /* so far */
        bool edited, had_labels; /* before that edit */
        json_t *draft;           /* the steps with what is being typed into one, or NULL */
    } filters;

    bool playing, spinning, previewing;
    int time_step; /* the way that time last went, and so what to load ahead; or 0 */
    double fps, last_play, last_turn;
    struct {
        double frame, fps, seconds;
        int size, motion; /* places in their menus */
        bool had_keys;
    } movie;
    int screenshot_scale;
    pthread_mutex_t saving; /* from the choice of a picture's name until its file is there */
    struct {
        double columns, overlap; /* of a grid, and in percent; NaN columns: where the file says */
        bool snakes;
    } stitching;
} session;

/* session.c */

/* Takes over the document. Any thread may call `wake`, which must not call the session. Destroy
 * *out even after a failure. */
spim_status session_create(spim_context *ctx, document doc, void (*wake)(void *user), void *user,
                           session **out, spim_error *err);
void session_destroy(session *s);

/* Takes in pictures and answers, and advances what moves by itself. */
void session_receive(session *s);
/* Requests the pictures that are out of date. */
void session_send(session *s);
/* Keeps the work on disk. Returns when the next round is due, by seconds_now; perhaps never. */
double session_rest(session *s);
/* Nothing will change unless the user acts. */
bool session_is_at_rest(const session *s);

/* The worker whose progress is to be shown, and which Esc cancels: the view's comes first. */
worker *session_worker_at_work(const session *s);

/* Set an option of the document, or show why not. NULL or no numbers restore the default. */
bool session_set(session *s, const char *name, const char *text);
bool session_set_numbers(session *s, const char *name, const double *numbers, int count);
/* Shows the error of a call that failed. Returns whether the call succeeded. */
bool session_check(session *s, spim_status status, const spim_error *err);
void session_note(session *s, const char *text);

/* Whether the path is that of a stored scene, by its name. */
bool names_scene(const char *path);
/* Volumes as the channels of a new scene, or one stored scene. Annotations among them join that, or
 * else the scene on show. */
void session_open(session *s, const char *const *paths, int count);
void session_open_one(session *s, const char *path);
/* Takes over a document with other inputs. */
void session_begin(session *s, document doc);
/* Makes the document a step of the history, and work to be kept, unless a gesture goes on. A round
 * does so; call it between two edits of one round to keep them apart. */
void session_checkpoint(session *s);
void session_undo(session *s, int direction);
/* Takes up one of the recovery's offers. */
void session_restore(session *s, int offer);
/* Returns whether a picture failed for the lack of the user's word, and asks for that if so. */
bool session_ask_leave(session *s, const spim_error *error, bool is_taken_back);
/* Whether that question is still about what the user wants to see. */
bool session_awaits_leave(const session *s);
void session_answer_leave(session *s, bool allowed);
/* Keeps the changes of the next moment in one step of the history. */
void session_extend_gesture(session *s);
bool session_in_gesture(const session *s);

/* Whether the facts are those of the document's inputs. */
bool session_knows_data(const session *s);
const char *session_unit(const session *s);
/* The first input's name, without its folder and extension. */
phrase session_stem(const session *s);

/* annotations.c */

/* Those that name a file, and then NULL. */
extern const char *const annotation_options[];
/* NULL takes the file away. */
void annotations_set(session *s, const char *option, const char *path);
/* Those of the files that are annotations. */
void annotations_add(session *s, const char *const *paths, int count);

/* commands.c */

typedef struct {
    const char *name;
    enum { NEEDS_NOTHING, NEEDS_INPUT, NEEDS_DATA } needs;
    const char *keys[3]; /* Shift counts only with Ctrl */
    const char *summary; /* for the help; NULL if another row speaks for it */
    /* A command with neither of these is the front end's to do. */
    void (*act)(session *s);
    void (*act_by)(session *s, int amount);
    int amount;
    const char *label; /* in the help, if not its first key */
    bool repeats;
} command;

/* The row after the last has no name. */
const command *session_commands(void);
/* The name of the command that a stroke such as "Ctrl+Z" asks for, or NULL. */
const char *session_key(session *s, const char *key, bool is_repeat);
/* False if there is no such command, or it cannot be used now. */
bool session_command(session *s, const char *name);

/* gestures.c */

/* What the pointer has done in a pane since the last one. */
typedef struct {
    pane_place at, drag;
    double wheel; /* notches away from the user */
    bool hovered, held, double_clicked;
    bool primary;           /* the button that is held is the left one */
    bool shift, ctrl;       /* that key is down */
    bool pressed, released; /* a button, just now; tools and handles need these */
} gesture;

void session_gesture(session *s, int index, const gesture *g);

/* panes.c */

/* The document's scene as it is rendered at a size. The caller destroys it. */
spim_scene *panes_scene(const session *s, const int size[2]);
/* Such options have effect in a saved picture only. */
bool panes_leave_out(const spim_option *option);
/* The panes' part of session_send and of session_receive. */
void panes_request(session *s);
void panes_receive(session *s);
/* The 3D view shows the document as it is now, if only as a draft. */
bool panes_show_document(const session *s);
/* The worker has replied to every pane's last request. */
bool panes_are_current(const session *s);
/* Whether finer voxels than those on show are coming, or would be had they not been stopped. */
bool panes_await_voxels(const session *s);
/* Whether the picture lacks some of what filters compute. Whatever else reads their result would
 * have to wait. */
bool panes_await_filters(const session *s);
/* The view keeps what has loaded. A change that needs other voxels ends the stop too. */
void panes_stop_loading(session *s, bool stop);
/* How much of the pane its picture covers, about the middle: all, except just after a resize. */
pane_place pane_cover(const pane *p);
/* Between the pane and the world, for the picture on show. */
bool pane_project(const pane *p, world_point point, pane_place *place);
world_point pane_unproject(const pane *p, pane_place place);

/* questions.c */

/* Asks for the voxel at a place. */
void questions_point(session *s, int index, pane_place place, question_kind kind);
/* Takes in the answers, and asks for a histogram that is out of date. */
void questions_exchange(session *s);
/* NULL until there is one of the data on show. */
const histogram *questions_histogram(const session *s, int channel);

/* status.c */

phrase status_of_pointer(const session *s);
/* How the picture falls short of full quality; empty if it does not. */
phrase status_of_picture(const session *s);

/* slices.c */

/* Turns the scene of the 3D view into that of a slice. */
void slice_scene(const session *s, int index, spim_scene *scene);
/* The axis that a slice pane looks along. */
int slice_axis(int index);
world_point slice_cursor(const session *s);
void slice_move_cursor(session *s, world_point point);
/* Turns the 3D view into that slice, by an edit of the document; and with PANE_3D, back. */
void slice_fill(session *s, int index);
/* The slice that the 3D view has been turned into, or PANE_3D. */
int slice_filling(const session *s);

/* tiles.c */

/* The series on show, or -1 for all of them as one. */
int series_shown(const session *s);
void series_show(session *s, int series);
/* Whether there may be tiles: series, several inputs, or a mosaic that its reader composes. */
bool tiles_may_be_stitched(const session *s);
/* Starts to register them beside the view. Their places then become one edit of the document. Loose
 * files are one mosaic only in a list, so that is written into the current folder, and opened. */
void tiles_stitch(session *s);

/* motion.c */

/* Advances playback, turning and the preview. Returns when it wants to be called again. */
double motion_step(session *s);
bool motion_is_on(const session *s);
void motion_stop(session *s);
void motion_toggle_play(session *s);
void motion_toggle_spin(session *s);
void motion_step_time(session *s, int steps);

/* outputs.c */

/* The scene of the 3D view's picture, at a multiple of its size. The caller destroys it. */
spim_scene *output_scene(const session *s, int scale);
/* Whether the library makes pictures that large. */
bool output_scale_fits(const session *s, int scale);
/* The worker that is to render a scene of output_scene, which this may fit to it. */
worker *output_picture_worker(const session *s, spim_scene *scene);
void output_screenshot(session *s);
/* The first `length` bytes of `stem`, a number if need be, and `ending`: the name of no file yet.
 * The caller frees it. */
char *output_free_name(const char *stem, int length, const char *ending);
/* The input after its filters, and the table of its labels. */
void output_volume(session *s, const char *path);
void output_measurements(session *s, const char *path);
/* Takes over the scene and the keyframes, which may be NULL. */
void output_movie(session *s, const char *path, spim_scene *scene, spim_movie_params params,
                  spim_keyframes *keys);

/* shell.c: the caller frees each text. */

/* `start` as it is, and then the words, quoted where need be. */
char *shell_command(const char *start, const char *const *words);
/* That which renders the 3D view's picture. NULL after a failure, which is shown. */
char *shell_render_command(session *s);

#endif
