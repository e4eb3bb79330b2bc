/* Export of a movie, here or on a cluster. */
#include <stdlib.h>

#include "panels/panels.h"
#include "session/keyframes.h"

static const char *const sizes[] = {"as on screen", "1280x720",  "1920x1080",
                                    "3840x2160",    "1080x1080", NULL};
static const char *const motions[] = {"turntable", "rock", "time-lapse", "keyframes", NULL};

enum { TURNTABLE, ROCK, TIME_LAPSE, KEYFRAMES };
static const double rock_degrees = 20;

static spim_scene *movie_scene(const session *s)
{
    const int *own = s->panes[PANE_3D].size;
    int size[2] = {own[0] + own[0] % 2, own[1] + own[1] % 2};
    if (s->movie.size) {
        char *rest;
        size[0] = (int)strtol(sizes[s->movie.size], &rest, 10);
        size[1] = (int)strtol(rest + 1, NULL, 10);
    }
    return keyframes_movie_scene(s, size);
}

static void export_movie(session *s, const char *path)
{
    spim_movie_params params = {.struct_size = sizeof params, .fps = s->movie.fps};
    int motion = s->movie.motion;
    params.turntable = motion == TURNTABLE;
    params.rock = motion == ROCK ? rock_degrees : 0;
    params.times = motion == TIME_LAPSE ? "all" : NULL;
    if (motion <= ROCK) params.frames = llround(ceil(s->movie.seconds * s->movie.fps));
    motion_stop(s);
    output_movie(s, path, movie_scene(s), params, motion == KEYFRAMES ? keyframes_of(s) : NULL);
}

/* Whether the scene that the user runs here would be held back once it has been stored. */
static bool needs_leave(const session *s, const spim_scene *scene, leave kind)
{
    json_t *list = consent_list(&(document){(spim_scene *)scene}, kind, NULL);
    const bool needs = json_array_size(list) && consent_has(&s->doc, kind);
    json_decref(list);
    return needs;
}

static void copy_movie_command(session *s, const spim_scene *scene, const char *scene_path,
                               const char *path)
{
    const phrase fps = phrase_number(s->movie.fps),
                 name = phrase_of("%s.mp4", session_stem(s).text);
    const char *words[11] = {"--scene", scene_path, "--keyframes", path,
                             "--fps",   fps.text,   "-o",          name.text};
    const char **more = words;
    while (*more) more++;
    if (needs_leave(s, scene, LEAVE_FOR_CODE)) *more++ = "--allow-code";
    if (needs_leave(s, scene, LEAVE_FOR_HOSTS)) *more = "--allow-network";
    clipboard_copy(s, shell_command("spimray movie", words),
                   "Saved the keyframes and their scene, and copied the command");
}

/* The keyframes go to `path`, and their scene beside them. */
static void save_keyframes(session *s, const char *path)
{
    spim_error err;
    spim_scene *scene = movie_scene(s);
    spim_keyframes *keys = keyframes_of(s);
    const char *dot = strrchr(path, '.');
    int stem = (int)(dot && !strchr(dot, '/') ? (size_t)(dot - path) : strlen(path));
    char *scene_path = output_free_name(path, stem, "-scene.json");
    if (session_check(s, spim_keyframes_save(keys, path, &err), &err) &&
        session_check(s, spim_scene_save(scene, scene_path, &err), &err))
        copy_movie_command(s, scene, scene_path, path);
    free(scene_path);
    spim_keyframes_destroy(keys);
    spim_scene_destroy(scene);
}

static void load_keyframes(session *s, const char *path)
{
    spim_error err;
    spim_keyframes *keys;
    if (session_check(s, spim_keyframes_load(path, &keys, &err), &err)) keyframes_store(s, keys);
    spim_keyframes_destroy(keys);
}

static void show_menu(const char *label, const char *const *choices, int *index)
{
    widget_label(label, NULL);
    const char *chosen = widget_choice(label, choices[*index], choices, UI_REST);
    for (int i = 0; choices[i]; i++)
        if (choices[i] == chosen) *index = i;
}

static void show_number(const char *label, double *value, span range)
{
    widget_label(label, NULL);
    if (widget_slider(label, value, range)) *value = fmin(fmax(*value, 0.1), 1000);
}

void movie_panel(app *a)
{
    session *s = a->session;
    spim_keyframes *keys = keyframes_of(s);
    bool has_keys = keyframes_count(keys) >= 2;
    spim_keyframes_destroy(keys);
    if (has_keys != s->movie.had_keys) s->movie.motion = has_keys ? KEYFRAMES : TURNTABLE;
    s->movie.had_keys = has_keys;

    show_menu("Motion", motions, &s->movie.motion);
    show_menu("Size", sizes, &s->movie.size);
    show_number("Frames/s", &s->movie.fps, (span){1, 60, .whole = true});
    if (s->movie.motion <= ROCK)
        show_number("Seconds", &s->movie.seconds, (span){1, 30, .whole = true});
    ui_disable_begin(s->movie.motion == KEYFRAMES && !has_keys);
    if (widget_button("Export movie…##Export movie", ui_room().width, true, NULL))
        app_choose(a, "Export the movie as .mp4, .webm, .gif or frames/%04d.png",
                   phrase_of("%s.mp4", session_stem(s).text).text, export_movie);
    ui_disable_end();

    float width = widget_share(2);
    if (widget_button("Load keyframes…##Load keyframes", width, false, NULL))
        app_choose(a, "Load keyframes", NULL, load_keyframes);
    ui_same_line(UI_GAP);
    ui_disable_begin(!has_keys);
    if (widget_button("Save keyframes…##Save keyframes", width, false,
                      "With their scene, for 'spimray movie' on a cluster"))
        app_choose(a, "Save the keyframes",
                   phrase_of("%s-keyframes.json", session_stem(s).text).text, save_keyframes);
    ui_disable_end();
}
