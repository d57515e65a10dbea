#include "graph/triple_lines.h"

#include "core/bounds.h"
#include "core/error.h"

#ifndef WF_PART_BYTES
#define WF_PART_BYTES (256 * WF_KIB)
#endif
#define PARTS_PER_THREAD 16
#define MEMORY_PER_PART (16 * WF_MIB)      /* Of the limit; short new names fill about 3 MiB. */
#define MAX_USUAL_BYTES WF_MAX_TOKEN_BYTES /* So that no usual line can break a limit. */

static wf_span look_ahead(wf_line_reader *r, size_t n_bytes)
{
    wf_span text = {0};
    if (r->read_failure.status != WF_OK ||
        wf_input_peek(r->in, n_bytes, &text, &r->read_failure) != WF_OK)
        wf_input_peek(r->in, 0, &text, NULL);
    return text;
}

static size_t cut_parts(wf_span text, wf_lines *parts, size_t most)
{
    size_t n = 0;
    for (; n < most && text.size; n++) {
        const char *last = memrchr(text.data, '\n', WF_MIN(text.size, WF_PART_BYTES));
        if (!last) last = memchr(text.data, '\n', WF_MIN(text.size, MAX_USUAL_BYTES));
        if (!last) break;
        const size_t size = (size_t)(last + 1 - text.data);
        parts[n] = (wf_lines){.part = n, .text = {text.data, size}};
        text = (wf_span){last + 1, text.size - size};
    }
    return n;
}

static wf_status read_parts(wf_line_reader *r, size_t most, bool *has_stopped, wf_error *err)
{
    wf_lines parts[WF_MAX_PARTS];
    wf_status results[WF_MAX_PARTS];
    size_t n = cut_parts(look_ahead(r, most * WF_PART_BYTES), parts, most);
    if (n == 0) n = cut_parts(look_ahead(r, MAX_USUAL_BYTES), parts, most);
    *has_stopped = n == 0;
    if (n == 0) return wf_pass_on(&r->read_failure, err);
    const char *unread = parts[0].text.data;

#pragma omp parallel for schedule(dynamic) num_threads(r->sink->host->n_threads) if (n > 1)
    for (size_t i = 0; i < n; i++) {
        wf_lines own = parts[i]; /* Neighbours share a cache line. */
        results[i] = r->parse(r->user, &own);
        parts[i] = own;
    }

    size_t n_kept = 0;
    for (; n_kept < n && !*has_stopped; n_kept++) {
        const wf_lines *part = &parts[n_kept];
        if (results[n_kept] == WF_ERR_MEMORY) return wf_fail_memory(err);
        if (r->keep) r->keep(r->user, n_kept);
        wf_input_skip_lines(r->in, (size_t)(part->text.data - unread), part->n_taken);
        unread = part->text.data;
        *has_stopped = results[n_kept] != WF_OK;
    }
    return r->sink->commit(r->sink->user, n_kept, n, err);
}

/* What threads make of the text after an unusual line is lost, so they start with little. */
wf_status wf_read_usual_lines(wf_line_reader *reader, wf_error *err)
{
    const wf_host *host = reader->sink->host;
    const size_t useful = host->n_threads > 1 ? PARTS_PER_THREAD * (size_t)host->n_threads : 1;
    const size_t affordable = WF_MIN(host->memory_bytes / MEMORY_PER_PART + 1, WF_MAX_PARTS);
    const size_t most = WF_MIN(useful, affordable);
    bool has_stopped = false;
    for (size_t n = 1; !has_stopped; n = WF_MIN(2 * n, most))
        WF_TRY(read_parts(reader, n, &has_stopped, err));
    return WF_OK;
}
