/* A table that gives labels their places in a tree, as MeSH's does. A row holds a dotted path, and
 * each of its other cells is a name for that. The path is the last cell that is a MeSH tree number,
 * such as C02.782.620, or else the last of all. */
#pragma once

#include "core/buffer.h"
#include "core/host.h"

/* Appends a name and then its path, for each name, spelt as a wf_document spells its labels. */
wf_status wf_label_map_read(const wf_host *host, const char *path, wf_buffer *pairs, wf_error *err);
