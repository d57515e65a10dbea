#include "eval/examples.h"

#include "core/error.h"
#include "core/size.h"
#include "core/unit.h"
#include "io/number.h"

#include <cblas.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define ROUNDING                                                                                   \
    1e-13 /* Of a distance's terms. Equal vectors must be at a distance of exactly 0. */

typedef struct item {
    bool is_test;
    wf_span class_name; /* The first in byte order. Empty for regression. */
    uint32_t row;
    double number;
    size_t first, n_classes; /* Among the spans. */
} item;

static int compare_text(const void *a, const void *b)
{
    const wf_span *x = a, *y = b;
    const int order = x->size && y->size ? memcmp(x->data, y->data, WF_MIN(x->size, y->size)) : 0;
    return order ? order : (x->size > y->size) - (x->size < y->size);
}

static size_t sort_distinct(wf_span *names, size_t n)
{
    size_t n_kept = 0;
    qsort(names, n, sizeof *names, compare_text);
    for (size_t i = 0; i < n; i++)
        if (i == 0 || compare_text(&names[i], &names[n_kept - 1])) names[n_kept++] = names[i];
    return n_kept;
}

static int compare_items(const void *a, const void *b)
{
    const item *x = a, *y = b;
    const int order = x->is_test != y->is_test ? x->is_test - y->is_test
                                               : compare_text(&x->class_name, &y->class_name);
    return order ? order : (x->row > y->row) - (x->row < y->row);
}

/* Appends a name's distinct classes, in byte order. */
static wf_status list_classes(const wf_labels *labels, const wf_label *label, bool are_numbers,
                              item *found, wf_buffer *spans, wf_error *err)
{
    found->first = WF_N_ITEMS(wf_span, *spans);
    do {
        const wf_span text = wf_keys_get(&labels->texts, label->text);
        const wf_span class = are_numbers ? wf_plain_integer(text) : text;
        WF_TRY(wf_buffer_append(spans, &class, sizeof class, err));
    } while ((label = wf_next_label(labels, label)));
    wf_span *own = WF_ITEMS(wf_span, *spans) + found->first;
    found->n_classes = sort_distinct(own, WF_N_ITEMS(wf_span, *spans) - found->first);
    found->class_name = *own;
    spans->size = (found->first + found->n_classes) * sizeof *own;
    return WF_OK;
}

/* Lists the names that have both a vector and a value. */
static wf_status list_items(const wf_host *host, const wf_keys *keys, const wf_labels *labels,
                            bool are_classes, bool is_test, wf_buffer *items, wf_buffer *spans,
                            wf_score *coverage, wf_error *err)
{
    const uint32_t first = wf_first_label(labels, keys);
    bool are_numbers = true; /* Only then is NA a missing value, not a class. */
    for (uint32_t name = first; are_classes && name < labels->names.count; name++)
        are_numbers &= wf_label_of(labels, name)->is_number;
    uint32_t first_lost = WF_NO_KEY;
    *coverage = (wf_score){.n_items = labels->names.count - first};
    for (uint32_t name = first; name < labels->names.count; name++) {
        const wf_label *label = wf_label_of(labels, name);
        if (!are_classes) WF_TRY(wf_label_check_number(labels, name, err));
        item found = {is_test, .row = wf_find_label(labels, name, keys), .number = label->number};
        if (found.row == WF_NO_KEY || label->text == WF_NO_KEY ||
            (are_numbers && isnan(label->number))) {
            first_lost = WF_MIN(first_lost, name);
            continue;
        }
        if (are_classes) WF_TRY(list_classes(labels, label, are_numbers, &found, spans, err));
        WF_TRY(wf_buffer_append(items, &found, sizeof found, err));
        coverage->n_known++;
    }
    if (coverage->n_known < (is_test ? 1 : 2))
        return wf_fail(err, WF_ERR_FORMAT,
                       "%s: too few to score: %" PRIu64 " of its %" PRIu64
                       " names have a vector and a value",
                       labels->file, coverage->n_known, coverage->n_items);
    if (first_lost != WF_NO_KEY)
        wf_say(host, WF_WARNING,
               "%s: left out %" PRIu64 " of its %" PRIu64
               " names for want of a vector or a value, the first on line %" PRIu64,
               labels->file, coverage->n_items - coverage->n_known, coverage->n_items,
               wf_label_of(labels, first_lost)->line);
    return WF_OK;
}

static wf_status number_classes(wf_examples *e, const item *items, wf_buffer spans,
                                const char *file, wf_error *err)
{
    const size_t n_spans = WF_N_ITEMS(wf_span, spans);
    WF_TRY(wf_buffer_append(&e->class_names, spans.data, spans.size, err));
    wf_span *names = WF_ITEMS(wf_span, e->class_names);
    e->n_classes = (uint32_t)sort_distinct(names, n_spans);
    e->has_several = n_spans > e->count;
    e->class_starts = calloc(e->count + 1ull, sizeof *e->class_starts);
    e->classes = calloc(n_spans + 1, sizeof *e->classes);
    if (!e->class_starts || !e->classes) return wf_fail_memory(err);
    for (uint32_t i = 0, n = 0; i < e->count; e->class_starts[++i] = n) {
        const wf_span *own = WF_ITEMS(wf_span, spans) + items[i].first;
        for (size_t j = 0; j < items[i].n_classes; j++)
            e->classes[n++] = (uint32_t)((wf_span *)bsearch(own + j, names, e->n_classes,
                                                            sizeof *names, compare_text) -
                                         names);
        e->truths[i] = e->classes[e->class_starts[i]];
    }

    if (!e->has_several && e->truths[0] == e->truths[e->n_train - 1])
        return wf_fail(err, WF_ERR_FORMAT, "%s: nothing to learn from: there is only one class, %s",
                       file, wf_quoted(items->class_name));
    if (e->n_classes > WF_MAX_CLASSES || (e->n_classes > 20 && e->n_classes > e->count / 2))
        return wf_fail(err, WF_ERR_FORMAT,
                       "%s: %u classes are too many for %u names, or past the limit of %d; if they "
                       "are quantities, regress on them",
                       file, e->n_classes, e->count, WF_MAX_CLASSES);
    return WF_OK;
}

static void copy_vector(float *to, const float *from, uint32_t dim, bool normalize)
{
    if (normalize)
        wf_make_unit(to, from, dim);
    else
        memcpy(to, from, dim * sizeof *to);
}

/* Copies some examples as doubles, and puts their squared lengths after them. */
static double *widen(const wf_examples *e, const uint32_t *members, size_t n)
{
    double *values = calloc(n * (e->dim + 1) + 1, sizeof *values);
    for (size_t i = 0; values && i < n; i++) {
        for (uint32_t j = 0; j < e->dim; j++) {
            const double value = values[i * e->dim + j] = wf_example(e, members[i])[j];
            values[n * e->dim + i] += value * value;
        }
    }
    return values;
}

/* They are rounded to floats, so that distances to equal vectors tie. */
bool wf_examples_distances(const wf_examples *e, const uint32_t *rows, uint32_t n_rows,
                           const uint32_t *columns, uint32_t n_columns, double *distances)
{
    double *a = widen(e, rows, n_rows), *b = widen(e, columns, n_columns);
    const bool has_memory = a && b;
    if (has_memory)
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)n_rows, (int)n_columns,
                    (int)e->dim, -2, a, (int)e->dim, b, (int)e->dim, 0, distances, (int)n_columns);
    for (size_t i = 0; has_memory && i < n_rows; i++, distances += n_columns) {
        for (size_t j = 0; j < n_columns; j++) {
            const double squares =
                a[(size_t)n_rows * e->dim + i] + b[(size_t)n_columns * e->dim + j];
            const double distance = squares + distances[j];
            distances[j] = distance > ROUNDING * squares ? (float)distance : 0;
        }
    }
    free(a);
    free(b);
    return has_memory;
}

static wf_status fill(const wf_keyed_rows *vectors, item *items, bool normalize, wf_examples *e,
                      wf_error *err)
{
    const size_t n = e->count;
    e->values = malloc(n * e->dim * sizeof *e->values);
    e->truths = malloc(n * sizeof *e->truths);
    e->rows = malloc(n * sizeof *e->rows);
    if (!e->values || !e->truths || !e->rows) return wf_fail_memory(err);
    qsort(items, n, sizeof *items, compare_items);
    for (size_t i = 0; i < n; i++) {
        e->rows[i] = items[i].row;
        e->truths[i] = items[i].number;
        copy_vector(e->values + i * e->dim, vectors->values + (size_t)items[i].row * e->dim, e->dim,
                    normalize);
    }
    return WF_OK;
}

static void warn_of_overlap(const wf_host *host, const wf_labels *labels, const wf_labels *test,
                            const wf_keys *keys)
{
    uint32_t n = 0;
    for (uint32_t name = wf_first_label(test, keys); name < test->names.count; name++)
        n += wf_find_label(test, name, &labels->names) != WF_NO_KEY;
    if (n) wf_say(host, WF_WARNING, "%s: %u of its names are also trained on", test->file, n);
}

static void warn_of_new_classes(const wf_host *host, const wf_examples *e, const char *file)
{
    bool is_trained[WF_MAX_CLASSES] = {false};
    uint32_t n = 0;
    for (uint32_t i = 0; i < e->count; i++) {
        bool is_new = false;
        for (uint32_t at = e->class_starts[i]; at < e->class_starts[i + 1]; at++)
            is_new |= !(is_trained[e->classes[at]] |= i < e->n_train);
        n += is_new;
    }
    if (n)
        wf_say(host, WF_WARNING, "%s: %u of its names have a class that is not trained on", file,
               n);
}

wf_status wf_examples_gather(const wf_host *host, const wf_vectors *vectors,
                             const wf_labels *labels, const wf_labels *test, bool are_classes,
                             bool normalize, wf_examples *out, wf_error *err)
{
    const wf_keys *keys = &vectors->rows.keys;
    wf_buffer items = {0}, spans = {0};
    *out = (wf_examples){.dim = vectors->rows.dim};
    wf_status st =
        list_items(host, keys, labels, are_classes, false, &items, &spans, &out->coverage, err);
    out->n_train = (uint32_t)WF_N_ITEMS(item, items);
    if (st == WF_OK && test)
        st = list_items(host, keys, test, are_classes, true, &items, &spans, &out->coverage, err);
    if (st == WF_OK && test) warn_of_overlap(host, labels, test, keys);
    out->count = (uint32_t)WF_N_ITEMS(item, items);
    if (st == WF_OK) st = fill(&vectors->rows, WF_ITEMS(item, items), normalize, out, err);
    if (st == WF_OK && are_classes)
        st = number_classes(out, WF_ITEMS(item, items), spans, labels->file, err);
    if (st == WF_OK && are_classes && test) warn_of_new_classes(host, out, test->file);
    WF_FREE_BUFFERS(&items, &spans);
    return st;
}

wf_status wf_examples_ask(wf_examples *e, const wf_vectors *vectors, const uint32_t *rows,
                          uint32_t n_rows, bool normalize, wf_error *err)
{
    float *values = realloc(e->values, ((size_t)e->n_train + n_rows) * e->dim * sizeof *values);
    if (!values) return wf_fail_memory(err);
    e->values = values;
    e->count = e->n_train + n_rows;
    for (size_t i = 0; i < n_rows; i++)
        copy_vector(values + (e->n_train + i) * e->dim,
                    vectors->rows.values + (size_t)rows[i] * e->dim, e->dim, normalize);
    return WF_OK;
}

void wf_examples_put(wf_csv *csv, const wf_examples *e, double value)
{
    if (e->n_classes)
        wf_csv_text(csv, WF_ITEMS(wf_span, e->class_names)[(size_t)value]);
    else
        wf_csv_number(csv, value);
}

void wf_examples_free(wf_examples *examples)
{
    free(examples->values);
    free(examples->truths);
    free(examples->rows);
    free(examples->class_starts);
    free(examples->classes);
    wf_buffer_free(&examples->class_names);
}
