/* Looking at the rows ahead, for the guesses. */
#include "table/state.h"

#include "core/bounds.h"
#include "core/error.h"
#include "io/cut.h"

#define LEAST_PREVIEW_LINES 4

/* Whole lines, and at least a few of them unless they are past the limit. */
static wf_status peek_lines(wf_input *in, wf_span *text, wf_error *err)
{
    for (size_t wanted = WF_PREVIEW_BYTES;; wanted *= 4) {
        WF_TRY(wf_input_peek(in, wanted, text, err));
        if (text->size < wanted) return WF_OK;
        wf_span rest = {text->data, wanted};
        for (int i = 0; i < LEAST_PREVIEW_LINES; i++)
            wf_cut(&rest, '\n');
        const char *last = memrchr(text->data, '\n', wanted);
        text->size = last ? (size_t)(last - text->data) : 0;
        if (rest.size || wanted >= WF_MAX_LINE_BYTES) return WF_OK;
    }
}

wf_status wf_table_preview(const wf_table *t, wf_row_fn *on_row, void *user, wf_error *err)
{
    wf_span text;
    wf_table copy = {.rules = t->rules};
    WF_TRY(peek_lines(t->in, &text, err));
    WF_TRY(wf_input_from_memory(text, wf_input_name(t->in), &copy.in, err));
    wf_input_skip_lines(copy.in, 0, wf_input_line_number(t->in));
    for (wf_table_row row; wf_table_next(&copy, &row, NULL) == WF_OK && row.n_cells;)
        if (!t->rules.comments || !row.cells->size || !strchr(t->rules.comments, *row.cells->data))
            on_row(user, &row);
    wf_input_free(copy.in);
    wf_table_release(&copy);
    return WF_OK;
}
