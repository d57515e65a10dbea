/* A line of JSON Lines: an object whose members are its columns. */
#include "core/error.h"
#include "core/size.h"
#include "corpus/document.h"
#include "io/number.h"

#include <cjson/cJSON.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

typedef enum part { TEXT, LABEL_CELL, LABEL, ID } part;

typedef struct source {
    wf_span line;
    const wf_columns *columns;
} source;

/* A double cannot hold every long id, so that is taken as the line spells it, after its name. */
static wf_span spelling_of(const cJSON *item, wf_span line, wf_span otherwise)
{
    if (!cJSON_IsNumber(item) || fabs(item->valuedouble) < 1e15) return otherwise;
    char name[256];
    snprintf(name, sizeof name, "\"%s\"", item->string ? item->string : "");
    const char *at = memmem(line.data, line.size, name, strlen(name));
    for (at = at ? at : line.data; at < line.data + line.size; at++) {
        const wf_span digits = {at, strspn(at, "-0123456789")};
        double value;
        if (wf_parse_double(digits, &value) && value == item->valuedouble) return digits;
        at += digits.size;
    }
    return otherwise;
}

static wf_status add_scalar(const cJSON *item, part as, source from, wf_document *doc,
                            wf_error *err)
{
    char number[64];
    const char *string = cJSON_GetStringValue(item);
    if (!string && !cJSON_PrintPreallocated((cJSON *)item, number, sizeof number, false))
        return wf_fail_memory(err);
    const wf_span text = spelling_of(item, from.line, wf_span_of(string ? string : number));
    if (as == LABEL_CELL)
        return wf_document_add_label_cell(doc, text, from.columns->label_separators, err);
    return (as == TEXT    ? wf_document_add_text
            : as == LABEL ? wf_document_add_label
                          : wf_document_set_id)(doc, text, err);
}

static wf_status add_member(const cJSON *member, part as, source from, wf_document *doc,
                            wf_error *err)
{
    const bool is_list = cJSON_IsArray(member) && as != ID;
    if (is_list && as == LABEL_CELL) as = LABEL;
    for (const cJSON *item = is_list ? member->child : member; item;
         item = is_list ? item->next : NULL) {
        if (cJSON_IsArray(item) || cJSON_IsObject(item))
            return wf_fail(err, WF_ERR_FORMAT, "%s holds an object or a list, not text",
                           wf_quoted(wf_span_of(member->string)));
        if (!cJSON_IsNull(item)) WF_TRY(add_scalar(item, as, from, doc, err));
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
static wf_status add_members(const cJSON *object, const char *names, part as, source from,
                             wf_document *doc, wf_error *err)
{
    uint64_t bit = as == TEXT ? 1 : as == ID ? 0 : 1ull << 32;
    bool has_any = false;
    for (const char *at = names; *(at += strspn(at, ", ")); at += strcspn(at, ","), bit <<= 1) {
        char name[256];
        snprintf(name, sizeof name, "%.*s", (int)WF_MIN(strcspn(at, ","), sizeof name - 1), at);
        const cJSON *member = cJSON_GetObjectItem(object, name);
        if (!member) continue;
        has_any = true;
        doc->members |= bit;
        const double mark =
            cJSON_IsBool(member) ? cJSON_IsTrue(member) : cJSON_GetNumberValue(member);
        if (as != LABEL_CELL || !strchr(names, ',') || (mark != 0 && mark != 1))
            WF_TRY(add_member(member, as, from, doc, err));
        else if (mark == 1) /* One of several indicators. */
            WF_TRY(wf_document_add_label(doc, wf_span_of(member->string), err));
    }
    return has_any ? WF_OK : refuse_names(object, names, err);
}

wf_status wf_check_json_members(const wf_columns *columns, uint64_t members, const char *file,
                                wf_error *err)
{
    const char *const lists[] = {columns->text, columns->labels};
    for (int i = 0; i < 2 && members; i++) {
        uint32_t bit = 1;
        for (const char *at = lists[i]; at && bit && *(at += strspn(at, ", "));
             at += strcspn(at, ","), bit <<= 1)
            if (!(members >> 32 * i & bit))
                return wf_fail(err, WF_ERR_FORMAT, "%s: no object has the member %s", file,
                               wf_quoted(((wf_span){at, strcspn(at, ",")})));
    }
    return WF_OK;
}

static wf_status add_object(const cJSON *object, source from, wf_document *doc, wf_error *err)
{
    WF_TRY(add_members(object, from.columns->text, TEXT, from, doc, err));
    if (from.columns->labels)
        WF_TRY(add_members(object, from.columns->labels, LABEL_CELL, from, doc, err));
    return from.columns->id ? add_members(object, from.columns->id, ID, from, doc, err) : WF_OK;
}

wf_status wf_parse_json(wf_span line, const wf_columns *columns, wf_document *doc, wf_error *err)
{
    const char *end = line.data;
    cJSON *object = cJSON_ParseWithLengthOpts(line.data, line.size, &end, false);
    const wf_status st =
        cJSON_IsObject(object) && end[strspn(end, " \t")] == '\n'
            ? add_object(object, (source){line, columns}, doc, err)
            : wf_fail(err, WF_ERR_FORMAT,
                      "column %td: JSON Lines needs one whole object on each line, nested no "
                      "deeper than the limit of %d",
                      end - line.data + 1, CJSON_NESTING_LIMIT);
    cJSON_Delete(object);
    return st;
}
