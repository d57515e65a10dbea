/* RDF, parsed by serd. For as long as each line is a plain statement, every thread has a parser.
 * From the first other line on, one parser reads the rest. */
#include "core/bounds.h"
#include "core/error.h"
#include "graph/triple_lines.h"
#include "io/number.h"

#include <serd/serd.h>
#include <stdio.h>
#include <string.h>

#define XSD_STRING "http://www.w3.org/2001/XMLSchema#string"
#define RDF_REST "http://www.w3.org/1999/02/22-rdf-syntax-ns#rest"
#define REFILL_BYTES (128 * WF_KIB)
#define MAX_EXPANSION                                                                              \
    256 /* Of a file's bytes, by prefixes and repeated subjects, past one line's limit. */
#define MAX_DEPTH 1000 /* Each level takes under 1 KiB of stack. */

typedef struct reader {
    wf_input *in;
    wf_triple_sink *sink;
    wf_rdf_syntax syntax;
    SerdEnv *env;
    wf_buffer keys[3];
    wf_error failure; /* The first. */
    wf_triple held;   /* The last one. A thread gives it on once serd has accepted all its line. */
    unsigned n_statements; /* On that line. */
    bool is_alone;         /* No other parser will get the line. */

    /* The parser of the rest. */
    const wf_error *read_failure;
    wf_span unread;
    size_t n_pending; /* Bytes taken since the last triple. */
    uint64_t line;
    uint32_t last_bytes;         /* The newest is lowest. */
    bool has_label[2];           /* One like _:b1, and one like _:B1. */
    uint64_t n_read, n_expanded; /* Bytes of the file, and of the keys made of them. */
    unsigned depth;              /* Of the open brackets that hold something. */
} reader;

static bool has_lines(const reader *r)
{
    return r->syntax == WF_NTRIPLES || r->syntax == WF_NQUADS;
}

static wf_status refuse(reader *r, const char *cause, const char *detail)
{
    if (r->failure.status != WF_OK) return r->failure.status;
    return wf_fail_at(&r->failure, wf_input_name(r->in), r->line, "%s%s", cause, detail);
}

static bool refill(reader *r)
{
    if (r->n_pending > WF_MAX_LINE_BYTES)
        refuse(r, "a statement is longer than the limit of ",
               wf_phrase_bytes(WF_MAX_LINE_BYTES).text);
    if (r->failure.status != WF_OK || wf_input_peek(r->in, 1, &r->unread, &r->failure) != WF_OK)
        return false;
    if (r->unread.size == 0) r->failure = *r->read_failure;
    r->unread.size = WF_MIN(r->unread.size, REFILL_BYTES);
    wf_input_skip(r->in, r->unread.size);
    r->n_pending += r->unread.size;
    r->n_read += r->unread.size;
    return r->unread.size > 0;
}

/* A byte at a time, because serd does not tell its callbacks which line it is on. It looks one byte
 * ahead, so a line is counted when the next one starts. */
static size_t read_byte(void *to, size_t size, size_t count, void *self)
{
    reader *r = self;
    if (r->unread.size == 0 && !refill(r)) return 0;
    const char c = *(char *)to = *r->unread.data++;
    r->line += (char)r->last_bytes == '\n';
    if ((r->last_bytes & 0xffffdf) == ('_' << 16 | ':' << 8 | 'B') && wf_is_digit(c) &&
        !has_lines(r)) {
        r->has_label[(char)r->last_bytes == 'B'] = true; /* serd would make the first the second. */
        if (r->has_label[0] && r->has_label[1])
            refuse(r,
                   "found both blank nodes like _:b1 and like _:B1, which would merge; rename one "
                   "kind",
                   "");
    }
    r->last_bytes = r->last_bytes << 8 | (unsigned char)c;
    r->unread.size--;
    return 1;
}

static int has_failed(void *self)
{
    return ((reader *)self)->failure.status != WF_OK;
}

static SerdStatus on_error(void *self, const SerdError *error)
{
    char cause[200];
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): serd has started it.
    vsnprintf(cause, sizeof cause, error->fmt, *error->args);
#pragma GCC diagnostic pop
    const size_t length = strlen(cause);
    for (size_t i = 0; i < length; i++) /* It may quote one byte of a character. */
        if ((unsigned char)cause[i] < ' ' || (unsigned char)cause[i] > '~')
            cause[i] = i + 1 < length ? '?' : '\0';
    refuse(self, cause, has_lines(self) ? "; the option skip-bad-lines leaves out such lines" : "");
    return SERD_SUCCESS;
}

static SerdStatus on_base(void *self, const SerdNode *uri)
{
    return serd_env_set_base_uri(((reader *)self)->env, uri);
}

static SerdStatus on_prefix(void *self, const SerdNode *name, const SerdNode *uri)
{
    return serd_env_set_prefix(((reader *)self)->env, name, uri);
}

static wf_status put(reader *r, wf_buffer *key, const void *text, size_t size)
{
    return wf_buffer_append(key, text, size, &r->failure);
}

static wf_status put_iri(reader *r, wf_buffer *key, const SerdNode *node)
{
    SerdChunk prefix, suffix;
    if (node->type == SERD_CURIE) {
        if (serd_env_expand(r->env, node, &prefix, &suffix) != SERD_SUCCESS)
            return refuse(r, "no prefix is defined for ",
                          wf_quoted(((wf_span){(const char *)node->buf, node->n_bytes})));
        WF_TRY(put(r, key, prefix.buf, prefix.len));
        return put(r, key, suffix.buf, suffix.len);
    }
    if (serd_uri_string_has_scheme(node->buf)) return put(r, key, node->buf, node->n_bytes);
    SerdNode resolved = serd_env_expand_node(r->env, node);
    wf_status st =
        resolved.n_bytes ? put(r, key, resolved.buf, resolved.n_bytes) : put(r, key, "<>", 2);
    if (st == WF_OK &&
        (resolved.n_bytes == 0 || *resolved.buf == '#')) /* The file, or part of it. */
        st = wf_scope_to_file(r->sink, key, &r->failure);
    serd_node_free(&resolved);
    return st;
}

static wf_status put_resource(reader *r, wf_buffer *key, const SerdNode *node)
{
    if (node->type != SERD_BLANK) return put_iri(r, key, node);
    WF_TRY(put(r, key, "_:", 2));
    WF_TRY(put(r, key, node->buf, node->n_bytes));
    return wf_scope_to_file(r->sink, key, &r->failure);
}

/* As in RDF 1.1, a language's case does not matter, and a plain literal is an xsd:string. */
static wf_status put_literal(reader *r, wf_buffer *key, const SerdNode *text, const SerdNode *type,
                             const SerdNode *language)
{
    WF_TRY(put(r, key, "\"", 1));
    WF_TRY(put(r, key, text->buf, text->n_bytes));
    WF_TRY(put(r, key, "\"@", language && language->n_bytes ? 2 : 1));
    for (size_t i = 0; language && i < language->n_bytes; i++)
        WF_TRY(put(r, key, &(char){(char)(language->buf[i] | 0x20)}, 1));
    if (!type || !type->buf) return WF_OK;

    static const char plain[] = "^^<" XSD_STRING ">";
    const size_t n_untyped = key->size;
    WF_TRY(put(r, key, "^^<", 3));
    WF_TRY(put_iri(r, key, type));
    WF_TRY(put(r, key, ">", 1));
    if (key->size - n_untyped == strlen(plain) &&
        memcmp(key->data + n_untyped, plain, strlen(plain)) == 0)
        key->size = n_untyped;
    return WF_OK;
}

static wf_status hold(reader *r, const SerdNode *const terms[3], const SerdNode *type,
                      const SerdNode *language)
{
    wf_span keys[3];
    for (int i = 0; i < 3; i++) {
        wf_buffer *key = &r->keys[i];
        key->size = 0;
        WF_TRY(terms[i]->type == SERD_LITERAL ? put_literal(r, key, terms[i], type, language)
                                              : put_resource(r, key, terms[i]));
        keys[i] = (wf_span){key->data, key->size};
        if (!wf_utf8_is_valid(keys[i]))
            return refuse(r, wf_quoted(((wf_span){key->data, key->size})), " is not UTF-8");
    }
    r->held = (wf_triple){keys[0], keys[1], keys[2], terms[2]->type == SERD_LITERAL, r->line};
    return WF_OK;
}

static SerdReader *open_parser(reader *r, SerdReader *parser)
{
    r->env = serd_env_new(NULL);
    serd_reader_set_strict(parser, true);
    serd_reader_set_error_sink(parser, on_error, r);
    return parser;
}

static void close_parser(reader *r, SerdReader *parser)
{
    serd_reader_free(parser);
    serd_env_free(r->env);
    for (int i = 0; i < 3; i++)
        wf_buffer_free(&r->keys[i]);
}

/* ---- A line at a time ------------------------------------------------------------------------ */

/* Outside N-Quads, serd takes some labels for keywords. In Turtle and TriG it also renames _:b1,
 * and remembers that it did. */
static bool has_special_label(wf_rdf_syntax syntax, const SerdNode *node)
{
    if (node->type != SERD_BLANK || syntax == WF_NQUADS) return false;
    const char *label = (const char *)node->buf;
    return strcasecmp(label, "base") == 0 || strcasecmp(label, "prefix") == 0 ||
           strcasecmp(label, "graph") == 0 ||
           (syntax != WF_NTRIPLES && (label[0] | 0x20) == 'b' && wf_is_digit(label[1]));
}

static SerdStatus on_line(void *self, SerdStatementFlags flags, const SerdNode *graph,
                          const SerdNode *subject, const SerdNode *predicate,
                          const SerdNode *object, const SerdNode *type, const SerdNode *language)
{
    reader *r = self;
    const bool is_usual = r->n_statements++ == 0 && !flags && (!graph || r->syntax == WF_NQUADS) &&
                          (r->is_alone || (!has_special_label(r->syntax, subject) &&
                                           !has_special_label(r->syntax, object)));
    const SerdNode *const terms[] = {subject, predicate, object};
    return is_usual && hold(r, terms, type, language) == WF_OK ? SERD_SUCCESS : SERD_ERR_BAD_SYNTAX;
}

/* serd takes a string, which a NUL would cut short, and would skip a byte order mark. */
static wf_status parse_line(reader *r, SerdReader *parser, wf_span line, wf_buffer *string)
{
    if (memchr(line.data, '\0', line.size) || *line.data == '\xef') return WF_ERR_FORMAT;
    string->size = r->n_statements = 0;
    WF_TRY(put(r, string, line.data, line.size));
    WF_TRY(put(r, string, "\n", sizeof "\n"));
    const SerdStatus result = serd_reader_read_string(parser, (const uint8_t *)string->data);
    return has_failed(r) ? r->failure.status : result == SERD_SUCCESS ? WF_OK : WF_ERR_FORMAT;
}

/* As N-Quads, whatever the file's syntax: there, nothing depends on the lines before. */
static wf_status parse_lines(void *user, wf_lines *lines)
{
    reader own = *(const reader *)user;
    SerdReader *parser =
        open_parser(&own, serd_reader_new(SERD_NQUADS, &own, NULL, NULL, NULL, on_line, NULL));
    wf_buffer string = {0};
    wf_status st = WF_OK;
    while (st == WF_OK && lines->text.size) {
        const wf_span line = wf_first_line(lines);
        st = parse_line(&own, parser, line, &string);
        if (st == WF_OK && own.n_statements)
            st = own.sink->take(own.sink->user, lines->part, &own.held, NULL);
        if (st == WF_OK) wf_drop_line(lines, line);
    }
    wf_buffer_free(&string);
    close_parser(&own, parser);
    return st;
}

/* Gives each line that the threads stop at one more try, and then leaves it out. */
static wf_status skip_bad_lines(reader *r, wf_line_reader *threads, wf_error *err)
{
    uint64_t n_bad = 0, first_bad = 0;
    wf_buffer text = {0};
    wf_status st;
    r->is_alone = true;
    for (wf_span line; (st = wf_read_usual_lines(threads, err)) == WF_OK;) {
        if ((st = wf_input_line(r->in, &line, err)) != WF_OK || !line.data) break;
        text.size = 0;
        st = wf_buffer_append(&text, line.data, line.size, err);
        if (st == WF_OK) st = wf_buffer_append(&text, "\n", 1, err);
        if (st == WF_OK && parse_lines(r, &(wf_lines){.text = WF_SPAN(text)}) != WF_OK &&
            n_bad++ == 0)
            first_bad = wf_input_line_number(r->in);
        if (st == WF_OK) st = r->sink->commit(r->sink->user, 1, 1, err);
        if (st != WF_OK) break;
    }
    wf_buffer_free(&text);
    if (n_bad)
        wf_warn_at(r->sink->host, wf_input_name(r->in), first_bad,
                   "skipped %" PRIu64 " bad line%s, from this one on", n_bad,
                   n_bad == 1 ? "" : "s");
    return st == WF_OK ? wf_pass_on(&threads->read_failure, err) : st;
}

/* ---- The rest -------------------------------------------------------------------------------- */

static wf_status take(reader *r, const SerdNode *const terms[3], const SerdNode *type,
                      const SerdNode *language)
{
    if (r->depth > MAX_DEPTH)
        return wf_fail_at(&r->failure, wf_input_name(r->in), r->line,
                          "brackets nest deeper than the limit of %d", MAX_DEPTH);
    WF_TRY(hold(r, terms, type, language));
    r->n_pending = 0;
    r->n_expanded += r->keys[0].size + r->keys[1].size + r->keys[2].size;
    if (r->n_expanded > WF_MAX_LINE_BYTES + MAX_EXPANSION * r->n_read)
        return wf_fail_at(&r->failure, wf_input_name(r->in), r->line,
                          "its terms expand past the limit of %d times its size", MAX_EXPANSION);
    return wf_give_triple(r->sink, &r->held, &r->failure);
}

static SerdStatus on_close(void *self, const SerdNode *node)
{
    reader *r = self;
    r->depth -= r->depth > 0;
    return SERD_SUCCESS;
}

/* serd recurses for each bracket, with no limit of its own, but first gives a statement that flags
 * it. A subject's bracket is outermost, and may be flagged twice. serd reports the end of [ ], but
 * that of ( ) shows only as a rest that is nil instead of a blank node. */
static void follow_brackets(reader *r, SerdStatementFlags flags, const SerdNode *predicate,
                            const SerdNode *object)
{
    if (flags & (SERD_ANON_S_BEGIN | SERD_LIST_S_BEGIN) && r->depth == 0) r->depth = 1;
    if (flags & (SERD_ANON_O_BEGIN | SERD_LIST_O_BEGIN)) r->depth++;
    if (flags & SERD_LIST_CONT && object->type == SERD_URI &&
        strcmp((const char *)predicate->buf, RDF_REST) == 0)
        on_close(r, object);
}

static SerdStatus on_statement(void *self, SerdStatementFlags flags, const SerdNode *graph,
                               const SerdNode *subject, const SerdNode *predicate,
                               const SerdNode *object, const SerdNode *type,
                               const SerdNode *language)
{
    const SerdNode *const terms[] = {subject, predicate, object};
    follow_brackets(self, flags, predicate, object);
    return has_failed(self) || take(self, terms, type, language) != WF_OK ? SERD_ERR_BAD_SYNTAX
                                                                          : SERD_SUCCESS;
}

wf_status wf_read_rdf(wf_input *in, wf_rdf_syntax syntax, wf_triple_sink *sink, wf_error *err)
{
    static const SerdSyntax syntaxes[] = {SERD_NTRIPLES, SERD_TURTLE, SERD_NQUADS, SERD_TRIG};
    reader r = {in, sink, syntax};
    wf_line_reader threads = {in, sink, parse_lines, .user = &r};
    if (sink->opts->skip_bad_lines && has_lines(&r)) return skip_bad_lines(&r, &threads, err);
    WF_TRY(wf_read_usual_lines(&threads, err));

    /* An empty line stands for those, so that serd knows that the file has begun. */
    const uint64_t n_lines = wf_input_line_number(in);
    r.unread = (wf_span){"\n", n_lines > 0};
    r.line = WF_MAX(n_lines, 1);
    r.read_failure = &threads.read_failure;
    SerdReader *parser = open_parser(&r, serd_reader_new(syntaxes[syntax], &r, NULL, on_base,
                                                         on_prefix, on_statement, on_close));
    const SerdStatus result = serd_reader_read_source(parser, read_byte, has_failed, &r, NULL, 1);
    if (result > SERD_FAILURE) refuse(&r, (const char *)serd_strerror(result), "");
    if (r.unread.size) refuse(&r, "this is not the start of a statement", "");
    close_parser(&r, parser);
    return wf_pass_on(&r.failure, err);
}
