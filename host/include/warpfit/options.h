/* Option tables. Each struct of options has one, with a row for each field that a user may set.
 *
 * A row is all that declares an option. The defaults, the range checks, the settings in a
 * checkpoint, the command's flags and help, and Python's keywords are all read from it. So
 * `warpfit COMMAND --help` is also the reference for the fields of these structs. */
#pragma once

#include "error.h"

typedef enum wf_option_type {
    WF_OPTION_SWITCH,    /* bool */
    WF_OPTION_COUNT,     /* uint32_t, or an enum */
    WF_OPTION_LARGE,     /* uint64_t */
    WF_OPTION_REAL,      /* double */
    WF_OPTION_CHARACTER, /* char */
    WF_OPTION_TEXT,      /* const char * */
    WF_OPTION_TEXTS,     /* const char *const *, and then a field with their number */
} wf_option_type;

/* Whether an option names a file, so that no output replaces an input or another output. */
typedef enum wf_option_role { WF_NO_FILE, WF_READS, WF_WRITES } wf_option_role;

typedef struct wf_option {
    const char *name;  /* As a flag, in messages and in checkpoints. NULL ends the rows. */
    const char *field; /* WF_FIELD gives these three. The field's name is Python's keyword. */
    size_t offset;
    wf_option_type type;
    const char *help;

    double initial;             /* The default, which is always allowed. A text starts as NULL. */
    double min, max;            /* Both 0 if any value is allowed. */
    const char *const *choices; /* The names of an enum's values, up to a NULL. */
    const char *automatic;      /* If the default leaves the value to be chosen: to what. */

    /* Such as "design=samples|block". With any other choice the option is ignored, with a warning.
     * If it is given while the choice is "auto", the choice becomes the first of these. A name
     * alone, such as "subwords", is that of an option which must be given. */
    const char *needs;
    bool is_saved; /* A resumed run must share it, and takes it if it is left automatic. */
    bool was_zero; /* In a checkpoint that lacks it, where others have their default. */

    wf_option_role role;
    bool is_common, is_bytes;
    char letter;       /* Of a short flag. */
    const char *value; /* What the help calls the value, if not N or X. */
    const char *group; /* Its heading in the help, if not that of its table. */
} wf_option;

typedef struct wf_option_table {
    size_t size; /* Of the struct. */
    const wf_option *options;
} wf_option_table;

/* clang-format off */
#define WF_FIELD(owner, field) #field, offsetof(owner, field), _Generic(((owner *)0)->field,       \
    bool: WF_OPTION_SWITCH, uint32_t: WF_OPTION_COUNT, uint64_t: WF_OPTION_LARGE,                  \
    double: WF_OPTION_REAL, char: WF_OPTION_CHARACTER, const char *: WF_OPTION_TEXT,               \
    const char *const *: WF_OPTION_TEXTS)
#define WF_CHOICES(...) (const char *const[]){__VA_ARGS__, NULL}
/* clang-format on */

/* A struct's field as a number, whatever its type. A text is 1 if it is there, and is not set. */
double wf_option_get(const wf_option *option, const void *opts);
void wf_option_set(const wf_option *option, void *opts, double value);
