#include "glove/arrange.h"

#include "backend/glove_rules.h"
#include "core/error.h"
#include "core/pages.h"
#include "core/size.h"

#include <stdlib.h>

#define BLOCK_ITEMS 256

static uint32_t n_passes(const wf_glove_model *model)
{
    return model->schedule == WF_GLOVE_ALTERNATING ? 2 : model->schedule == WF_GLOVE_ROTATING;
}

wf_glove_units wf_glove_units_of(const wf_glove_model *model, uint32_t n_items)
{
    wf_glove_units units = {.n_items = n_items, .n_bytes = n_items * sizeof(wf_glove_item)};
    if (n_passes(model) == 0) return units;
    units.n_lists = (size_t)wf_glove_n_phases(model) * model->in_flight;
    units.n_listed = (size_t)n_passes(model) * n_items * WF_GLOVE_ITEM_RECORDS;
    units.n_bytes += (units.n_lists + 1 + units.n_listed) * sizeof(uint32_t);
    return units;
}

wf_glove_lists wf_glove_lists_at(const wf_glove_units *units, const void *unit)
{
    const wf_glove_item *items = unit;
    const uint32_t *starts = (const uint32_t *)(items + units->n_items);
    return (wf_glove_lists){items, starts, starts + units->n_lists + 1};
}

/* Ids are dealt round the workers, so that each gets some common words and some rare ones.
 * Rotating: in phase s, worker k has band k of the words and band k + s of the contexts.
 * Alternating: it has band k of the words in phase 0, and of the contexts in phase 1. */
static size_t list_of(const wf_glove_model *model, uint32_t pass, uint32_t word, uint32_t context)
{
    const uint32_t n = model->in_flight, word_band = word % n, context_band = context % n;
    if (model->schedule == WF_GLOVE_ALTERNATING) return pass == 0 ? word_band : n + context_band;
    return (size_t)((context_band + n - word_band) % n) * n + word_band;
}

/* A counting sort, from the back so that each list keeps the records' order. */
static void fill_lists(const wf_glove_model *model, const wf_glove_units *units, void *unit)
{
    const wf_glove_lists lists = wf_glove_lists_at(units, unit);
    uint32_t *starts = (uint32_t *)lists.starts, *records = (uint32_t *)lists.records;
    for (int is_placing = 0; is_placing <= 1; is_placing++) {
        for (uint32_t record = units->n_items * WF_GLOVE_ITEM_RECORDS; record-- > 0;) {
            const wf_glove_item *item = &lists.items[record / WF_GLOVE_ITEM_RECORDS];
            const uint32_t place = record % WF_GLOVE_ITEM_RECORDS;
            for (uint32_t pass = 0; place < item->n_records && pass < n_passes(model); pass++) {
                uint32_t *start = &starts[list_of(model, pass, item->word, item->contexts[place])];
                if (is_placing)
                    records[--*start] = record;
                else
                    ++*start;
            }
        }
        for (size_t list = 0; !is_placing && list < units->n_lists; list++)
            starts[list + 1] += starts[list];
    }
}

/* Reads all the items, and copies those whose shuffled places lie in a slab of units. */
static wf_status fill_slab(const wf_host *host, const wf_records *records,
                           const wf_glove_units *units, uint64_t seed, uint64_t first_unit,
                           size_t n_units, char *slab, wf_error *err)
{
    const uint64_t n_items = wf_records_n_items(records);
    wf_error failure = {WF_OK};
#pragma omp parallel for schedule(guided) num_threads(host->n_threads)
    for (uint64_t first = 0; first < n_items; first += BLOCK_ITEMS) {
        wf_glove_item block[BLOCK_ITEMS];
        wf_error own;
        const size_t n = WF_MIN(n_items - first, BLOCK_ITEMS);
        if (wf_store_read(&records->items, first * sizeof *block, block, n * sizeof *block, &own) !=
            WF_OK) {
#pragma omp critical(wf_glove_arrange)
            failure = own;
            continue;
        }
        for (size_t i = 0; i < n; i++) {
            const uint64_t place = wf_permute(first + i, n_items, seed);
            const uint64_t unit = place / units->n_items - first_unit;
            if (unit < n_units)
                ((wf_glove_item *)(slab + unit * units->n_bytes))[place % units->n_items] =
                    block[i];
        }
    }
    return wf_pass_on(&failure, err);
}

wf_status wf_glove_arrange(const wf_host *host, const wf_records *records,
                           const wf_glove_model *model, const wf_glove_units *units, uint64_t seed,
                           wf_store *out, wf_error *err)
{
    if (records->count == 0) return WF_OK; /* As one rank of a team may have. */

    /* If all of it fits beside the records, the one slab becomes the store. */
    const size_t n_units = wf_div_up(wf_records_n_items(records), units->n_items);
    const size_t slab_units = WF_MIN(WF_MAX(host->memory_bytes / 4 / units->n_bytes, 1), n_units);
    const size_t total_bytes = units->n_lists ? n_units * units->n_bytes : records->items.size;
    char *slab = wf_pages_alloc(slab_units * units->n_bytes);
    if (!slab) return wf_fail_memory(err);

    wf_status st = slab_units < n_units ? wf_store_spill(out, host, err) : WF_OK;
    for (size_t first = 0; st == WF_OK && first < n_units; first += slab_units) {
        const size_t n = WF_MIN(n_units - first, slab_units);
        const size_t n_bytes = WF_MIN(n * units->n_bytes, total_bytes - first * units->n_bytes);
        if (units->n_lists) memset(slab, 0, n_bytes);
        st = fill_slab(host, records, units, seed, first, n, slab, err);
        if (st != WF_OK) break;
#pragma omp parallel for schedule(dynamic) num_threads(host->n_threads)
        for (size_t unit = 0; unit < n; unit++)
            if (units->n_lists) fill_lists(model, units, slab + unit * units->n_bytes);

        if (slab_units == n_units) {
            *out = (wf_store){.ram = {slab, n_bytes, n_bytes}, .size = n_bytes};
            return WF_OK;
        }
        st = wf_store_append(out, host, slab, n_bytes, err);
    }
    free(slab);
    return st;
}
