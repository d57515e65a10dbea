/* A table that gives labels their places in a tree, as MeSH's does. A row's last cell is a dotted
 * path, such as C02.782.620, and each of its other cells is a name for that. */
#pragma once

#include "core/buffer.h"

/* Appends a name and then its path, for each name, spelt as a wf_document spells its labels. */
wf_status wf_label_map_read(const char *path, wf_buffer *pairs, wf_error *err);
