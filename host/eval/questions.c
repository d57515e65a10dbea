#include "eval/questions.h"

#include "core/error.h"
#include "core/size.h"
#include "io/cut.h"

#include <inttypes.h>
#include <stdlib.h>

static wf_status fold(wf_questions *q, wf_span word, wf_span *folded, wf_error *err)
{
    q->scratch.size = 0;
    WF_TRY(wf_utf8_fold(word, &q->scratch, err));
    *folded = WF_SPAN(q->scratch);
    return WF_OK;
}

wf_status wf_questions_open(wf_questions *q, const wf_host *host, const char *path, size_t n_cells,
                            const wf_vectors *vectors, uint32_t n_rows, wf_error *err)
{
    const wf_keys *keys = &vectors->rows.keys;
    *q = (wf_questions){.n_rows = n_rows ? WF_MIN(n_rows, keys->count) : keys->count};
    WF_TRY(wf_input_open(path, &q->in, err));
    WF_TRY(wf_input_as_text(q->in, err));
    const wf_table_rules rules = {host->dialect,       .separators = WF_NAME_SEPARATORS,
                                  .comments = "#:",    .least_width = n_cells,
                                  .has_names = true,   .is_ragged = true,
                                  .allows_doubt = true};
    WF_TRY(wf_table_open(q->in, &rules, &q->table, err));
    wf_report_dialect(host, wf_input_name(q->in), wf_table_dialect(q->table));
    q->standard = malloc(q->n_rows * sizeof *q->standard);
    if (!q->standard) return wf_fail_memory(err);

    for (uint32_t row = 0, id; row < q->n_rows; row++) {
        wf_span folded;
        WF_TRY(fold(q, wf_keys_get(keys, row), &folded, err));
        WF_TRY(wf_keys_add(&q->folded, folded, &id, err));
        if (id == WF_N_ITEMS(uint32_t, q->first_rows))
            WF_TRY(wf_buffer_append(&q->first_rows, &row, sizeof row, err));
        q->standard[row] = WF_ITEMS(uint32_t, q->first_rows)[id];
    }
    return WF_OK;
}

void wf_questions_close(wf_questions *q)
{
    wf_table_free(q->table);
    wf_input_free(q->in);
    wf_keys_free(&q->folded);
    WF_FREE_BUFFERS(&q->first_rows, &q->scratch);
    free(q->standard);
}

wf_status wf_questions_next(wf_questions *q, wf_error *err)
{
    wf_table_row *row = &q->row;
    do
        WF_TRY(wf_table_next(q->table, row, err));
    while (row->n_cells && row->cells->size && *row->cells->data == '#');
    if (row->n_filled > 1 && wf_table_has_row_names(q->table))
        *row = (wf_table_row){row->cells + 1, row->n_cells - 1, row->n_filled - 1, row->line};
    return WF_OK;
}

wf_status wf_questions_find(wf_questions *q, size_t n, uint32_t *rows, bool *are_known,
                            wf_error *err)
{
    *are_known = true;
    for (size_t i = 0; i < n; i++) {
        wf_span word = wf_unquote(q->row.cells[i]);
        if (!wf_utf8_is_valid(word))
            return wf_fail_at(err, wf_input_name(q->in), wf_input_line_number(q->in),
                              "%s is not UTF-8; convert with iconv", wf_quoted(word));
        WF_TRY(fold(q, word, &word, err));
        const uint32_t id = wf_keys_find(&q->folded, word);
        rows[i] = id == WF_NO_KEY ? WF_NO_ROW : WF_ITEMS(uint32_t, q->first_rows)[id];
        *are_known &= id != WF_NO_KEY;
    }
    return WF_OK;
}

void wf_questions_explain_too_few(const wf_questions *q, const wf_score *score, wf_error *err)
{
    if (score->n_items == 0)
        wf_error_set(err, WF_ERR_FORMAT, "%s: empty: no questions", wf_input_name(q->in));
    else
        wf_error_set(err, WF_ERR_FORMAT,
                     "%s: too few to score: %" PRIu64 " of its %" PRIu64
                     " questions have all their words among the first %u vectors",
                     wf_input_name(q->in), score->n_known, score->n_items, q->n_rows);
}
