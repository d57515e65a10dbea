/* A map of named points, as SVG. Its axes mean nothing, so it has none. */
#pragma once

#include "core/keys.h"

typedef struct wf_map_point {
    float x, y;
    uint32_t class; /* WF_NO_KEY if it has none. */
} wf_map_point;

typedef struct wf_map {
    const wf_map_point *points;
    const wf_keys *names; /* One for each point. A viewer shows it under the pointer. */
    const wf_keys *classes;
    bool writes_names; /* Beside their points, wherever earlier ones leave room. */
} wf_map;

wf_status wf_write_map(const char *path, const wf_map *map, wf_error *err);
