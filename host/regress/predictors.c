#include "regress/predictors.h"

#include "core/error.h"

#include <stdio.h>

wf_status wf_predictors_add(wf_predictors *x, const char *name, size_t column, wf_error *err)
{
    char number[24];
    snprintf(number, sizeof number, "%zu", column + 1);
    if (!*name) name = number;
    WF_TRY(wf_check_range("the number of x columns", x->count + 1, 1, WF_MAX_X_COLUMNS, err));
    x->count++;
    return wf_buffer_append(&x->names, name, strlen(name) + 1, err);
}

const char *wf_predictor_name(const wf_predictors *x, uint32_t column)
{
    const char *name = column < x->count ? x->names.data : NULL;
    for (; name && column > 0; column--)
        name += strlen(name) + 1;
    return name;
}

wf_status wf_check_x_count(const wf_predictors *x, size_t n_columns, wf_error *err)
{
    if (n_columns == x->count) return WF_OK;
    return wf_fail(err, WF_ERR_ARGUMENT, "x has %zu columns, but the model was fitted to %u",
                   n_columns, x->count);
}

wf_status wf_predictors_copy(wf_predictors *to, const wf_predictors *from, wf_error *err)
{
    to->count = from->count;
    for (uint32_t column = 0; column < from->count; column++)
        if (from->categories[column].count)
            WF_TRY(wf_keys_copy(&to->categories[column], &from->categories[column], err));
    return wf_buffer_append(&to->names, from->names.data, from->names.size, err);
}

void wf_predictors_free(wf_predictors *x)
{
    for (uint32_t column = 0; column < x->count; column++)
        wf_keys_free(&x->categories[column]);
    wf_buffer_free(&x->names);
}

wf_status wf_list_terms(const wf_predictors *x, uint32_t degree,
                        wf_term terms[WF_REGRESS_MAX_TERMS], uint32_t *n_terms, wf_error *err)
{
    double n = 1;
    for (const wf_keys *own = x->categories; own < x->categories + x->count; own++)
        n += own->count ? own->count - 1 : degree;
    WF_TRY(wf_check_range("the number of terms", n, 1, WF_REGRESS_MAX_TERMS, err));
    *n_terms = (uint32_t)n;

    *terms++ = (wf_term){0};
    for (uint32_t power = 1; power <= degree; power++) {
        for (uint32_t column = 0; column < x->count; column++) {
            const uint32_t n_categories = x->categories[column].count;
            if (n_categories == 0) *terms++ = (wf_term){0, 1, column, power};
            for (uint32_t category = 1; power == 1 && category < n_categories; category++)
                *terms++ = (wf_term){category, 1, column, WF_INDICATOR};
        }
    }
    return WF_OK;
}
