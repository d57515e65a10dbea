#include "graph/options.h"

#include "core/bounds.h"
#include "core/error.h"
#include "core/options.h"
#include "graph/svd.h"

#define SVD_PASSES 4 /* A first guess, and three power iterations. */
#define GLOVE_EPOCHS 250

static const wf_graph_options defaults = {
    .size = sizeof defaults,
    .reverse = WF_WEIGH_INVERSE_OBJECT_FREQUENCY,
    .dim = 100,
    .max_per_row = 256,
    .normalize = 1,
    .predicates = 1,
    .seed = 1,
    .alpha = 0.5,
    .epsilon = 1e-3,
    .lr = 0.01,
    .x_max = 0.6,
    .optimizer = WF_GLOVE_ADAGRAD_TEXTBOOK,
};

void wf_graph_options_init(wf_graph_options *opts, size_t size)
{
    wf_options_init(opts, size, &defaults, sizeof defaults);
}

void wf_kglove_options_init(wf_graph_options *opts, size_t size)
{
    wf_graph_options published = defaults;
    published.solver = WF_GRAPH_GLOVE;
    published.alpha = 0.7;
    published.epsilon = 1e-5;
    published.max_per_row = 0;
    wf_options_init(opts, size, &published, sizeof published);
}

wf_glove_options wf_graph_glove_options(const wf_graph_options *opts)
{
    return (wf_glove_options){.size = sizeof(wf_glove_options),
                              .optimizer = opts->optimizer,
                              .schedule = opts->schedule,
                              .output = WF_GLOVE_CONCAT,
                              .dim = opts->dim,
                              .epochs = opts->epochs,
                              .in_flight = opts->in_flight,
                              .seed = opts->seed,
                              .lr = opts->lr,
                              .x_max = opts->x_max,
                              .init_range = 1};
}

wf_status wf_graph_options_read(const wf_graph_options *given, wf_graph_options *opts,
                                wf_error *err)
{
    *opts = defaults;
    WF_TRY(wf_options_read(opts, sizeof *opts, WF_SIZE_THROUGH(wf_graph_options, reserved), given,
                           err));
    WF_TRY(wf_check_range("solver", opts->solver, 0, WF_GRAPH_GLOVE, err));
    WF_TRY(wf_check_range("forward", opts->forward, 0, WF_WEIGH_INVERSE_PAGERANK_SPLIT, err));
    WF_TRY(wf_check_range("reverse", opts->reverse, 0, WF_WEIGH_INVERSE_PAGERANK_SPLIT, err));
    WF_TRY(wf_check_range("normalize", opts->normalize, 0, 1, err));
    WF_TRY(wf_check_range("predicates", opts->predicates, 0, 1, err));
    WF_TRY(wf_check_range("only-entities", opts->only_entities, 0, 1, err));
    WF_TRY(wf_check_range("alpha", opts->alpha, 0.01, 0.99, err));
    WF_TRY(wf_check_range("epsilon", opts->epsilon, 1e-15, 1, err));
    if (opts->epochs == 0) opts->epochs = opts->solver == WF_GRAPH_SVD ? SVD_PASSES : GLOVE_EPOCHS;
    if (opts->solver == WF_GRAPH_GLOVE) {
        const wf_glove_options glove = wf_graph_glove_options(opts);
        return wf_glove_options_check(&glove, err);
    }
    WF_TRY(wf_check_range("epochs", opts->epochs, 1, WF_MAX_EPOCHS, err));
    return wf_check_range("dim", opts->dim, 1, WF_SVD_MAX_DIM, err);
}

wf_status wf_graph_options_check(const wf_graph_options *opts, wf_error *err)
{
    wf_graph_options complete;
    return wf_graph_options_read(opts, &complete, err);
}
