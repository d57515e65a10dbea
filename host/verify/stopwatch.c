#include "verify/stopwatch.h"

#include <math.h>

static wf_stopwatch *watch_of(wf_device *device)
{
    return (wf_stopwatch *)device->glove;
}

/* Returns the device's real tables. */
static const wf_device *begin(wf_device *device, wf_stream stream, wf_watched kernels)
{
    wf_stopwatch *watch = watch_of(device);
    if (!watch->spans[kernels].has_begun)
        device->runtime->record(device, stream, watch->spans[kernels].began);
    watch->spans[kernels].has_begun = true;
    return &watch->real;
}

static void end(wf_device *device, wf_stream stream, wf_watched kernels)
{
    device->runtime->record(device, stream, watch_of(device)->spans[kernels].ended);
}

static void train_freely(wf_device *device, wf_stream stream, const wf_glove_model *model,
                         const wf_glove_item *items, uint32_t n_items, double *loss)
{
    const wf_device *real = begin(device, stream, WF_WATCH_GLOVE);
    real->glove->train_freely(device, stream, model, items, n_items, loss);
    end(device, stream, WF_WATCH_GLOVE);
}

static void train_round(wf_device *device, wf_stream stream, const wf_glove_model *model,
                        const wf_glove_item *items, uint32_t n_items, double *loss)
{
    const wf_device *real = begin(device, stream, WF_WATCH_GLOVE);
    real->glove->train_round(device, stream, model, items, n_items, loss);
    end(device, stream, WF_WATCH_GLOVE);
}

static void train_lists(wf_device *device, wf_stream stream, const wf_glove_model *model,
                        wf_glove_lists lists, double *loss)
{
    const wf_device *real = begin(device, stream, WF_WATCH_GLOVE);
    real->glove->train_lists(device, stream, model, lists, loss);
    end(device, stream, WF_WATCH_GLOVE);
}

static void colour(wf_device *device, wf_stream stream, const wf_colouring *colouring)
{
    const wf_device *real = begin(device, stream, WF_WATCH_COLOURING);
    real->graph->colour(device, stream, colouring);
    end(device, stream, WF_WATCH_COLOURING);
}

static void multiply(wf_device *device, wf_stream stream, wf_sparse a, wf_matrix b,
                     wf_matrix product)
{
    const wf_device *real = begin(device, stream, WF_WATCH_SPARSE_PRODUCTS);
    real->sparse->multiply(device, stream, a, b, product);
    end(device, stream, WF_WATCH_SPARSE_PRODUCTS);
}

static void take_pass(wf_device *device, wf_stream stream, const wf_svm_pass *pass)
{
    const wf_device *real = begin(device, stream, WF_WATCH_SVM_PASSES);
    real->svm->pass(device, stream, pass);
    end(device, stream, WF_WATCH_SVM_PASSES);
}

static void sweep(wf_device *device, wf_stream stream, const wf_svm_pass *pass)
{
    const wf_device *real = begin(device, stream, WF_WATCH_SVM_PASSES);
    real->svm->sweep(device, stream, pass);
    end(device, stream, WF_WATCH_SVM_PASSES);
}

static void search(wf_device *device, wf_stream stream, const wf_search *batch)
{
    const wf_device *real = begin(device, stream, WF_WATCH_SEARCH);
    real->search->search(device, stream, batch);
    end(device, stream, WF_WATCH_SEARCH);
}

void wf_stopwatch_attach(wf_stopwatch *watch, wf_device *device)
{
    *watch = (wf_stopwatch){*device->glove,  *device->graph, *device->sparse, *device->svm,
                            *device->search, device,         *device};
    watch->glove.train_freely = train_freely;
    watch->glove.train_round = train_round;
    watch->glove.train_lists = train_lists;
    watch->graph.colour = colour;
    watch->sparse.multiply = multiply;
    watch->svm.pass = take_pass;
    watch->svm.sweep = sweep;
    watch->search.search = search;

    device->glove = &watch->glove;
    device->graph = &watch->graph;
    device->sparse = &watch->sparse;
    device->svm = &watch->svm;
    device->search = &watch->search;
    for (int i = 0; i < WF_N_WATCHED; i++) {
        watch->spans[i].began = device->runtime->event_create(device);
        watch->spans[i].ended = device->runtime->event_create(device);
    }
}

void wf_stopwatch_detach(wf_stopwatch *watch)
{
    wf_device *device = watch->device;
    device->glove = watch->real.glove;
    device->graph = watch->real.graph;
    device->sparse = watch->real.sparse;
    device->svm = watch->real.svm;
    device->search = watch->real.search;
    for (int i = 0; i < WF_N_WATCHED; i++) {
        device->runtime->event_free(device, watch->spans[i].began);
        device->runtime->event_free(device, watch->spans[i].ended);
    }
}

void wf_stopwatch_reset(wf_stopwatch *watch)
{
    for (int i = 0; i < WF_N_WATCHED; i++)
        watch->spans[i].has_begun = false;
}

double wf_stopwatch_read(const wf_stopwatch *watch, wf_watched kernels)
{
    if (!watch->spans[kernels].has_begun) return NAN;
    return watch->device->runtime->seconds_between(watch->device, watch->spans[kernels].began,
                                                   watch->spans[kernels].ended);
}
