/* A model of SVM-light or SVM-perf: eleven lines of "value # remark", and the support vectors as
 * "coefficient index:value ... #". The weights are their sum, and the threshold is subtracted. */
#include "core/error.h"
#include "core/keys.h"
#include "corpus/document.h"
#include "io/number.h"
#include "svm/linear_model.h"

#include <math.h>

enum { KERNEL_LINE = 2, COUNT_LINE = 10, THRESHOLD_LINE = 11 };

typedef struct reader {
    wf_input *in;
    wf_buffer line;
    wf_document vector;
    wf_keys indices; /* Each key is a uint32_t. */
    wf_buffer sums;  /* double, for each of those. */
    double settings[THRESHOLD_LINE + 1];
} reader;

static wf_status refuse(const reader *r, const char *fault, wf_error *err)
{
    return wf_fail_at(err, wf_input_name(r->in), wf_input_line_number(r->in), "%s", fault);
}

/* Reads the number that starts a line, and leaves the rest, up to its #. */
static wf_status read_line(reader *r, double *number, wf_span *rest, wf_error *err)
{
    WF_TRY(wf_input_line(r->in, rest, err));
    const char *end = rest->data ? memchr(rest->data, '#', rest->size) : NULL;
    if (!end) return refuse(r, "the file is cut off, or this line lacks its #", err);
    rest->size = (size_t)(end - rest->data);
    if (!wf_parse_double(wf_next_field(rest), number) || !isfinite(*number)) *number = NAN;
    return WF_OK;
}

static wf_status add_vector(reader *r, wf_error *err)
{
    double coefficient;
    wf_span rest;
    WF_TRY(read_line(r, &coefficient, &rest, err));
    if (isnan(coefficient)) return refuse(r, "a vector must start with its coefficient", err);
    r->line.size = 0;
    WF_TRY(wf_buffer_append(&r->line, rest.data, rest.size, err));
    WF_TRY(wf_buffer_append(&r->line, "\n", 1, err));
    wf_error fault;
    wf_document_clear(&r->vector);
    if (wf_parse_libsvm((wf_span){r->line.data, rest.size}, NULL, &r->vector, &fault) != WF_OK)
        return refuse(r, fault.message, err);

    for (size_t i = 0; i < WF_N_ITEMS(uint32_t, r->vector.indices); i++) {
        uint32_t id;
        WF_TRY(wf_keys_add(&r->indices, (wf_span){r->vector.indices.data + 4 * i, 4}, &id, err));
        if (id == WF_N_ITEMS(double, r->sums))
            WF_TRY(wf_buffer_append(&r->sums, &(double){0}, sizeof(double), err));
        WF_ITEMS(double, r->sums)[id] += coefficient * WF_ITEMS(float, r->vector.values)[i];
    }
    return WF_OK;
}

static wf_status collect_weights(reader *r, wf_linear_model *model, wf_error *err)
{
    wf_document *sum = &r->vector;
    wf_document_clear(sum);
    for (uint32_t id = 0; id < r->indices.count; id++) {
        const float weight = (float)WF_ITEMS(double, r->sums)[id];
        if (!isfinite(weight)) return refuse(r, "the vectors' sum is not finite", err);
        WF_TRY(wf_buffer_append(&sum->indices, wf_keys_get(&r->indices, id).data, 4, err));
        WF_TRY(wf_buffer_append(&sum->values, &weight, sizeof weight, err));
    }
    WF_TRY(wf_document_sort(sum, err));
    const float bias = (float)-r->settings[THRESHOLD_LINE];
    WF_TRY(wf_buffer_append(&model->classes, (int32_t[]){1, -1}, 2 * sizeof(int32_t), err));
    WF_TRY(wf_buffer_append(&model->indices, sum->indices.data, sum->indices.size, err));
    WF_TRY(wf_buffer_append(&model->weights, sum->values.data, sum->values.size, err));
    model->loss = WF_SVM_HINGE;
    return wf_buffer_append(&model->weights, &bias, sizeof bias, err);
}

static wf_status read_model(reader *r, wf_linear_model *model, wf_error *err)
{
    wf_span rest;
    WF_TRY(wf_input_line(r->in, &rest, err));
    for (int line = KERNEL_LINE; line <= THRESHOLD_LINE; line++) {
        WF_TRY(read_line(r, &r->settings[line], &rest, err));
        if (r->settings[KERNEL_LINE] != 0) return refuse(r, "the kernel is not linear", err);
        if (line >= COUNT_LINE && isnan(r->settings[line]))
            return refuse(r, "the line does not start with a number", err);
    }
    for (uint64_t i = 1; (double)i < r->settings[COUNT_LINE]; i++)
        WF_TRY(add_vector(r, err));
    return collect_weights(r, model, err);
}

wf_status wf_svmlight_read(wf_input *in, wf_linear_model *model, wf_error *err)
{
    reader r = {.in = in};
    const wf_status st = read_model(&r, model, err);
    wf_buffer_free(&r.line);
    wf_document_free(&r.vector);
    wf_keys_free(&r.indices);
    wf_buffer_free(&r.sums);
    return st;
}
