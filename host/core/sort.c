#include "core/sort.h"

#define MAX_INSERTED 48

static void insertion_sort(uint64_t *keys, size_t n, unsigned shift)
{
    for (size_t i = 1; i < n; i++) {
        const uint64_t key = keys[i];
        size_t at = i;
        for (; at > 0 && keys[at - 1] >> shift > key >> shift; at--)
            keys[at] = keys[at - 1];
        keys[at] = key;
    }
}

static void sort_by_byte(const uint64_t *from, uint64_t *to, size_t n, unsigned shift)
{
    size_t starts[256] = {0};
    for (size_t i = 0; i < n; i++)
        starts[from[i] >> shift & 255]++;
    for (size_t byte = 0, total = 0; byte < 256; byte++) {
        const size_t count = starts[byte];
        starts[byte] = total;
        total += count;
    }
    for (size_t i = 0; i < n; i++)
        to[starts[from[i] >> shift & 255]++] = from[i];
}

void wf_sort_keys(uint64_t *keys, uint64_t *scratch, size_t n, unsigned first_byte)
{
    if (n <= MAX_INSERTED) {
        insertion_sort(keys, n, 8 * first_byte);
        return;
    }
    uint64_t differing = 0, *from = keys;
    for (size_t i = 1; i < n; i++)
        differing |= keys[i] ^ keys[0];
    for (unsigned shift = 8 * first_byte; shift < 64; shift += 8) {
        if (!(differing >> shift & 255)) continue;
        uint64_t *to = from == keys ? scratch : keys;
        sort_by_byte(from, to, n, shift);
        from = to;
    }
    if (from != keys) memcpy(keys, from, n * sizeof *keys);
}
