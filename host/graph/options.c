#include "graph/options.h"

#include "core/bounds.h"
#include "core/error.h"
#include "core/options.h"
#include "glove/options.h"
#include "graph/svd.h"

#define SVD_PASSES 4 /* A first guess, and three power iterations. */
#define WALK_LENGTH 80
#define JOINED_LENGTH 40
#define GLOVE_EPOCHS 30
#define GLOVE_RATE 0.05
#define GLOVE_X_MAX 0.1
#define FIELD(name) WF_FIELD(wf_graph_options, name)
#define READ_FIELD(name) WF_FIELD(wf_graph_read_options, name)
#define FOR_PAINT .needs = "solver=svd|glove|joined"
#define FOR_WALKS .needs = "solver=walks|joined", .is_saved = true, .group = "Walks"
#define FOR_GLOVE .needs = "solver=glove", .is_saved = true, .group = "Solver"

static const wf_option read_options[] = {
    {"directed", READ_FIELD(directed), "edges without a predicate lead only one way"},
    {"undirected", READ_FIELD(undirected), "triples lead both ways"},
    {"weighted", READ_FIELD(weighted), "the next column holds weights, whatever its name"},
    {"unweighted", READ_FIELD(unweighted), "ignore any weights"},
    {"literals", READ_FIELD(literals), "make nodes of literals, and do not drop their triples"},
    {"skip-bad-lines", READ_FIELD(skip_bad_lines),
     "leave out broken lines of N-Triples or N-Quads, and count them"},
    {"exclude-predicate", READ_FIELD(excluded), "drop its triples; may be repeated",
     .value = "IRI"},
    {"entities", READ_FIELD(entities_path), "the entities, one on each line", .role = WF_READS,
     .value = "FILE", .automatic = "the nodes of type owl:Thing"},
    {"pagerank", READ_FIELD(pagerank_path), "a node and its score on each line", .role = WF_READS,
     .value = "FILE", .automatic = "computed"},
    {0},
};

static const char *const weighers[] = {"uniform",
                                       "predicate-frequency",
                                       "inverse-predicate-frequency",
                                       "predicate-object-frequency",
                                       "inverse-predicate-object-frequency",
                                       "object-frequency",
                                       "inverse-object-frequency",
                                       "inverse-object-frequency-split",
                                       "pagerank",
                                       "inverse-pagerank",
                                       "pagerank-split",
                                       "inverse-pagerank-split",
                                       NULL};

/* A search saves the options that it does not search. */
static const wf_option options[] = {
    {"dim", FIELD(dim), "the number of values in a vector", .initial = 100, .min = 1,
     .max = WF_MAX_DIM, .is_saved = true, .is_common = true},
    {"alpha", FIELD(alpha), "the share of its paint that a node keeps; less reaches further",
     .initial = 0.5, .min = 0.01, .max = 0.99, FOR_PAINT},
    {"epsilon", FIELD(epsilon), "less paint than this is not passed on", .initial = 1e-3,
     .min = 1e-15, .max = 1, FOR_PAINT},
    {"forward", FIELD(forward), "how a node shares paint along its edges", .choices = weighers,
     FOR_PAINT},
    {"reverse", FIELD(reverse), "and against them", .initial = WF_WEIGH_INVERSE_OBJECT_FREQUENCY,
     .choices = weighers, FOR_PAINT},
    {"normalize", FIELD(normalize), "leave a node in its own row, and the row unscaled",
     .initial = true, FOR_PAINT},
    {"max-per-row", FIELD(max_per_row), "keep only the largest entries of a row; 0 keeps all",
     .initial = 256, .is_saved = true, FOR_PAINT},
    {"predicates", FIELD(predicates), "give predicates no part and no vectors", .initial = true,
     .is_saved = true},
    {"only-entities", FIELD(only_entities),
     "embed only the nodes of type owl:Thing, or those in a list of entities"},

    {"solver", FIELD(solver), "what makes the vectors", .initial = WF_GRAPH_AUTO,
     .choices = WF_CHOICES("svd", "glove", "walks", "joined", "auto"),
     .automatic = "svd if there are predicates, or else joined", .is_saved = true,
     .group = "Solver"},
    {"epochs", FIELD(epochs), "passes over the matrix, or else over the walks", .min = 1,
     .max = WF_MAX_EPOCHS, .automatic = "4 for the SVD, 30 for glove, 1 for walks",
     .is_saved = true, .group = "Solver"},
    {"seed", FIELD(seed), "the seed of every random draw", .initial = 1, .is_saved = true,
     .group = "Solver"},
    {"lr", FIELD(lr), "the learning rate", .automatic = "0.05", FOR_GLOVE},
    {"x-max", FIELD(x_max), "the entry that gets full weight", .automatic = "0.1", FOR_GLOVE},
    {"init-range", FIELD(init_range), "values start within this of 0",
     .automatic = "0.5 over their number", FOR_GLOVE},
    {"optimizer", FIELD(optimizer), "the rule for a step", .initial = WF_GLOVE_ADAGRAD_TEXTBOOK,
     .choices = wf_glove_optimizers, FOR_GLOVE},
    {"schedule", FIELD(schedule), "how workers share the rows", .choices = wf_glove_schedules,
     .automatic = "rounds on a GPU, plain on a CPU", FOR_GLOVE},
    {"in-flight", FIELD(in_flight), "the items in a round, or the workers",
     .automatic = "to suit the input", FOR_GLOVE},

    {"walks", FIELD(walks), "how many start at each node", .min = 1, .max = 100000,
     .automatic = "10, or more if they end early", FOR_WALKS},
    {"length", FIELD(length), "the most nodes in a walk", .automatic = "80, or 40 for joined",
     .min = 2, .max = 100000, FOR_WALKS},
    {"window", FIELD(window), "the most steps between two that learn from each other", .initial = 5,
     .min = 1, .max = 100, FOR_WALKS},
    {"p", FIELD(p), "a step straight back is this many times less likely", .initial = 1,
     .min = 1e-9, .max = 1e9, FOR_WALKS},
    {"q", FIELD(q), "and one that leads further away this many", .initial = 1, .min = 1e-9,
     .max = 1e9, FOR_WALKS},
    {0},
};

const wf_option_table wf_graph_read_table = {sizeof(wf_graph_read_options), read_options};
const wf_option_table wf_graph_table = {sizeof(wf_graph_options), options};

const char *wf_weigher_name(wf_weigher weigher)
{
    return weigher < WF_COUNT(weighers) ? weighers[weigher] : NULL;
}

void wf_graph_read_options_init(wf_graph_read_options *opts, size_t size)
{
    wf_options_init(&wf_graph_read_table, opts, size);
}

void wf_graph_options_init(wf_graph_options *opts, size_t size)
{
    wf_options_init(&wf_graph_table, opts, size);
}

void wf_kglove_options_init(wf_graph_options *opts, size_t size)
{
    wf_graph_options_init(opts, size);
    if (size != sizeof *opts) return;
    opts->solver = WF_GRAPH_GLOVE;
    opts->alpha = 0.7;
    opts->epsilon = 1e-5;
    opts->max_per_row = 0;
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
                              .init_range = opts->init_range};
}

wf_status wf_graph_read_options_read(const wf_graph_read_options *given,
                                     wf_graph_read_options *opts, wf_error *err)
{
    WF_TRY(wf_options_read(&wf_graph_read_table, given, opts, err));
    const char *word = opts->directed && opts->undirected   ? "directed"
                       : opts->weighted && opts->unweighted ? "weighted"
                                                            : NULL;
    return word ? wf_fail(err, WF_ERR_ARGUMENT, "give %s or un%s, not both", word, word) : WF_OK;
}

wf_status wf_graph_options_read(const wf_graph_options *given, wf_graph_options *opts,
                                wf_error *err)
{
    WF_TRY(wf_options_read(&wf_graph_table, given, opts, err));
    if (opts->solver == WF_GRAPH_AUTO) opts->solver = WF_GRAPH_SVD;
    if (opts->epochs == 0)
        opts->epochs = opts->solver == WF_GRAPH_WALKS   ? 1
                       : opts->solver == WF_GRAPH_GLOVE ? GLOVE_EPOCHS
                                                        : SVD_PASSES;
    if (opts->solver == WF_GRAPH_JOINED && opts->length == 0) opts->length = JOINED_LENGTH;
    if (opts->solver == WF_GRAPH_WALKS && opts->length == 0) opts->length = WALK_LENGTH;
    if (opts->solver == WF_GRAPH_WALKS) return WF_OK;
    if (opts->solver != WF_GRAPH_GLOVE)
        return wf_check_range("dim", opts->dim, 1, WF_SVD_MAX_DIM, err);
    if (opts->lr == 0) opts->lr = GLOVE_RATE;
    if (opts->x_max == 0) opts->x_max = GLOVE_X_MAX;
    const wf_glove_options glove = wf_graph_glove_options(opts);
    return wf_glove_options_check(&glove, err);
}

wf_status wf_graph_options_check(const wf_graph_options *opts, wf_error *err)
{
    return wf_graph_options_read(opts, &(wf_graph_options){0}, err);
}
