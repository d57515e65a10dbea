/* The columns of x: what they are called, which hold categories, and the terms that they make. */
#pragma once

#include "backend/regress.h"
#include "core/keys.h"

#define WF_MAX_X_COLUMNS (WF_REGRESS_MAX_TERMS - 1)
#define WF_BLANK_CATEGORY "(blank)"

typedef struct wf_predictors {
    uint32_t count;
    wf_buffer names; /* What finds each in a table: its name, or its number. Each ends in NUL. */

    /* None for a column of numbers. A row holds its category's number. */
    wf_keys categories[WF_MAX_X_COLUMNS];
} wf_predictors;

/* A column with no name goes by its number, from 0. */
wf_status wf_predictors_add(wf_predictors *x, const char *name, size_t column, wf_error *err);
const char *wf_predictor_name(const wf_predictors *x, uint32_t column);

/* Fails unless a model of x can take so many columns. */
wf_status wf_check_x_count(const wf_predictors *x, size_t n_columns, wf_error *err);

wf_status wf_predictors_copy(wf_predictors *to, const wf_predictors *from, wf_error *err);
void wf_predictors_free(wf_predictors *x);

/* Lists the terms in the order of the coefficients, neither centred nor scaled. A column of
 * categories has an indicator for each but the first, and no powers. */
wf_status wf_list_terms(const wf_predictors *x, uint32_t degree,
                        wf_term terms[WF_REGRESS_MAX_TERMS], uint32_t *n_terms, wf_error *err);

static inline bool wf_is_same_term(wf_term a, wf_term b)
{
    return a.power == b.power && (a.power == 0 || a.column == b.column) &&
           (a.power != WF_INDICATOR || a.centre == b.centre);
}

/* Whether a value is the number of one of so many categories. */
static inline bool wf_is_category(double value, uint32_t n_categories)
{
    return value >= 0 && value < n_categories && value == (uint32_t)value;
}
