/* The row of totals that a spreadsheet may end with. */
#include "table/state.h"

#include "core/error.h"

#include <string.h>
#include <strings.h>

#define WORDS "total totals total: totals: sum sums sum: subtotal mean average"

static wf_span without_grand(wf_span text)
{
    const bool has_it = text.size > 6 && strncasecmp(text.data, "grand ", 6) == 0;
    return has_it ? wf_span_after(text, 6) : text;
}

bool wf_line_may_be_totals(wf_span line)
{
    while (line.size > 0 && *line.data != '\n' && strchr(" \t\",;|", *line.data))
        line = wf_span_after(line, 1);
    return line.size > 3 && strchr("tsmag", *line.data | ' ') &&
           wf_cell_is_one_of((wf_span){line.data, 3}, "tot sum sub mea ave gra");
}

bool wf_are_totals(const wf_span *cells, size_t n_cells)
{
    size_t first = 0;
    while (first < n_cells && cells[first].size == 0)
        first++;
    for (size_t i = first + 1; i < n_cells; i++)
        if (cells[i].size && !wf_cell_is_number(cells[i])) return false;
    return first + 1 < n_cells && wf_cell_is_one_of(without_grand(cells[first]), WORDS);
}

uint64_t wf_table_totals_line(const wf_table *table)
{
    return table->totals_line;
}

void wf_warn_of_totals(const wf_host *host, const char *file, uint64_t line)
{
    if (line) wf_warn_at(host, file, line, "skipped the last row, which holds totals");
}
