#include "team/team.h"

#include "core/error.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <zlib.h>

#ifndef WF_MPI_NAME
#define WF_MPI_NAME WF_MPI_MODULE /* It then brings MPI with it. */
#endif

/* What a rank brings to a meeting. */
typedef struct greeting {
    uint64_t status;
    uint64_t purpose; /* Ranks that differ in it have lost step, and would wait for ever. */
    uint64_t value;
} greeting;

enum { FINISHING, AGREEING, COMPARING, SUMMING, SHOWING, N_PURPOSES };

struct wf_team {
    const wf_mpi *mpi;
    wf_mpi_world *world;
    wf_place place;
    wf_traffic traffic;
    wf_error failure; /* One that all the ranks know of, until their calls return. */
    bool has_finished;
    greeting *greetings;
};

static unsigned long number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtoul(text, NULL, 10) : 0;
}

/* As Open MPI, MPICH and Slurm tell it. srun alone also starts tasks that have no MPI. */
static unsigned long count_started(void)
{
    const char *wish = getenv("WARPFIT_MPI");
    if (wish && strcmp(wish, "no") == 0) return 1;
    return number_in(getenv("OMPI_COMM_WORLD_SIZE")               ? "OMPI_COMM_WORLD_SIZE"
                     : getenv("PMIX_RANK") && !getenv("PMI_SIZE") ? "SLURM_STEP_NUM_TASKS"
                                                                  : "PMI_SIZE");
}

#define ADVICE "; to run it as a separate job, set WARPFIT_MPI=no"

wf_status wf_team_join(wf_team **out, wf_error *err)
{
    *out = NULL;
    const unsigned long n_started = count_started();
    if (n_started < 2) return WF_OK;

    /* Open MPI's own modules need its names, and outlive any attempt to unload it. */
    const int flags = RTLD_NOW | RTLD_GLOBAL | RTLD_NODELETE;
    void *module = dlopen(WF_MPI_NAME, flags) ? dlopen(WF_MPI_MODULE, flags) : NULL;
    const wf_mpi *mpi = module ? dlsym(module, "wf_mpi_calls") : NULL;
    if (!mpi)
        return wf_fail(err, WF_ERR_ARGUMENT,
                       "this is one of %lu ranks, but warpfit was built without MPI, or cannot "
                       "load it (%s)" ADVICE,
                       n_started, dlerror());
    wf_team *team = calloc(1, sizeof *team + n_started * sizeof(greeting));
    if (!team) return wf_fail_memory(err);
    *team = (wf_team){mpi, .greetings = (greeting *)(team + 1)};
    team->world = mpi->open(&team->place);
    if (team->place.size == n_started) {
        *out = team;
        return WF_OK;
    }
    team->has_finished = true;
    wf_team_free(team);
    return wf_fail(err, WF_ERR_ARGUMENT,
                   "this is one of %lu ranks, but MPI has ended, or is not the one that started "
                   "them" ADVICE,
                   n_started);
}

void wf_team_free(wf_team *team)
{
    wf_team_finish(team, WF_OK, NULL);
    if (team && team->world) team->mpi->close(team->world);
    free(team);
}

wf_place wf_team_place(const wf_team *team)
{
    return team ? team->place : (wf_place){.size = 1, .local_size = 1};
}

uint32_t wf_team_rank(const wf_team *team)
{
    return wf_team_place(team).rank;
}

uint32_t wf_team_size(const wf_team *team)
{
    return wf_team_place(team).size;
}

wf_traffic wf_team_traffic(const wf_team *team)
{
    return team ? team->traffic : (wf_traffic){0};
}

static void learn_failure(wf_team *team, uint32_t rank, const wf_error *own)
{
    wf_error told = {.message = "failed"};
    if (own) told = *own;
    team->mpi->broadcast(team->world, &told, sizeof told, rank);
    const wf_status status = (wf_status)team->greetings[rank].status;
    if (rank == 0 || status == WF_ERR_CANCELLED)
        wf_error_set(&team->failure, status, "%s", told.message);
    else
        wf_error_set(&team->failure, status, "rank %u: %s", rank, told.message);
}

static wf_status meet(wf_team *team, greeting own, wf_error *err)
{
    WF_TRY(wf_pass_on(&team->failure, err));
    const greeting *all = team->greetings;
    team->greetings[team->place.rank] = own;
    team->mpi->gather(team->world, team->greetings, sizeof own);
    team->traffic.n_meetings++;
    for (uint32_t rank = 0; rank < team->place.size && !team->failure.status; rank++)
        if (all[rank].status) learn_failure(team, rank, own.status ? err : NULL);
    for (uint32_t rank = 0; rank < team->place.size && !team->failure.status; rank++)
        if (all[rank].purpose != all->purpose)
            wf_error_set(&team->failure, WF_ERR_ARGUMENT,
                         "ranks 0 and %u are not doing the same job, or one has ended", rank);
    return wf_pass_on(&team->failure, err);
}

wf_status wf_team_agree(wf_team *team, wf_status status, wf_error *err)
{
    if (!team) return status;
    status = meet(team, (greeting){status, AGREEING}, err);
    if (!team->has_finished) team->failure.status = WF_OK;
    return status;
}

wf_status wf_team_finish(wf_team *team, wf_status status, wf_error *err)
{
    while (team && !team->has_finished) {
        team->failure.status = WF_OK;
        status = meet(team, (greeting){status, FINISHING}, err);
        team->has_finished = true;
        for (uint32_t rank = 0; rank < team->place.size; rank++)
            team->has_finished &= team->greetings[rank].purpose == FINISHING;
    }
    if (team) wf_error_set(&team->failure, WF_ERR_ARGUMENT, "the team has finished");
    return status;
}

wf_status wf_team_compare(wf_team *team, const void *bytes, size_t n_bytes, const char *what,
                          wf_error *err)
{
    if (!team) return WF_OK;
    WF_TRY(meet(team, (greeting){WF_OK, COMPARING, crc32_z(0, bytes, n_bytes)}, err));
    for (uint32_t rank = 0; rank < team->place.size; rank++)
        if (team->greetings[rank].value != team->greetings->value)
            return wf_fail(err, WF_ERR_ARGUMENT, "ranks 0 and %u differ in their %s", rank, what);
    return WF_OK;
}

wf_status wf_team_sum(wf_team *team, void *numbers, size_t count, wf_number kind, wf_error *err)
{
    if (!team) return WF_OK;
    WF_TRY(meet(team, (greeting){WF_OK, SUMMING + N_PURPOSES * count}, err));
    team->mpi->sum(team->world, numbers, count, kind);
    team->traffic.n_bytes += (double)count * (kind == WF_DOUBLES ? 8 : 4);
    return WF_OK;
}

wf_status wf_team_show(wf_team *team, uint32_t rank, wf_span own, wf_part_fn *on_part, void *user,
                       wf_error *err)
{
    if (!team) return on_part(user, 0, own, err);
    WF_TRY(meet(team, (greeting){WF_OK, SHOWING, own.size}, err));
    const size_t size = team->greetings[rank].value;
    char *room = rank == team->place.rank ? NULL : malloc(size + 1);
    if (rank != team->place.rank && !room) return wf_fail_memory(err);
    char *part = room ? room : (char *)own.data;
    wf_status st = meet(team, (greeting){WF_OK, SHOWING}, err); /* Now all have the room. */
    if (st == WF_OK) team->mpi->broadcast(team->world, part, size, rank);
    team->traffic.n_bytes += (double)size;
    if (st == WF_OK) st = on_part(user, rank, (wf_span){part, size}, err);
    free(room);
    return st;
}

wf_status wf_team_each(wf_team *team, wf_span own, wf_part_fn *on_part, void *user, wf_error *err)
{
    for (uint32_t rank = 0; rank < wf_team_size(team); rank++)
        WF_TRY(wf_team_show(team, rank, own, on_part, user, err));
    return WF_OK;
}
