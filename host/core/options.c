#include "core/options.h"

#include "core/error.h"
#include "core/size.h"

#include <string.h>

void wf_options_init(void *opts, size_t size, const void *defaults, size_t full_size)
{
    uint32_t stated = (uint32_t)size;
    memset(opts, 0, size);
    memcpy(opts, defaults, WF_MIN(size, full_size));
    memcpy(opts, &stated, WF_MIN(size, sizeof stated));
}

wf_status wf_options_read(void *full, size_t full_size, size_t first_size, const void *given,
                          wf_error *err)
{
    if (!given) return WF_OK;
    uint32_t size;
    memcpy(&size, given, sizeof size);
    if (size < first_size || size > full_size)
        return wf_fail(err, WF_ERR_ARGUMENT,
                       "options of unknown size %u: fill them with their _init function, and link "
                       "a library as new as the header",
                       size);
    memcpy(full, given, size);
    return WF_OK;
}
