/* The two files of Stanford's GloVe tools: co-occurrence records, and their vocabulary. A record
 * there is a wf_record, but that its ids count from 1. */
#pragma once

#include "core/host.h"
#include "core/keys.h"
#include "core/record.h"
#include "io/output.h"

/* Takes records as they come, and may overwrite them. */
typedef wf_status wf_record_sink(void *user, wf_record *records, size_t n_records, wf_error *err);

/* Checks every record against the size of its vocabulary. */
wf_status wf_read_records(const wf_host *host, const char *path, uint32_t n_words,
                          wf_record_sink *sink, void *user, wf_error *err);

/* Its user is a wf_output. */
wf_record_sink wf_write_records;

/* Lines of "word count". Free *words even on failure. Without counts, each is written as 1. */
wf_status wf_read_vocabulary(const wf_host *host, const char *path, wf_keys *words, wf_error *err);
wf_status wf_write_vocabulary(wf_output *output, const wf_keys *words, const uint64_t *counts,
                              wf_error *err);
