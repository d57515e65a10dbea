/* Which column of a table of edges is which. */
#pragma once

#include "table/table.h"

#define WF_MAX_EDGE_COLUMNS 64 /* In which the parts of an edge are looked for. */
#define WF_NO_COLUMN SIZE_MAX

enum { WF_SUBJECT, WF_PREDICATE, WF_OBJECT, WF_N_TERMS, WF_WEIGHT = WF_N_TERMS, WF_N_ROLES };

typedef struct wf_edge_columns {
    size_t width;
    size_t of[WF_N_ROLES];
    bool has_others; /* Something in the rows is ignored. */
} wf_edge_columns;

/* By the header, or else by the first rows. Nothing is consumed. */
wf_status wf_choose_edge_columns(const wf_table *table, const char *file,
                                 const wf_graph_read_options *opts, wf_edge_columns *out,
                                 wf_error *err);

/* Finds the weight among NetworkX's attributes. It is NaN if it is no number. */
bool wf_find_weight(wf_span attributes, double *weight);
