/* NVIDIA's libraries are opened on first use: linking them slows every start, and stops the program
 * where they are absent. They stay loaded, because they have exit handlers. */
#pragma once

#include "backend/device.h"

#include <dlfcn.h>

namespace wf
{

/* Opens libSTEM.so.VERSION, or fails the device with a message that calls it by its title. */
void *open_library(wf_device *device, const char *title, const char *stem, int version);

template <typename Function> bool find(void *library, const char *name, Function *function)
{
    *function = library ? reinterpret_cast<Function>(dlsym(library, name)) : nullptr;
    return *function != nullptr;
}

} // namespace wf
