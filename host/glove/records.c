#include "glove/records.h"

#include <stdlib.h>

void wf_records_free(wf_records *records)
{
    if (!records) return;
    wf_keys_free(&records->words);
    wf_store_free(&records->items);
    free(records);
}

uint32_t wf_records_vocabulary_size(const wf_records *records)
{
    return records->words.count;
}

uint64_t wf_records_count(const wf_records *records)
{
    return records->count;
}
