/* The word2vec kernels and their arguments. docs/word2vec.md explains the methods.
 *
 * A segment is a run of corpus tokens. Planning turns it into items, without reading the model:
 * a window, a group of windows that share their sample rows, or a tile of consecutive words that
 * share a pool of negatives. Training then works through the items, lock-free or in rounds. */
#pragma once

#include "backend/matrix.h"
#include "core/alias.h"

WF_BEGIN_C

#define WF_W2V_MAX_WINDOW 1000u
#define WF_W2V_MAX_NEGATIVE 127u
#define WF_W2V_MAX_COMBINE 64u
#define WF_W2V_MAX_TILE 64u
#define WF_W2V_MAX_POOL 2048u
#define WF_W2V_MAX_COLUMNS (WF_W2V_MAX_POOL + WF_W2V_MAX_TILE + 2 * WF_W2V_MAX_WINDOW)
#define WF_W2V_MAX_SEGMENT 16000000u /* Under 2^24: a round's number must fit a load's stamp. */
#define WF_W2V_MAX_IN_FLIGHT 65536u

#define WF_W2V_NOWHERE UINT32_MAX       /* The end of a chain in the inverse index. */
#define WF_W2V_CLAIMED (UINT32_MAX - 1) /* Replaces a position's link once it is in a group. */

/* What stays the same through a run. */
typedef struct wf_w2v_setup {
    const uint32_t *keep_up_to; /* Per word: a token is kept if its 32 random bits are no more. */
    const wf_alias *noise;      /* The distribution of negatives. */
    const float *paces; /* For tiles, per word: what the rate of its rows is multiplied by. */
    uint64_t seed;
    wf_word2vec_model model;
    wf_word2vec_method method; /* Never auto. */
    uint32_t n_words;
    uint32_t window;
    uint32_t n_samples; /* The target and its negatives. */
    uint32_t combine;   /* For groups: the most windows in one. */
    uint32_t tile;      /* For tiles: the kept words in a full one. */
    uint32_t pool;      /* A tile's negatives. */
    uint32_t n_loaded;  /* For tiles: the samples of a pair that count in its word's load. */
    uint32_t segment;   /* Tokens in a full segment. */
    uint32_t fixed_window;
    float offset;    /* For tiles: taken from every dot product. */
    float fall;      /* For tiles: what a pair's weight loses with each word of distance. */
    bool is_precise; /* Products must not round their operands. */
} wf_w2v_setup;

/* How many kept words a window reaches on each side. */
typedef struct __attribute__((aligned(4))) wf_w2v_reach {
    uint16_t left;
    uint16_t right;
} wf_w2v_reach;

/* A row of the output matrix in a group. The target is first; unused rows are last. */
typedef struct __attribute__((aligned(8))) wf_w2v_sample {
    uint32_t word;
    uint32_t times; /* How often it was drawn; 1 for the target, 0 if unused. */
} wf_w2v_sample;

/* A window in a group: its place among the kept words, and the sample that is its target. */
typedef struct wf_w2v_member {
    uint32_t position : 24;
    uint32_t sample : 8;
} wf_w2v_member;

typedef struct wf_w2v_counts {
    uint32_t n_kept;
    uint32_t n_items;
} wf_w2v_counts;

/* The plans of consecutive segments, each array holding one full-sized part per segment.
 * Only groups need more than the first four arrays. */
typedef struct wf_w2v_plan {
    wf_w2v_counts *counts; /* 1 */
    uint32_t *words;       /* segment: the kept words. */
    wf_w2v_reach *reaches; /* segment: their windows. */

    /* The inverse index, as a chain through each word's positions that are in no group yet.
     * Grouping uses up every chain, so first is all WF_W2V_NOWHERE before and after. */
    uint32_t *next;  /* segment; also scratch for sub-sampling. */
    uint32_t *first; /* n_words */

    uint32_t *starts;       /* segment + 1: group g has members starts[g] to starts[g + 1]. */
    wf_w2v_member *members; /* segment */
    wf_w2v_sample *samples; /* segment x n_samples */

    uint64_t position; /* In the corpus, of the first token. Keys the random draws. */
    uint32_t n_tokens;
    uint32_t epoch;
} wf_w2v_plan;

/* The stages of training that Rengasamy et al. time, but for the index, which is planning. */
typedef enum wf_w2v_stage {
    WF_W2V_GATHER_IN,
    WF_W2V_GATHER_OUT,
    WF_W2V_PRODUCTS,
    WF_W2V_UPDATE_IN,
    WF_W2V_UPDATE_OUT,
    WF_W2V_N_STAGES
} wf_w2v_stage;

/* Training adds to this. */
typedef struct wf_w2v_tally {
    double loss;
    double n_pairs;                /* Counting a negative as often as it was drawn. */
    double ticks[WF_W2V_N_STAGES]; /* From a sample of the items; only their ratios have meaning. */
} wf_w2v_tally;

/* Everything that training needs besides the plan. */
typedef struct wf_w2v_model {
    wf_matrix in;  /* Rows of context words: the result. */
    wf_matrix out; /* Rows of targets and negatives. */

    uint32_t in_flight; /* Items in a round; 0 to train without locks. */
    uint64_t *loads;    /* For rounds: a stamped load for each row of in, then of out. */
    uint32_t n_copied;  /* Without locks: the first rows of out, which each thread may copy. */
    char *workspace;    /* workspace_bytes of it, zero at first, for the backend's own use. */
} wf_w2v_model;

/* One batch of training. */
typedef struct wf_w2v_step {
    wf_w2v_plan plan;
    const wf_w2v_counts *host_counts; /* A copy of plan.counts. */
    double n_done;                    /* Tokens of the run before plan.position. */
    double progress_per_token;
    float lr; /* At the start of the run. */
    wf_w2v_tally *tally;
} wf_w2v_step;

typedef struct wf_word2vec_kernels {
    size_t (*workspace_bytes)(const wf_device *device, const wf_w2v_setup *setup,
                              const wf_w2v_model *model);

    /* Keeps a sample of the tokens, and draws their windows: fills words, reaches and counts. */
    void (*subsample)(wf_device *device, wf_stream stream, const wf_w2v_setup *setup,
                      const wf_w2v_plan *plan, const uint32_t *tokens);

    /* Builds the inverse index, draws negatives and forms groups: fills the rest of the plan. */
    void (*group)(wf_device *device, wf_stream stream, const wf_w2v_setup *setup,
                  const wf_w2v_plan *plan);

    void (*train)(wf_device *device, wf_stream stream, const wf_w2v_setup *setup,
                  const wf_w2v_model *model, const wf_w2v_step *step);
} wf_word2vec_kernels;

WF_END_C
