/* Streams are queues that run only while the host waits, so work happens as late as CUDA allows.
 * At seed 0 only what is waited for runs. At other seeds, order() ranks the streams before every
 * step. A missing wait gives wrong values under at least one of them. */
#include "emulator.hpp"

#include <algorithm>
#include <chrono>
#include <deque>
#include <memory>

using instant = std::chrono::steady_clock::time_point;

/* Reached when its stream has done that many steps. */
struct mark {
    CUstream_st *stream;
    uint64_t n_steps;
};

struct CUstream_st {
    struct step {
        mark after;
        std::function<void()> work;
    };
    std::deque<step> steps;
    uint64_t n_done = 0;
};

struct CUevent_st {
    mark place = {};
    std::shared_ptr<instant> time;
};

namespace emulator
{
namespace
{

/* Destroyed streams stay here, because events may still name them. */
std::deque<CUstream_st> &streams()
{
    static std::deque<CUstream_st> all;
    return all;
}

mark end_of(cudaStream_t stream)
{
    if (!stream) die("the default stream is not emulated");
    return {stream, stream->n_done + stream->steps.size()};
}

bool is_reached(mark place)
{
    return !place.stream || place.stream->n_done >= place.n_steps;
}

bool can_step(const CUstream_st &stream)
{
    return !stream.steps.empty() && is_reached(stream.steps.front().after);
}

cudaStream_t choose_stream(mark goal)
{
    if (configured().seed == 0) {
        while (!can_step(*goal.stream))
            goal = goal.stream->steps.front().after;
        return goal.stream;
    }
    for (const unsigned i : order(streams().size()))
        if (can_step(streams()[i])) return &streams()[i];
    die("the streams wait for each other");
}

cudaError_t run_until(mark goal)
{
    if (is_reached(goal)) return fault;
    counted().n_waits++;
    const device_access access;
    while (!is_reached(goal)) {
        cudaStream_t stream = choose_stream(goal);
        if (stream->steps.front().work && fault == cudaSuccess) stream->steps.front().work();
        stream->steps.pop_front();
        stream->n_done++;
    }
    return fault;
}

} // namespace

cudaError_t queue(cudaStream_t stream, std::function<void()> work)
{
    end_of(stream).stream->steps.push_back({{}, std::move(work)});
    return fault;
}

void run_all_streams()
{
    for (const unsigned i : order(streams().size()))
        run_until(end_of(&streams()[i]));
}

} // namespace emulator

using namespace emulator;

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags)
{
    if (fault != cudaSuccess) return fault;
    *pStream = &streams().emplace_back();
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    return run_until(end_of(stream));
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return configured().dropped == __func__ ? cudaSuccess : run_until(end_of(stream));
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags)
{
    if (configured().dropped != __func__)
        end_of(stream).stream->steps.push_back({event->place, {}});
    return fault;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    if (fault != cudaSuccess) return fault;
    *event = new CUevent_st;
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    delete event;
    return fault;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    event->time = std::make_shared<instant>();
    queue(stream, [time = event->time] { *time = std::chrono::steady_clock::now(); });
    event->place = end_of(stream);
    return fault;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    return configured().dropped == __func__ ? cudaSuccess : run_until(event->place);
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end)
{
    if (fault != cudaSuccess) return fault;
    if (!start->time || !end->time) return cudaErrorInvalidResourceHandle;
    if (!is_reached(start->place) || !is_reached(end->place)) return cudaErrorNotReady;
    *ms = std::chrono::duration<float, std::milli>(*end->time - *start->time).count();
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream)
{
    if (!is_device_memory(devPtr, count)) return cudaErrorInvalidValue;
    return queue(stream, [=] { memset(devPtr, value, count); });
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    return cudaMemcpy2DAsync(dst, count, src, count, count, 1, kind, stream);
}

/* Pageable memory is read at once, and the host waits until it is written. */
cudaError_t cudaMemcpy2DAsync(void *dst, size_t dpitch, const void *src, size_t spitch,
                              size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t stream)
{
    if (width > dpitch || width > spitch) return cudaErrorInvalidPitchValue;
    if (height == 0) return cudaSuccess;
    const size_t to_bytes = (height - 1) * dpitch + width,
                 from_bytes = (height - 1) * spitch + width;
    const bool is_upload = kind == cudaMemcpyHostToDevice,
               is_download = kind == cudaMemcpyDeviceToHost;
    if ((is_upload ? is_in_arena(src) : !is_device_memory(src, from_bytes)) ||
        (is_download ? is_in_arena(dst) : !is_device_memory(dst, to_bytes)))
        return cudaErrorInvalidValue;
    if (is_upload) counted().uploads.add(height * width);
    if (is_download) counted().downloads.add(height * width);

    const auto copy_from = [=](const void *from) {
        for (size_t row = 0; row < height; row++)
            memcpy(static_cast<char *>(dst) + row * dpitch,
                   static_cast<const char *>(from) + row * spitch, width);
    };
    if (is_upload && !is_pinned_memory(src, from_bytes))
        return queue(stream, [=, staged = std::string(static_cast<const char *>(src), from_bytes)] {
            copy_from(staged.data());
        });
    const cudaError_t result = queue(stream, [=] { copy_from(src); });
    return is_download && !is_pinned_memory(dst, to_bytes) ? run_until(end_of(stream)) : result;
}
