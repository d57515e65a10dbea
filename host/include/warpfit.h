/* warpfit: embeddings and other shallow models, trained on a GPU or a CPU.
 *
 * Conventions
 * - The library never prints or exits, keeps no global state, and ignores the locale.
 * - A call that can fail returns a wf_status and, unless err is NULL, says why in *err.
 * - Handles that a call makes are NULL on failure. Every _free accepts NULL.
 * - An options struct is filled by its _init function, given sizeof the struct, and then changed.
 *   Later releases only append fields. Passing NULL for options means the defaults, which a
 *   later release may improve. Structs of results never change.
 * - An enum may gain values, and a report may gain figures. Leave fields called reserved alone.
 * - A call copies what it keeps of its options and input. A handle may outlive the context that
 *   made it, and be used with another.
 * - Text is UTF-8. An input path may name a gzip file, or be "-" for standard input.
 * - A context serves one call at a time. Separate contexts may work at once. */
#ifndef WARPFIT_H
#define WARPFIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

const char *wf_version(void);

/* ---- Errors ---------------------------------------------------------------------------------- */

typedef enum wf_status {
    WF_OK = 0,
    WF_ERR_ARGUMENT = 1,  /* An option or argument is wrong. */
    WF_ERR_IO = 2,        /* A file could not be read or written. */
    WF_ERR_FORMAT = 3,    /* The input is malformed, past a limit, or has nothing to learn from. */
    WF_ERR_MEMORY = 4,    /* Host or device memory is too small. */
    WF_ERR_DEVICE = 5,    /* The device is absent, or failed. */
    WF_ERR_DIVERGED = 6,  /* Training left the finite numbers. */
    WF_ERR_CANCELLED = 7, /* A callback asked to stop. */
} wf_status;

typedef struct wf_error {
    wf_status status;
    char message[1020]; /* One line: file, line and cause. */
} wf_error;

/* ---- Contexts -------------------------------------------------------------------------------- */

/* Owns the devices, the thread count, the memory limits and the callbacks. */
typedef struct wf_context wf_context;

/* How batches reach the device. The result is the same for each. */
typedef enum wf_pipeline {
    WF_PIPELINE_SPLIT = 0,     /* One stream copies and plans while the other trains. */
    WF_PIPELINE_PING_PONG = 1, /* Batch n is copied, planned and trained on stream n mod 2. */
    WF_PIPELINE_SERIAL = 2,    /* Copy, then train; nothing overlaps. */
} wf_pipeline;

typedef enum wf_level { WF_NOTE = 0, WF_WARNING = 1 } wf_level;

/* Owned by the library, and valid during the callback. */
typedef struct wf_progress {
    const char *stage; /* Such as "read", "train" or "write". */
    const char *unit;  /* What done and total count, such as "words". */
    uint64_t done;
    uint64_t total;  /* 0 while unknown. Equals done in a stage's last report. */
    double seconds;  /* Since the stage began. */
    uint32_t epoch;  /* From 1; 0 outside training. */
    uint32_t epochs; /* 0 outside training. */
    double loss;     /* The mean so far in this epoch. */
    bool epoch_done;
} wf_progress;

/* Both run on the thread that called the library. Returning false cancels the call. */
typedef bool wf_progress_fn(void *user, const wf_progress *progress);
typedef void wf_message_fn(void *user, wf_level level, const char *text);

typedef struct wf_context_options {
    uint32_t size;
    uint32_t threads;             /* CPU threads; 0 (default) for OpenMP's default. */
    const char *device;           /* "auto" (default), "cpu", "cuda" or "cuda:N". */
    const char *temp_dir;         /* Where input spills; NULL (default) for $TMPDIR or /var/tmp. */
    uint64_t memory_bytes;        /* Input spills past half of this; 0 (default) for the RAM. */
    uint64_t device_memory_bytes; /* The most to allocate; 0 (default) for what is free. */
    wf_progress_fn *on_progress;
    wf_message_fn *on_message;
    void *user;
    wf_pipeline pipeline;
    uint32_t reserved;

    uint32_t deterministic; /* 1 for results that depend on neither threads nor memory limits. */

    /* These three serve word2vec and GloVe, also as a graph's solver. */
    uint32_t resume;             /* 1 to go on from the checkpoint. */
    const char *checkpoint_path; /* Saved after each epoch, and on being cancelled. */
    const char *timeline_path;   /* Where to draw what each stream did, as SVG. */
} wf_context_options;

void wf_context_options_init(wf_context_options *opts, size_t size);
wf_status wf_context_create(const wf_context_options *opts, wf_context **out, wf_error *err);
void wf_context_free(wf_context *ctx);

typedef struct wf_device_info {
    char id[16];           /* What wf_context_options.device takes: "cpu" or "cuda:N". */
    char description[240]; /* Such as "AVX2+FMA, 8 threads". */
    uint64_t memory_bytes;
} wf_device_info;

/* Lists the CPU, then each GPU. Fills at most capacity entries, and returns how many exist.
 * If there is no GPU, *why_no_gpu (may be NULL) says why. */
size_t wf_devices(wf_device_info *devices, size_t capacity, wf_error *why_no_gpu);

/* ---- Corpora --------------------------------------------------------------------------------- */

/* Text as word ids, with its vocabulary. Any number of models can be trained from one. */
typedef struct wf_corpus wf_corpus;

typedef enum wf_tokenize {
    WF_TOKENIZE_WHITESPACE = 0, /* Split at ASCII white space; change nothing. */
    WF_TOKENIZE_WORDS = 1,      /* Fold case; split at all but letters, marks and digits. */
} wf_tokenize;

typedef struct wf_corpus_options {
    uint32_t size;
    wf_tokenize tokenize;
    uint32_t min_count;    /* Rarer words are dropped; default 5. */
    uint32_t max_vocab;    /* Keep only this many of the commonest; 0 (default) for all. */
    const char *init_path; /* A word2vec checkpoint, whose words are all kept, and counts added. */
} wf_corpus_options;

void wf_corpus_options_init(wf_corpus_options *opts, size_t size);

/* Reads files, and the files under folders. No context window crosses a line or a file. */
wf_status wf_corpus_read(wf_context *ctx, const char *const *paths, size_t n_paths,
                         const wf_corpus_options *opts, wf_corpus **out, wf_error *err);
wf_status wf_corpus_from_text(wf_context *ctx, const char *text, size_t n_bytes,
                              const wf_corpus_options *opts, wf_corpus **out, wf_error *err);

/* Gives the next piece of a text, which may be cut anywhere and must last until the next call. No
 * bytes mean the end. It runs on the thread that called the library, and false cancels the call. */
typedef bool wf_piece_fn(void *user, const char **bytes, size_t *n_bytes);
wf_status wf_corpus_from_pieces(wf_context *ctx, wf_piece_fn *next_piece, void *user,
                                const wf_corpus_options *opts, wf_corpus **out, wf_error *err);
void wf_corpus_free(wf_corpus *corpus);

uint32_t wf_corpus_vocabulary_size(const wf_corpus *corpus);
uint64_t wf_corpus_length(const wf_corpus *corpus); /* Occurrences of vocabulary words. */

/* ---- Vectors --------------------------------------------------------------------------------- */

/* A matrix of floats with a distinct key for each row. */
typedef struct wf_vectors wf_vectors;

#define WF_NO_ROW UINT32_MAX

/* Copies n_rows keys and n_rows x dim values, row by row. Without key_lengths, keys end at NUL. */
wf_status wf_vectors_create(const char *const *keys, const size_t *key_lengths, const float *values,
                            uint32_t n_rows, uint32_t dim, wf_vectors **out, wf_error *err);

/* Reads word2vec text or binary, GloVe text, fastText .vec or NumPy, going by the content. */
wf_status wf_vectors_load(wf_context *ctx, const char *path, wf_vectors **out, wf_error *err);

/* The name picks the format: .bin is word2vec binary, .npy is NumPy with a .keys.txt beside it,
 * anything else word2vec text; a further .gz compresses. A failure leaves an old file whole. */
wf_status wf_vectors_save(wf_context *ctx, const wf_vectors *vectors, const char *path,
                          wf_error *err);

/* Says, before the work is done, whether wf_vectors_save could write this shape there without
 * replacing one of the inputs. Pass 0 rows while the shape is unknown. */
wf_status wf_vectors_check_output(const char *path, uint32_t n_rows, uint32_t dim,
                                  const char *const *inputs, size_t n_inputs, wf_error *err);

/* The same check for any other file that the caller means to write. */
wf_status wf_check_output(const char *path, const char *const *inputs, size_t n_inputs,
                          wf_error *err);

/* Refuses outputs of which two would be one file. vectors_path is for wf_vectors_save, which may
 * write a second file beside it. Any path may be NULL. */
wf_status wf_check_outputs_differ(const char *vectors_path, const char *const *others,
                                  size_t n_others, wf_error *err);

void wf_vectors_free(wf_vectors *vectors);

uint32_t wf_vectors_count(const wf_vectors *vectors);
uint32_t wf_vectors_dim(const wf_vectors *vectors);
const float *wf_vectors_values(const wf_vectors *vectors); /* count x dim, row by row. */

/* A key ends in NUL, but may also hold one: *length (may be NULL) is its size in bytes. It is NULL
 * past the last row. Keys and values stay valid until the vectors are freed. */
const char *wf_vectors_key(const wf_vectors *vectors, uint32_t row, size_t *length);

/* The row whose key has exactly these bytes, or WF_NO_ROW. */
uint32_t wf_vectors_find(const wf_vectors *vectors, const char *key, size_t length);

typedef struct wf_hit {
    uint32_t row; /* WF_NO_ROW where the candidates ran out. */
    float cosine;
} wf_hit;

/* Writes the k nearest other rows of each given row, best first: n_rows x k hits. */
wf_status wf_vectors_nearest(wf_context *ctx, const wf_vectors *vectors, const uint32_t *rows,
                             size_t n_rows, uint32_t k, wf_hit *hits, wf_error *err);

/* Writes the k best answers to "a is to b as c is to what?", leaving out those three. */
wf_status wf_vectors_analogy(wf_context *ctx, const wf_vectors *vectors, uint32_t a, uint32_t b,
                             uint32_t c, uint32_t k, wf_hit *hits, wf_error *err);

/* ---- Training reports ------------------------------------------------------------------------ */

typedef struct wf_report wf_report;

typedef struct wf_figure {
    const char *name;
    double value;
} wf_figure;

/* The results stay valid until the report is freed. */
const char *wf_report_device(const wf_report *report);
const double *wf_report_losses(const wf_report *report, size_t *n_epochs);
const wf_figure *wf_report_seconds(const wf_report *report, size_t *n); /* "train", then stages. */
const wf_figure *wf_report_figures(const wf_report *report, size_t *n); /* Counts and means. */

/* Draws the loss against the epoch, as SVG. */
wf_status wf_report_plot(const wf_report *report, const char *title, const char *path,
                         wf_error *err);

void wf_report_free(wf_report *report);

/* ---- word2vec -------------------------------------------------------------------------------- */

typedef enum wf_word2vec_method {
    WF_WORD2VEC_ORIGINAL = 0,   /* Fresh negatives for each pair of words. */
    WF_WORD2VEC_SHARED = 1,     /* One draw of negatives for each window. */
    WF_WORD2VEC_COMBINED = 2,   /* One draw for a group of related windows. */
    WF_WORD2VEC_SUCCESSIVE = 3, /* One pool of negatives for a tile of consecutive words. */
    /* Successive; but combined if combine is changed, or if the run resumes or starts from a
     * checkpoint of another method. */
    WF_WORD2VEC_AUTO = 4,
} wf_word2vec_method;

typedef struct wf_word2vec_options {
    uint32_t size;
    wf_word2vec_method method; /* Default auto. */
    uint32_t dim;              /* Default 100. */
    uint32_t window;           /* The most context words on each side; default 5. */
    uint32_t negative;         /* Negative samples; default 5. */
    uint32_t epochs;           /* Default 5. */
    uint32_t combine;          /* The most windows in a group; default 8. */
    uint32_t segment;          /* Words among which groups are formed; default 500,000. */
    uint32_t in_flight;        /* Items in a round; 0 (default) for the device's own choice. */
    uint32_t fixed_window;     /* 1 to use the whole window always; default 0, a random width. */
    uint64_t seed;             /* Default 1. */
    double sample;             /* Sub-sampling threshold, 0 to keep all words; default 1e-3. */
    double lr;                 /* The first learning rate; default 0.025. */
    double ns_exponent;        /* Negatives are drawn by count to this power; default 0.75. */
    const char *init_path;     /* A checkpoint, whose rows the corpus's words start with. */
    uint32_t tile;             /* Consecutive words that share a pool; 0 (default) to choose. */
    uint32_t pool;             /* The negatives in a pool; 0 (default) to choose. */
    uint32_t precise;          /* 1 to keep a float's precision on tensor cores; default 0. */
    uint32_t reserved;
} wf_word2vec_options;

void wf_word2vec_options_init(wf_word2vec_options *opts, size_t size);

/* Refuses what wf_word2vec_train would refuse, before a corpus is read. */
wf_status wf_word2vec_options_check(const wf_word2vec_options *opts, wf_error *err);

/* Trains skip-gram with negative sampling. report may be NULL. */
wf_status wf_word2vec_train(wf_context *ctx, const wf_corpus *corpus,
                            const wf_word2vec_options *opts, wf_vectors **out, wf_report **report,
                            wf_error *err);

/* ---- Co-occurrences -------------------------------------------------------------------------- */

/* How often each word is near each other, a neighbour at distance d counting 1 / d. */
typedef struct wf_records wf_records;

typedef struct wf_cooccur_options {
    uint32_t size;
    uint32_t window; /* Context words on each side; default 15. */
} wf_cooccur_options;

void wf_cooccur_options_init(wf_cooccur_options *opts, size_t size);
wf_status wf_cooccur_options_check(const wf_cooccur_options *opts, wf_error *err);

/* Counts into the two files of Stanford's GloVe tools. n_records may be NULL. */
wf_status wf_cooccur_save(wf_context *ctx, const wf_corpus *corpus, const wf_cooccur_options *opts,
                          const char *records_path, const char *vocabulary_path,
                          uint64_t *n_records, wf_error *err);

/* Counts, or reads such files, whose records may be in any order. */
wf_status wf_records_from_corpus(wf_context *ctx, const wf_corpus *corpus,
                                 const wf_cooccur_options *opts, wf_records **out, wf_error *err);
wf_status wf_records_load(wf_context *ctx, const char *records_path, const char *vocabulary_path,
                          wf_records **out, wf_error *err);

/* Copies n_keys distinct words, and n records: ids of those words from 0, and a count above 0. */
wf_status wf_records_create(wf_context *ctx, const char *const *keys, uint32_t n_keys,
                            const uint32_t *words, const uint32_t *contexts, const double *counts,
                            size_t n, wf_records **out, wf_error *err);
void wf_records_free(wf_records *records);

uint32_t wf_records_vocabulary_size(const wf_records *records);
uint64_t wf_records_count(const wf_records *records);

/* ---- GloVe ----------------------------------------------------------------------------------- */

typedef enum wf_glove_optimizer {
    WF_GLOVE_ADAGRAD = 0,          /* As in Stanford's code, which sums (rate x gradient)^2. */
    WF_GLOVE_ADAGRAD_TEXTBOOK = 1, /* Sums gradient^2. */
    WF_GLOVE_ADAM = 2,
} wf_glove_optimizer;

typedef enum wf_glove_schedule {
    WF_GLOVE_AUTO = 0,        /* Rounds on a GPU, or if in_flight is given; otherwise plain. */
    WF_GLOVE_ROUNDS = 1,      /* Changes are summed, damped, and applied together. */
    WF_GLOVE_PLAIN = 2,       /* Workers race. */
    WF_GLOVE_ATOMIC = 3,      /* Workers race, but lose no change. */
    WF_GLOVE_ROTATING = 4,    /* Workers own a band of words and one of contexts, in turn. */
    WF_GLOVE_ALTERNATING = 5, /* Workers own and move words, and then contexts. */
} wf_glove_schedule;

typedef enum wf_glove_output {
    WF_GLOVE_SUM = 0,    /* A word's vector plus its vector as a context. */
    WF_GLOVE_WORD = 1,   /* Only the first. */
    WF_GLOVE_CONCAT = 2, /* Both, each half of dim. */
} wf_glove_output;

typedef struct wf_glove_options {
    uint32_t size;
    wf_glove_optimizer optimizer;
    wf_glove_schedule schedule;
    wf_glove_output output;
    uint32_t dim;               /* Of the result; default 50. */
    uint32_t epochs;            /* Default 25. */
    uint32_t in_flight;         /* Items in a round, or workers; 0 (default) to suit the input. */
    uint32_t thread_per_record; /* 1 for a slow GPU kernel to compare with; plain or atomic only. */
    uint64_t seed;              /* Default 1. */
    double lr;                  /* 0 (default) for the optimizer's usual rate. */
    double x_max;               /* The count that gets full weight; default 100. */
    double init_range; /* Values start within this of 0; 0 (default) for 0.5 / their number. */
} wf_glove_options;

void wf_glove_options_init(wf_glove_options *opts, size_t size);

/* Refuses what wf_glove_train would refuse on any device, before records are made. */
wf_status wf_glove_options_check(const wf_glove_options *opts, wf_error *err);

/* report may be NULL. */
wf_status wf_glove_train(wf_context *ctx, const wf_records *records, const wf_glove_options *opts,
                         wf_vectors **out, wf_report **report, wf_error *err);

/* ---- Graphs ---------------------------------------------------------------------------------- */

/* Nodes, and directed edges that may each have a predicate. */
typedef struct wf_graph wf_graph;

typedef struct wf_graph_read_options {
    uint32_t size;
    uint32_t literals;           /* 1 to make nodes of literals; default 0, drop them. */
    const char *const *excluded; /* Predicates whose triples are dropped. */
    size_t n_excluded;
    const char *entities_path; /* A node on each line; by default, those of type owl:Thing. */
    const char *pagerank_path; /* Lines of a node and its score; by default they are computed. */

    /* In place of those two files; see wf_labels_create. The entities' values are ignored. */
    const struct wf_labels *entities;
    const struct wf_labels *pagerank;
} wf_graph_read_options;

void wf_graph_read_options_init(wf_graph_read_options *opts, size_t size);

/* Reads N-Triples, Turtle, or a triple or an edge on each line, from files and folders. */
wf_status wf_graph_read(wf_context *ctx, const char *const *paths, size_t n_paths,
                        const wf_graph_read_options *opts, wf_graph **out, wf_error *err);
wf_status wf_graph_from_text(wf_context *ctx, const char *text, size_t n_bytes,
                             const wf_graph_read_options *opts, wf_graph **out, wf_error *err);

/* Copies n edges; predicates may be NULL. Each name is a key as it is, and never a literal. */
wf_status wf_graph_create(wf_context *ctx, const char *const *subjects,
                          const char *const *predicates, const char *const *objects, size_t n,
                          const wf_graph_read_options *opts, wf_graph **out, wf_error *err);
void wf_graph_free(wf_graph *graph);

uint32_t wf_graph_node_count(const wf_graph *graph);
uint64_t wf_graph_edge_count(const wf_graph *graph);

/* How a node shares paint among its edges. docs/graph.md defines them. */
typedef enum wf_weigher {
    WF_WEIGH_UNIFORM = 0,
    WF_WEIGH_PREDICATE_FREQUENCY = 1,
    WF_WEIGH_INVERSE_PREDICATE_FREQUENCY = 2,
    WF_WEIGH_PREDICATE_OBJECT_FREQUENCY = 3,
    WF_WEIGH_INVERSE_PREDICATE_OBJECT_FREQUENCY = 4,
    WF_WEIGH_OBJECT_FREQUENCY = 5,
    WF_WEIGH_INVERSE_OBJECT_FREQUENCY = 6,
    WF_WEIGH_INVERSE_OBJECT_FREQUENCY_SPLIT = 7,
    WF_WEIGH_PAGERANK = 8,
    WF_WEIGH_INVERSE_PAGERANK = 9,
    WF_WEIGH_PAGERANK_SPLIT = 10,
    WF_WEIGH_INVERSE_PAGERANK_SPLIT = 11,
} wf_weigher;

const char *wf_weigher_name(wf_weigher weigher); /* NULL past the last. */

typedef enum wf_graph_solver { WF_GRAPH_SVD = 0, WF_GRAPH_GLOVE = 1 } wf_graph_solver;

typedef struct wf_graph_options {
    uint32_t size;
    wf_graph_solver solver;
    wf_weigher forward;   /* Default uniform. */
    wf_weigher reverse;   /* Default inverse object frequency. */
    uint32_t dim;         /* Default 100. */
    uint32_t epochs;      /* 0 (default) for the solver's usual number: 4, or GloVe's 250. */
    uint32_t max_per_row; /* Keep only a row's largest entries; default 256, 0 for all. */
    uint32_t normalize;  /* 1 (default) to drop a node from its own row, and scale that to sum 1. */
    uint32_t predicates; /* 1 (default) to paint predicates too, and give them vectors. */
    uint32_t only_entities; /* 1 to give rows and vectors to no other nodes; default 0. */
    uint64_t seed;          /* Default 1. */
    double alpha;           /* The share of its paint that a node keeps; default 0.5. */
    double epsilon;         /* Less paint than this is not passed on; default 1e-3. */

    /* For the GloVe solver, as in wf_glove_options. */
    double lr;                    /* Default 0.01. */
    double x_max;                 /* Default 0.6. */
    wf_glove_optimizer optimizer; /* Default textbook AdaGrad. */
    wf_glove_schedule schedule;
    uint32_t in_flight;
    uint32_t reserved;
} wf_graph_options;

void wf_graph_options_init(wf_graph_options *opts, size_t size);

/* KGloVe's settings instead: the GloVe solver, alpha 0.7, epsilon 1e-5, and whole rows. */
void wf_kglove_options_init(wf_graph_options *opts, size_t size);

/* Refuses what wf_graph_train would refuse, before a graph is read. */
wf_status wf_graph_options_check(const wf_graph_options *opts, wf_error *err);

/* Makes a vector for each node, and then for each predicate. report may be NULL. */
wf_status wf_graph_train(wf_context *ctx, const wf_graph *graph, const wf_graph_options *opts,
                         wf_vectors **out, wf_report **report, wf_error *err);

/* Writes the matrix that a solver would get, as wf_cooccur_save does. vocabulary_path and n_records
 * may be NULL. */
wf_status wf_graph_save_records(wf_context *ctx, const wf_graph *graph,
                                const wf_graph_options *opts, const char *records_path,
                                const char *vocabulary_path, uint64_t *n_records, wf_error *err);

/* ---- Evaluation ------------------------------------------------------------------------------ */

typedef struct wf_score {
    double score;     /* Over the known items. */
    uint64_t n_known; /* Items whose words all have vectors. */
    uint64_t n_items;
} wf_score;

/* Both ignore case, and know only the first n_rows rows; 0 means all. */

/* Spearman's correlation of cosines with a file's lines of "word word score". */
wf_status wf_eval_similarity(wf_context *ctx, const wf_vectors *vectors, const char *path,
                             uint32_t n_rows, wf_score *out, wf_error *err);

/* The share of a file's lines of "a b c d" for which wf_vectors_analogy answers d. */
wf_status wf_eval_analogy(wf_context *ctx, const wf_vectors *vectors, const char *path,
                          uint32_t n_rows, wf_score *out, wf_error *err);

/* Names of vectors, each with a class or a number. */
typedef struct wf_labels wf_labels;

/* Reads a table, with or without a header. Columns go by name or by number from 1; with NULL, they
 * are the first and the second of two. */
wf_status wf_labels_load(const char *path, const char *name_column, const char *value_column,
                         wf_labels **out, wf_error *err);
wf_status wf_labels_create(const char *const *names, const char *const *values, size_t n,
                           wf_labels **out, wf_error *err);
void wf_labels_free(wf_labels *labels);

/* True if the values are numbers, and either not all whole or of more than 20 kinds. */
bool wf_labels_are_quantities(const wf_labels *labels);

/* Ten accuracies, of a tree, 3-NN, naive Bayes and seven SVMs; then the root mean square errors of
 * 3-NN and of linear regression. */
#define WF_N_MEASURES 12
#define WF_N_ACCURACIES 10
const char *wf_measure_name(uint32_t measure); /* NULL past the last. */

typedef struct wf_eval_options {
    uint32_t size;
    uint32_t folds;               /* Default 10. */
    uint32_t repeats;             /* Of the whole cross-validation; default 10. */
    uint32_t normalize;           /* 1 (default) to scale vectors to length 1 first. */
    uint64_t seed;                /* Default 1. */
    const char *predictions_path; /* Where to write every prediction, as CSV; default nowhere. */
} wf_eval_options;

void wf_eval_options_init(wf_eval_options *opts, size_t size);

typedef struct wf_evaluation {
    double measures[WF_N_MEASURES]; /* NaN for those of the other task. */
    wf_score score;                 /* That of the chosen measure. */
    uint32_t chosen;                /* The best in cross-validation, even if there is a test set. */
} wf_evaluation;

/* Learn the labels from the vectors. Without a test set, they cross-validate. The first silences
 * libsvm, whose print function serves the whole process. */
wf_status wf_eval_classify(wf_context *ctx, const wf_vectors *vectors, const wf_labels *labels,
                           const wf_labels *test, const wf_eval_options *opts, wf_evaluation *out,
                           wf_error *err);
wf_status wf_eval_regress(wf_context *ctx, const wf_vectors *vectors, const wf_labels *labels,
                          const wf_labels *test, const wf_eval_options *opts, wf_evaluation *out,
                          wf_error *err);

/* Teaches all the labels to a measure's learner, such as an evaluation's chosen one. Writes its
 * answer for every other vector, as CSV with the columns name and label. */
wf_status wf_eval_predict(wf_context *ctx, const wf_vectors *vectors, const wf_labels *labels,
                          uint32_t measure, const wf_eval_options *opts, const char *path,
                          wf_error *err);

/* ---- Searching for graph options ------------------------------------------------------------- */

typedef struct wf_tuning wf_tuning;

typedef struct wf_tune_options {
    uint32_t size;
    uint32_t n_runs; /* Drawn at random, by the graph options' seed; 0 (default) for the grid. */
    const wf_labels *const *classes; /* To classify. */
    size_t n_classes;
    const wf_labels *const *targets; /* To regress on. */
    size_t n_targets;
    const wf_graph_options *graph; /* For what is not searched; may be NULL. */
    const wf_eval_options *eval;   /* May be NULL. */
    const char *checkpoint_path;   /* Keeps finished runs, which are not repeated; may be NULL. */
} wf_tune_options;

void wf_tune_options_init(wf_tune_options *opts, size_t size);

wf_status wf_graph_tune(wf_context *ctx, const wf_graph *graph, const wf_tune_options *opts,
                        wf_tuning **out, wf_error *err);
void wf_tuning_free(wf_tuning *tuning);

typedef struct wf_tune_run {
    double alpha;
    double epsilon;
    wf_weigher forward;
    wf_weigher reverse;
    bool normalize;
    bool only_entities;
    bool is_resumed; /* It came from the checkpoint. */
    double seconds;
    double rank;                    /* Its mean over the measures; 1 is best. */
    double measures[WF_N_MEASURES]; /* Means over the label sets. All are NaN if the run failed. */
} wf_tune_run;

/* The mean rank of the runs in which a parameter, or the reach, had one value. */
typedef struct wf_tune_rank {
    const char *parameter;
    char value[40];
    uint64_t n_runs;
    double rank;
} wf_tune_rank;

/* Each is NULL past the last. The tuning owns them, so later releases may append fields. */
const wf_tune_run *wf_tuning_run(const wf_tuning *tuning, size_t index); /* Best first. */
const wf_tune_rank *wf_tuning_rank(const wf_tuning *tuning, size_t index);

/* Write the runs as CSV, and draw the ranks as SVG. */
wf_status wf_tuning_save(const wf_tuning *tuning, const char *path, wf_error *err);
wf_status wf_tuning_plot(const wf_tuning *tuning, const char *path, wf_error *err);

/* ---- Regression ------------------------------------------------------------------------------ */

/* Rows of one or more x and a y. Any number of models can be fitted to them. */
typedef struct wf_points wf_points;

/* Reads a table such as CSV. x lists columns, by name or by number from 1: "age,height" or "2-5".
 * Rows that lack one of the values are skipped, with a warning. */
wf_status wf_points_read(wf_context *ctx, const char *path, const char *x, const char *y,
                         wf_points **out, wf_error *err);

/* Copies n_rows x n_columns finite values, row by row, and n_rows more. */
wf_status wf_points_create(const double *x, const double *y, size_t n_rows, uint32_t n_columns,
                           wf_points **out, wf_error *err);

/* Makes up a noisy cubic in one x, for profiling. */
wf_status wf_points_generate(wf_context *ctx, size_t n_rows, uint64_t seed, wf_points **out,
                             wf_error *err);
void wf_points_free(wf_points *points);

typedef enum wf_regress_design {
    WF_REGRESS_BATCH = 0,   /* Workers sum the gradient over all the rows, for one step. */
    WF_REGRESS_SAMPLES = 1, /* Workers each draw a few rows, for one step. */
    WF_REGRESS_THREAD = 2,  /* Each worker descends alone, drawing rows; then they are averaged. */
    WF_REGRESS_EPOCH = 3,   /* The same, but each sweeps a shuffled copy of its own. */
    WF_REGRESS_BLOCK = 4,   /* The same, but each is a block of 128 that step together. */
    WF_REGRESS_PARTITION = 5, /* The same, but each sweeps its own part of the rows. */
} wf_regress_design;

typedef struct wf_regress_options {
    uint32_t size;
    wf_regress_design design; /* Default batch. */
    uint32_t degree;          /* The highest power of each x; default 1. */
    uint32_t workers;         /* 0 (default) to suit the design and the rows. */
    uint32_t samples;         /* Rows per step of a worker in samples, or of a block's member. */
    uint32_t epochs;          /* 0 (default) to stop near the least possible error. */
    uint64_t seed;            /* Default 1. */
    double lr;                /* The first learning rate; 0 (default) to suit the rows. */
} wf_regress_options;

void wf_regress_options_init(wf_regress_options *opts, size_t size);

/* Refuses what wf_regress_train would refuse for any points, before they are read. */
wf_status wf_regress_options_check(const wf_regress_options *opts, wf_error *err);

/* y as a constant plus a polynomial in each x. */
typedef struct wf_regressor wf_regressor;

/* Minimises the mean squared error. report may be NULL. Its figures include "mse", and
 * "exact_mse", which is the least possible. */
wf_status wf_regress_train(wf_context *ctx, const wf_points *points, const wf_regress_options *opts,
                           wf_regressor **out, wf_report **report, wf_error *err);

/* Draws error against time for some reports of wf_regress_train on the same points, as SVG. */
wf_status wf_regress_plot(const wf_report *const *reports, size_t n_reports, const char *path,
                          wf_error *err);

/* The constant, then the first power of each x, then the second, and so on. Each is named as in
 * "age^2". Orthonormal ones instead multiply those terms made orthogonal in that order, and of
 * length 1 over the rows, as by R's poly; the first is then the mean of the fitted values. */
const wf_figure *wf_regressor_coefficients(const wf_regressor *model, bool orthonormal, size_t *n);

/* Writes a y for each row of x; NaN if the row holds one. */
wf_status wf_regressor_predict(const wf_regressor *model, const double *x, size_t n_rows,
                               uint32_t n_columns, double *y, wf_error *err);

/* The same for a table. x lists its columns, or is NULL for those that the model was fitted to.
 * Release *y with free. */
wf_status wf_regressor_predict_table(wf_context *ctx, const wf_regressor *model, const char *path,
                                     const char *x, double **y, size_t *n_rows, wf_error *err);

/* A failure leaves an old file whole. */
wf_status wf_regressor_save(const wf_regressor *model, const char *path, wf_error *err);
wf_status wf_regressor_load(const char *path, wf_regressor **out, wf_error *err);
void wf_regressor_free(wf_regressor *model);

/* ---- Linear SVMs ----------------------------------------------------------------------------- */

/* Where documents are: in files, or in the caller's arrays. Nothing is read until a call uses it.
 * It is filled like an options struct. */
typedef struct wf_documents {
    uint32_t size;
    uint32_t label_depth;  /* Labels are dotted paths: add their ancestors, up to so many levels. */
    const char *label_map; /* A file that turns labels into such paths. */

    /* Files and folders of LIBSVM, Extreme Classification, fastText, CSV or JSON Lines. The last
     * two have columns, which default to those that the model was trained with. */
    const char *const *paths;
    size_t n_paths;
    const char *text_columns;     /* Such as "title,abstract"; default "text". */
    const char *label_column;     /* Default "labels". */
    const char *id_column;        /* Default none. */
    const char *label_separators; /* Each parts the labels in a cell; default ",;|". */

    /* Without paths: n_rows texts, or else a matrix in compressed sparse rows. */
    size_t n_rows;
    const char *const *texts;
    const uint64_t *starts; /* n_rows + 1 offsets into indices and values. */
    const uint32_t *indices;
    const float *values;          /* NULL if all are 1. */
    const uint64_t *label_starts; /* n_rows + 1 offsets into labels; NULL for one label a row. */
    const char *const *labels;
} wf_documents;

void wf_documents_init(wf_documents *documents, size_t size);

/* A linear model for each label, with all that is needed to apply them to new documents. */
typedef struct wf_svm wf_svm;

typedef enum wf_svm_loss { WF_SVM_SQUARED_HINGE = 0, WF_SVM_HINGE = 1 } wf_svm_loss;

typedef enum wf_svm_features {
    WF_SVM_AUTO_FEATURES = 0, /* tf-idf for text; numbers as they are. */
    WF_SVM_TFIDF = 1,         /* Numbers are taken as counts. */
    WF_SVM_BINARY = 2,
} wf_svm_features;

typedef enum wf_svm_class_weight {
    WF_SVM_UNWEIGHTED = 0,
    WF_SVM_BALANCED = 1, /* The rows with a label weigh as much as those without it. */
} wf_svm_class_weight;

typedef struct wf_svm_options {
    uint32_t size;
    wf_svm_loss loss;
    wf_svm_features features;
    wf_svm_class_weight class_weight;
    uint32_t tune_thresholds; /* 1 to choose each label's by cross-validation; default 0. */
    uint32_t epochs;          /* At most this many; default 1000. */
    uint64_t seed;            /* Default 1. */
    double cost;              /* C; default 1. */
} wf_svm_options;

void wf_svm_options_init(wf_svm_options *opts, size_t size);

/* Trains each label against the rest. report may be NULL. */
wf_status wf_svm_train(wf_context *ctx, const wf_documents *documents, const wf_svm_options *opts,
                       wf_svm **out, wf_report **report, wf_error *err);

typedef enum wf_svm_format { WF_SVM_WARPFIT = 0, WF_SVM_LIBLINEAR = 1 } wf_svm_format;

/* Reads those, and linear models of SVM-light and SVM-perf, going by the content. */
wf_status wf_svm_load(const char *path, wf_svm **out, wf_error *err);

/* LIBLINEAR's format holds only models of numbered features and labels, and no thresholds. */
wf_status wf_svm_save(const wf_svm *svm, const char *path, wf_svm_format format, wf_error *err);
void wf_svm_free(wf_svm *svm);

/* A label is a number under this count. The functions that take one do not check it. */
uint32_t wf_svm_label_count(const wf_svm *svm);
const char *wf_svm_label(const wf_svm *svm, uint32_t label);

/* A label's weight for a feature's index, or for a case-folded word; 0 if the model lacks it. */
float wf_svm_index_weight(const wf_svm *svm, uint32_t label, uint32_t index);
float wf_svm_word_weight(const wf_svm *svm, uint32_t label, const char *word);
float wf_svm_bias(const wf_svm *svm, uint32_t label);

/* All give the same scores. Those but the first are slower, and are there to compare with. */
typedef enum wf_svm_kernel {
    WF_SVM_TILES = 0,
    WF_SVM_PER_LABEL = 1, /* A thread for each label. */
    WF_SVM_PER_PAIR = 2,  /* A block for each label and document. */
    WF_SVM_CUSPARSE = 3,  /* Only on a GPU. */
} wf_svm_kernel;

#define WF_SVM_AS_TRAINED UINT32_MAX

/* A document gets the labels that score above their threshold, made up to min_labels with the best
 * of the rest, and cut to the top best. With top and no threshold, it gets just the top best. */
typedef struct wf_svm_predict_options {
    uint32_t size;
    uint32_t top;        /* 0 (default) for no limit. */
    uint32_t min_labels; /* Default WF_SVM_AS_TRAINED: 1, or 0 if a training row had no label. */
    uint32_t scores;     /* 1 to get scores, and the best label first; default 0. */
    double threshold;    /* For every label; NaN (default) for the model's own. */
    wf_svm_kernel kernel;
    uint32_t reserved;
} wf_svm_predict_options;

void wf_svm_predict_options_init(wf_svm_predict_options *opts, size_t size);

typedef struct wf_svm_tag {
    uint32_t label;
    float score; /* Only if scores were asked for. */
} wf_svm_tag;

/* Gets each document's tags, in input order, on the thread that called the library. id is NULL
 * without an id column. Returning false cancels the call. */
typedef bool wf_svm_tags_fn(void *user, const char *id, const wf_svm_tag *tags, uint32_t n_tags);

/* Streams the documents, in memory that does not grow with their number. report may be NULL. */
wf_status wf_svm_predict(wf_context *ctx, const wf_svm *svm, const wf_documents *documents,
                         const wf_svm_predict_options *opts, wf_svm_tags_fn *on_tags, void *user,
                         wf_report **report, wf_error *err);

/* Gathers them instead: document i has the tags from (*starts)[i] up to (*starts)[i + 1]. Release
 * *starts and *tags with free. */
wf_status wf_svm_predict_all(wf_context *ctx, const wf_svm *svm, const wf_documents *documents,
                             const wf_svm_predict_options *opts, uint64_t **starts,
                             wf_svm_tag **tags, size_t *n_rows, wf_error *err);

typedef struct wf_svm_score {
    double precision;
    double recall;
    double f1;
    uint64_t n_true;
    uint64_t n_predicted;
} wf_svm_score;

/* Compares those tags with the documents' labels. The report's figures include micro_f1, macro_f1
 * and precision_at_1. per_label, which may be NULL, gets a score for each of the model's labels. */
wf_status wf_svm_test(wf_context *ctx, const wf_svm *svm, const wf_documents *documents,
                      const wf_svm_predict_options *opts, wf_svm_score *per_label,
                      wf_report **report, wf_error *err);

/* ---- Checking and measuring a machine -------------------------------------------------------- */

typedef struct wf_verify_options {
    uint32_t size;
    uint32_t scale;   /* How much data to make up, and to use of a corpus; default 1. */
    const char *only; /* Run only the checks whose names start so; NULL (default) for all. */

    /* The caller's own data, each in place of some that is made up. */
    const wf_corpus *corpus;
    const wf_graph *graph;
    const wf_points *points;
    const wf_documents *documents;
    const wf_vectors *vectors;
} wf_verify_options;

void wf_verify_options_init(wf_verify_options *opts, size_t size);

/* Owned by the library, and valid during the callback. */
typedef struct wf_check {
    const char *name;      /* Its family, a dot, and a kernel or a run. */
    const char *device;    /* Such as "cuda:0" or "cpu:avx2". */
    const char *reference; /* What that is compared with. */
    double max_error;      /* As a share of the reference's largest value; infinite for a NaN. */
    double tolerance;
    bool passed;
} wf_check;

typedef void wf_check_fn(void *user, const wf_check *check);

/* Compares the context's GPU with the CPU, or without one each of the CPU's instruction sets with
 * the baseline. A check that fails is no error. One that cannot run is left out, with a warning. */
wf_status wf_verify(wf_context *ctx, const wf_verify_options *opts, wf_check_fn *on_check,
                    void *user, wf_error *err);

/* Owned by the library, and valid during the callback. */
typedef struct wf_reading {
    const char *name;
    double value;
    const char *unit;        /* Such as "words/s". */
    double bytes_per_second; /* That the method must move; NaN where that says nothing. */
    double share;            /* Of the device's measured bandwidth. Caches can raise it past 1. */
} wf_reading;

typedef void wf_reading_fn(void *user, const wf_reading *reading);

/* Times the kernels on made-up data. A scale of 1 keeps two cores busy for half a minute. */
wf_status wf_bench(wf_context *ctx, double scale, wf_reading_fn *on_reading, void *user,
                   wf_error *err);

/* Takes only the readings whose names start so, such as "glove"; all of them if start is NULL. */
wf_status wf_bench_only(wf_context *ctx, const char *start, double scale, wf_reading_fn *on_reading,
                        void *user, wf_error *err);

#ifdef __cplusplus
}
#endif
#endif
