#include "svm/confusion.h"

#include "core/sort.h"
#include "plot/grid.h"

#include <stdlib.h>

#define NO_LABEL WF_NO_KEY
enum { MAX_SHOWN = 25 };

static wf_status count(wf_confusion *c, uint32_t truth, uint32_t taken_for, wf_error *err)
{
    const uint32_t pair[] = {truth, taken_for};
    uint32_t id;
    WF_TRY(wf_keys_add(&c->pairs, (wf_span){(const char *)pair, sizeof pair}, &id, err));
    if (id == WF_N_ITEMS(uint64_t, c->counts))
        WF_TRY(wf_buffer_append(&c->counts, &(uint64_t){0}, sizeof(uint64_t), err));
    WF_ITEMS(uint64_t, c->counts)[id]++;
    return WF_OK;
}

wf_status wf_confusion_add(wf_confusion *c, const wf_svm_decider *decider, const uint32_t *truth,
                           size_t n_true, const bool *is_true, wf_error *err)
{
    const wf_svm_tag *tags = decider->tags, *end = tags + decider->n_tags;
    wf_svm_tag wrong = {NO_LABEL, -INFINITY};
    for (const wf_svm_tag *tag = tags; tag < end; tag++)
        if (!is_true[tag->label] && wf_svm_is_better(*tag, wrong)) wrong = *tag;
    for (size_t i = 0; i < n_true; i++) {
        if (truth[i] >= decider->svm->labels.count) continue;
        uint32_t taken_for = wrong.label;
        for (const wf_svm_tag *tag = tags; tag < end; tag++)
            if (tag->label == truth[i]) taken_for = truth[i];
        WF_TRY(count(c, truth[i], taken_for, err));
    }
    return WF_OK;
}

static uint64_t pair_at(const wf_confusion *c, uint32_t id, uint32_t pair[2])
{
    memcpy(pair, wf_keys_get(&c->pairs, id).data, 2 * sizeof *pair);
    return WF_ITEMS(uint64_t, c->counts)[id];
}

/* Numbers the shown labels in their own order. All the others get the number after those. */
static uint32_t choose_shown(const wf_confusion *c, uint32_t n_labels, uint64_t *places)
{
    uint64_t *keys = places + n_labels;
    for (uint32_t id = 0, pair[2]; id < c->pairs.count; id++) {
        const uint64_t n = pair_at(c, id, pair);
        places[*pair] += n;
    }
    for (uint32_t label = 0; label < n_labels; label++)
        keys[label] = wf_pair(~(uint32_t)WF_MIN(places[label], UINT32_MAX), label);
    wf_sort_keys(keys, keys + n_labels, n_labels, 0);
    const uint32_t n_shown = WF_MIN(n_labels, MAX_SHOWN);
    for (uint32_t rank = 0; rank < n_labels; rank++)
        places[wf_low(keys[rank])] = rank < n_shown;
    for (uint32_t label = 0, next = 0; label < n_labels; label++)
        places[label] = places[label] ? next++ : n_shown;
    return n_shown;
}

wf_status wf_confusion_draw(const wf_confusion *c, const wf_keys *labels, const char *path,
                            wf_error *err)
{
    uint64_t *places = calloc(labels->count, 3 * sizeof *places);
    if (!places) return wf_fail_memory(err);
    const uint32_t n_shown = choose_shown(c, labels->count, places);
    const uint32_t n_columns = n_shown + 1 + (labels->count > n_shown);
    const char *names[MAX_SHOWN + 2];
    for (uint32_t label = 0; label < labels->count; label++)
        names[places[label]] =
            places[label] < n_shown ? wf_keys_get(labels, label).data : "(another)";
    names[n_columns - 1] = "(none)";

    uint64_t counts[MAX_SHOWN * (MAX_SHOWN + 2)] = {0};
    for (uint32_t id = 0, pair[2]; id < c->pairs.count; id++) {
        const uint64_t n = pair_at(c, id, pair), row = places[pair[0]];
        if (row < n_shown)
            counts[row * n_columns + (pair[1] == NO_LABEL ? n_columns - 1 : places[pair[1]])] += n;
    }
    free(places);
    const wf_grid grid = {"true label", "taken for", names, counts, n_shown, n_columns};
    return wf_write_grid(path, &grid, err);
}

void wf_confusion_free(wf_confusion *c)
{
    wf_keys_free(&c->pairs);
    wf_buffer_free(&c->counts);
}
