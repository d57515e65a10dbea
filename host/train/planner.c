#include "train/planner.h"

#include "core/error.h"
#include "core/size.h"

#define MAX_BATCH_ELEMENTS (1u << 30) /* Kernels count a batch's elements in 32 bits. */

/* Nothing overlaps the first batch's copy and plan, so it should be a small part of an epoch. */
#define MIN_EPOCH_BATCHES 8

wf_input_room wf_reserve_batches(const wf_trainer *trainer, const wf_layout *layout,
                                 wf_arena *arena)
{
    const size_t capacity = layout->batch_units * trainer->unit_elements;
    const wf_memory staging = layout->n_slots == 1 ? WF_PAGEABLE_MEMORY : WF_PINNED_MEMORY;
    wf_input_room room = {0};
    if (layout->is_resident)
        room.d_whole =
            wf_arena_view(arena, WF_FOR_INPUT, wf_store_view(trainer->input), trainer->input->size);
    for (int slot = 0; slot < layout->n_slots; slot++) {
        trainer->reserve_slot(trainer->self, arena, slot, layout->batch_units);
        if (layout->is_resident) continue;
        room.buffers[slot] = wf_arena_take_host(arena, staging, capacity, trainer->element_bytes);
        room.d_buffers[slot] = wf_arena_take(arena, WF_FOR_INPUT, capacity, trainer->element_bytes);
    }
    return room;
}

typedef struct plan {
    const wf_trainer *trainer;
    wf_layout *layout;
} plan;

static void reserve(void *self, wf_arena *arena, size_t batch_units)
{
    const plan *p = self;
    p->layout->batch_units = batch_units;
    p->trainer->reserve_model(p->trainer->self, arena);
    wf_reserve_batches(p->trainer, p->layout, arena);
}

static size_t full_batch_units(const wf_trainer *trainer, const wf_device *device)
{
    size_t n_units =
        wf_div_up(trainer->input->size / trainer->element_bytes, trainer->unit_elements);
    if (!device->is_synchronous && !trainer->needs_wide_batches)
        n_units = WF_MAX(n_units / MIN_EPOCH_BATCHES, 1);
    if (trainer->team) n_units = WF_MIN(WF_MAX(n_units, 1), trainer->sync_units);
    const size_t useful_units = WF_MIN(n_units, device->n_planners);
    return WF_MIN(useful_units, MAX_BATCH_ELEMENTS / trainer->unit_elements);
}

wf_status wf_plan_memory(const wf_trainer *trainer, const wf_arena *arena, wf_pipeline pipeline,
                         wf_layout *layout, wf_error *err)
{
    const wf_device *device = arena->device;
    plan p = {trainer, layout};
    size_t n_units = full_batch_units(trainer, device);
    *layout = (wf_layout){.is_resident = wf_store_view(trainer->input) != NULL,
                          .n_slots = pipeline == WF_PIPELINE_SERIAL ? 1 : WF_N_SLOTS};

    /* Resident input must leave room for full batches: a copy costs less than idle planners. */
    if (layout->is_resident && !device->sees_host_memory)
        layout->is_resident = wf_fit(arena, reserve, &p, n_units, n_units, &n_units, NULL) == WF_OK;
    const wf_status st = wf_fit(arena, reserve, &p, 1, n_units, &n_units, NULL);
    layout->needs = wf_measure(arena, reserve, &p, n_units);
    if (st == WF_OK) return st;

    const size_t needed_bytes = wf_arena_total(&layout->needs);
    const size_t work_bytes = layout->needs.bytes[WF_FOR_INPUT] + layout->needs.bytes[WF_FOR_PLANS];
    return wf_fail(err, WF_ERR_MEMORY,
                   "%s: needs at least %zu bytes (%s for the model, %s for %s of work), but "
                   "%zu bytes (%s) are free",
                   device->info.id, needed_bytes, wf_phrase_bytes(needed_bytes - work_bytes).text,
                   wf_phrase_bytes(work_bytes).text,
                   layout->n_slots == 1 ? "one unit" : "two units", arena->budget_bytes,
                   wf_phrase_bytes(arena->budget_bytes).text);
}

void wf_describe_layout(const wf_layout *layout, const wf_host *host)
{
    const size_t *bytes = layout->needs.bytes;
    wf_say(host, WF_NOTE, "memory: model %s, padding %s, workspace %s, tables %s, plans %s; %s %s",
           wf_phrase_bytes(bytes[WF_FOR_MODEL]).text, wf_phrase_bytes(bytes[WF_FOR_PADDING]).text,
           wf_phrase_bytes(bytes[WF_FOR_WORKSPACE]).text,
           wf_phrase_bytes(bytes[WF_FOR_TABLES]).text, wf_phrase_bytes(bytes[WF_FOR_PLANS]).text,
           layout->is_resident ? "input" : "input streams through",
           bytes[WF_FOR_INPUT] ? wf_phrase_bytes(bytes[WF_FOR_INPUT]).text : "read in place");
}
