/* GloVe, in every schedule.
 * Owns: a team of 16 lanes is a worker, and takes one record at a time, each lane every 16th quad
 *   of its two rows. No lane reads another's quads, so there are no barriers. Workers stride over
 *   the items, or each has a list of its own. In Altabba's kernel, which is kept as a baseline, a
 *   team is one thread, and its accesses cannot coalesce.
 * Traffic: per record, a context's row read, and written or added to, in float4s. In a round, the
 *   word's row stays in shared memory for its item.
 * A lane seldom has a second quad, so unrolling would only cost registers. */
#include "device.cuh"
#include "glove_count.cuh"
#include "warp.cuh"

#include "backend/glove_rules.h"

namespace wf
{
namespace
{

constexpr unsigned block_threads = 128, team_lanes = 16, block_teams = block_threads / team_lanes;
constexpr unsigned min_blocks = 4; /* On a multiprocessor. Left to itself, ptxas spills. */
constexpr unsigned max_shared_quads = 2 * ((WF_GLOVE_MAX_DIM + 2 + 3) / 4);

/* One of a record's two rows. */
struct side {
    float4 *row; /* In the model, or a private copy. */
    uint32_t index;
    wf_glove_effect effect;
};

__device__ side side_of(const wf_glove_model &model, uint32_t index, wf_glove_effect effect)
{
    return {quads_of(model.rows, index), index, effect};
}

template <unsigned n_lanes> __device__ unsigned team_mask()
{
    return ((1u << n_lanes) - 1) << lane_index() / n_lanes * n_lanes;
}

/* Every lane of the team gets the sum. */
template <unsigned n_lanes> __device__ float team_sum(float value)
{
    for (unsigned distance = n_lanes / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(team_mask<n_lanes>(), value, distance);
    return value;
}

/* Applies a function of floats to each of four places. */
template <typename Function, typename... Quads>
__device__ float4 each(Function function, Quads... quads)
{
    return {function(quads.x...), function(quads.y...), function(quads.z...), function(quads.w...)};
}

/* The team's first lane counts a step of Adam, and tells the rest. */
template <unsigned n_lanes>
__device__ wf_glove_decay start_step(const wf_glove_model &model, side own)
{
    wf_glove_decay decay = {};
    if (model.optimizer != WF_GLOVE_ADAM || own.effect == WF_EFFECT_KEEP ||
        own.effect == WF_EFFECT_SUM)
        return decay;
    if (threadIdx.x % n_lanes == 0)
        decay = model.decays[own.index] = wf_glove_decay_next(model.decays[own.index]);
    return {team_sum<n_lanes>(decay.first), team_sum<n_lanes>(decay.second)};
}

/* In a deterministic round the workspace stands in for the sums, and then for the loads. */
__device__ fixed_t *fixed_sums(const wf_glove_model &model, const float4 *sums)
{
    return reinterpret_cast<fixed_t *>(model.workspace) + 4 * (sums - quads_of(model.sums, 0));
}

__device__ fixed_t *fixed_load(const wf_glove_model &model, uint32_t row)
{
    return fixed_sums(model, quads_of(model.sums, model.sums.n_rows)) + row;
}

__device__ void add_load(const wf_glove_model &model, uint32_t row, float weight)
{
    if (model.workspace)
        atomic_add_fixed(fixed_load(model, row), weight);
    else
        atomicAdd(&model.loads[row], weight);
}

__device__ void add(const wf_glove_model &model, float4 *to, float4 change, wf_glove_effect effect)
{
    if (effect == WF_EFFECT_STORE)
        *to = add_scaled(*to, 1, change);
    else if (effect == WF_EFFECT_SUM && model.workspace)
        atomic_add_fixed(fixed_sums(model, to), change);
    else
        atomic_add_scaled(to, 1, change);
}

/* Takes a step in one quad of a row. Adam's moments are stored even when values are added to:
 * k stale changes to the first would multiply it by 1 - 0.1 k. */
__device__ void move(const wf_glove_model &model, side own, wf_glove_decay decay, uint32_t quad,
                     float4 gradient)
{
    if (own.effect == WF_EFFECT_KEEP) return;
    const uint32_t n_quads = model.width / 4;
    const float step = model.step;
    float4 *state = own.row + n_quads + quad;
    float4 *to = (own.effect == WF_EFFECT_SUM ? quads_of(model.sums, own.index) : own.row) + quad;

    if (model.optimizer != WF_GLOVE_ADAM) {
        const auto change = [=](float g, float sum) {
            return WF_ADAGRAD_CHANGE(step, g, rsqrtf(sum));
        };
        add(model, to, each(change, gradient, *state), own.effect);
        add(model, to + n_quads, each([](float g) { return g * g; }, gradient), own.effect);
    } else if (own.effect == WF_EFFECT_SUM) {
        add(model, to, gradient, own.effect);
    } else {
        const float4 first = *state =
            each([](float m, float g) { return WF_ADAM_FIRST(m, g); }, *state, gradient);
        const float4 second = state[n_quads] =
            each([](float v, float g) { return WF_ADAM_SECOND(v, g); }, state[n_quads], gradient);
        const auto change = [=](float m, float v) {
            return WF_ADAM_CHANGE(step, decay, m, sqrtf(v));
        };
        add(model, to, each(change, first, second), own.effect);
    }
}

/* What a worker has met so far. Every lane of its team has the same. */
struct totals {
    float loss; /* f d^2 */
    float weight;
};

template <unsigned n_lanes>
__device__ void train_record(const wf_glove_model &model, side word, wf_glove_effect on_context,
                             const wf_glove_item &item, uint32_t place, totals *sums)
{
    const side context = side_of(model, model.n_words + item.contexts[place], on_context);
    const uint32_t n_quads = model.width / 4, lane = threadIdx.x % n_lanes;
    float dot = 0;
#pragma unroll 1
    for (uint32_t quad = lane; quad < n_quads; quad += n_lanes)
        dot = add_dot(dot, word.row[quad], context.row[quad]);
    const float weight = wf_glove_weight(&model, item.log_counts[place]);
    const float miss = team_sum<n_lanes>(dot) - item.log_counts[place], error = weight * miss;

    const wf_glove_decay word_decay = start_step<n_lanes>(model, word);
    const wf_glove_decay context_decay = start_step<n_lanes>(model, context);
    const auto *gains = reinterpret_cast<const float4 *>(model.gains);
    const float4 *seen = quads_of(model.rows, word.index); /* In a round, as it was at the start. */
    const auto gradient = [=](float gain, float other) { return error * (gain * other); };
#pragma unroll 1
    for (uint32_t quad = lane; quad < n_quads; quad += n_lanes) {
        const float4 of_word = each(gradient, gains[quad], context.row[quad]);
        const float4 of_context = each(gradient, gains[n_quads + quad], seen[quad]);
        move(model, word, word_decay, quad, of_word);
        move(model, context, context_decay, quad, of_context);
    }
    if (on_context == WF_EFFECT_SUM && lane == 0) add_load(model, context.index, weight);
    sums->loss += error * miss;
    sums->weight += weight;
}

/* Call it once, with the whole warp. */
template <unsigned n_lanes> __device__ void add_loss(double *loss, double of_team)
{
    const float of_warp = warp_sum(threadIdx.x % n_lanes == 0 ? static_cast<float>(of_team) : 0);
    if (lane_index() == 0 && of_warp != 0) atomicAdd(loss, of_warp / 2.0);
}

template <unsigned n_lanes> __device__ uint32_t team_index()
{
    return (blockIdx.x * block_threads + threadIdx.x) / n_lanes;
}

template <unsigned n_lanes> __device__ uint32_t n_teams()
{
    return gridDim.x * (block_threads / n_lanes);
}

/* The plain and atomic schedules. At most in_flight teams work, on span records at a time. */
template <unsigned n_lanes, unsigned span>
__global__ void __launch_bounds__(block_threads, min_blocks)
    train_spans(wf_glove_model model, const wf_glove_item *items, uint32_t n_items, double *loss)
{
    constexpr unsigned spans_per_item = WF_GLOVE_ITEM_RECORDS / span;
    const wf_glove_effect effect =
        model.schedule == WF_GLOVE_ATOMIC ? WF_EFFECT_ATOMIC : WF_EFFECT_STORE;
    const uint32_t n_workers = WF_MIN(n_teams<n_lanes>(), model.in_flight),
                   own = team_index<n_lanes>();
    double own_loss = 0;
    for (size_t i = own; own < n_workers && i < size_t{n_items} * spans_per_item; i += n_workers) {
        const wf_glove_item &item = items[i / spans_per_item];
        const uint32_t first = i % spans_per_item * span,
                       end = WF_MIN(first + span, item.n_records);
        totals sums = {};
#pragma unroll 1
        for (uint32_t place = first; place < end; place++)
            train_record<n_lanes>(model, side_of(model, item.word, effect), effect, item, place,
                                  &sums);
        own_loss += sums.loss;
    }
    add_loss<n_lanes>(loss, own_loss);
}

/* Teams whose rows fit in the block's shared memory. */
__host__ __device__ uint32_t n_summing_teams(const wf_glove_model &model)
{
    return WF_MIN(max_shared_quads / (model.width / 2), block_teams);
}

/* The first half of a round. With AdaGrad the word's row moves in a private copy, whose change is
 * summed at the end. It is compiled for each case, which leaves out the other's code, and
 * knows that the copy is in shared memory. */
template <bool has_copy>
__global__ void __launch_bounds__(block_threads, min_blocks)
    sum_items(wf_glove_model model, const wf_glove_item *items, uint32_t n_items, double *loss)
{
    float4 *copies = dynamic_shared<float4>();
    model.optimizer = has_copy ? WF_GLOVE_ADAGRAD : WF_GLOVE_ADAM; /* The variants step alike. */
    const uint32_t n_quads = model.width / 4, n_active = n_summing_teams(model);
    const uint32_t team = threadIdx.x / team_lanes, lane = threadIdx.x % team_lanes;
    double own_loss = 0;

    for (uint32_t i = blockIdx.x * n_active + team; team < n_active && i < n_items;
         i += gridDim.x * n_active) {
        const wf_glove_item &item = items[i];
        const uint32_t n_records = item.n_records;
        const side shared = side_of(model, item.word, WF_EFFECT_SUM);
        const side word =
            has_copy ? side{copies + team * 2 * n_quads, shared.index, WF_EFFECT_STORE} : shared;
#pragma unroll 1
        for (uint32_t quad = lane; has_copy && quad < n_quads; quad += team_lanes) {
            word.row[quad] = shared.row[quad];
            word.row[n_quads + quad] = shared.row[n_quads + quad];
        }
        totals sums = {};
#pragma unroll 1
        for (uint32_t place = 0; place < n_records; place++)
            train_record<team_lanes>(model, word, WF_EFFECT_SUM, item, place, &sums);

#pragma unroll 1
        for (uint32_t quad = lane; has_copy && quad < n_quads; quad += team_lanes)
            for (uint32_t at = quad; at < 2 * n_quads; at += n_quads)
                add(model, quads_of(model.sums, shared.index) + at,
                    add_scaled(word.row[at], -1, shared.row[at]), WF_EFFECT_SUM);
        if (lane == 0) add_load(model, shared.index, fminf(sums.weight, WF_GLOVE_MAX_LOAD));
        own_loss += sums.loss;
    }
    add_loss<team_lanes>(loss, own_loss);
}

/* Between the halves of a deterministic round. */
__global__ void __launch_bounds__(block_threads, min_blocks) take_fixed_sums(wf_glove_model model)
{
    const uint32_t lane = threadIdx.x % team_lanes;
    for (size_t row = team_index<team_lanes>(); row < model.rows.n_rows;
         row += n_teams<team_lanes>()) {
        const float load = team_sum<team_lanes>(lane == 0 ? take_fixed(fixed_load(model, row)) : 0);
        if (lane == 0) model.loads[row] = load;
        float4 *sums = quads_of(model.sums, row);
        for (uint32_t quad = lane; load > 0 && quad < model.sums.dim / 4; quad += team_lanes)
            sums[quad] = take_fixed_quad(fixed_sums(model, sums + quad));
    }
}

/* The second half. Adam takes one step on the summed gradient, whose scale it ignores, so it needs
 * no damping. */
__global__ void __launch_bounds__(block_threads, min_blocks) apply_sums(wf_glove_model model)
{
    const uint32_t n_quads = model.width / 4, lane = threadIdx.x % team_lanes;
    for (size_t row = team_index<team_lanes>(); row < model.rows.n_rows;
         row += n_teams<team_lanes>()) {
        const float load = team_sum<team_lanes>(lane == 0 ? model.loads[row] : 0);
        if (!(load > 0)) continue;
        if (lane == 0) model.loads[row] = 0;

        const side own = side_of(model, row, WF_EFFECT_STORE);
        const wf_glove_decay decay = start_step<team_lanes>(model, own);
        float4 *sums = quads_of(model.sums, row);
#pragma unroll 1
        for (uint32_t quad = lane; quad < n_quads; quad += team_lanes) {
            if (model.optimizer == WF_GLOVE_ADAM) {
                move(model, own, decay, quad, sums[quad]);
            } else {
                own.row[quad] = add_scaled(own.row[quad], wf_glove_damping(load), sums[quad]);
                add(model, own.row + n_quads + quad, sums[n_quads + quad], WF_EFFECT_STORE);
                sums[n_quads + quad] = {};
            }
            sums[quad] = {};
        }
    }
}

/* One phase of a collision-free schedule. A record's loss counts where its word moves. */
__global__ void __launch_bounds__(block_threads, min_blocks)
    train_phase(wf_glove_model model, wf_glove_lists lists, uint32_t phase, double *loss)
{
    const wf_glove_effect on_words = wf_glove_effect_in(&model, phase, false);
    const uint32_t *starts = lists.starts + size_t{phase} * model.in_flight;
    totals sums = {};
    for (uint32_t k = team_index<team_lanes>(); k < model.in_flight; k += n_teams<team_lanes>()) {
        for (uint32_t i = starts[k]; i < starts[k + 1]; i++) {
            const wf_glove_item &item = lists.items[lists.records[i] / WF_GLOVE_ITEM_RECORDS];
            train_record<team_lanes>(model, side_of(model, item.word, on_words),
                                     wf_glove_effect_in(&model, phase, true), item,
                                     lists.records[i] % WF_GLOVE_ITEM_RECORDS, &sums);
        }
    }
    add_loss<team_lanes>(loss, on_words == WF_EFFECT_KEEP ? 0 : sums.loss);
}

__global__ void __launch_bounds__(block_threads, min_blocks)
    init_model(wf_glove_model model, uint64_t seed, float scale)
{
    for (size_t row = team_index<team_lanes>(); row < model.rows.n_rows;
         row += n_teams<team_lanes>()) {
        for (uint32_t column = threadIdx.x % team_lanes; column < model.rows.stride;
             column += team_lanes)
            wf_row(model.rows, row)[column] =
                wf_glove_initial_value(&model, row, column, seed, scale);
        if (model.decays && threadIdx.x % team_lanes == 0) model.decays[row] = {1, 1};
    }
}

size_t workspace_bytes(const wf_device *device, const wf_glove_model *model)
{
    return device->is_deterministic
               ? sizeof(fixed_t) * model->sums.n_rows * (model->sums.stride + 1)
               : 0;
}

void init(wf_device *device, wf_stream stream, const wf_glove_model *model, uint64_t seed,
          float scale)
{
    WF_LAUNCH(device, stream, init_model, wf_div_up(model->rows.n_rows, block_teams), block_threads,
              *model, seed, scale);
}

void train_freely(wf_device *device, wf_stream stream, const wf_glove_model *model,
                  const wf_glove_item *items, uint32_t n_items, double *loss)
{
    const auto team_per_item = train_spans<team_lanes, WF_GLOVE_ITEM_RECORDS>;
    const auto thread_per_record = train_spans<1, 1>;
    if (model->thread_per_record)
        WF_LAUNCH(device, stream, thread_per_record, wf_div_up(model->in_flight, block_threads),
                  block_threads, *model, items, n_items, loss);
    else
        WF_LAUNCH(device, stream, team_per_item, wf_div_up(model->in_flight, block_teams),
                  block_threads, *model, items, n_items, loss);
}

void train_round(wf_device *device, wf_stream stream, const wf_glove_model *model,
                 const wf_glove_item *items, uint32_t n_items, double *loss)
{
    const bool has_copy = model->optimizer != WF_GLOVE_ADAM;
    const size_t n_teams = n_summing_teams(*model), copy_bytes = 2 * sizeof(float) * model->width;
    const auto sum = has_copy ? sum_items<true> : sum_items<false>;
    WF_LAUNCH(device, stream, sum, wf_div_up(n_items, n_teams),
              block_shape(block_threads, has_copy ? n_teams * copy_bytes : 0), *model, items,
              n_items, loss);
    const size_t n_blocks = wf_div_up(model->rows.n_rows, block_teams);
    if (model->workspace)
        WF_LAUNCH(device, stream, take_fixed_sums, n_blocks, block_threads, *model);
    WF_LAUNCH(device, stream, apply_sums, n_blocks, block_threads, *model);
}

void train_lists(wf_device *device, wf_stream stream, const wf_glove_model *model,
                 wf_glove_lists lists, double *loss)
{
    for (uint32_t phase = 0; phase < wf_glove_n_phases(model); phase++)
        WF_LAUNCH(device, stream, train_phase, wf_div_up(model->in_flight, block_teams),
                  block_threads, *model, lists, phase, loss);
}

} // namespace

const wf_glove_kernels cuda_glove = {
    4,           workspace_bytes,       init,      train_freely, train_round,
    train_lists, count_workspace_bytes, count_rows};

} // namespace wf
