/* Making, saving and loading a model, and working out its coefficients. */
#include "regress/regressor.h"

#include "core/size.h"
#include "io/model_file.h"
#include "io/unicode.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const wf_model_format format = {"regression", 1};
enum { TERMS, NAMES, N_ARRAYS };

void wf_regressor_free(wf_regressor *model)
{
    if (!model) return;
    WF_FREE_BUFFERS(&model->names, &model->labels);
    free(model);
}

static uint32_t place_of(const wf_regressor *model, uint32_t column, uint32_t power)
{
    return power == 0 ? 0 : 1 + (power - 1) * model->n_columns + column;
}

/* Adds a term's share of each coefficient, by the binomial theorem. */
static void multiply_out(wf_regressor *model, const wf_fitted_term *fitted)
{
    const wf_term term = fitted->term;
    const double shift = -term.centre * term.inverse_scale;
    double ways = 1;
    for (uint32_t k = 0; k <= term.power && fitted->weight != 0; k++) {
        model->coefficients[0][place_of(model, term.column, k)].value +=
            fitted->weight * ways * pow(shift, term.power - k) * pow(term.inverse_scale, k);
        ways = ways * (term.power - k) / (k + 1);
    }
}

static wf_status add_label(wf_buffer *labels, const char *name, uint32_t power, wf_error *err)
{
    char suffix[16] = "";
    if (power > 1) snprintf(suffix, sizeof suffix, "^%u", power);
    if (name[strspn(name, "0123456789")] == '\0') WF_TRY(wf_buffer_append(labels, "x", 1, err));
    WF_TRY(wf_buffer_append(labels, name, strlen(name), err));
    return wf_buffer_append(labels, suffix, strlen(suffix) + 1, err);
}

/* Fills in all that follows from the terms and the names. */
static wf_status complete(wf_regressor *model, wf_span names, wf_error *err)
{
    WF_TRY(wf_buffer_append(&model->names, names.data, names.size, err));
    WF_TRY(add_label(&model->labels, "intercept", 0, err));
    const char *name = NULL;
    for (uint32_t i = 1; i < model->n_terms; i++) {
        name = (i - 1) % model->n_columns == 0 ? names.data : name + strlen(name) + 1;
        WF_TRY(add_label(&model->labels, name, 1 + (i - 1) / model->n_columns, err));
    }
    name = model->labels.data;
    for (uint32_t i = 0; i < model->n_terms; i++, name += strlen(name) + 1) {
        model->coefficients[0][i].name = name;
        model->coefficients[1][i] = (wf_figure){name, model->terms[i].orthonormal};
        multiply_out(model, &model->terms[i]);
    }
    for (uint32_t i = 0; i < model->n_terms; i++) {
        const wf_figure term = model->coefficients[0][i];
        if (!isfinite(term.value))
            return wf_fail(err, WF_ERR_FORMAT, "the coefficient of %s overflows; change its units",
                           wf_quoted(wf_span_of(term.name)));
    }
    return WF_OK;
}

static void warn_of_redundant(const wf_host *host, const wf_regressor *model)
{
    char list[400] = "";
    size_t at = 0, n = 0;
    for (uint32_t i = 1; i < model->n_terms; i++) {
        const char *name = model->coefficients[0][i].name;
        if (model->terms[i].term.inverse_scale != 0) continue;
        if (n++ < 5)
            at += (size_t)snprintf(list + at, sizeof list - at, "%s%s", at ? ", " : "",
                                   wf_quoted(wf_span_of(name)));
    }
    if (n)
        wf_say(host, WF_WARNING, "left out %zu term%s that earlier terms already account for: %s%s",
               n, n == 1 ? "" : "s", list, n > 5 ? " and more" : "");
}

wf_status wf_regressor_make(const wf_host *host, const wf_points *points, uint32_t degree,
                            const wf_basis *basis, const double *weights, wf_regressor **out,
                            wf_error *err)
{
    wf_regressor *model = calloc(1, sizeof *model);
    if (!model) return wf_fail_memory(err);
    model->n_columns = points->n_columns;
    model->n_terms = 1 + points->n_columns * degree;

    double plain[WF_REGRESS_MAX_TERMS];
    const double unit = 1 / basis->target.inverse_scale;
    wf_basis_weights_out(basis, memcpy(plain, weights, sizeof plain));
    for (uint32_t i = 0; i < basis->n_terms; i++) {
        const wf_term term = basis->terms[i];
        const double mean = i == 0 ? basis->target.centre : 0;
        model->terms[place_of(model, term.column, term.power)] =
            (wf_fitted_term){term, mean + unit * plain[i],
                             mean + unit * weights[i] * (i ? sqrt(points->n_rows) : 1)};
    }
    const wf_status st = complete(model, WF_SPAN(points->names), err);
    if (st != WF_OK) {
        wf_regressor_free(model);
        return st;
    }
    warn_of_redundant(host, model);
    *out = model;
    return WF_OK;
}

const wf_figure *wf_regressor_coefficients(const wf_regressor *model, bool orthonormal, size_t *n)
{
    *n = model->n_terms;
    return model->coefficients[orthonormal];
}

const char *wf_regressor_column(const wf_regressor *model, uint32_t column)
{
    const char *name = column < model->n_columns ? model->names.data : NULL;
    for (; name && column > 0; column--)
        name += strlen(name) + 1;
    return name;
}

wf_status wf_regressor_save(const wf_regressor *model, const char *path, wf_error *err)
{
    const wf_span arrays[N_ARRAYS] = {
        [TERMS] = {(const char *)model->terms, model->n_terms * sizeof *model->terms},
        [NAMES] = {model->names.data, model->names.size},
    };
    return wf_model_file_save(path, format, arrays, N_ARRAYS, err);
}

/* False if the arrays do not agree with each other. */
static bool take_terms(wf_regressor *model, wf_span terms, wf_span names)
{
    if (terms.size % sizeof *model->terms || terms.size > sizeof model->terms || names.size == 0 ||
        names.data[names.size - 1] != '\0' || !wf_utf8_is_valid(names))
        return false;
    memcpy(model->terms, terms.data, terms.size);
    model->n_terms = (uint32_t)(terms.size / sizeof *model->terms);
    model->n_columns = 1;
    for (size_t i = 0; i + 1 < names.size; i++)
        model->n_columns += names.data[i] == '\0';
    if (model->n_terms <= model->n_columns || (model->n_terms - 1) % model->n_columns) return false;
    for (uint32_t i = 0; i < model->n_terms; i++) {
        const wf_term term = model->terms[i].term;
        if (term.column >= model->n_columns || term.power > model->n_terms / model->n_columns ||
            place_of(model, term.column, term.power) > i)
            return false;
    }
    return true;
}

wf_status wf_regressor_load(const char *path, wf_regressor **out, wf_error *err)
{
    wf_model_file file = {0};
    wf_regressor *model = calloc(1, sizeof *model);
    wf_status st = model ? wf_model_file_load(path, format, &file, err) : wf_fail_memory(err);
    if (st == WF_OK && !take_terms(model, file.arrays[TERMS], file.arrays[NAMES]))
        st = wf_fail(err, WF_ERR_FORMAT, "%s: the model's parts do not agree", file.name);
    if (st == WF_OK) st = complete(model, file.arrays[NAMES], err);
    if (st != WF_OK) wf_regressor_free(model);
    *out = st == WF_OK ? model : NULL;
    wf_model_file_free(&file);
    return st;
}
