/* What the subcommands of `spimray` share. They use the library's public API alone. */
#ifndef SPIMRAY_CLI_H
#define SPIMRAY_CLI_H

#include <jansson.h>
#include <spimray.h>
#include <stdio.h>

enum { EXIT_USAGE = 2, EXIT_INTERRUPTED = 130, MOST_FLAGS = 24 };

/* An option of a command that is no part of the scene. */
typedef struct {
    const char *name;
    const char *syntax; /* NULL if it takes no value */
    const char *summary;
    char letter;
} cli_flag;

#define CLI_SCENE_FLAG                                                                    \
    {                                                                                     \
        "scene", "FILE", "Start from a JSON scene or a PNG; other options override it", 0 \
    }
#define CLI_REPORT_FLAG                                                                \
    {                                                                                  \
        "report", "OUT.json", "The device, size, pixel size, reduction and windows", 0 \
    }

#define CLI_OVERWRITE_FLAG                                                  \
    {                                                                       \
        "overwrite", NULL, "Replace a volume that has the output's name", 0 \
    }

#define CLI_RESUME_FLAG                                                                      \
    {                                                                                        \
        "resume", NULL, "Go on with the .ome.zarr of a run that was killed or has failed", 0 \
    }

#define CLI_OME_ZARR_FLAG                                                     \
    {                                                                         \
        "ome-zarr-version", "0.4|0.5",                                        \
            "0.5 has far fewer files; more programs read 0.4, the default", 0 \
    }

typedef struct {
    const char *name, *value;
} cli_setting;

typedef struct cli_command cli_command;

/* A parsed command line. Its texts are those of argv. */
typedef struct {
    const cli_command *command;
    const char **inputs;
    cli_setting *settings; /* flags and scene options, in the order given */
    int input_count, setting_count;
} cli_arguments;

struct cli_command {
    const char *name, *operands, *summary, *example;
    cli_flag flags[MOST_FLAGS];       /* its own; ended by a NULL name */
    const char *const *scene_options; /* the only ones that it takes; NULL for all */
    bool uses_device, input_optional;
    spim_status (*run)(const cli_arguments *arguments, spim_context *ctx, spim_error *err);
};

/* Pictures */
extern const cli_command cli_render, cli_movie, cli_encode, cli_view, cli_serve;
/* Volumes */
extern const cli_command cli_filter, cli_mesh, cli_convert, cli_stitch;
/* Facts */
extern const cli_command cli_psf, cli_info, cli_devices, cli_filters, cli_bench;

/* arguments.c */

/* The index-th of the command's own and the common flags; NULL past the last. */
const cli_flag *cli_flag_at(const cli_command *command, int index);
cli_flag cli_option_flag(const spim_option *option);
/* Whether it may stand bare, and takes a value only after "=". */
bool cli_value_is_optional(cli_flag flag);
bool cli_takes_option(const cli_command *command, const char *name);
spim_status cli_parse(const cli_command *command, int count, char **words, cli_arguments *arguments,
                      spim_error *err);
void cli_arguments_clear(cli_arguments *arguments);

/* values.c */

/* The last value given, or NULL. */
const char *cli_value(const cli_arguments *arguments, const char *name);
/* These three leave the number as it is if the flag is not given. */
spim_status cli_number(const cli_arguments *arguments, const char *name, double least, double most,
                       double *number, spim_error *err);
spim_status cli_frames(const cli_arguments *arguments, int64_t *frames, spim_error *err);
spim_status cli_fps(const cli_arguments *arguments, double *fps, spim_error *err);
spim_status cli_context(const cli_arguments *arguments, spim_context **out, spim_error *err);

/* run.c */

/* Parses the words after the command's name, and runs it or prints its help. */
spim_status cli_run(const cli_command *command, int count, char **words, spim_error *err);

/* errors.c */

__attribute__((format(printf, 3, 4))) void cli_set_error(spim_error *err, spim_status status,
                                                         const char *format, ...);
#define cli_fail(err, status, ...) (cli_set_error(err, status, __VA_ARGS__), (spim_status)(status))
#define cli_usage_error(err, ...) cli_fail(err, SPIM_ERR_ARGUMENT, __VA_ARGS__)
#define cli_out_of_memory(err) cli_fail(err, SPIM_ERR_MEMORY, "out of memory")
/* Reports a failure on stderr. */
int cli_exit_status(spim_status status, const spim_error *err);

/* scene.c */

/* The scene of --scene, or a new one, with the inputs and options of the command line. */
spim_status cli_scene(const cli_arguments *arguments, spim_scene **out, spim_error *err);

/* channels.c */

/* A stored scene's lists follow their channels when --channels picks others. */
spim_status cli_choose_channels(const cli_arguments *arguments, spim_scene *scene, spim_error *err);

/* help.c */

void cli_print_overview(FILE *stream, const cli_command *const *commands);
void cli_print_help(const cli_command *command);

/* manual.c */

void cli_print_manual_overview(const cli_command *const *commands);
void cli_print_manual(const cli_command *command);

/* complete.c */

/* Prints what the last of the words after "spimray" may become, one choice a line. */
void cli_complete(const cli_command *const *commands, int count, char **words);

/* terminal.c */

/* Sets how much is said. Progress shows whenever notes do. */
void cli_terminal_begin(spim_log_level least_level);
/* For a process whose messages another one gives too. */
void cli_terminal_silence(void);
void cli_terminal_end(void);
/* From now on cli_log also hands every message to `listener`, which may be NULL. */
void cli_terminal_listen(spim_log_fn listener, void *user);
void cli_log(void *user, spim_log_level level, const char *message);
bool cli_progress(void *user, const char *task, double fraction);
/* signals.c */

/* Catches the signals that ask a program to end, and a driver's crash. */
void cli_signals_begin(void);
/* After a driver's crash, the program starts once more with these words, and mends its cache. */
void cli_restart_after_crash(char **words);
bool cli_interrupted(void *user);

/* print.c */

/* Takes the element. Gives NULL, and drops the list, if either is NULL or memory runs out. */
json_t *cli_json_appended(json_t *list, json_t *element);
/* Prints and releases `json`, which is NULL if memory ran out. */
spim_status cli_print_json(json_t *json, spim_error *err);
void cli_print_bytes(double bytes);

#endif
