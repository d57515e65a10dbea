/* A line of JSON Lines: an object whose members are its columns. */
#include "core/error.h"
#include "core/size.h"
#include "corpus/document.h"

#include <cjson/cJSON.h>
#include <stdio.h>
#include <string.h>

typedef enum part { TEXT, LABEL_CELL, LABEL, ID } part;

static wf_status add_scalar(const cJSON *item, part as, const wf_columns *columns, wf_document *doc,
                            wf_error *err)
{
    char number[64];
    const char *string = cJSON_GetStringValue(item);
    if (!string && !cJSON_PrintPreallocated((cJSON *)item, number, sizeof number, false))
        return wf_fail_memory(err);
    const wf_span text = {string ? string : number, strlen(string ? string : number)};
    if (as == LABEL_CELL)
        return wf_document_add_label_cell(doc, text, columns->label_separators, err);
    return (as == TEXT    ? wf_document_add_text
            : as == LABEL ? wf_document_add_label
                          : wf_document_set_id)(doc, text, err);
}

static wf_status add_member(const cJSON *member, part as, const wf_columns *columns,
                            wf_document *doc, wf_error *err)
{
    const bool is_list = cJSON_IsArray(member) && as != ID;
    if (is_list && as == LABEL_CELL) as = LABEL;
    for (const cJSON *item = is_list ? member->child : member; item;
         item = is_list ? item->next : NULL) {
        if (cJSON_IsArray(item) || cJSON_IsObject(item))
            return wf_fail(err, WF_ERR_FORMAT, "%s holds an object or a list, not text",
                           wf_quoted(wf_span_of(member->string)));
        if (!cJSON_IsNull(item)) WF_TRY(add_scalar(item, as, columns, doc, err));
    }
    return WF_OK;
}

static wf_status refuse_names(const cJSON *object, const char *names, wf_error *err)
{
    char present[600] = "none";
    size_t n = 0;
    for (const cJSON *member = object->child; member && n + 80 < sizeof present;
         member = member->next)
        n += (size_t)sprintf(present + n, "%s%s", n ? ", " : "",
                             wf_quoted(wf_span_of(member->string)));
    return wf_fail(err, WF_ERR_FORMAT, "there is no column %s; this object has %s",
                   wf_quoted(wf_span_of(names)), present);
}

/* names is a list such as "title,abstract". An object may lack some of them, but not all. */
static wf_status add_members(const cJSON *object, const char *names, part as,
                             const wf_columns *columns, wf_document *doc, wf_error *err)
{
    bool has_any = false;
    for (const char *at = names; *(at += strspn(at, ", ")); at += strcspn(at, ",")) {
        char name[256];
        snprintf(name, sizeof name, "%.*s", (int)WF_MIN(strcspn(at, ","), sizeof name - 1), at);
        const cJSON *member = cJSON_GetObjectItem(object, name);
        if (member) WF_TRY(add_member(member, as, columns, doc, err));
        has_any |= member != NULL;
    }
    return has_any ? WF_OK : refuse_names(object, names, err);
}

static wf_status add_object(const cJSON *object, const wf_columns *columns, wf_document *doc,
                            wf_error *err)
{
    WF_TRY(add_members(object, columns->text, TEXT, columns, doc, err));
    if (columns->labels)
        WF_TRY(add_members(object, columns->labels, LABEL_CELL, columns, doc, err));
    return columns->id ? add_members(object, columns->id, ID, columns, doc, err) : WF_OK;
}

wf_status wf_parse_json(wf_span line, const wf_columns *columns, wf_document *doc, wf_error *err)
{
    const char *end = line.data;
    cJSON *object = cJSON_ParseWithLengthOpts(line.data, line.size, &end, false);
    const wf_status st =
        cJSON_IsObject(object) && end[strspn(end, " \t")] == '\n'
            ? add_object(object, columns, doc, err)
            : wf_fail(err, WF_ERR_FORMAT,
                      "column %td: JSON Lines needs one whole object on each line, nested no "
                      "deeper than the limit of %d",
                      end - line.data + 1, CJSON_NESTING_LIMIT);
    cJSON_Delete(object);
    return st;
}
