#include "train/settings.h"

#include "core/error.h"
#include "core/options.h"

#include <assert.h>
#include <stdio.h>

static void add(wf_settings *s, const wf_option *option, const char *start, const char *end,
                double value)
{
    const size_t room = sizeof s->names - s->n_name_bytes;
    assert(s->count < WF_MAX_SETTINGS && strlen(start) + strlen(end) < room);
    s->n_name_bytes += 1 + (size_t)snprintf(s->names + s->n_name_bytes, room, "%s%s", start, end);
    s->options[s->count] = option;
    s->values[s->count++] = value;
}

void wf_settings_add_options(wf_settings *settings, const char *prefix,
                             const wf_option_table *table, const void *opts)
{
    for (const wf_option *option = table->options; option->name; option++) {
        if (!option->is_saved || !wf_option_applies(table, option, opts)) continue;
        const char *name = settings->names + settings->n_name_bytes;
        add(settings, option, prefix, option->name, wf_option_get(option, opts));
        if (option->type != WF_OPTION_LARGE) continue;
        char whole[32]; /* A double cannot hold all of it. */
        snprintf(whole, sizeof whole, "%.31s", name);
        add(settings, option, whole, "'s low half",
            (uint32_t) * (const uint64_t *)(const void *)((const char *)opts + option->offset));
    }
}

void wf_settings_add_sum(wf_settings *settings, const char *name, uint32_t sum)
{
    add(settings, NULL, "", name, sum);
}

void wf_settings_pack(const wf_settings *settings, wf_span stored[2])
{
    stored[0] = (wf_span){settings->names, settings->n_name_bytes};
    stored[1] = (wf_span){(const char *)settings->values, settings->count * sizeof(double)};
}

double wf_settings_find(const wf_span stored[2], const char *name, double otherwise)
{
    for (size_t i = 0, at = 0; i < WF_N_ITEMS(double, stored[1]) && at < stored[0].size; i++) {
        const size_t length = strnlen(stored[0].data + at, stored[0].size - at);
        if (length == strlen(name) && memcmp(stored[0].data + at, name, length) == 0)
            return WF_ITEMS(const double, stored[1])[i];
        at += length + 1;
    }
    return otherwise;
}

static double value_if_lacking(const wf_option *option)
{
    return option->was_zero ? 0 : option->initial;
}

static wf_phrase phrase_value(const wf_option *option, double value)
{
    wf_phrase phrase;
    const char *const *words =
        option->type == WF_OPTION_SWITCH ? WF_CHOICES("off", "on") : option->choices;
    if (words && wf_option_check(&(wf_option){.choices = words}, value, NULL) == WF_OK)
        snprintf(phrase.text, sizeof phrase.text, "%s", words[(size_t)value]);
    else
        snprintf(phrase.text, sizeof phrase.text, "%.15g", value);
    return phrase;
}

wf_status wf_settings_compare(const wf_settings *settings, const wf_span stored[2],
                              const char *path, wf_error *err)
{
    const char *name = settings->names;
    for (size_t i = 0; i < settings->count; i++, name += strlen(name) + 1) {
        const wf_option *option = settings->options[i];
        const double then = wf_settings_find(stored, name, option ? value_if_lacking(option) : -1);
        if (then == settings->values[i]) continue;
        if (!option)
            return wf_fail(err, WF_ERR_FORMAT,
                           "%s: its run had other %s, or other options for reading or counting",
                           path, name);
        return wf_fail(err, WF_ERR_FORMAT, "%s: its run had %s %s, not %s", path, name,
                       phrase_value(option, then).text,
                       phrase_value(option, settings->values[i]).text);
    }
    return WF_OK;
}

/* A value that is out of range is left for the comparison to refuse. */
void wf_settings_inherit(const wf_span stored[2], const wf_option_table *table, void *opts,
                         bool only_choices)
{
    for (const wf_option *option = table->options; option->name; option++) {
        const double then = wf_settings_find(stored, option->name, value_if_lacking(option));
        if (option->is_saved && option->automatic && (option->choices || !only_choices) &&
            wf_option_is_default(option, opts) && wf_option_applies(table, option, opts) &&
            wf_option_check(option, then, NULL) == WF_OK)
            wf_option_set(option, opts, then);
    }
}
