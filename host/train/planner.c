#include "train/planner.h"

#include "core/error.h"
#include "core/size.h"

#define MAX_BATCH_ELEMENTS (1u << 30) /* Kernels count a batch's elements in 32 bits. */

/* Nothing overlaps the first batch's copy and plan, so it should be a small part of an epoch. */
#define MIN_EPOCH_BATCHES 8

typedef struct budget {
    size_t device_bytes;
    size_t host_bytes;
} budget;

/* Fills in the layout's bytes, and returns their sum on the device. */
static size_t measure(const wf_trainer *trainer, wf_device *device, wf_layout *layout)
{
    const size_t capacity = layout->batch_units * trainer->unit_elements;
    wf_arena arena = {.device = device, .only_measures = true};
    trainer->reserve_model(trainer->self, &arena);
    if (layout->is_resident) wf_arena_view(&arena, WF_FOR_INPUT, NULL, trainer->input->size);
    for (int slot = 0; slot < layout->n_slots; slot++) {
        trainer->reserve_slot(trainer->self, &arena, slot, layout->batch_units);
        if (layout->is_resident) continue;
        wf_arena_take_host(&arena, WF_PINNED_MEMORY, capacity, trainer->element_bytes);
        wf_arena_take(&arena, WF_FOR_INPUT, capacity, trainer->element_bytes);
    }
    for (int use = 0; use < WF_N_USES; use++)
        layout->bytes[use] = arena.bytes[use];
    layout->host_bytes = wf_arena_host_total(&arena);
    return wf_arena_total(&arena);
}

/* Lowers batch_units to the most that fit, or to 1. Returns the bytes that the device then needs.
 */
static size_t shrink_batches(const wf_trainer *trainer, wf_device *device, budget most,
                             wf_layout *layout)
{
    size_t fits = 0;
    for (size_t too_many = layout->batch_units + 1; fits + 1 < too_many;) {
        layout->batch_units = fits + (too_many - fits) / 2;
        if (measure(trainer, device, layout) <= most.device_bytes &&
            layout->host_bytes <= most.host_bytes)
            fits = layout->batch_units;
        else
            too_many = layout->batch_units;
    }
    layout->batch_units = WF_MAX(fits, 1);
    return measure(trainer, device, layout);
}

static size_t full_batch_units(const wf_trainer *trainer, const wf_device *device)
{
    size_t n_units =
        wf_div_up(trainer->input->size / trainer->element_bytes, trainer->unit_elements);
    if (!device->is_synchronous && !trainer->needs_wide_batches)
        n_units = WF_MAX(n_units / MIN_EPOCH_BATCHES, 1);
    const size_t useful_units = WF_MIN(n_units, device->n_planners);
    return WF_MIN(useful_units, MAX_BATCH_ELEMENTS / trainer->unit_elements);
}

wf_status wf_plan_memory(const wf_trainer *trainer, wf_device *device, wf_pipeline pipeline,
                         size_t budget_bytes, wf_layout *layout, wf_error *err)
{
    /* Resident input must leave room for full batches: a copy costs less than idle planners. */
    *layout = (wf_layout){.is_resident = wf_store_view(trainer->input) != NULL,
                          .n_slots = pipeline == WF_PIPELINE_SERIAL ? 1 : WF_N_SLOTS,
                          .batch_units = full_batch_units(trainer, device)};
    if (layout->is_resident && !device->sees_host_memory)
        layout->is_resident = measure(trainer, device, layout) <= budget_bytes;

    const size_t needed_bytes =
        shrink_batches(trainer, device, (budget){budget_bytes, SIZE_MAX}, layout);
    if (needed_bytes <= budget_bytes) return WF_OK;

    const size_t work_bytes = layout->bytes[WF_FOR_INPUT] + layout->bytes[WF_FOR_PLANS];
    return wf_fail(err, WF_ERR_MEMORY,
                   "%s: needs at least %zu bytes (%s for the model, %s for %s of work), but "
                   "%zu bytes (%s) are free",
                   device->info.id, needed_bytes, wf_phrase_bytes(needed_bytes - work_bytes).text,
                   wf_phrase_bytes(work_bytes).text,
                   layout->n_slots == 1 ? "one unit" : "two units", budget_bytes,
                   wf_phrase_bytes(budget_bytes).text);
}

void wf_fit_host_buffers(const wf_trainer *trainer, wf_device *device, size_t budget_bytes,
                         wf_layout *layout)
{
    shrink_batches(trainer, device, (budget){SIZE_MAX, budget_bytes}, layout);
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
