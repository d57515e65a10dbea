/* Limits that more than one part enforces. docs/formats.md lists them for users. */
#pragma once

#include "core/size.h"

#define WF_MAX_DIM 65536u
#define WF_MAX_TOKEN_BYTES WF_MIB
#define WF_MAX_LINE_BYTES (16 * WF_MIB) /* In any file but a corpus. */
#define WF_MAX_KEYS 0x7fffffffu
#define WF_MAX_EPOCHS 1000000u
#define WF_MAX_THREADS 1024u
