/* What a resumed run must share with its checkpoint: some names, each with a number. */
#pragma once

#include "core/buffer.h"

#define WF_MAX_SETTINGS 48

typedef struct wf_settings {
    char names[WF_MAX_SETTINGS * 24]; /* Each ends in NUL. Files hold these and the values. */
    size_t n_name_bytes;
    double values[WF_MAX_SETTINGS];
    const wf_option *options[WF_MAX_SETTINGS]; /* NULL for a checksum. */
    size_t count;
} wf_settings;

/* Adds the options that are saved and that apply. Each name gets the prefix. */
void wf_settings_add_options(wf_settings *settings, const char *prefix,
                             const wf_option_table *table, const void *opts);

/* The name says what was summed, such as "input". */
void wf_settings_add_sum(wf_settings *settings, const char *name, uint32_t sum);

/* The rest take or give a file's two arrays: the names, and then the values. */
void wf_settings_pack(const wf_settings *settings, wf_span stored[2]);

double wf_settings_find(const wf_span stored[2], const char *name, double otherwise);

/* Fails, naming the first difference. A setting that the file lacks has its default there. */
wf_status wf_settings_compare(const wf_settings *settings, const wf_span stored[2],
                              const char *path, wf_error *err);

/* Gives the file's values to the options that are left automatic, or only to the choices. */
void wf_settings_inherit(const wf_span stored[2], const wf_option_table *table, void *opts,
                         bool only_choices);
