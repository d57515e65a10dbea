/* What goes to standard output: results, as lines or as JSON. */
#pragma once

#include "warpfit.h"

#include <cjson/cJSON.h>

/* Exits if it is NULL. */
void *cli_must_have(void *memory);

/* Prints the object on one line, and frees it. */
void cli_print_json(cJSON *object);

/* Prints the object's text, less some bytes at its start, and frees it. */
bool cli_print_json_part(const char *before, cJSON *object, size_t n_skipped);

/* A key ends in NUL, but may also hold one. */
typedef struct cli_key {
    const char *text;
    size_t length;
} cli_key;

cli_key cli_key_of(const wf_vectors *vectors, uint32_t row);
void cli_json_add_key(cJSON *object, const char *name, cli_key key);

/* Adds up to k hits to an object, as an array of {"word", "cosine"}. */
void cli_json_add_hits(cJSON *object, const char *name, const wf_vectors *vectors,
                       const wf_hit *hits, uint32_t k);

/* Prints up to k lines: the query unless it has no text, a hit's key, and its cosine. */
void cli_print_hits(const wf_vectors *vectors, cli_key query, const wf_hit *hits, uint32_t k);

void cli_json_add_figures(cJSON *object, const wf_figure *figures, size_t n);

/* Adds "measures", with those that are not NaN. */
void cli_json_add_measures(cJSON *object, const double measures[WF_N_MEASURES]);

/* Adds "dialect", if the context has read a table. */
void cli_json_add_dialect(cJSON *object, const wf_context *ctx);

/* stages are the command's own, such as reading and writing. */
cJSON *cli_json_report(const wf_report *report, const wf_figure *stages, size_t n_stages);

/* A score with its coverage: as a line, and as a new object. */
void cli_print_score(const char *measure, wf_score score);
cJSON *cli_json_score(wf_score score);
