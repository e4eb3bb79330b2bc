/* Every call to MPI. */
#include "ranks.h"

#include <mpi.h>
#include <time.h>

enum { LARGEST_MESSAGE = 1 << 30 };

mpi_place ranks_begin(int *argc, char ***argv)
{
    mpi_place place;
    int provided;
    MPI_Comm node;
    MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &place.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &place.size);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &place.rank_on_node);
    MPI_Comm_free(&node);
    return place;
}

void ranks_end(void)
{
    MPI_Finalize();
}

void ranks_abort(int exit_status)
{
    MPI_Abort(MPI_COMM_WORLD, exit_status);
}

/* MPI's own wait spins, which would take a core from the ranks that are still casting. Sleeping
 * starts only after a while, since a long message moves in many steps. */
static bool finish(MPI_Request *request)
{
    double start = MPI_Wtime();
    for (int done = 0; MPI_Test(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS;) {
        if (done) return true;
        if (cli_interrupted(NULL)) break;
        if (MPI_Wtime() - start > 0.01) nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
    }
    return false;
}

static int next_part(size_t bytes, size_t done)
{
    return bytes - done < LARGEST_MESSAGE ? (int)(bytes - done) : LARGEST_MESSAGE;
}

/* The analyser does not see that MPI_Test ends a request. */
/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker) */
static bool send_to(void *user, int to, const void *data, size_t bytes)
{
    (void)user;
    for (size_t done = 0; done < bytes; done += LARGEST_MESSAGE) {
        MPI_Request request;
        MPI_Isend((const char *)data + done, next_part(bytes, done), MPI_BYTE, to, 0,
                  MPI_COMM_WORLD, &request);
        if (!finish(&request)) return false;
    }
    return true;
}

static bool receive_from(void *user, int from, void *data, size_t bytes)
{
    (void)user;
    for (size_t done = 0; done < bytes; done += LARGEST_MESSAGE) {
        MPI_Request request;
        MPI_Irecv((char *)data + done, next_part(bytes, done), MPI_BYTE, from, 0, MPI_COMM_WORLD,
                  &request);
        if (!finish(&request)) return false;
    }
    return true;
}

bool ranks_meet(void)
{
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    return finish(&request);
}

bool ranks_hear_first(char *text, int bytes)
{
    MPI_Request request;
    MPI_Ibcast(text, bytes, MPI_CHAR, 0, MPI_COMM_WORLD, &request);
    return finish(&request);
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

spim_team ranks_team(mpi_place place)
{
    return *SPIM_TEAM(.rank = place.rank, .size = place.size, .send = send_to,
                      .receive = receive_from);
}
