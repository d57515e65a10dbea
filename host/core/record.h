/* How often a word was seen with a context. */
#pragma once

#include <stdint.h>

typedef struct wf_record {
    uint32_t word;
    uint32_t context;
    double value;
} wf_record;
