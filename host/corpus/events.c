/* A row is read as a document whose id is the group, whose labels are items, and whose text is the
 * order. So a cell may hold a list of items, and JSON Lines serve as well as tables. */
#include "corpus/events.h"

#include "backend/token.h"
#include "core/bounds.h"
#include "core/error.h"
#include "corpus/texts.h"
#include "io/number.h"
#include "table/table.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

typedef struct event {
    uint32_t group, item;
    double order;
    uint64_t number; /* In the log, which settles a tie. */
} event;

typedef struct reader {
    const wf_corpus_options *opts;
    wf_corpus *corpus;
    wf_keys groups;
    uint32_t n_rows;
    wf_buffer events;
    uint64_t n_skipped;
    wf_error first_skipped;
} reader;

/* ISO 8601 to any precision, as in 2024-05-31, 2024-05-31 17:05 or 2024-05-31T17:05:09.25+02:00. */
static bool parse_time(const char *text, double *seconds)
{
    struct tm parts = {0};
    const char *rest = strspn(text, "0123456789") == 4 ? strptime(text, "%Y-%m-%d", &parts) : NULL;
    double within_minute = 0;
    if (rest && (*rest == ' ' || *rest == 'T')) rest = strptime(rest + 1, "%H:%M", &parts);
    if (rest && *rest == ':') {
        const wf_span digits = {rest + 1, strspn(rest + 1, "0123456789.")};
        rest = wf_parse_double(digits, &within_minute) ? digits.data + digits.size : NULL;
    }
    if (rest && *rest && strcmp(rest, " UTC") != 0) {
        rest = strptime(rest, " %z", &parts);
        if (!rest || *rest) return false;
    }
    const long offset = parts.tm_gmtoff;
    *seconds = (double)(timegm(&parts) - offset) + within_minute;
    return rest != NULL;
}

static wf_status parse_order(wf_texts *texts, double *order, wf_error *err)
{
    wf_buffer *text = &texts->document.text;
    const wf_span cell = WF_SPAN(*text);
    if (wf_parse_double(cell, order) && isfinite(*order)) return WF_OK;
    WF_TRY(wf_buffer_append(text, "", 1, err));
    if (parse_time(text->data, order)) return WF_OK;
    return wf_fail_at(err, wf_input_name(texts->file.in), texts->line,
                      "the order %s is not a number, or a time such as 2024-05-31 17:05; without "
                      "the option order, events stay as they are listed",
                      wf_quoted(wf_span_of(text->data)));
}

static wf_status add_row(void *user, wf_texts *texts, wf_error *err)
{
    reader *r = user;
    const wf_document *doc = &texts->document;
    const char *file = wf_input_name(texts->file.in);
    if (doc->n_labels == 0 || (r->opts->group_column && wf_cell_is_missing(WF_SPAN(doc->id))) ||
        (r->opts->order_column && wf_cell_is_missing(WF_SPAN(doc->text)))) {
        if (r->n_skipped++ == 0)
            wf_error_set(&r->first_skipped, WF_OK, "%s:%" PRIu64, file, texts->line);
        return WF_OK;
    }
    event e = {.group = r->n_rows++};
    if (r->opts->group_column) WF_TRY(wf_keys_add(&r->groups, WF_SPAN(doc->id), &e.group, err));
    if (r->opts->order_column) WF_TRY(parse_order(texts, &e.order, err));
    for (size_t at = 0, size; at < doc->labels.size; at += size + 1) {
        const wf_span item = {doc->labels.data + at, size = strlen(doc->labels.data + at)};
        if (size > WF_MAX_TOKEN_BYTES)
            return wf_fail_at(err, file, texts->line, "the item is past the limit of 1 MiB");
        e.number = WF_N_ITEMS(event, r->events);
        WF_TRY(wf_keys_add(&r->corpus->words, item, &e.item, err));
        WF_TRY(wf_buffer_append(&r->events, &e, sizeof e, err));
    }
    return WF_OK;
}

static int by_place(const void *left, const void *right)
{
    const event *a = left, *b = right;
    if (a->group != b->group) return a->group < b->group ? -1 : 1;
    if (a->order != b->order) return a->order < b->order ? -1 : 1;
    return a->number < b->number ? -1 : 1;
}

static wf_status store_events(reader *r, const wf_host *host, wf_error *err)
{
    event *events = WF_ITEMS(event, r->events);
    const size_t n = WF_N_ITEMS(event, r->events);
    wf_corpus *corpus = r->corpus;
    if (n == 0) return WF_OK;
    if (!(corpus->counts = calloc(corpus->words.count, sizeof *corpus->counts)))
        return wf_fail_memory(err);
    qsort(events, n, sizeof *events, by_place);

    uint32_t *tokens = WF_ITEMS(uint32_t, r->events); /* Each lies behind its own event. */
    for (size_t i = 0, last = SIZE_MAX; i < n; i++) {
        const event e = events[i];
        corpus->counts[e.item]++;
        const uint32_t token = e.item | (e.group != last ? WF_TOKEN_STARTS_LINE : 0);
        memcpy(tokens + i, &token, sizeof token);
        last = e.group;
    }
    return wf_store_append(&corpus->tokens, host, tokens, n * sizeof *tokens, err);
}

wf_status wf_read_events(const wf_host *host, const char *const *paths, size_t n_paths,
                         const wf_corpus_options *opts, wf_corpus *corpus, wf_error *err)
{
    reader r = {opts, corpus};
    const wf_columns columns = {opts->order_column ? opts->order_column : opts->item_column,
                                opts->item_column, opts->group_column, "", .are_events = true};
    wf_status st = wf_visit_texts(host, paths, n_paths, columns, true, add_row, &r, err);
    if (st == WF_OK && r.n_skipped)
        wf_say(host, WF_WARNING,
               "%s: skipped %" PRIu64 " rows that lack a group, an item or an order",
               r.first_skipped.message, r.n_skipped);
    wf_keys_free(&r.groups);
    if (st == WF_OK) st = store_events(&r, host, err);
    wf_buffer_free(&r.events);
    return st;
}
