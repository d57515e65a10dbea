/* Counts what a program asks of the GPU, and writes the totals as JSON when it ends. */
#include "emulator.hpp"

#include <cstdio>

namespace emulator
{

counts &counted()
{
    static counts all;
    return all;
}

counts::counts() : path(configured().counts_path)
{
}

counts::~counts()
{
    if (!path) return;
    FILE *file = fopen(path, "w");
    if (!file) die("EMU_COUNTS names a file that cannot be written");
    fprintf(file,
            "{\"launches\": %zu, \"atomics\": %zu, \"atomic_bytes\": %zu, \"uploads\": %zu, "
            "\"upload_bytes\": %zu, \"downloads\": %zu, \"download_bytes\": %zu, \"waits\": %zu, "
            "\"tensor_products\": %zu}\n",
            n_launches, atomics.count, atomics.n_bytes, uploads.count, uploads.n_bytes,
            downloads.count, downloads.n_bytes, n_waits, n_products);
    fclose(file);
}

} // namespace emulator
