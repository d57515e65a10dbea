#include "core/options.h"

#include "core/error.h"
#include "core/size.h"

#include <math.h>
#include <string.h>

double wf_option_get(const wf_option *option, const void *opts)
{
    const void *field = (const char *)opts + option->offset;
    switch (option->type) {
    case WF_OPTION_SWITCH:
        return *(const bool *)field;
    case WF_OPTION_COUNT:
        return *(const uint32_t *)field;
    case WF_OPTION_LARGE:
        return (double)*(const uint64_t *)field;
    case WF_OPTION_REAL:
        return *(const double *)field;
    case WF_OPTION_CHARACTER:
        return *(const unsigned char *)field;
    default:
        return *(const void *const *)field != NULL;
    }
}

void wf_option_set(const wf_option *option, void *opts, double value)
{
    void *field = (char *)opts + option->offset;
    if (option->type == WF_OPTION_SWITCH) *(bool *)field = value != 0;
    if (option->type == WF_OPTION_COUNT) *(uint32_t *)field = (uint32_t)value;
    if (option->type == WF_OPTION_LARGE) *(uint64_t *)field = (uint64_t)value;
    if (option->type == WF_OPTION_REAL) *(double *)field = value;
    if (option->type == WF_OPTION_CHARACTER) *(unsigned char *)field = (unsigned char)value;
}

void wf_options_init(const wf_option_table *table, void *opts, size_t size)
{
    memset(opts, 0, size);
    if (size != table->size) return;
    *(uint32_t *)opts = (uint32_t)size;
    for (const wf_option *option = table->options; option->name; option++)
        wf_option_set(option, opts, option->initial);
}

static bool is_initial(const wf_option *option, double value)
{
    return value == option->initial || (isnan(value) && isnan(option->initial));
}

bool wf_option_is_default(const wf_option *option, const void *opts)
{
    return is_initial(option, wf_option_get(option, opts));
}

wf_status wf_option_check(const wf_option *option, double value, wf_error *err)
{
    double max = option->max;
    while (option->choices && option->choices[(size_t)max + 1])
        max++;
    if (is_initial(option, value) || (!option->choices && option->min == max)) return WF_OK;
    return wf_check_range(option->name, value, option->min, max, err);
}

wf_status wf_options_read(const wf_option_table *table, const void *given, void *opts,
                          wf_error *err)
{
    wf_options_init(table, opts, table->size);
    if (!given) return WF_OK;
    if (*(const uint32_t *)given != table->size)
        return wf_fail(err, WF_ERR_ARGUMENT,
                       "options of an unknown size: fill them with their _init function, and "
                       "compile against the header of this library, version " WF_VERSION);
    memcpy(opts, given, table->size);
    for (const wf_option *option = table->options; option->name; option++)
        WF_TRY(wf_option_check(option, wf_option_get(option, opts), err));
    return WF_OK;
}

/* The choice, or the other option, that an option needs. */
static const wf_option *governor_of(const wf_option_table *table, const wf_option *option)
{
    const size_t length = strcspn(option->needs, "=");
    const wf_option *choice = table->options;
    while (strncmp(choice->name, option->needs, length) != 0 || choice->name[length])
        choice++;
    return choice;
}

static bool is_met_by(const wf_option *option, const char *word)
{
    for (const char *at = option->needs; (at = strpbrk(at, "=|"));)
        if (strncmp(++at, word, strlen(word)) == 0 && strchr("|", at[strlen(word)])) return true;
    return false;
}

static const char *word_of(const wf_option *choice, const void *opts)
{
    return choice->choices[(size_t)wf_option_get(choice, opts)];
}

bool wf_option_applies(const wf_option_table *table, const wf_option *option, const void *opts)
{
    if (!option->needs) return true;
    const wf_option *governor = governor_of(table, option);
    return governor->choices ? is_met_by(option, word_of(governor, opts))
                             : wf_option_get(governor, opts) != 0;
}

void wf_options_settle(const wf_option_table *table, void *opts, const wf_host *host)
{
    for (const wf_option *option = table->options; option->name; option++) {
        if (wf_option_is_default(option, opts) || wf_option_applies(table, option, opts)) continue;
        const wf_option *choice = governor_of(table, option);
        if (choice->choices && strcmp(word_of(choice, opts), "auto") == 0) {
            for (uint32_t value = 0; !wf_option_applies(table, option, opts); value++)
                wf_option_set(choice, opts, value);
            continue;
        }
        if (choice->choices)
            wf_say(host, WF_WARNING, "%s is ignored: it is for the %s %s, not %s", option->name,
                   choice->name, strchr(option->needs, '=') + 1, word_of(choice, opts));
        else
            wf_say(host, WF_WARNING, "%s is ignored without the option %s", option->name,
                   choice->name);
        wf_option_set(option, opts, option->initial);
    }
}
