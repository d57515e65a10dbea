/* The row of totals that a spreadsheet may end with. */
#include "table/state.h"

#include "core/error.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#define MIN_SUMMED_ROWS 4 /* With fewer, it could be chance. */
#define MAX_SPREADSHEET_ROWS (1u << 20)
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

bool wf_ends_with_sums(const double *rows, size_t n_rows, size_t n_columns, const bool *is_text)
{
    if (n_rows <= MIN_SUMMED_ROWS || n_rows > MAX_SPREADSHEET_ROWS) return false;
    for (size_t column = 0; column < n_columns; column++) {
        if (is_text && is_text[column]) continue;
        double sum = 0;
        for (size_t row = 0; row + 1 < n_rows; row++)
            sum += rows[row * n_columns + column];
        /* The cells may have been rounded after they were added. */
        if (sum == 0 || fabs(rows[(n_rows - 1) * n_columns + column] / sum - 1) > 1e-3)
            return false;
    }
    return true;
}

uint64_t wf_table_totals_line(const wf_table *table)
{
    return table->totals_line;
}

void wf_warn_of_totals(const wf_host *host, const char *file, uint64_t line)
{
    if (line) wf_warn_at(host, file, line, "skipped the last row, which holds totals");
}
