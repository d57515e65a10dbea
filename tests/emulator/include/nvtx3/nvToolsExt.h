/* Profiler ranges. device.cpp checks that they nest, and can list them. */
#pragma once

int nvtxRangePushA(const char *name);
int nvtxRangePop();
