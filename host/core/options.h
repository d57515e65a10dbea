/* Option structs that can grow. Each starts with its size as the caller compiled it, so a program
 * built against an older header gets the defaults for the fields that it does not know. */
#pragma once

#include "warpfit.h"

/* Writes as much of the defaults as the caller's struct holds. */
void wf_options_init(void *opts, size_t size, const void *defaults, size_t full_size);

/* Copies the caller's options, if any, over *full, which holds the defaults. first_size is the
 * struct's size in its first release. */
wf_status wf_options_read(void *full, size_t full_size, size_t first_size, const void *given,
                          wf_error *err);

/* The size of a struct up to and including a field. */
#define WF_SIZE_THROUGH(type, field) (offsetof(type, field) + sizeof(((type *)0)->field))
