/* warpfit: embeddings and other shallow models, trained on a GPU or a CPU.
 *
 * Conventions
 * - The library never prints or exits, keeps no global state, and ignores the locale.
 * - A call that can fail returns a wf_status and, unless err is NULL, says why in *err.
 * - Handles that a call makes are NULL on failure. Every _free accepts NULL.
 * - An options struct is filled by its _init function, given sizeof the struct, and then changed.
 *   Later releases only append fields. Passing NULL for options means the defaults, which a
 *   later release may improve. Structs of results never change.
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
    WF_ERR_CANCELLED = 7, /* The progress callback asked to stop. */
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
    uint32_t min_count; /* Rarer words are dropped; default 5. */
    uint32_t max_vocab; /* Keep only this many of the commonest; 0 (default) for all. */
} wf_corpus_options;

void wf_corpus_options_init(wf_corpus_options *opts, size_t size);

/* Reads files, and the files under folders. No context window crosses a line or a file. */
wf_status wf_corpus_read(wf_context *ctx, const char *const *paths, size_t n_paths,
                         const wf_corpus_options *opts, wf_corpus **out, wf_error *err);
wf_status wf_corpus_from_text(wf_context *ctx, const char *text, size_t n_bytes,
                              const wf_corpus_options *opts, wf_corpus **out, wf_error *err);
void wf_corpus_free(wf_corpus *corpus);

uint32_t wf_corpus_vocabulary_size(const wf_corpus *corpus);
uint64_t wf_corpus_length(const wf_corpus *corpus); /* Occurrences of vocabulary words. */

/* ---- Vectors --------------------------------------------------------------------------------- */

/* A matrix of floats with a distinct key for each row. */
typedef struct wf_vectors wf_vectors;

#define WF_NO_ROW UINT32_MAX

/* Copies n_rows keys and n_rows x dim values, row by row. If key_lengths is NULL, keys end at NUL.
 */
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

void wf_vectors_free(wf_vectors *vectors);

uint32_t wf_vectors_count(const wf_vectors *vectors);
uint32_t wf_vectors_dim(const wf_vectors *vectors);
const float *wf_vectors_values(const wf_vectors *vectors); /* count x dim, row by row. */

/* A key ends in NUL, but may also hold one: *length (may be NULL) is its size in bytes. */
const char *wf_vectors_key(const wf_vectors *vectors, uint32_t row, size_t *length);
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
    WF_WORD2VEC_ORIGINAL = 0, /* Fresh negatives for each pair of words. */
    WF_WORD2VEC_SHARED = 1,   /* One draw of negatives for each window. */
    WF_WORD2VEC_COMBINED = 2, /* One draw for a group of related windows. */
} wf_word2vec_method;

typedef struct wf_word2vec_options {
    uint32_t size;
    wf_word2vec_method method; /* Default combined. */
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
} wf_glove_options;

void wf_glove_options_init(wf_glove_options *opts, size_t size);

/* Refuses what wf_glove_train would refuse on any device, before records are made. */
wf_status wf_glove_options_check(const wf_glove_options *opts, wf_error *err);

/* report may be NULL. */
wf_status wf_glove_train(wf_context *ctx, const wf_records *records, const wf_glove_options *opts,
                         wf_vectors **out, wf_report **report, wf_error *err);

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

#include "warpfit_regress.h"
#include "warpfit_svm.h"

#ifdef __cplusplus
}
#endif
#endif
