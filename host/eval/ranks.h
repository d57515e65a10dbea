/* Ranks, with ties. */
#pragma once

#include "warpfit.h"

/* Replaces n values, which lie stride apart, by their ranks from 1. Equal ones share their mean. */
wf_status wf_rank_values(double *values, size_t n, size_t stride, wf_error *err);
