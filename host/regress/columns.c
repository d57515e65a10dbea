#include "regress/columns.h"

#include "backend/regress.h"

enum { ROWS_PER_REPORT = 1 << 16 };

wf_status wf_columns_open(wf_columns *columns, const char *path, const char *hint, wf_error *err)
{
    *columns = (wf_columns){0};
    WF_TRY(wf_input_open(path, &columns->in, err));
    WF_TRY(wf_input_as_text(columns->in, err));
    WF_TRY(wf_table_open(columns->in, 0, &columns->table, err));
    return wf_table_read_header(columns->table, hint, err);
}

void wf_columns_close(wf_columns *columns)
{
    wf_table_free(columns->table);
    wf_input_free(columns->in);
    wf_buffer_free(&columns->chosen);
}

wf_status wf_columns_read(wf_columns *columns, const wf_host *host, wf_values_fn *take, void *user,
                          wf_error *err)
{
    const size_t *chosen = WF_ITEMS(size_t, columns->chosen);
    const double began = wf_now();
    double values[WF_REGRESS_MAX_TERMS];
    wf_progress progress = {.stage = "read", .unit = "rows"};
    for (wf_table_row row;;) {
        WF_TRY(wf_table_next(columns->table, &row, err));
        if (row.n_cells == 0) break;
        for (size_t i = 0; i < WF_N_ITEMS(size_t, columns->chosen); i++)
            WF_TRY(wf_table_number(columns->table, &row, chosen[i], &values[i], err));
        WF_TRY(take(user, values, row.line, err));
        if (++progress.done % ROWS_PER_REPORT == 0)
            WF_TRY(wf_tell_progress(host, progress, began, err));
    }
    progress.total = progress.done;
    return wf_tell_progress(host, progress, began, err);
}
