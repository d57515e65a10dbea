#include "team/mpi.h"

#include "core/size.h"

#include <mpi.h>
#include <stdlib.h>

#define MAX_COUNT ((size_t)1 << 27) /* MPI counts in ints. */

struct wf_mpi_world {
    MPI_Comm ranks; /* A copy, so that no message can be taken for one of the program's own. */
    int was_started;
};

static uint32_t ask(int (*question)(MPI_Comm, int *), MPI_Comm ranks)
{
    int answer = 0;
    question(ranks, &answer);
    return (uint32_t)answer;
}

static wf_mpi_world *open_world(wf_place *place)
{
    int has_ended, level;
    MPI_Finalized(&has_ended);
    wf_mpi_world *world = has_ended ? NULL : malloc(sizeof *world);
    if (!world) return NULL;
    MPI_Initialized(&world->was_started);
    if (!world->was_started) MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_dup(MPI_COMM_WORLD, &world->ranks);
    MPI_Comm_set_errhandler(world->ranks, MPI_ERRORS_ARE_FATAL);

    MPI_Comm machine;
    MPI_Comm_split_type(world->ranks, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    *place = (wf_place){ask(MPI_Comm_rank, world->ranks), ask(MPI_Comm_size, world->ranks),
                        ask(MPI_Comm_rank, machine), ask(MPI_Comm_size, machine)};
    MPI_Comm_free(&machine);
    return world;
}

static void close_world(wf_mpi_world *world)
{
    int has_ended;
    MPI_Finalized(&has_ended);
    if (!has_ended) MPI_Comm_free(&world->ranks);
    if (!has_ended && !world->was_started) MPI_Finalize();
    free(world);
}

static void sum(wf_mpi_world *world, void *numbers, size_t count, wf_number kind)
{
    MPI_Datatype types[] = {MPI_FLOAT, MPI_DOUBLE, MPI_INT32_T};
    for (size_t done = 0; done < count; done += MAX_COUNT)
        MPI_Allreduce(MPI_IN_PLACE, (char *)numbers + done * (kind == WF_DOUBLES ? 8 : 4),
                      (int)WF_MIN(count - done, MAX_COUNT), types[kind], MPI_SUM, world->ranks);
}

static void broadcast(wf_mpi_world *world, void *bytes, size_t n_bytes, uint32_t from)
{
    for (size_t done = 0; done < n_bytes; done += MAX_COUNT)
        MPI_Bcast((char *)bytes + done, (int)WF_MIN(n_bytes - done, MAX_COUNT), MPI_BYTE, (int)from,
                  world->ranks);
}

static void gather(wf_mpi_world *world, void *items, size_t item_bytes)
{
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, items, (int)item_bytes, MPI_BYTE, world->ranks);
}

const wf_mpi wf_mpi_calls = {open_world, close_world, sum, broadcast, gather};
