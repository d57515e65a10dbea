#include "graph/triple_arrays.h"

#include "core/error.h"

static bool is_name(wf_span text)
{
    return text.size > 0 && wf_utf8_is_valid(text);
}

wf_status wf_read_triple_arrays(const char *const *subjects, const char *const *predicates,
                                const char *const *objects, size_t n, wf_triple_sink *sink,
                                wf_error *err)
{
    const double *weights = sink->opts->weights;
    for (size_t i = 0; i < n; i++) {
        const bool has_weight = weights && (!sink->opts->unweighted || weights[i] == 0);
        const wf_triple triple = {wf_span_of(subjects[i]),
                                  wf_span_of(predicates ? predicates[i] : NULL),
                                  wf_span_of(objects[i]),
                                  .line = i + 1,
                                  has_weight,
                                  weights ? weights[i] : 1};
        if (!is_name(triple.subject) || !is_name(triple.object) ||
            (predicates && !is_name(triple.predicate)))
            return wf_fail(err, WF_ERR_FORMAT,
                           WF_TRIPLE_ARRAYS ":%zu: a name is empty, or not UTF-8", i + 1);
        WF_TRY(wf_give_triple(sink, &triple, err));
    }
    return sink->commit(sink->user, 1, 1, err);
}
