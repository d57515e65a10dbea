#include "eval/examples.h"

#include "core/error.h"
#include "core/size.h"
#include "io/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define MAX_CLASSES 1000
#define MAX_KEPT_DISTANCES 3000 /* Examples. An SVM's kernel then takes 130 MB for each thread. */

typedef struct item {
    bool is_test;
    wf_span class_name; /* Empty for regression. */
    uint32_t row;
    double number;
} item;

static int compare_text(const void *a, const void *b)
{
    const wf_span *x = a, *y = b;
    const int order = x->size && y->size ? memcmp(x->data, y->data, WF_MIN(x->size, y->size)) : 0;
    return order ? order : (x->size > y->size) - (x->size < y->size);
}

static int compare_items(const void *a, const void *b)
{
    const item *x = a, *y = b;
    const int order = x->is_test != y->is_test ? x->is_test - y->is_test
                                               : compare_text(&x->class_name, &y->class_name);
    return order ? order : (x->row > y->row) - (x->row < y->row);
}

/* Lists the names that have both a vector and a value. */
static wf_status list_items(const wf_host *host, const wf_keys *keys, const wf_labels *labels,
                            bool are_classes, bool is_test, wf_buffer *items, wf_score *coverage,
                            wf_error *err)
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
        if (are_classes) found.class_name = wf_keys_get(&labels->texts, label->text);
        if (are_numbers) found.class_name = wf_plain_integer(found.class_name);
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

static wf_status number_classes(wf_examples *e, const item *items, const char *file, wf_error *err)
{
    for (uint32_t i = 0; i < e->count; i++)
        WF_TRY(wf_buffer_append(&e->class_names, &items[i].class_name, sizeof(wf_span), err));
    wf_span *names = WF_ITEMS(wf_span, e->class_names);
    qsort(names, e->count, sizeof *names, compare_text);
    for (uint32_t i = 0; i < e->count; i++)
        if (i == 0 || compare_text(&names[i], &names[e->n_classes - 1]))
            names[e->n_classes++] = names[i];
    for (uint32_t i = 0; i < e->count; i++)
        e->truths[i] = (double)((wf_span *)bsearch(&items[i].class_name, names, e->n_classes,
                                                   sizeof *names, compare_text) -
                                names);

    if (e->truths[0] == e->truths[e->n_train - 1])
        return wf_fail(err, WF_ERR_FORMAT, "%s: nothing to learn from: there is only one class, %s",
                       file, wf_quoted(items->class_name));
    if (e->n_classes > MAX_CLASSES || (e->n_classes > 20 && e->n_classes > e->count / 2))
        return wf_fail(err, WF_ERR_FORMAT,
                       "%s: %u classes are too many for %u names, or past the limit of %d; if they "
                       "are quantities, regress on them",
                       file, e->n_classes, e->count, MAX_CLASSES);
    return WF_OK;
}

static void copy_vector(float *to, const float *from, uint32_t dim, bool normalize)
{
    double square = 0;
    for (uint32_t i = 0; normalize && i < dim; i++)
        square += (double)from[i] * from[i];
    for (uint32_t i = 0; i < dim; i++)
        to[i] = square > 0 ? (float)(from[i] / sqrt(square)) : from[i];
}

static double measure_distance(const wf_examples *e, uint32_t a, uint32_t b)
{
    const float *x = wf_example(e, a), *y = wf_example(e, b);
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (uint32_t i = 0; i < e->dim; i++)
        sum += ((double)x[i] - y[i]) * ((double)x[i] - y[i]);
    return sum;
}

double wf_examples_distance(const wf_examples *e, uint32_t a, uint32_t b)
{
    return e->distances ? e->distances[(size_t)a * e->count + b] : measure_distance(e, a, b);
}

static wf_status fill(const wf_host *host, const wf_keyed_rows *vectors, item *items,
                      bool normalize, wf_examples *e, wf_error *err)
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
    if (n > MAX_KEPT_DISTANCES) return WF_OK;
    e->distances = malloc(n * n * sizeof *e->distances);
    if (!e->distances) return wf_fail_memory(err);
#pragma omp parallel for num_threads(host->n_threads)
    for (uint32_t a = 0; a < e->count; a++)
        for (uint32_t b = 0; b < n; b++)
            e->distances[a * n + b] = measure_distance(e, a, b);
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
    bool is_trained[MAX_CLASSES] = {false};
    uint32_t n = 0;
    for (uint32_t i = 0; i < e->count; i++)
        n += !(is_trained[(size_t)e->truths[i]] |= i < e->n_train);
    if (n)
        wf_say(host, WF_WARNING, "%s: %u of its names have a class that is not trained on", file,
               n);
}

wf_status wf_examples_gather(const wf_host *host, const wf_vectors *vectors,
                             const wf_labels *labels, const wf_labels *test, bool are_classes,
                             bool normalize, wf_examples *out, wf_error *err)
{
    const wf_keys *keys = &vectors->rows.keys;
    wf_buffer items = {0};
    *out = (wf_examples){.dim = vectors->rows.dim};
    wf_status st = list_items(host, keys, labels, are_classes, false, &items, &out->coverage, err);
    out->n_train = (uint32_t)WF_N_ITEMS(item, items);
    if (st == WF_OK && test)
        st = list_items(host, keys, test, are_classes, true, &items, &out->coverage, err);
    if (st == WF_OK && test) warn_of_overlap(host, labels, test, keys);
    out->count = (uint32_t)WF_N_ITEMS(item, items);
    if (st == WF_OK) st = fill(host, &vectors->rows, WF_ITEMS(item, items), normalize, out, err);
    if (st == WF_OK && are_classes)
        st = number_classes(out, WF_ITEMS(item, items), labels->file, err);
    if (st == WF_OK && are_classes && test) warn_of_new_classes(host, out, test->file);
    wf_buffer_free(&items);
    return st;
}

wf_status wf_examples_ask(wf_examples *e, const wf_vectors *vectors, const uint32_t *rows,
                          uint32_t n_rows, bool normalize, wf_error *err)
{
    float *values = realloc(e->values, ((size_t)e->n_train + n_rows) * e->dim * sizeof *values);
    if (!values) return wf_fail_memory(err);
    e->values = values;
    e->count = e->n_train + n_rows;
    free(e->distances);
    e->distances = NULL;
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
    free(examples->distances);
    wf_buffer_free(&examples->class_names);
}
