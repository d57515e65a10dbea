/* All the negatives of a tile's words fall on its pool. A row that must stand for too many of them
 * is damped where the positives are not, and the vectors then learn the wrong thing. */
#include "word2vec/tiles.h"

#include "backend/token.h"
#include "backend/word2vec.h"
#include "core/error.h"
#include "core/size.h"
#include "corpus/corpus.h"

#include <math.h>

#define MAX_LOAD 48.0      /* Negatives that one row of a pool stands for. */
#define HARMFUL_LOAD 150.0 /* Where the loss of quality is plain to see. */
#define USUAL_SIZE 12u     /* Of both. */
#define POOL_STEP 16u      /* A vector of the CPU's, and two of a tensor core's sides. */

/* A word's work grows with its pool, so past this pool the tile is halved, to one panel of the
 * CPU's. Shorter tiles would leave rows of that panel idle, and are the last resort. */
#define MAX_POOL_OF_FULL_TILE 32u
#define SHORT_TILE 6u

/* A tile's bags are nearly alike, so their negatives all push one way, whatever the window. The
 * pool is most of a bag's work, so their tiles are always short. */
#define CONTEXTS_OF_BAG 24

#define BLOCK_TOKENS 4096

static double whole_window(const wf_word2vec_options *opts)
{
    return opts->fixed_window ? 2.0 * opts->window : opts->window + 1.0;
}

/* The contexts of the word in a typical pair. Short lines, such as baskets, cut its window. */
static wf_status count_contexts(const wf_corpus *corpus, const wf_word2vec_options *opts,
                                double *n_contexts, wf_error *err)
{
    const size_t n_tokens = wf_n_tokens(corpus);
    uint32_t block[BLOCK_TOKENS];
    double n_pairs = 0, sum = 0;
    for (size_t at = 1, line = 0; at <= n_tokens; at++) {
        if ((at - 1) % BLOCK_TOKENS == 0)
            WF_TRY(wf_store_read(&corpus->tokens, at * sizeof *block, block,
                                 WF_MIN(n_tokens - at, BLOCK_TOKENS) * sizeof *block, err));
        if (at < n_tokens && !(block[(at - 1) % BLOCK_TOKENS] & WF_TOKEN_STARTS_LINE)) continue;
        const double n_words = (double)(at - line), each = fmin(n_words - 1, whole_window(opts));
        n_pairs += n_words * each;
        sum += n_words * each * each;
        line = at;
    }
    *n_contexts = n_pairs > 0 ? sum / n_pairs : 1;
    return WF_OK;
}

static uint32_t pool_for(uint32_t tile, double n_negatives)
{
    const size_t least = (size_t)ceil(tile * n_negatives / MAX_LOAD);
    return least <= USUAL_SIZE ? USUAL_SIZE
                               : (uint32_t)WF_MIN(wf_round_up(least, POOL_STEP), WF_W2V_MAX_POOL);
}

static uint32_t tile_for(uint32_t pool, double n_negatives)
{
    const double most = floor(pool * MAX_LOAD / n_negatives);
    return most >= USUAL_SIZE ? USUAL_SIZE : (uint32_t)fmax(1, fmin(most, SHORT_TILE));
}

wf_status wf_w2v_choose_tiles(const wf_host *host, const wf_corpus *corpus,
                              wf_word2vec_options *opts, bool *has_ample_pool, wf_error *err)
{
    /* Where even whole windows are light, the lines cannot matter. */
    const bool has_bags = opts->model == WF_WORD2VEC_CBOW;
    double n_contexts = has_bags ? CONTEXTS_OF_BAG : whole_window(opts);
    if (!has_bags && n_contexts * opts->negative > MAX_LOAD)
        WF_TRY(count_contexts(corpus, opts, &n_contexts, err));
    const double n_negatives = fmax(n_contexts * opts->negative, 1);

    if (!opts->tile) {
        const bool is_light =
            !has_bags && pool_for(USUAL_SIZE, n_negatives) <= MAX_POOL_OF_FULL_TILE;
        opts->tile = opts->pool ? tile_for(opts->pool, n_negatives)
                     : is_light ? USUAL_SIZE
                                : WF_MIN(tile_for(WF_W2V_MAX_POOL, n_negatives), SHORT_TILE);
    }
    if (!opts->pool) opts->pool = pool_for(opts->tile, n_negatives);

    const double load = opts->tile * n_negatives / opts->pool;
    *has_ample_pool = load <= MAX_LOAD;
    if (load > HARMFUL_LOAD)
        wf_say(host, WF_WARNING,
               "a pool of %u is too small for a tile of %u with this window and negative, so the "
               "vectors will be poor; leave tile and pool to be chosen",
               opts->pool, opts->tile);
    return WF_OK;
}
