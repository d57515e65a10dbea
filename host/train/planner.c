#include "train/planner.h"

#include "core/error.h"
#include "core/size.h"

#define MAX_BATCH_ELEMENTS (1u << 30) /* Kernels count a batch's elements in 32 bits. */

/* Fills in layout->bytes, and returns their sum. */
static size_t measure(const wf_trainer *trainer, wf_device *device, wf_layout *layout)
{
    wf_arena arena = {.device = device, .only_measures = true};
    trainer->reserve_model(trainer->self, &arena);
    if (layout->is_resident) wf_arena_view(&arena, WF_FOR_INPUT, NULL, trainer->input->size);
    for (int slot = 0; slot < layout->n_slots; slot++) {
        trainer->reserve_slot(trainer->self, &arena, slot, layout->batch_units);
        if (!layout->is_resident)
            wf_arena_take(&arena, WF_FOR_INPUT, layout->batch_units * trainer->unit_elements,
                          trainer->element_bytes);
    }
    for (int use = 0; use < WF_N_USES; use++)
        layout->bytes[use] = arena.bytes[use];
    return wf_arena_total(&arena);
}

/* Sets batch_units to the most that fit, up to a limit. False if not even one does. */
static bool fit_batches(const wf_trainer *trainer, wf_device *device, size_t budget_bytes,
                        size_t most_units, wf_layout *layout)
{
    size_t fits = 0;
    for (size_t too_many = most_units + 1; fits + 1 < too_many;) {
        layout->batch_units = fits + (too_many - fits) / 2;
        if (measure(trainer, device, layout) <= budget_bytes)
            fits = layout->batch_units;
        else
            too_many = layout->batch_units;
    }
    layout->batch_units = WF_MAX(fits, 1);
    return fits > 0;
}

wf_status wf_plan_memory(const wf_trainer *trainer, wf_device *device, wf_pipeline pipeline,
                         size_t budget_bytes, wf_layout *layout, wf_error *err)
{
    const size_t n_units =
        wf_div_up(trainer->input->size / trainer->element_bytes, trainer->unit_elements);
    const size_t useful_units = WF_MIN(n_units, device->n_planners);
    const size_t most_units = WF_MIN(useful_units, MAX_BATCH_ELEMENTS / trainer->unit_elements);

    /* Resident input must leave room for full batches: a copy costs less than idle planners. */
    *layout = (wf_layout){.is_resident = wf_store_view(trainer->input) != NULL,
                          .n_slots = pipeline == WF_PIPELINE_SERIAL ? 1 : WF_N_SLOTS,
                          .batch_units = most_units};
    if (layout->is_resident && !device->sees_host_memory)
        layout->is_resident = measure(trainer, device, layout) <= budget_bytes;

    const bool fits = fit_batches(trainer, device, budget_bytes, most_units, layout);
    const size_t needed_bytes = measure(trainer, device, layout);
    if (fits) return WF_OK;

    const size_t work_bytes = layout->bytes[WF_FOR_INPUT] + layout->bytes[WF_FOR_PLANS];
    return wf_fail(err, WF_ERR_MEMORY,
                   "%s: needs at least %zu bytes (%s for the model, %s for %s of work), but "
                   "%zu bytes (%s) are free",
                   device->info.id, needed_bytes, wf_phrase_bytes(needed_bytes - work_bytes).text,
                   wf_phrase_bytes(work_bytes).text,
                   layout->n_slots == 1 ? "one unit" : "two units", budget_bytes,
                   wf_phrase_bytes(budget_bytes).text);
}

void wf_describe_layout(const wf_layout *layout, const wf_host *host)
{
    const size_t *bytes = layout->bytes;
    wf_say(host, WF_NOTE, "memory: model %s, padding %s, workspace %s, tables %s, plans %s; %s %s",
           wf_phrase_bytes(bytes[WF_FOR_MODEL]).text, wf_phrase_bytes(bytes[WF_FOR_PADDING]).text,
           wf_phrase_bytes(bytes[WF_FOR_WORKSPACE]).text,
           wf_phrase_bytes(bytes[WF_FOR_TABLES]).text, wf_phrase_bytes(bytes[WF_FOR_PLANS]).text,
           layout->is_resident ? "input" : "input streams through",
           bytes[WF_FOR_INPUT] ? wf_phrase_bytes(bytes[WF_FOR_INPUT]).text : "read in place");
}
