#include "core/options.h"

#define FIELD(name) WF_FIELD(wf_link_options, name)

static const wf_option options[] = {
    {"hold-out", FIELD(hold_out), "the share of a graph's edges to test on", .initial = 0.1,
     .min = 1e-9, .max = 0.9, .is_common = true},
    {"top", FIELD(k), "a hit is among this many nearest nodes", .initial = 10, .min = 1, .max = 1e9,
     .letter = 'k', .is_common = true},
    {"seed", FIELD(seed), "the seed of every random draw", .initial = 1},
    {0},
};

const wf_option_table wf_link_table = {sizeof(wf_link_options), options};

void wf_link_options_init(wf_link_options *opts, size_t size)
{
    wf_options_init(&wf_link_table, opts, size);
}
