/* Packing records on many threads, against packing them one by one. */
#include "check.h"

#include "glove/records.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N_WORDS = 300, N_RECORDS = 150000 };

typedef struct source {
    wf_record *records;
    size_t n_at_once;
} source;

/* Words come back many times, in runs of up to this length. */
static wf_record *generate_records(int max_run)
{
    uint64_t random = 3;
    wf_record *records = malloc(N_RECORDS * sizeof *records);
    for (uint32_t i = 0, word = 0, run_end = 0; i < N_RECORDS; i++) {
        if (i == run_end) {
            word = (uint32_t)pow(N_WORDS, next_uniform(&random)) - 1;
            run_end += (uint32_t)pow(max_run + 1, next_uniform(&random));
        }
        records[i] = (wf_record){word, i % N_WORDS, 0.1 + 50 * next_uniform(&random)};
    }
    return records;
}

static wf_buffer pack_naively(const wf_record *records)
{
    wf_buffer items = {0};
    wf_glove_item open[N_WORDS] = {0};
    for (const wf_record *record = records; record < records + N_RECORDS; record++) {
        wf_glove_item *item = &open[record->word];
        item->word = record->word;
        item->contexts[item->n_records] = record->context;
        item->log_counts[item->n_records++] = (float)log(record->value);
        if (item->n_records < WF_GLOVE_ITEM_RECORDS) continue;
        CHECK_OK(wf_buffer_append(&items, item, sizeof *item, &err));
        *item = (wf_glove_item){0};
    }
    for (const wf_glove_item *item = open; item < open + N_WORDS; item++)
        if (item->n_records) CHECK_OK(wf_buffer_append(&items, item, sizeof *item, &err));
    return items;
}

static wf_status produce(const void *from, wf_record_sink *sink, void *user, wf_error *err)
{
    const source *s = from;
    wf_status st = WF_OK;
    for (size_t first = 0; st == WF_OK && first < N_RECORDS; first += s->n_at_once)
        st = sink(user, s->records + first, WF_MIN(s->n_at_once, N_RECORDS - first), err);
    return st;
}

static void check_packing(const wf_host *host, source from, wf_buffer expected)
{
    wf_keys words = {0};
    for (uint32_t word = 0, id; word < N_WORDS; word++) {
        char name[8];
        CHECK_OK(
            wf_keys_add(&words, (wf_span){name, (size_t)sprintf(name, "%u", word)}, &id, &err));
    }
    wf_records *records;
    CHECK_OK(wf_records_collect(host, &words, produce, &from, &records, &err));
    assert_int_equal(records->count, N_RECORDS);
    assert_int_equal(records->items.size, expected.size);
    assert_int_equal(records->items.is_spilled, expected.size > host->memory_bytes / 2);

    char *items = malloc(records->items.size);
    CHECK_OK(wf_store_read(&records->items, 0, items, expected.size, &err));
    assert_memory_equal(items, expected.data, expected.size);
    free(items);
    wf_records_free(records);
}

static void items_depend_only_on_the_order_of_the_records(void **state)
{
    static const int max_runs[] = {1, 70, 20000};
    wf_context *ctx = context_for(state, NULL);
    const char *folder = ctx->host.temp_dir;
    for (size_t i = 0; i < WF_COUNT(max_runs); i++) {
        wf_record *records = generate_records(max_runs[i]);
        wf_buffer expected = pack_naively(records);
        check_packing(&(wf_host){1, 1024 * WF_MIB, folder}, (source){records, 777}, expected);
        check_packing(&(wf_host){4, 1024 * WF_MIB, folder}, (source){records, 1}, expected);
        check_packing(&(wf_host){2, 1024 * WF_MIB, folder}, (source){records, N_RECORDS}, expected);
        check_packing(&(wf_host){7, 4 * WF_MIB, folder}, (source){records, 999}, expected);
        check_packing(&(wf_host){3, WF_MIB, folder}, (source){records, 4096}, expected);
        wf_buffer_free(&expected);
        free(records);
    }
    wf_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(items_depend_only_on_the_order_of_the_records),
    };
    return RUN_TESTS(tests);
}
