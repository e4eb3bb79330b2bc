/* The ranks of an MPI job. */
#ifndef SPIMRAY_MPI_RANKS_H
#define SPIMRAY_MPI_RANKS_H

#include "cli.h"

typedef struct {
    int rank, size;
    int rank_on_node;
} mpi_place;

mpi_place ranks_begin(int *argc, char ***argv);
/* For a status that all ranks share. */
void ranks_end(void);
/* Ends all ranks at once. */
void ranks_abort(int exit_status);

spim_team ranks_team(mpi_place place);

/* These return false on Ctrl-C. */
bool ranks_meet(void);
bool ranks_hear_first(char *text, int bytes);

/* movie.c: each rank renders its share of the frames. */
spim_status ranks_share_frames(mpi_place place, cli_arguments *arguments, spim_context *ctx,
                               spim_error *err);

/* There is room for this many more settings in the arguments that ranks_share_frames gets. */
enum { SPARE_SETTINGS = 4 };

static inline void cli_override(cli_arguments *arguments, const char *name, const char *value)
{
    arguments->settings[arguments->setting_count++] = (cli_setting){name, value};
}

#endif
