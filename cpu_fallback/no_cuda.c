/* Stands in for cuda/ in a build without the CUDA toolkit. */
#include "backend/device.h"
#include "core/error.h"

static wf_status not_built(wf_error *err)
{
    return wf_fail(err, WF_ERR_DEVICE, "this warpfit was built without CUDA");
}

int wf_cuda_count(wf_error *why_none)
{
    not_built(why_none);
    return 0;
}

wf_status wf_cuda_describe(int ordinal, wf_device_info *info, wf_error *err)
{
    return not_built(err);
}

wf_status wf_cuda_open(int ordinal, wf_device **out, wf_error *err)
{
    *out = NULL;
    return not_built(err);
}

bool wf_cuda_is_present(void)
{
    return false;
}

void *wf_cuda_binding(void)
{
    return NULL;
}

void wf_cuda_rebind(void *binding)
{
}

void wf_range_push(const char *name)
{
}

void wf_range_pop(void)
{
}
