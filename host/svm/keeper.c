#include "svm/keeper.h"

#include "core/size.h"
#include "core/sort.h"

#include <stdlib.h>

#define MAX_WHOLE_CELLS (1u << 22) /* A model of no more features x labels is dense, and whole. */

/* A weight's effect is its size times its column's reach, so no scale of features changes it. It is
 * dropped only if that is small beside the margin, and beside the label's other effects. */
#define MAX_EFFECT 0.04
#define MAX_LOST_SHARE 0.05 /* Of the squares of all the label's effects. */

/* A float's top bits sort effects into bins, eight for each doubling. */
enum { MAX_WIDTH = 16, BIN_BITS = 20, N_BINS = 1 << (31 - BIN_BITS) };

typedef struct entry {
    uint32_t column;
    float value;
} entry;

typedef struct wf_svm_footprint {
    float reach; /* The length of a row that had only values like this column's. */
    float mean;  /* Over all the rows. */
} footprint;

static bool is_large(const wf_svm *svm)
{
    return (size_t)svm->weights.n_rows * svm->weights.dim > MAX_WHOLE_CELLS;
}

static wf_status find_footprints(const wf_svm_dataset *data, size_t n_features,
                                 footprint *footprints, wf_error *err)
{
    const wf_sparse rows = wf_svm_rows(data);
    const wf_svm_basis basis = data->basis;
    struct sums {
        double count, values, squares;
    } *sums = calloc(n_features, sizeof *sums);
    if (!sums) return wf_fail_memory(err);
    for (uint32_t row = 0; row < rows.n_rows; row++) {
        const uint64_t start = rows.starts[row], end = rows.starts[row + 1] - 1; /* No bias. */
        uint64_t n_own = 0;
        for (uint64_t at = start; at < end; at++)
            n_own += basis.starts[rows.columns[at] + 1] - basis.starts[rows.columns[at]];
        for (uint64_t at = start; at < end; at++) {
            const uint32_t column = rows.columns[at];
            for (uint64_t i = basis.starts[column]; i < basis.starts[column + 1]; i++) {
                struct sums *own = &sums[basis.columns[i]];
                const double value = (double)(rows.values ? rows.values[at] : 1) * basis.values[i];
                own->count++;
                own->values += value;
                own->squares += value * value * (double)n_own;
            }
        }
    }
    for (size_t i = 0; i < n_features; i++)
        footprints[i] = (footprint){(float)sqrt(sums[i].squares / fmax(sums[i].count, 1)),
                                    (float)(sums[i].values / rows.n_rows)};
    free(sums);
    return WF_OK;
}

wf_status wf_svm_keeper_init(wf_svm_keeper *k, wf_svm *svm, const wf_svm_dataset *data,
                             bool may_prune, wf_error *err)
{
    *k = (wf_svm_keeper){svm, &data->basis,
                         .entries = calloc(svm->labels.count, sizeof *k->entries)};
    if (!k->entries) return wf_fail_memory(err);
    if (!may_prune || !is_large(svm)) return WF_OK;
    k->footprints = malloc(svm->weights.n_rows * sizeof *k->footprints);
    if (!k->footprints) return wf_fail_memory(err);
    return find_footprints(data, svm->weights.n_rows, k->footprints, err);
}

void wf_svm_keeper_free(wf_svm_keeper *k)
{
    for (uint32_t label = 0; k->entries && label < k->svm->labels.count; label++)
        wf_buffer_free(&k->entries[label]);
    free(k->entries);
    free(k->footprints);
}

/* A feature that some label of a tile has a weight for. */
typedef struct used {
    const float *weights; /* Of its column, for each label. */
    uint32_t feature;
    float share; /* What those are multiplied by. */
} used;

static float effect_of(const used *u, footprint own, uint32_t lane)
{
    return fabsf(u->weights[lane] * (u->share * own.reach));
}

static bool is_zero(const float *values, size_t n)
{
    uint32_t bits = 0;
    for (size_t i = 0; i < n; i++)
        bits |= wf_bits_of_float(values[i]);
    return !bits;
}

static size_t list_used(wf_matrix tile, const wf_svm_basis *basis, used *list)
{
    size_t n = 0;
    for (uint32_t column = 0; column < basis->n_rows; column++) {
        const float *weights = wf_row(tile, column);
        if (tile.stride == MAX_WIDTH ? is_zero(weights, MAX_WIDTH) : is_zero(weights, tile.dim))
            continue;
        for (uint64_t at = basis->starts[column]; at < basis->starts[column + 1]; at++)
            list[n++] = (used){weights, basis->columns[at], basis->values[at]};
    }
    return n;
}

/* The least effect to keep, from the sum of their squares in each bin. */
static float choose_cut(const double *bins)
{
    double total = 0;
    for (size_t i = 0; i < N_BINS; i++)
        total += bins[i];
    const uint32_t most = wf_bits_of_float((float)(MAX_EFFECT * fmin(1, sqrt(total)))) >> BIN_BITS;
    uint32_t n_dropped = 0;
    for (double left = MAX_LOST_SHARE * total; n_dropped < most && bins[n_dropped] <= left;)
        left -= bins[n_dropped++];
    return wf_float_of_bits(n_dropped << BIN_BITS);
}

static wf_status choose_cuts(const used *list, size_t n_used, const footprint *footprints,
                             uint32_t n_labels, float *cuts, wf_error *err)
{
    double(*bins)[N_BINS + 8] = calloc(n_labels, sizeof *bins); /* Not all in one set of a cache. */
    if (!bins) return wf_fail_memory(err);
    for (const used *u = list; u < list + n_used; u++) {
        const footprint own = footprints[u->feature];
        for (uint32_t lane = 0; lane < n_labels; lane++) {
            const float effect = effect_of(u, own, lane);
            bins[lane][wf_bits_of_float(effect) >> BIN_BITS] += (double)effect * effect;
        }
    }
    for (uint32_t lane = 0; lane < n_labels; lane++)
        cuts[lane] = choose_cut(bins[lane]);
    free(bins);
    return WF_OK;
}

/* What a label has of a tile. */
typedef struct sifted {
    wf_buffer entries;
    double shift; /* What the weights that it drops added to the mean score. */
} sifted;

static wf_status sift(const used *list, size_t n_used, const footprint *footprints,
                      uint32_t n_labels, sifted *labels, wf_error *err)
{
    float cuts[MAX_WIDTH] = {0};
    if (footprints) WF_TRY(choose_cuts(list, n_used, footprints, n_labels, cuts, err));
    for (const used *u = list; u < list + n_used; u++) {
        const footprint own = footprints ? footprints[u->feature] : (footprint){0};
        for (uint32_t lane = 0; lane < n_labels; lane++) {
            const entry e = {u->feature, u->weights[lane] * u->share};
            if (effect_of(u, own, lane) < cuts[lane])
                labels[lane].shift += e.value * own.mean;
            else if (e.value != 0)
                WF_TRY(wf_buffer_append(&labels[lane].entries, &e, sizeof e, err));
        }
    }
    return WF_OK;
}

static wf_status keep_label(const wf_svm_keeper *k, uint32_t label, sifted *own, float bias,
                            wf_error *err)
{
    const entry last = {k->svm->weights.n_rows, bias + (float)own->shift};
    WF_TRY(wf_buffer_append(&own->entries, &last, sizeof last, err));
    for (size_t i = 0; i < WF_N_ITEMS(entry, own->entries); i++)
        if (!isfinite(WF_ITEMS(entry, own->entries)[i].value))
            return wf_fail(err, WF_ERR_DIVERGED,
                           "training overflowed; scale the features, or lower the cost (c)");
    return wf_buffer_append(&k->entries[label], own->entries.data, own->entries.size, err);
}

wf_status wf_svm_keep_tile(void *keeper, wf_svm_tile tile, wf_error *err)
{
    const wf_svm_keeper *k = keeper;
    used *list = malloc((k->basis->starts[k->basis->n_rows] + 1) * sizeof *list);
    if (!list) return wf_fail_memory(err);
    sifted labels[MAX_WIDTH] = {0};
    const size_t n_used = list_used(tile.weights, k->basis, list);
    wf_status st = sift(list, n_used, k->footprints, tile.weights.dim, labels, err);
    free(list);

    const float *biases = wf_row(tile.weights, tile.weights.n_rows - 1);
    for (uint32_t lane = 0; lane < tile.weights.dim; lane++) {
        if (st == WF_OK) st = keep_label(k, tile.labels[lane], &labels[lane], biases[lane], err);
        wf_buffer_free(&labels[lane].entries);
    }
    return st;
}

/* A part has some labels, each as its number and that of its entries, and then those. */
static wf_status add_labels(void *user, uint32_t rank, wf_span part, wf_error *err)
{
    const wf_svm_keeper *k = user;
    while (part.size > 0) {
        const uint32_t *head = WF_ITEMS(const uint32_t, part);
        const size_t n_bytes = head[1] * sizeof(entry);
        wf_buffer *own = &k->entries[head[0]];
        if (!own->data) *own = (wf_buffer){wf_copy_of(head + 2, n_bytes), n_bytes, n_bytes};
        if (!own->data) return wf_fail_memory(err);
        part = wf_span_after(part, 2 * sizeof *head + n_bytes);
    }
    return WF_OK;
}

wf_status wf_svm_keeper_pool(wf_svm_keeper *k, wf_team *team, wf_error *err)
{
    wf_buffer part = {0};
    wf_status st = WF_OK;
    for (uint32_t label = 0; st == WF_OK && label < k->svm->labels.count; label++) {
        const wf_buffer own = k->entries[label];
        const uint32_t head[] = {label, (uint32_t)WF_N_ITEMS(entry, own)};
        st = wf_buffer_append(&part, head, own.size ? sizeof head : 0, err);
        if (st == WF_OK) st = wf_buffer_append(&part, own.data, own.size, err);
    }
    if (st == WF_OK) st = wf_team_each(team, WF_SPAN(part), add_labels, k, err);
    wf_buffer_free(&part);
    return st;
}

static wf_status mirror_first_label(wf_svm_keeper *k, wf_error *err)
{
    WF_TRY(wf_buffer_append(&k->entries[1], k->entries[0].data, k->entries[0].size, err));
    for (size_t i = 0; i < WF_N_ITEMS(entry, k->entries[1]); i++)
        WF_ITEMS(entry, k->entries[1])[i].value *= -1;
    return WF_OK;
}

/* Sets each start to the end of its row. */
static void count_by_column(const wf_svm_keeper *k, uint64_t *starts)
{
    for (const wf_buffer *own = k->entries; own < k->entries + k->svm->labels.count; own++)
        for (size_t i = 0; i + 1 < WF_N_ITEMS(entry, *own); i++)
            starts[WF_ITEMS(entry, *own)[i].column]++;
    for (uint32_t column = 1; column <= k->svm->weights.n_rows; column++)
        starts[column] += starts[column - 1];
}

wf_status wf_svm_keeper_finish(wf_svm_keeper *k, bool is_two_class, size_t *n_kept, wf_error *err)
{
    wf_svm *svm = k->svm;
    if (is_two_class) WF_TRY(mirror_first_label(k, err));
    *n_kept = 0;
    for (uint32_t label = 0; label < svm->labels.count; label++)
        *n_kept += WF_N_ITEMS(entry, k->entries[label]) - 1;
    const size_t n_rows = svm->weights.n_rows; /* Each takes a start, as large as an entry. */
    const bool is_dense = !is_large(svm) || n_rows * svm->weights.stride <= 2 * (*n_kept + n_rows);
    WF_TRY(wf_svm_allocate_weights(svm, is_dense ? WF_SVM_DENSE : *n_kept, err));

    const wf_sparse view = svm->sparse_weights;
    const wf_sparse_room sparse = {(uint64_t *)view.starts, (uint32_t *)view.columns,
                                   (float *)view.values};
    if (!is_dense) count_by_column(k, sparse.starts);
    for (uint32_t label = svm->labels.count; label-- > 0;) {
        const entry *e = WF_ITEMS(entry, k->entries[label]);
        for (; e->column < n_rows; e++) {
            if (is_dense) {
                wf_row(svm->weights, e->column)[label] = e->value;
            } else {
                const uint64_t at = --sparse.starts[e->column];
                sparse.columns[at] = label;
                sparse.values[at] = e->value;
            }
        }
        svm->biases[label] = e->value;
        wf_buffer_free(&k->entries[label]);
    }
    return WF_OK;
}
