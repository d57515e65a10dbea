/* Sets of names that users typed, such as labels and categories. */
#pragma once

#include "core/host.h"
#include "core/keys.h"

/* Copies names in their natural order: numbers by value, and then the rest by their bytes.
 * ranks gets the new number of each. */
wf_status wf_sort_names(const wf_keys *names, wf_keys *sorted, uint32_t *ranks, wf_error *err);

/* Warns of the first two that differ only in case, as one is likely to be mistyped. */
wf_status wf_warn_of_cases(const wf_keys *names, const char *plural, const wf_host *host,
                           const char *file, wf_error *err);
