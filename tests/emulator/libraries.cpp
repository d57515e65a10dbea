/* The linker sends the backend's dlopen and dlsym here. */
#include "emulator.hpp"

#include <cstring>
#include <cuda.h>
#include <unistd.h>

extern "C" void *__real_dlopen(const char *name, int flags);
extern "C" void *__real_dlsym(void *library, const char *name);

namespace
{

char stand_in; /* The handle of each of NVIDIA's libraries. */

CUresult get_context(CUcontext *context)
{
    *context = static_cast<CUcontext>(emulator::current_context);
    return CUDA_SUCCESS;
}

CUresult set_context(CUcontext context)
{
    emulator::current_context = context;
    return CUDA_SUCCESS;
}

} // namespace

/* Any file stands for the library that it is named after. */
extern "C" void *__wrap_dlopen(const char *name, int flags)
{
    if (strstr(name, "libwarpfit")) return __real_dlopen(name, flags);
    const bool is_found = strchr(name, '/') ? access(name, R_OK) == 0
                                            : !strstr(name, emulator::configured().missing_library);
    return is_found ? &stand_in : __real_dlopen((std::string("/absent/") + name).c_str(), flags);
}

extern "C" void *__wrap_dlsym(void *library, const char *name)
{
    if (library != &stand_in) return __real_dlsym(library, name);
    if (strcmp(name, "cuCtxGetCurrent") == 0) return reinterpret_cast<void *>(get_context);
    if (strcmp(name, "cuCtxSetCurrent") == 0) return reinterpret_cast<void *>(set_context);
#if __has_include(<cusparse.h>)
    if (strstr(name, "cusparse")) return emulator::find_in_cusparse(name);
#endif
    return emulator::find_in_cublas(name);
}
