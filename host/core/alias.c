#include "core/alias.h"

#include "core/error.h"

#include <stdlib.h>

wf_status wf_alias_build(wf_alias *table, double *weights, uint32_t n, wf_error *err)
{
    /* Two stacks in one array: the slots under the mean from the front, the rest from the back. */
    uint32_t *stack = malloc((size_t)n * sizeof *stack);
    if (!stack) return wf_fail_memory(err);
    uint32_t n_light = 0, first_heavy = n;

    double total = 0;
    for (uint32_t i = 0; i < n; i++)
        total += weights[i];
    for (uint32_t i = 0; i < n; i++) {
        weights[i] *= n / total;
        table[i] = (wf_alias){.keep_below = UINT32_MAX, .other = i};
        stack[weights[i] < 1 ? n_light++ : --first_heavy] = i;
    }
    while (n_light > 0 && first_heavy < n) {
        uint32_t light = stack[--n_light], heavy = stack[first_heavy];
        table[light] = (wf_alias){(uint32_t)(weights[light] * 0x1p32), heavy};
        weights[heavy] -= 1 - weights[light];
        if (weights[heavy] < 1) {
            first_heavy++;
            stack[n_light++] = heavy;
        }
    }
    free(stack);
    return WF_OK;
}
