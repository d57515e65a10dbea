/* The row of totals that a spreadsheet may end with. */
#include "table/state.h"

#include "core/error.h"
#include "core/size.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#define MOST_PADDING (64 * WF_KIB) /* Of empty rows below it. */

static bool take_word(wf_span *text, const char *word)
{
    const size_t size = strlen(word);
    if (text->size < size || (*text->data | ' ') != *word ||
        strncasecmp(text->data, word, size) != 0)
        return false;
    *text = (wf_span){text->data + size, text->size - size};
    return true;
}

static bool take_total(wf_span *text)
{
    return take_word(text, "total") || take_word(text, "grand total");
}

bool wf_line_may_be_totals(wf_span line)
{
    while (line.size > 0 && (*line.data == ' ' || *line.data == '"'))
        line = (wf_span){line.data + 1, line.size - 1};
    return take_total(&line);
}

wf_status wf_table_is_at_end(wf_table *t, bool *is_at_end, wf_error *err)
{
    wf_span rest;
    WF_TRY(wf_input_peek(t->in, MOST_PADDING, &rest, err));
    *is_at_end = rest.size < MOST_PADDING;
    for (size_t i = 0; *is_at_end && i < rest.size; i++)
        *is_at_end = rest.data[i] == t->separator || strchr(" \t\n\"", rest.data[i]);
    return WF_OK;
}

bool wf_table_holds_totals(const wf_table *t)
{
    const wf_span *cells = WF_ITEMS(wf_span, t->cells);
    for (size_t i = 1; i < WF_N_ITEMS(wf_span, t->cells); i++)
        if (cells[i].size && !wf_cell_marks(cells[i])) return false;
    wf_span name = cells[0];
    if (!take_total(&name)) return false;
    take_word(&name, "s");
    take_word(&name, ":");
    return name.size == 0;
}

void wf_table_skip_totals(wf_table *table)
{
    table->skips_totals = true;
}

uint64_t wf_table_totals_line(const wf_table *table)
{
    return table->totals_line;
}

void wf_warn_of_totals(const wf_host *host, const char *file, uint64_t line)
{
    if (line)
        wf_say(host, WF_WARNING, "%s:%" PRIu64 ": skipped the last row, which holds totals", file,
               line);
}
