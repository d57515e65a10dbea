/* What the ranks of a team do together. With NULL for the team, each does what one rank would.
 *
 * Every meeting starts with each rank's status. A rank that fails alone just returns, up to the
 * wf_team_agree that ends its public call, and there it meets the others wherever they wait. */
#pragma once

#include "core/buffer.h"
#include "team/mpi.h"

typedef struct wf_traffic {
    uint64_t n_meetings;
    double n_bytes; /* That this rank brought to sums, or got in broadcasts. */
} wf_traffic;

wf_place wf_team_place(const wf_team *team);
wf_traffic wf_team_traffic(const wf_team *team);

/* Every rank brings a status, and all leave with the first failure, if any, and its message. */
wf_status wf_team_agree(wf_team *team, wf_status status, wf_error *err);

/* Each rank ends with the same bits. */
wf_status wf_team_sum(wf_team *team, void *numbers, size_t count, wf_number kind, wf_error *err);

typedef wf_status wf_part_fn(void *user, uint32_t rank, wf_span part, wf_error *err);

/* Shows one rank's part to all, or each rank's in turn. Parts are aligned as by malloc. */
wf_status wf_team_show(wf_team *team, uint32_t rank, wf_span own, wf_part_fn *on_part, void *user,
                       wf_error *err);
wf_status wf_team_each(wf_team *team, wf_span own, wf_part_fn *on_part, void *user, wf_error *err);

/* Things that are dealt out go round the ranks. */
static inline bool wf_is_dealt_to(wf_place place, uint64_t index)
{
    return index % place.size == place.rank;
}
