#include "library.cuh"

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <glob.h>

namespace wf
{
namespace
{

/* pip puts CUDA 13's libraries in nvidia/cu13, and CUDA 12's in a folder each. */
void *open_in_virtual_environment(const char *name)
{
    const char *prefix = secure_getenv("VIRTUAL_ENV");
    if (!prefix) return nullptr;
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/lib/python*/site-packages/nvidia/*/lib/%s", prefix, name);
    glob_t found = {};
    void *library =
        glob(pattern, 0, nullptr, &found) == 0 ? dlopen(found.gl_pathv[0], RTLD_NOW) : nullptr;
    globfree(&found);
    return library;
}

} // namespace

void *open_library(wf_device *device, const char *title, const char *stem, int version)
{
    char name[32];
    snprintf(name, sizeof name, "lib%s.so.%d", stem, version);
    void *library = dlopen(name, RTLD_NOW);
    if (!library) library = open_in_virtual_environment(name);
    if (!library)
        wf_error_set(&device->failure, WF_ERR_DEVICE,
                     "%s" WF_CANNOT_LOAD "%s (%s); install it, or use the device cpu",
                     device->info.id, title, dlerror());
    return library;
}

} // namespace wf
