/* --help. The manual and the completion are made from its text, so they depend on its layout. */
#pragma once

#include "cli/flags.h"

void cli_print_help(const cli_syntax *syntax, const cli_flag *flags, size_t n_flags);

/* Such as "N" or "first|second". It lasts until the next call. */
const char *cli_value_name(const cli_flag *flag);
