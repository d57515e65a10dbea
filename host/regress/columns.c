#include "regress/columns.h"

#include "backend/device.h"

#include <inttypes.h>

wf_status wf_regress_columns_open(wf_regress_columns *columns, const wf_host *host,
                                  const char *path, const char *hint, bool keeps_missing,
                                  wf_error *err)
{
    const wf_table_rules rules = {host->dialect, hint, .has_numbers = true,
                                  .skips_totals = !keeps_missing};
    *columns = (wf_regress_columns){.numbers.keeps_missing = keeps_missing};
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
    WF_FREE_BUFFERS(&columns->chosen, &columns->numbers.rows);
}

wf_status wf_regress_columns_read(wf_regress_columns *columns, const wf_host *host, wf_error *err)
{
    wf_table_numbers *numbers = &columns->numbers;
    wf_range_push("read table");
    const wf_status st =
        wf_table_read_numbers(columns->table, host, &columns->chosen, numbers, err);
    wf_range_pop();
    wf_warn_of_totals(host, wf_input_name(columns->in), wf_table_totals_line(columns->table));
    if (st == WF_OK && numbers->n_missing)
        wf_say(host, WF_WARNING,
               "%s: %s %" PRIu64 " row%s with a missing value, the first on line %" PRIu64,
               wf_input_name(columns->in), numbers->keeps_missing ? "no prediction for" : "skipped",
               numbers->n_missing, numbers->n_missing == 1 ? "" : "s", numbers->first_missing);
    return st;
}
