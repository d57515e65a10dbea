/* What follows from a job's table of options. */
#pragma once

#include "core/host.h"

/* Writes the defaults, unless the size is not the table's: reading such a struct then fails. */
void wf_options_init(const wf_option_table *table, void *opts, size_t size);

/* Copies the caller's options, or the defaults for NULL, and checks each one's range. */
wf_status wf_options_read(const wf_option_table *table, const void *given, void *opts,
                          wf_error *err);

wf_status wf_option_check(const wf_option *option, double value, wf_error *err);
bool wf_option_is_default(const wf_option *option, const void *opts);
bool wf_option_applies(const wf_option_table *table, const wf_option *option, const void *opts);

/* Gives each choice left at "auto" the value that a given option needs. Then it warns of the given
 * options that do not apply, and puts their defaults back. */
void wf_options_settle(const wf_option_table *table, void *opts, const wf_host *host);
