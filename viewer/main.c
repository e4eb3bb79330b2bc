/* spimray-view, which `spimray view` runs. */
#include <libgen.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "app.h"
#include "hand_over.h"

static sem_t signalled;
static atomic_bool interrupted; /* any thread may get the signal, or ask */

static void on_signal(int number)
{
    (void)number;
    interrupted = true;
    sem_post(&signalled);
}

/* A signal handler cannot wake the event loop itself. */
static int forward_signal(void *unused)
{
    (void)unused;
    while (sem_wait(&signalled) != 0) continue;
    if (interrupted) SDL_PushEvent(&(SDL_Event){.type = SDL_QUIT});
    return 0;
}

static void run_until_quit(app *a)
{
    sem_init(&signalled, 0, 0);
    SDL_Thread *forwarder = SDL_CreateThread(forward_signal, "signals", NULL);
    struct sigaction action = {.sa_handler = on_signal,
                               .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* A terminal that closes sends it more than once. Under nohup, the viewer stays. */
    struct sigaction hangup;
    action.sa_flags = SA_RESTART;
    if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
    if (!cli_progress(NULL, "starting", 0)) interrupted = true;
    if (!interrupted) loop_run(a);
    SDL_HideWindow(a->window.sdl);
    sem_post(&signalled);
    SDL_WaitThread(forwarder, NULL);
}

static spim_status read_scale(const char *text, float *scale, spim_error *err)
{
    char *rest = "";
    *scale = text ? strtof(text, &rest) : 0;
    if (!text || (!*rest && *scale >= 0.5 && *scale <= 4)) return SPIM_OK;
    return cli_usage_error(err, "option 'ui-scale': '%s' is not a factor from 0.5 to 4", text);
}

/* The end of a session is too late to learn that it cannot be saved. */
static spim_status check_folder_of(const char *path, spim_error *err)
{
    char *copy = must(strdup(path));
    bool writable = access(dirname(copy), W_OK | X_OK) == 0;
    free(copy);
    if (writable) return SPIM_OK;
    return cli_fail(err, SPIM_ERR_IO,
                    "cannot write '%s': its folder is missing or read-only; name another", path);
}

static spim_status save_scene(const session *s, const char *path, spim_error *err)
{
    if (!spim_scene_input(s->doc.scene, 0)) {
        cli_log(NULL, SPIM_LOG_WARNING, "no volume is open, so no scene is saved");
        return SPIM_OK;
    }
    spim_scene *scene = output_scene(s, 1);
    spim_status status = spim_scene_save(scene, path, err);
    spim_scene_destroy(scene);
    return status;
}

/* A saved picture or scene may stand in the place of the volume. */
static bool has_scene_for_input(const cli_arguments *arguments)
{
    return arguments->input_count == 1 && names_scene(arguments->inputs[0]) &&
           !cli_value(arguments, "scene");
}

/* Takes over the scene. The flags speak for the scene that comes with them, or else for those that
 * are opened later. The user's own steps replace those of a scene. */
static spim_status start_session(const cli_arguments *arguments, spim_context *ctx,
                                 spim_scene *scene, session **out, spim_error *err)
{
    const unsigned flags = (cli_value(arguments, "allow-code") ? LEAVE_FOR_CODE : 0) |
                           (cli_value(arguments, "allow-network") ? LEAVE_FOR_HOSTS : 0);
    const bool is_stored = cli_value(arguments, "scene") || has_scene_for_input(arguments);
    unsigned given = is_stored ? flags : LEAVE_FOR_ALL;
    if (cli_value(arguments, "filter") || cli_value(arguments, "pipeline")) given |= LEAVE_FOR_CODE;
    spim_status status =
        session_create(ctx, consent_document(scene, given), window_wake, NULL, out, err);
    (*out)->leave = is_stored ? 0 : flags;
    return status;
}

/* Takes over the scene. */
static spim_status show(app *a, const cli_arguments *arguments, spim_context *ctx,
                        spim_scene *scene, spim_error *err)
{
    const char *scene_path = cli_value(arguments, "save-scene");
    trace_open(&a->trace, &a->window);
    spim_status status = start_session(arguments, ctx, scene, &a->session, err);
    cli_terminal_listen(messages_listen, &a->session->messages);
    if (!status) run_until_quit(a);
    if (!status && scene_path) status = save_scene(a->session, scene_path, err);
    session_destroy(a->session);
    cli_terminal_listen(NULL, NULL);
    chooser_clear(&a->chooser);
    trace_close(&a->trace);
    return status || !interrupted ? status : cli_fail(err, SPIM_ERR_CANCELLED, "interrupted");
}

static spim_status read_scene(const cli_arguments *arguments, spim_scene **out, spim_error *err)
{
    if (!has_scene_for_input(arguments)) return cli_scene(arguments, out, err);
    size_t count = (size_t)arguments->setting_count;
    cli_arguments moved = {arguments->command, NULL, must(calloc(count + 1, sizeof(cli_setting))),
                           0, arguments->setting_count + 1};
    memcpy(moved.settings, arguments->settings, count * sizeof(cli_setting));
    moved.settings[count] = (cli_setting){"scene", arguments->inputs[0]};
    spim_status status = cli_scene(&moved, out, err);
    free(moved.settings);
    return status;
}

static spim_status view(const cli_arguments *arguments, spim_context *ctx, spim_error *err)
{
    const char *scene_path = cli_value(arguments, "save-scene");
    app a = {.filters.open_step = -1};
    float scale;
    spim_scene *scene = NULL;
    spim_status status = read_scale(cli_value(arguments, "ui-scale"), &scale, err);
    if (!status && scene_path) status = check_folder_of(scene_path, err);
    if (!status) status = read_scene(arguments, &scene, err);
    if (!status) status = window_open(&a.window, scale, err);
    if (status)
        spim_scene_destroy(scene);
    else
        status = show(&a, arguments, ctx, scene, err);
    window_close(&a.window);
    return status;
}

int main(int argc, char **argv)
{
    return cli_take_over(cli_view, view, argc, argv);
}
