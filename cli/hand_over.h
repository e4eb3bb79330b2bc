/* For the commands that are programs of their own, so that `spimray` needs none of their libraries.
 */
#ifndef SPIMRAY_CLI_HAND_OVER_H
#define SPIMRAY_CLI_HAND_OVER_H

#include "cli.h"

/* Becomes the program beside this one, or else the one on the path. Returns only if there is none,
 * with `remedy` in the error. */
spim_status cli_hand_over(const cli_arguments *arguments, const char *program, const char *remedy,
                          spim_error *err);
/* That program's `main`, which does the command by `run`. */
int cli_take_over(cli_command command,
                  spim_status (*run)(const cli_arguments *, spim_context *, spim_error *), int argc,
                  char **argv);

#endif
