/* A corpus token is 32 bits: a word id, and a flag on the first word of each line. */
#pragma once

#define WF_TOKEN_STARTS_LINE 0x80000000u
#define WF_TOKEN_WORD 0x7fffffffu
