/* A table that gives labels their places in a tree, as MeSH's does. A row holds a dotted path, and
 * each of its other cells is a name for that. The path is in the column that a header calls "path";
 * or else, in a map of MeSH tree numbers such as C02.782.620, it is the row's last such number; or
 * else its last cell. A map in which other cells often look like the path gets a warning. */
#pragma once

#include "core/buffer.h"
#include "core/host.h"

/* Appends a name and then its path, for each name, spelt as a wf_document spells its labels. */
wf_status wf_label_map_read(const wf_host *host, const char *path, wf_buffer *pairs, wf_error *err);
