#include "table/csv_writer.h"

#include "core/error.h"
#include "io/number.h"

#include <cjson/cJSON.h>
#include <csv.h>
#include <math.h>
#include <string.h>

void wf_csv_open(wf_csv *csv, const char *path)
{
    *csv = (wf_csv){0};
    wf_output_open(path, &csv->output, &csv->failure);
}

/* NULL after a failure. Each cell is followed by a comma, which the row's end replaces. */
static char *start_cell(wf_csv *csv, size_t n_bytes)
{
    const bool has_room = csv->failure.status == WF_OK &&
                          wf_buffer_reserve(&csv->row, n_bytes + 1, &csv->failure) == WF_OK;
    return has_room ? csv->row.data + csv->row.size : NULL;
}

static void end_cell(wf_csv *csv, char *end)
{
    *end++ = ',';
    csv->row.size = (size_t)(end - csv->row.data);
}

void wf_csv_text(wf_csv *csv, wf_span text)
{
    const size_t room = 2 * text.size + 2;
    char *cell = start_cell(csv, room + 1);
    if (!cell) return;
    double number;
    const bool is_formula =
        text.size && strchr("=+-@", *text.data) && !wf_parse_double(text, &number);
    char *end = cell + is_formula + csv_write(cell + is_formula, room, text.data, text.size);
    if (is_formula) {
        cell[0] = '"';
        cell[1] = '\'';
    }
    end_cell(csv, end);
}

void wf_csv_word(wf_csv *csv, const char *word)
{
    char *cell = start_cell(csv, strlen(word));
    if (cell) end_cell(csv, stpcpy(cell, word));
}

void wf_csv_number(wf_csv *csv, double value)
{
    cJSON number = {.type = cJSON_Number};
    char text[64] = "";
    cJSON_SetNumberHelper(&number, value);
    if (isfinite(value)) cJSON_PrintPreallocated(&number, text, sizeof text, false);
    wf_csv_word(csv, text);
}

void wf_csv_end_row(wf_csv *csv)
{
    if (csv->failure.status != WF_OK) return;
    csv->row.data[csv->row.size - 1] = '\n';
    wf_output_write(csv->output, csv->row.data, csv->row.size, &csv->failure);
    csv->row.size = 0;
}

wf_status wf_csv_close(wf_csv *csv, wf_error *err)
{
    wf_status st = wf_pass_on(&csv->failure, err);
    if (st == WF_OK) st = wf_output_finish(csv->output, err);
    if (st == WF_OK) st = wf_output_publish(csv->output, err);
    wf_output_free(csv->output);
    wf_buffer_free(&csv->row);
    return st;
}
