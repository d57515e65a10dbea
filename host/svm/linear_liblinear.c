/* LIBLINEAR's model: lines of "key value", "w", and a line of weights for each feature from 1. */
#include "core/error.h"
#include "core/size.h"
#include "io/decimal.h"
#include "io/output.h"
#include "svm/linear_model.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const char *const solvers[] = {[WF_SVM_SQUARED_HINGE] = "L2R_L2LOSS_SVC_DUAL",
                                      [WF_SVM_HINGE] = "L2R_L1LOSS_SVC_DUAL",
                                      [WF_SVM_LOGISTIC] = "L2R_LR_DUAL"};

typedef struct header {
    double n_classes;
    double n_features;
    double bias; /* The value of one more feature; there is none if it is negative. */
    bool is_crammer_singer;
} header;

static bool is_int32(double value)
{
    return value == floor(value) && value >= INT32_MIN && value <= INT32_MAX;
}

static wf_status refuse(const wf_input *in, const char *fault, wf_error *err)
{
    return wf_fail_at(err, wf_input_name(in), wf_input_line_number(in), "%s", fault);
}

static wf_status read_classes(wf_input *in, wf_span line, wf_linear_model *model, wf_error *err)
{
    double class;
    for (wf_span field; (field = wf_next_field(&line)).size;) {
        if (!wf_parse_double(field, &class) || !is_int32(class))
            return refuse(in, "a label is not a whole number", err);
        WF_TRY(
            wf_buffer_append(&model->classes, &(int32_t){(int32_t) class}, sizeof(int32_t), err));
    }
    return WF_OK;
}

static wf_status read_header(wf_input *in, header *head, wf_linear_model *model, wf_error *err)
{
    *head = (header){NAN, NAN, NAN};
    for (wf_span line;;) {
        WF_TRY(wf_input_line(in, &line, err));
        if (!line.data) return refuse(in, "the file is cut off", err);
        const wf_span key = wf_next_field(&line);
        if (wf_span_is(key, "w")) break;
        if (wf_span_is(key, "label")) WF_TRY(read_classes(in, line, model, err));

        const wf_span value = wf_next_field(&line);
        double *number = wf_span_is(key, "nr_class")     ? &head->n_classes
                         : wf_span_is(key, "nr_feature") ? &head->n_features
                         : wf_span_is(key, "bias")       ? &head->bias
                                                         : NULL;
        if (number && !wf_parse_double(value, number)) *number = NAN;
        head->is_crammer_singer |= wf_span_is(value, "MCSVM_CS");
        if (wf_span_is(value, solvers[WF_SVM_HINGE])) model->loss = WF_SVM_HINGE;
        if (wf_starts_with(value, "L2R_LR") || wf_span_is(value, "L1R_LR"))
            model->loss = WF_SVM_LOGISTIC;
    }
    const size_t n_classes = WF_N_ITEMS(int32_t, model->classes);
    if (n_classes == 0)
        return refuse(in, "the model has no labels, so it is not a classifier", err);
    if (head->n_classes != (double)n_classes || !isfinite(head->bias) ||
        !is_int32(head->n_features) || head->n_features < 0)
        return refuse(in, "nr_class, nr_feature or bias above is missing or wrong", err);
    return WF_OK;
}

/* NaN if the next field is no number. A usual one is read in one pass, with the space after it. */
static double take_weight(wf_span *line)
{
    double weight;
    const char *end = line->data + line->size,
               *after = wf_take_decimal(line->data, end, '.', &weight);
    if (!after || after == end || *after != ' ')
        return wf_parse_double(wf_next_field(line), &weight) ? weight : NAN;
    *line = (wf_span){after + 1, (size_t)(end - after - 1)};
    return weight;
}

/* Reads n_fields weights, and appends the first n_kept of them, scaled. */
static wf_status read_weights(wf_input *in, size_t n_fields, size_t n_kept, double scale,
                              wf_buffer *weights, wf_error *err)
{
    wf_span line, rest;
    WF_TRY(wf_input_peek(in, 32 * n_fields + 64, &rest, err));
    const bool ends_in_field = rest.size == 0 || !strchr(" \t\n", rest.data[rest.size - 1]);
    const size_t n_left = rest.size < 32 * n_fields + 64 ? rest.size : SIZE_MAX;
    WF_TRY(wf_input_line(in, &line, err));
    if (ends_in_field && line.size == n_left) return refuse(in, "the file is cut off", err);
    WF_TRY(wf_buffer_reserve(weights, n_fields * sizeof(float), err));

    float *row = WF_ITEMS(float, *weights) + WF_N_ITEMS(float, *weights);
    for (size_t i = 0; i < n_fields; i++) {
        row[i] = line.size ? (float)(scale * take_weight(&line)) : NAN;
        if (!isfinite(row[i])) return refuse(in, "a weight is missing, or not finite", err);
    }
    weights->size += n_kept * sizeof(float);
    return wf_next_field(&line).size ? refuse(in, "there are too many weights", err) : WF_OK;
}

wf_status wf_liblinear_read(wf_input *in, wf_linear_model *model, wf_error *err)
{
    header head;
    WF_TRY(read_header(in, &head, model, err));
    const size_t width = wf_linear_width(model);
    const size_t n_fields = head.is_crammer_singer ? (size_t)head.n_classes : width;
    for (uint32_t index = 1; index <= head.n_features; index++) {
        WF_TRY(wf_buffer_append(&model->indices, &index, sizeof index, err));
        WF_TRY(read_weights(in, n_fields, width, 1, &model->weights, err));
    }
    if (head.bias >= 0) WF_TRY(read_weights(in, n_fields, width, head.bias, &model->weights, err));
    for (size_t i = 0; head.bias < 0 && i < width; i++)
        WF_TRY(wf_buffer_append(&model->weights, &(float){0}, sizeof(float), err));

    for (wf_span line;;) {
        WF_TRY(wf_input_line(in, &line, err));
        if (!line.data) return WF_OK;
        if (wf_next_field(&line).size) return refuse(in, "there are too many weights", err);
    }
}

static wf_status write_header(wf_output *out, const wf_linear_model *model, uint32_t n_features,
                              wf_error *err)
{
    const size_t n_classes = WF_N_ITEMS(int32_t, model->classes);
    char text[96];
    int n = sprintf(text, WF_LIBLINEAR_START " %s\nnr_class %zu\nlabel", solvers[model->loss],
                    n_classes);
    WF_TRY(wf_output_write(out, text, (size_t)n, err));
    for (size_t i = 0; i < n_classes; i++) {
        n = sprintf(text, " %" PRId32, WF_ITEMS(int32_t, model->classes)[i]);
        WF_TRY(wf_output_write(out, text, (size_t)n, err));
    }
    n = sprintf(text, "\nnr_feature %" PRIu32 "\nbias 1\nw\n", n_features);
    return wf_output_write(out, text, (size_t)n, err);
}

/* weights is NULL for a line of zeros. */
static wf_status write_weights(wf_output *out, const float *weights, size_t width, wf_error *err)
{
    for (size_t i = 0; i < width; i++) {
        char text[WF_FLOAT_TEXT_BYTES + 2], *end = wf_format_float(text, weights ? weights[i] : 0);
        *end++ = ' ';
        if (i + 1 == width) *end++ = '\n';
        WF_TRY(wf_output_write(out, text, (size_t)(end - text), err));
    }
    return WF_OK;
}

static wf_status write_model(wf_output *out, const wf_linear_model *model, uint32_t n_features,
                             wf_error *err)
{
    const size_t width = wf_linear_width(model);
    const uint32_t *indices = WF_ITEMS(uint32_t, model->indices);
    const float *weights = WF_ITEMS(float, model->weights);
    WF_TRY(write_header(out, model, n_features, err));
    size_t row = 0;
    for (uint32_t index = 1; index <= n_features; index++)
        WF_TRY(
            write_weights(out, indices[row] == index ? weights + row++ * width : NULL, width, err));
    WF_TRY(write_weights(out, weights + row * width, width, err));
    WF_TRY(wf_output_finish(out, err));
    return wf_output_publish(out, err);
}

wf_status wf_liblinear_write(const wf_linear_model *model, const char *path, wf_error *err)
{
    const size_t n_rows = WF_N_ITEMS(uint32_t, model->indices);
    const uint32_t n_features = n_rows ? WF_ITEMS(uint32_t, model->indices)[n_rows - 1] : 0;
    if (n_features >= INT32_MAX)
        return wf_fail(err, WF_ERR_FORMAT, "%s: feature %" PRIu32 " is past LIBLINEAR's limit",
                       path, n_features);
    WF_TRY(wf_output_check(path, 2 * wf_linear_width(model) * n_features, NULL, 0, err));
    wf_output *out;
    WF_TRY(wf_output_open(path, &out, err));
    const wf_status st = write_model(out, model, n_features, err);
    wf_output_free(out);
    return st;
}
