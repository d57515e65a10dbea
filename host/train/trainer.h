/* What a trainer gives the shared loop, and the loop itself.
 *
 * The input is an array of elements, cut into units of work. A batch is some whole units of one
 * epoch. Each batch is prepared and then trained, in one of two slots, so that one batch can be
 * read, copied and prepared while the one before it trains. */
#pragma once

#include "train/checkpoint.h"
#include "train/context.h"
#include "train/merger.h"
#include "train/ring.h"

typedef struct wf_batch {
    uint32_t epoch; /* From 0. */
    uint64_t first; /* The index of its first element. */
    size_t n_elements;
    const void *d_elements;
    int slot;
} wf_batch;

typedef struct wf_trainer {
    void *self; /* The first argument of each function. */
    const wf_store *input;
    const char *progress_unit; /* What the user would count, such as "words". */
    uint64_t progress_per_epoch;
    size_t element_bytes;
    size_t unit_elements;
    uint32_t n_epochs;

    /* Take from the arena what the whole run needs, and what one slot needs for batches of up to
     * n_units. Both are also called on arenas that only measure. */
    void (*reserve_model)(void *self, wf_arena *arena);
    void (*reserve_slot)(void *self, wf_arena *arena, int slot, size_t n_units);

    /* These queue work. prepare, which may be NULL, must not touch the model: it runs beside the
     * last batch's training. Whatever it downloads has arrived when train is called. */
    wf_status (*initialize)(void *self, wf_stream stream, wf_error *err);
    void (*prepare)(void *self, const wf_batch *batch, wf_stream stream);
    void (*train)(void *self, const wf_batch *batch, wf_stream stream);

    /* Called once the batch has trained, and whatever train downloads has arrived. */
    wf_loss (*collect)(void *self, const wf_batch *batch);

    /* Unless it is NULL, this follows train after every sync_units units, and at an epoch's end.
     * No batch spans such a point, so neither threads nor memory can move it. */
    wf_status (*sync)(void *self, wf_stream stream, wf_error *err);
    uint32_t sync_units;

    /* With a team, the input is this rank's share, and may be empty. Those points are then where
     * the merges that are due take place, and sync follows each merge of all rows. It may change
     * only the first merged part. */
    wf_team *team;
    wf_merge_plan merge_plan;
    wf_merged (*merged)(void *self);
    bool has_owned_rows; /* Any rows of the state that are not merged are their owners' alone. */

    /* For checkpoints. state is called after reserve_model. */
    wf_state (*state)(void *self);
    bool (*has_diverged)(double first_loss, double loss); /* Such a model is not saved. */
    wf_run_identity identity;

    /* prepare is serial within a unit, so it takes as long for one as for the device's n_planners.
     * Batches then stay that wide, even if an epoch is too few of them to overlap. */
    bool needs_wide_batches;
} wf_trainer;

/* Where the time of a run went. All but total are summed over batches, and may overlap. */
typedef struct wf_loop_seconds {
    double total;
    double copy;
    double prepare;
    double train;
    double merge, n_merged_bytes;
    double n_trained; /* In the progress unit, by this call. */
} wf_loop_seconds;

/* Plans the memory, takes it from the arena, and runs all the epochs. The model stays in the arena.
 * losses gets each epoch's mean. */
wf_status wf_train(wf_context *ctx, wf_arena *arena, const wf_trainer *trainer, double *losses,
                   wf_loop_seconds *seconds, wf_error *err);

/* Copies a trained matrix to the host, without its padding. Fails if a value is not finite.
 * The rest of the arena is freed first, to make room for the copy. */
wf_status wf_fetch_matrix(wf_arena *arena, wf_matrix matrix, float **values, wf_error *err);
