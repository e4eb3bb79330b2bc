/* faulty-spimray: the command, with stand-ins for the calls that can fail.
 *
 * With arguments it runs once, as `spimray` does. Without, it runs a trial for each line of its
 * input, which has tabs between KIND FIRST LAST CODE COMMAND WORD... (see trial_plan). It reports
 * on its output, ending with "exit STATUS", and all that the command prints goes to stderr. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "trial.h"

enum { MOST_WORDS = 64, PLAN_WORDS = 4 };

static int run(int count, char **words)
{
    static const cli_command *const commands[] = {
        &cli_render,  &cli_movie, &cli_encode,  &cli_mesh,   &cli_filter,
        &cli_convert, &cli_info,  &cli_devices, &cli_stitch, NULL};
    for (const cli_command *const *command = commands; *command; command++) {
        if (strcmp((*command)->name, words[0]) != 0) continue;
        spim_error err;
        return cli_exit_status(cli_run(*command, count - 1, words + 1, &err), &err);
    }
    abort();
}

static void run_trial(char *line, int report)
{
    char *words[MOST_WORDS + 1] = {0};
    int count = 0;
    line[strcspn(line, "\n")] = '\0';
    while (line && count < MOST_WORDS) words[count++] = strsep(&line, "\t");
    if (count <= PLAN_WORDS) abort();
    long numbers[PLAN_WORDS];
    for (int i = 0; i < PLAN_WORDS; i++) numbers[i] = strtol(words[i], NULL, 10);

    trial_begin((trial_plan){(call_kind)numbers[0], numbers[1], numbers[2], (int)numbers[3]},
                report);
    int status = run(count - PLAN_WORDS, words + PLAN_WORDS);
    trial_end();
    dprintf(report, "exit %d\n", status);
}

int main(int argc, char **argv)
{
    if (argc > 1) return run(argc - 1, argv + 1);
    int report = dup(STDOUT_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    for (char line[4096]; fgets(line, sizeof line, stdin);) run_trial(line, report);
    return EXIT_SUCCESS;
}
