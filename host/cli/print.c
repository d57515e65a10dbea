#include "cli/print.h"

#include "cli/cli.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *cli_must_have(void *memory)
{
    if (memory) return memory;
    fputs("warpfit: out of memory\n", stderr);
    exit(CLI_FAILED);
}

void cli_print_json(cJSON *object)
{
    char *text = cli_must_have(cJSON_PrintUnformatted(object));
    puts(text);
    cJSON_free(text);
    cJSON_Delete(object);
}

bool cli_print_json_part(const char *before, cJSON *object, size_t n_skipped)
{
    char *text = cJSON_PrintUnformatted(object);
    const bool is_printed = text && printf("%s%s", before, text + n_skipped) > 0;
    cJSON_free(text);
    cJSON_Delete(object);
    return is_printed;
}

cli_key cli_key_of(const wf_vectors *vectors, uint32_t row)
{
    cli_key key;
    key.text = wf_vectors_key(vectors, row, &key.length);
    return key;
}

void cli_json_add_key(cJSON *object, const char *name, cli_key key)
{
    size_t size;
    char *joined;
    FILE *text = cli_must_have(open_memstream(&joined, &size));

    /* cJSON's strings end at NUL, so it quotes the pieces between them. */
    for (const char *piece = key.text; piece <= key.text + key.length; piece += strlen(piece) + 1) {
        cJSON *string = cJSON_CreateStringReference(piece);
        char *quoted = cli_must_have(cJSON_PrintUnformatted(string));
        fprintf(text, "%s%.*s", piece == key.text ? "\"" : "\\u0000", (int)strlen(quoted) - 2,
                quoted + 1);
        cJSON_free(quoted);
        cJSON_Delete(string);
    }
    fputc('"', text);
    fclose(text);
    cli_must_have(cJSON_AddRawToObject(object, name, joined));
    free(joined);
}

void cli_json_add_hits(cJSON *object, const char *name, const wf_vectors *vectors,
                       const wf_hit *hits, uint32_t k)
{
    cJSON *array = cli_must_have(cJSON_AddArrayToObject(object, name));
    for (uint32_t i = 0; i < k && hits[i].row != WF_NO_ROW; i++) {
        cJSON *hit = cli_must_have(cJSON_CreateObject());
        cli_json_add_key(hit, "word", cli_key_of(vectors, hits[i].row));
        cJSON_AddNumberToObject(hit, "cosine", round(hits[i].cosine * 1e6) / 1e6);
        cJSON_AddItemToArray(array, hit);
    }
}

/* Then a tab. One inside a key, or a line end, would shift the columns, so it becomes a space. */
static void print_key(cli_key key)
{
    for (const char *at = key.text; at < key.text + key.length; at++)
        putchar(*at == '\t' || *at == '\n' || *at == '\r' ? ' ' : *at);
    putchar('\t');
}

void cli_print_hits(const wf_vectors *vectors, cli_key query, const wf_hit *hits, uint32_t k)
{
    for (uint32_t i = 0; i < k && hits[i].row != WF_NO_ROW; i++) {
        if (query.text) print_key(query);
        print_key(cli_key_of(vectors, hits[i].row));
        printf("%.4f\n", hits[i].cosine);
    }
}

void cli_json_add_figures(cJSON *object, const wf_figure *figures, size_t n)
{
    for (size_t i = 0; i < n; i++)
        cJSON_AddNumberToObject(object, figures[i].name, figures[i].value);
}

void cli_json_add_measures(cJSON *object, const double measures[WF_N_MEASURES])
{
    cJSON *known = cJSON_AddObjectToObject(object, "measures");
    for (uint32_t m = 0; m < WF_N_MEASURES; m++)
        if (!isnan(measures[m])) cJSON_AddNumberToObject(known, wf_measure_name(m), measures[m]);
}

void cli_json_add_dialect(cJSON *object, const wf_context *ctx)
{
    const wf_dialect dialect = wf_context_dialect(ctx);
    if (!dialect.format) return;
    const wf_option *format = wf_context_table.options;
    while (strcmp(format->name, "format") != 0)
        format++;
    cJSON *own = cJSON_AddObjectToObject(object, "dialect");
    cJSON_AddStringToObject(own, "format", format->choices[dialect.format]);
    cJSON_AddStringToObject(own, "separator", (char[]){dialect.separator, '\0'});
    cJSON_AddStringToObject(own, "decimal", (char[]){dialect.decimal, '\0'});
    cJSON_AddBoolToObject(own, "header", dialect.header == WF_HEADER_YES);
    cJSON_AddNumberToObject(own, "skip_rows", dialect.skip_rows);
}

cJSON *cli_json_report(const wf_report *report, const wf_figure *stages, size_t n_stages)
{
    size_t n;
    cJSON *object = cJSON_CreateObject();
    cJSON_AddStringToObject(object, "device", wf_report_device(report));
    const double *losses = wf_report_losses(report, &n);
    cJSON_AddItemToObject(object, "loss", cJSON_CreateDoubleArray(losses, (int)n));

    cJSON *seconds = cJSON_AddObjectToObject(object, "seconds");
    cli_json_add_figures(seconds, stages, n_stages);
    const wf_figure *figures = wf_report_seconds(report, &n);
    cli_json_add_figures(seconds, figures, n);
    figures = wf_report_figures(report, &n);
    cli_json_add_figures(object, figures, n);
    return object;
}

void cli_print_score(const char *measure, wf_score score)
{
    printf("%s %.4f, coverage %.4f (%" PRIu64 " of %" PRIu64 ")\n", measure, score.score,
           (double)score.n_known / (double)score.n_items, score.n_known, score.n_items);
}

cJSON *cli_json_score(wf_score score)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddNumberToObject(object, "score", score.score);
    cJSON_AddNumberToObject(object, "coverage", (double)score.n_known / (double)score.n_items);
    cJSON_AddNumberToObject(object, "known", (double)score.n_known);
    cJSON_AddNumberToObject(object, "items", (double)score.n_items);
    return object;
}
