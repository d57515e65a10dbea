#include "plot/svg.h"

#include "core/error.h"
#include "io/output.h"
#include "io/unicode.h"

#include <stdlib.h>

const char *const wf_colours[WF_N_COLOURS] = {"#1f5fa8", "#d55e00", "#009e73", "#cc79a7",
                                              "#e69f00", "#56b4e9", "#000000", "#999999"};

void wf_put_page(FILE *svg, int width, int height)
{
    fprintf(svg,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
            "font-family='sans-serif' font-size='120' text-anchor='middle' fill='#222'>\n"
            "<rect width='100%%' height='100%%' fill='white'/>\n",
            width / 10, height / 10, width, height);
}

void wf_put_escaped(FILE *svg, const char *text)
{
    const bool is_utf8 = wf_utf8_is_valid(wf_span_of(text));
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (strchr("<>&", *c))
            fprintf(svg, "&#%d;", *c);
        else
            fputc(*c < ' ' || (*c >= 0x80 && !is_utf8) ? '?' : *c, svg);
    }
}

void wf_put_text(FILE *svg, int x, int y, const char *attributes, const char *text)
{
    fprintf(svg, "<text x='%d' y='%d' %s>", x, y, attributes);
    wf_put_escaped(svg, text);
    fputs("</text>\n", svg);
}

wf_status wf_write_svg(const char *path, void (*draw)(FILE *svg, const void *user),
                       const void *user, wf_error *err)
{
    char *text = NULL;
    size_t size;
    FILE *svg = open_memstream(&text, &size);
    if (!svg) return wf_fail_memory(err);
    draw(svg, user);
    fputs("</svg>\n", svg);
    const wf_status st =
        fclose(svg) == 0 ? wf_output_whole(path, (wf_span){text, size}, err) : wf_fail_memory(err);
    free(text);
    return st;
}
