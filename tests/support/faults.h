/* A CPU with one kernel that spoils a little of what it writes. */
#pragma once

#include "backend/device.h"

/* kernel is such as "sparse.multiply". It adds the error to a value, or changes a whole number.
 * Only one such device can be in use at a time. */
wf_device with_fault(const wf_device *cpu, const char *kernel, float error);
