/* The checks that hold for the rows of any vector file. */
#include "vectors/file.h"

#include "core/bounds.h"
#include "core/error.h"
#include "io/cut.h"
#include "io/number.h"
#include "vectors/key_escape.h"

#include <inttypes.h>
#include <math.h>

wf_status wf_sink_set_dim(wf_row_sink *sink, uint64_t dim, uint64_t line, wf_error *err)
{
    if (dim < 1 || dim > WF_MAX_DIM)
        return wf_fail_at(err, sink->file, line,
                          "the dimension is %" PRIu64 ", but its limits are 1 to %u", dim,
                          WF_MAX_DIM);
    sink->dim = (uint32_t)dim;
    return WF_OK;
}

wf_status wf_sink_next_row(wf_row_sink *sink, float **values, wf_error *err)
{
    WF_TRY(wf_buffer_reserve(&sink->values, sink->dim * sizeof **values, err));
    *values = WF_ITEMS(float, sink->values) + WF_N_ITEMS(float, sink->values);
    return WF_OK;
}

wf_status wf_sink_add(wf_row_sink *sink, wf_span key, uint64_t line, wf_error *err)
{
    if (key.size == 0) return wf_fail_at(err, sink->file, line, "no key");
    const float *values = WF_ITEMS(float, sink->values) + WF_N_ITEMS(float, sink->values);
    for (uint32_t i = 0; i < sink->dim; i++)
        if (!isfinite(values[i]))
            return wf_fail_at(err, sink->file, line, "value %u of %s is not a finite float", i + 1,
                              wf_quoted(key));

    uint64_t n_bad = 0;
    WF_TRY(wf_key_read(key, &sink->key, &n_bad, err));
    wf_bad_bytes_add(&sink->bad, n_bad, sink->file, line);

    const uint32_t n_before = sink->keys.count;
    uint32_t id;
    WF_TRY(wf_keys_add(&sink->keys, WF_SPAN(sink->key), &id, err));
    if (id == n_before)
        sink->values.size += sink->dim * sizeof *values;
    else if (!sink->first_repeat)
        sink->first_repeat = line;
    sink->n_rows++;
    return WF_OK;
}

wf_status wf_sink_check_count(const wf_row_sink *sink, uint64_t n_promised, wf_error *err)
{
    if (sink->n_rows < n_promised)
        return wf_fail(err, WF_ERR_FORMAT,
                       "%s:1: the header promises %" PRIu64
                       " rows, but the file ends after %" PRIu64,
                       sink->file, n_promised, sink->n_rows);
    if (sink->n_rows > n_promised)
        wf_say(sink->host, WF_WARNING,
               "%s:1: the header promises %" PRIu64 " rows, but there are %" PRIu64
               "; all are kept",
               sink->file, n_promised, sink->n_rows);
    return WF_OK;
}

bool wf_parse_vector_header(wf_span line, uint64_t *n_rows, uint64_t *dim)
{
    return wf_parse_count(wf_next_field(&line), n_rows) &&
           wf_parse_count(wf_next_field(&line), dim) && wf_next_field(&line).size == 0;
}
