/* Making, saving and loading a model, and working out its coefficients. */
#include "regress/regressor.h"

#include "core/size.h"
#include "io/cut.h"
#include "io/model_file.h"
#include "io/unicode.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const wf_model_format format = {"regression", 2};
enum { TERMS, NAMES, CATEGORIES, N_ARRAYS };

void wf_regressor_free(wf_regressor *model)
{
    if (!model) return;
    wf_predictors_free(&model->x);
    wf_buffer_free(&model->labels);
    free(model);
}

/* In the list that wf_list_terms made, which must have it. */
static uint32_t place_of(const wf_term *listed, wf_term term)
{
    uint32_t place = 0;
    while (!wf_is_same_term(listed[place], term))
        place++;
    return place;
}

/* Adds a term's share of each coefficient, by the binomial theorem. */
static void multiply_out(const wf_fitted_term *fitted, const wf_term *listed, wf_figure *plain)
{
    const wf_term term = fitted->term;
    if (term.power == WF_INDICATOR) {
        plain[place_of(listed, term)].value = fitted->weight;
        return;
    }
    const double shift = -term.centre * term.inverse_scale;
    double ways = 1;
    for (uint32_t k = 0; k <= term.power && fitted->weight != 0; k++) {
        plain[place_of(listed, (wf_term){.column = term.column, k})].value +=
            fitted->weight * ways * pow(shift, term.power - k) * pow(term.inverse_scale, k);
        ways = ways * (term.power - k) / (k + 1);
    }
}

static wf_status add_label(wf_regressor *model, wf_term term, wf_error *err)
{
    wf_buffer *labels = &model->labels;
    const char *name = term.power ? wf_predictor_name(&model->x, term.column) : "intercept";
    if (name[strspn(name, "0123456789")] == '\0') WF_TRY(wf_buffer_append(labels, "x", 1, err));
    WF_TRY(wf_buffer_append(labels, name, strlen(name), err));
    if (term.power == WF_INDICATOR) {
        const wf_span own = wf_keys_get(&model->x.categories[term.column], (uint32_t)term.centre);
        WF_TRY(wf_buffer_append(labels, "=", 1, err));
        return wf_buffer_append(labels, own.data, own.size + 1, err);
    }
    char suffix[16] = "";
    if (term.power > 1) snprintf(suffix, sizeof suffix, "^%u", term.power);
    return wf_buffer_append(labels, suffix, strlen(suffix) + 1, err);
}

/* Fills in all that follows from the terms and the columns. */
static wf_status complete(wf_regressor *model, const wf_term *listed, wf_error *err)
{
    for (uint32_t i = 0; i < model->n_terms; i++)
        WF_TRY(add_label(model, listed[i], err));
    const char *name = model->labels.data;
    for (uint32_t i = 0; i < model->n_terms; i++, name += strlen(name) + 1) {
        model->coefficients[0][i].name = name;
        model->coefficients[1][i] = (wf_figure){name, model->terms[i].orthonormal};
        multiply_out(&model->terms[i], listed, model->coefficients[0]);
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

static wf_status fill(wf_regressor *model, const wf_points *points, uint32_t degree,
                      const wf_basis *basis, const double *weights, wf_error *err)
{
    wf_term listed[WF_REGRESS_MAX_TERMS];
    WF_TRY(wf_predictors_copy(&model->x, &points->x, err));
    WF_TRY(wf_list_terms(&model->x, degree, listed, &model->n_terms, err));

    double plain[WF_REGRESS_MAX_TERMS];
    const double unit = 1 / basis->target.inverse_scale;
    wf_basis_weights_out(basis, memcpy(plain, weights, sizeof plain));
    for (uint32_t i = 0; i < basis->n_terms; i++) {
        const double mean = i == 0 ? basis->target.centre : 0;
        model->terms[place_of(listed, basis->terms[i])] =
            (wf_fitted_term){basis->terms[i], mean + unit * plain[i],
                             mean + unit * weights[i] * (i ? sqrt(points->n_rows) : 1)};
    }
    return complete(model, listed, err);
}

wf_status wf_regressor_make(const wf_host *host, const wf_points *points, uint32_t degree,
                            const wf_basis *basis, const double *weights, wf_regressor **out,
                            wf_error *err)
{
    wf_regressor *model = calloc(1, sizeof *model);
    const wf_status st =
        model ? fill(model, points, degree, basis, weights, err) : wf_fail_memory(err);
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
    return wf_predictor_name(&model->x, column);
}

const char *wf_regressor_category(const wf_regressor *model, uint32_t column, uint32_t category)
{
    if (column >= model->x.count || category >= model->x.categories[column].count) return NULL;
    return wf_keys_get(&model->x.categories[column], category).data;
}

wf_status wf_regressor_save(const wf_regressor *model, const char *path, wf_error *err)
{
    wf_buffer categories = {0};
    wf_status st = WF_OK;
    for (uint32_t column = 0; st == WF_OK && column < model->x.count; column++) {
        const wf_buffer own = model->x.categories[column].text;
        st = wf_buffer_append(&categories, own.data, own.size, err);
        if (st == WF_OK) st = wf_buffer_append(&categories, "", 1, err);
    }
    const wf_span arrays[N_ARRAYS] = {
        [TERMS] = {(const char *)model->terms, model->n_terms * sizeof *model->terms},
        [NAMES] = WF_SPAN(model->x.names),
        [CATEGORIES] = WF_SPAN(categories),
    };
    if (st == WF_OK) st = wf_model_file_save(path, format, arrays, N_ARRAYS, err);
    wf_buffer_free(&categories);
    return st;
}

static bool are_names(wf_span text)
{
    return text.size == 0 || (text.data[text.size - 1] == '\0' && wf_utf8_is_valid(text));
}

static wf_status take_columns(wf_predictors *x, const wf_model_file *file, wf_error *err)
{
    wf_span names = file->arrays[NAMES], categories = file->arrays[CATEGORIES];
    if (names.size == 0 || !are_names(names) || !are_names(categories))
        return wf_model_file_refuse(file->name, err);
    while (names.size) {
        if (x->count == WF_MAX_X_COLUMNS) return wf_model_file_refuse(file->name, err);
        WF_TRY(wf_predictors_add(x, wf_cut(&names, '\0').data, x->count, err));
        for (wf_span name; categories.size && (name = wf_cut(&categories, '\0')).size;)
            WF_TRY(wf_keys_add(&x->categories[x->count - 1], name, &(uint32_t){0}, err));
    }
    return WF_OK;
}

/* False if the terms are not those of the columns, at some degree. */
static bool take_terms(wf_regressor *model, wf_span terms, wf_term *listed)
{
    if (terms.size % sizeof *model->terms) return false;
    const size_t n_terms = terms.size / sizeof *model->terms;
    for (uint32_t degree = 1; model->n_terms != n_terms || degree == 1; degree++)
        if (degree > n_terms ||
            wf_list_terms(&model->x, degree, listed, &model->n_terms, NULL) != WF_OK)
            return false;
    memcpy(model->terms, terms.data, terms.size);
    for (uint32_t i = 0; i < n_terms; i++) {
        const wf_term term = model->terms[i].term;
        if (term.column >= model->x.count || (term.power && !wf_is_same_term(term, listed[i])))
            return false;
    }
    return true;
}

wf_status wf_regressor_load(const char *path, wf_regressor **out, wf_error *err)
{
    wf_model_file file = {0};
    wf_regressor *model = calloc(1, sizeof *model);
    wf_status st = model ? wf_model_file_load(path, format, &file, err) : wf_fail_memory(err);
    wf_term listed[WF_REGRESS_MAX_TERMS];
    if (st == WF_OK) st = take_columns(&model->x, &file, err);
    if (st == WF_OK && !take_terms(model, file.arrays[TERMS], listed))
        st = wf_model_file_refuse(file.name, err);
    if (st == WF_OK) st = complete(model, listed, err);
    if (st != WF_OK) wf_regressor_free(model);
    *out = st == WF_OK ? model : NULL;
    wf_model_file_free(&file);
    return st;
}
