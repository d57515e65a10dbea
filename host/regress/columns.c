#include "regress/columns.h"

#include "backend/device.h"
#include "io/unicode.h"

#include <inttypes.h>
#include <math.h>

wf_status wf_regress_columns_open(wf_regress_columns *columns, const wf_host *host,
                                  const char *path, const char *hint, const wf_predictors *x,
                                  bool keeps_missing, wf_error *err)
{
    wf_table_rules rules = {host->dialect, hint, .has_numbers = !keeps_missing,
                            .skips_totals = !keeps_missing};
    for (uint32_t i = 0; i < x->count; i++)
        rules.has_numbers |= x->categories[i].count == 0;
    *columns = (wf_regress_columns){.x = x, .numbers.keeps_missing = keeps_missing};
    if (host->dialect.format > WF_FORMAT_TABLE)
        return wf_fail(err, WF_ERR_ARGUMENT, "a regression reads only the format table");
    WF_TRY(wf_input_open(path, &columns->in, err));
    WF_TRY(wf_input_as_text(columns->in, err));
    return wf_table_open(columns->in, &rules, &columns->table, err);
}

void wf_regress_columns_close(wf_regress_columns *columns)
{
    wf_table_free(columns->table);
    wf_input_free(columns->in);
    WF_FREE_BUFFERS(&columns->chosen, &columns->numbers.rows, &columns->ids);
}

wf_status wf_regress_columns_add(wf_regress_columns *columns, const char *name, wf_error *err)
{
    size_t column;
    WF_TRY(wf_table_find(columns->table, name, &column, err));
    return wf_buffer_append(&columns->chosen, &column, sizeof column, err);
}

wf_status wf_regress_columns_match(wf_regress_columns *columns, const char *list, wf_error *err)
{
    const wf_predictors *x = columns->x;
    if (list) WF_TRY(wf_table_find_list(columns->table, list, &columns->chosen, err));
    for (uint32_t i = 0; i < x->count; i++) {
        if (!list) WF_TRY(wf_regress_columns_add(columns, wf_predictor_name(x, i), err));
        columns->is_text[i] = x->categories[i].count > 0;
    }
    return wf_check_x_count(x, WF_N_ITEMS(size_t, columns->chosen), err);
}

/* It will be printed on one line, before a tab. */
static wf_status add_id(wf_buffer *ids, wf_span cell, wf_error *err)
{
    const size_t start = ids->size;
    WF_TRY(wf_utf8_repair(cell, ids, &(uint64_t){0}, err));
    for (size_t i = start; i < ids->size; i++)
        if ((unsigned char)ids->data[i] < ' ') ids->data[i] = ' ';
    return wf_buffer_append(ids, "", 1, err);
}

static wf_status code_of(void *user, size_t place, wf_span cell, uint64_t line, double *code,
                         wf_error *err)
{
    wf_regress_columns *columns = user;
    if (place == columns->x->count) return add_id(&columns->ids, cell, err);
    if (cell.size == 0) cell = wf_span_of(WF_BLANK_CATEGORY);
    uint32_t id = wf_keys_find(&columns->x->categories[place], cell);
    *code = id == WF_NO_KEY ? NAN : (double)id;
    if (id != WF_NO_KEY) return WF_OK;

    const char *file = wf_input_name(columns->in);
    const wf_span name = wf_span_of(wf_predictor_name(columns->x, (uint32_t)place));
    if (!wf_utf8_is_valid(cell) || memchr(cell.data, '\0', cell.size))
        return wf_fail_at(err, file, line, "%s is not UTF-8; convert with iconv", wf_quoted(cell));
    if (!columns->growing) {
        if (columns->first_unknown.status == WF_OK)
            (void)wf_fail_at(&columns->first_unknown, file, line,
                             "the model lacks the category %s of %s", wf_quoted(cell),
                             wf_quoted(name));
        return WF_OK;
    }
    WF_TRY(wf_keys_add(&columns->growing[place], cell, &id, err));
    *code = id;
    if (id < WF_REGRESS_MAX_TERMS) return WF_OK;
    return wf_fail_at(err, file, line, "the column %s has over %u categories", wf_quoted(name),
                      WF_REGRESS_MAX_TERMS);
}

wf_status wf_regress_columns_read(wf_regress_columns *columns, const wf_host *host, wf_error *err)
{
    wf_table_numbers *numbers = &columns->numbers;
    if (memchr(columns->is_text, true, sizeof columns->is_text))
        numbers->is_text = columns->is_text;
    numbers->code_of = code_of;
    numbers->user = columns;
    wf_range_push("read table");
    const wf_status st =
        wf_table_read_numbers(columns->table, host, &columns->chosen, numbers, err);
    wf_range_pop();
    wf_warn_of_totals(host, wf_input_name(columns->in), wf_table_totals_line(columns->table));
    if (st == WF_OK && columns->first_unknown.status != WF_OK)
        wf_say(host, WF_WARNING, "%s; such a value counts as missing",
               columns->first_unknown.message);
    if (st == WF_OK && numbers->n_missing)
        wf_say(host, WF_WARNING,
               "%s: %s %" PRIu64 " row%s with a missing value, the first on line %" PRIu64,
               wf_input_name(columns->in), numbers->keeps_missing ? "no prediction for" : "skipped",
               numbers->n_missing, numbers->n_missing == 1 ? "" : "s", numbers->first_missing);
    return st;
}
