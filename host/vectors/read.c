/* Telling the formats of vector files apart. */
#include "vectors/file.h"

#include "core/error.h"
#include "io/cut.h"
#include "io/number.h"

#include <inttypes.h>

#define SAMPLE_BYTES (2 * WF_MIB) /* Enough for a row of text at the largest dimension. */

static bool has_control_bytes(wf_span text)
{
    for (size_t i = 0; i < text.size; i++) {
        const unsigned char c = (unsigned char)text.data[i];
        if (c < ' ' && c != '\t' && c != '\n' && c != '\r') return true;
    }
    return false;
}

/* Or with a header. A key may hold any bytes. */
static bool starts_with_a_row(wf_span text)
{
    wf_span line = wf_cut(&text, '\n');
    wf_next_field(&line);
    return wf_next_field(&WF_SPAN(line)).size && wf_utf8_is_valid(line) && !has_control_bytes(line);
}

/* Binary has a header, then something that is neither a row of text nor a botched one. */
static bool looks_binary(wf_span start)
{
    uint64_t n_rows, dim;
    if (!wf_parse_vector_header(wf_cut(&start, '\n'), &n_rows, &dim)) return false;
    wf_span rest = start;
    if (wf_is_text_row(wf_cut(&rest, '\n'), dim)) return false;

    if (has_control_bytes(start)) return true;
    /* A few floats can all be printable, but they are seldom UTF-8 as well. */
    const char *space = memchr(start.data, ' ', start.size);
    const size_t n_left = space ? start.size - (size_t)(space + 1 - start.data) : 0;
    return space && !wf_utf8_is_valid((wf_span){space + 1, WF_MIN(n_left, wf_size_mul(dim, 4))});
}

/* Binary files that are often taken for vectors. */
static wf_status refuse_other_formats(const char *file, wf_span start, wf_error *err)
{
    const char *fault = NULL;
    if (start.size > 1 && *start.data == '\x80' && start.data[1] >= 2 && start.data[1] <= 5)
        fault = "a Python pickle, which is not read; in gensim, write the vectors with "
                "save_word2vec_format";
    else if (wf_starts_with(start, "\x89warpfit"))
        fault = "a checkpoint or a model of warpfit's, not vectors; to get a checkpoint's vectors, "
                "run its command again with --resume";
    else if (has_control_bytes(start) && !wf_starts_with(start, "\xff\xfe") &&
             !wf_starts_with(start, "\xfe\xff") && !starts_with_a_row(start))
        fault = "a binary file of no known format; from Stanford's GloVe, use the text output, "
                "which has the words";
    return fault ? wf_fail(err, WF_ERR_FORMAT, "%s: this is %s", file, fault) : WF_OK;
}

static wf_status read_text(wf_input *in, wf_span start, wf_row_sink *sink, wf_error *err)
{
    WF_TRY(refuse_other_formats(sink->file, start, err));
    return wf_read_text_vectors(in, sink, err);
}

static wf_status read_rows(wf_input *in, wf_row_sink *sink, wf_error *err)
{
    wf_span start;
    WF_TRY(wf_input_peek(in, SAMPLE_BYTES, &start, err));
    if (start.size >= 6 && memcmp(start.data, "\x93NUMPY", 6) == 0)
        WF_TRY(wf_read_npy_vectors(in, sink, err));
    else if (wf_is_fasttext_model(start))
        WF_TRY(wf_read_fasttext_model(in, sink, err));
    else if (looks_binary(start))
        WF_TRY(wf_read_binary_vectors(in, sink, err));
    else
        WF_TRY(read_text(in, start, sink, err));

    if (sink->n_rows == 0) return wf_fail(err, WF_ERR_FORMAT, "%s: empty: no vectors", sink->file);
    wf_bad_bytes_warn(&sink->bad, sink->host);
    if (sink->first_repeat)
        wf_warn_at(sink->host, sink->file, sink->first_repeat,
                   "this key came before; only the first row of a key is kept (%" PRIu64
                   " dropped)",
                   sink->n_rows - sink->keys.count);
    return WF_OK;
}

wf_status wf_read_vector_file(const wf_host *host, const char *path, wf_vectors *vectors,
                              wf_error *err)
{
    wf_input *in;
    WF_TRY(wf_input_open(path, &in, err));
    wf_row_sink sink = {.host = host, .file = wf_input_name(in)};
    const wf_status st = read_rows(in, &sink, err);
    *vectors = (wf_vectors){{sink.keys, WF_ITEMS(float, sink.values), sink.dim},
                            sink.ngrams,
                            WF_ITEMS(uint64_t, sink.counts)};
    wf_buffer_free(&sink.key);
    wf_input_free(in);
    return st;
}
