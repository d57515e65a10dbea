#include "io/plot.h"

#include "core/error.h"
#include "io/number.h"
#include "io/output.h"
#include "io/unicode.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In tenths of a pixel, so that coordinates are integers, which no locale changes. */
enum { WIDTH = 6400, HEIGHT = 4000, LEFT = 800, RIGHT = 6150, TOP = 500, BOTTOM = 3450 };
enum { MAX_MARKED_POINTS = 60 };

/* Runs from tick number first to tick number last. */
typedef struct axis {
    double step;
    long first, last;
    int from, to; /* On the page. */
} axis;

/* About five steps of 1, 2 or 5 times a power of ten. */
static axis axis_over(double low, double high, double least_step, int from, int to)
{
    const double rough = fmax((high - low) / 6, least_step), power = pow(10, floor(log10(rough)));
    const double step = power * (rough <= power       ? 1
                                 : rough <= 2 * power ? 2
                                 : rough <= 5 * power ? 5
                                                      : 10);
    axis a = {step, (long)floor(low / step), (long)ceil(high / step), from, to};
    a.last += a.last == a.first;
    return a;
}

static int place(axis a, double value)
{
    return a.from + (int)lround((value / a.step - (double)a.first) / (double)(a.last - a.first) *
                                (a.to - a.from));
}

static void put_text(FILE *svg, int x, int y, const char *attributes, const char *text)
{
    fprintf(svg, "<text x='%d' y='%d' %s>", x, y, attributes);
    const bool is_utf8 = wf_utf8_is_valid((wf_span){text, strlen(text)});
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (strchr("<>&", *c))
            fprintf(svg, "&#%d;", *c);
        else
            fputc(*c < ' ' || (*c >= 0x80 && !is_utf8) ? '?' : *c, svg);
    }
    fputs("</text>\n", svg);
}

static void put_tick(FILE *svg, int x, int y, const char *attributes, double value)
{
    char text[WF_FLOAT_TEXT_BYTES + 1];
    *wf_format_float(text, (float)value) = '\0';
    put_text(svg, x, y, attributes, text);
}

static void put_frame(FILE *svg, const wf_plot *plot, axis x, axis y)
{
    for (long tick = y.first; tick <= y.last; tick++) {
        const int at = place(y, (double)tick * y.step);
        fprintf(svg, "<path d='M%d %dH%d' stroke='#ddd' stroke-width='10'/>\n", LEFT, at, RIGHT);
        put_tick(svg, LEFT - 80, at + 40, "text-anchor='end'", (double)tick * y.step);
    }
    for (long tick = x.first; tick <= x.last; tick++) {
        const int at = place(x, (double)tick * x.step);
        fprintf(svg, "<path d='M%d %dv50' stroke='#888' stroke-width='10'/>\n", at, BOTTOM);
        put_tick(svg, at, BOTTOM + 200, "", (double)tick * x.step);
    }
    put_text(svg, (LEFT + RIGHT) / 2, TOP - 200, "font-size='160'", plot->title);
    put_text(svg, (LEFT + RIGHT) / 2, HEIGHT - 130, "", plot->x_label);
    put_text(svg, -(TOP + BOTTOM) / 2, 200, "transform='rotate(-90)'", plot->y_label);
}

static void put_plot(FILE *svg, const wf_plot *plot)
{
    double low = plot->y[0], high = low;
    for (size_t i = 1; i < plot->n_points; i++) {
        low = fmin(low, plot->y[i]);
        high = fmax(high, plot->y[i]);
    }
    const axis x = axis_over(1, (double)plot->n_points, 1, LEFT, RIGHT);
    const axis y = axis_over(low, high, fmax(1e-3 * fabs(high), 1e-30), BOTTOM, TOP);

    fprintf(svg,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
            "font-family='sans-serif' font-size='120' text-anchor='middle' fill='#222'>\n"
            "<rect width='100%%' height='100%%' fill='white'/>\n",
            WIDTH / 10, HEIGHT / 10, WIDTH, HEIGHT);
    put_frame(svg, plot, x, y);
    fputs("<polyline fill='none' stroke='#1f5fa8' stroke-width='20' points='", svg);
    for (size_t i = 0; i < plot->n_points; i++)
        fprintf(svg, "%d,%d ", place(x, (double)i + 1), place(y, plot->y[i]));
    fputs("'/>\n", svg);
    for (size_t i = 0; plot->n_points <= MAX_MARKED_POINTS && i < plot->n_points; i++)
        fprintf(svg, "<circle cx='%d' cy='%d' r='30' fill='#1f5fa8'/>\n", place(x, (double)i + 1),
                place(y, plot->y[i]));
    fputs("</svg>\n", svg);
}

wf_status wf_write_plot(const char *path, const wf_plot *plot, wf_error *err)
{
    char *text = NULL;
    size_t size;
    wf_output *output = NULL;
    FILE *svg = open_memstream(&text, &size);
    if (!svg) return wf_fail_memory(err);
    put_plot(svg, plot);

    wf_status st = fclose(svg) == 0 ? wf_output_open(path, &output, err) : wf_fail_memory(err);
    if (st == WF_OK) st = wf_output_write(output, text, size, err);
    if (st == WF_OK) st = wf_output_finish(output, err);
    if (st == WF_OK) st = wf_output_publish(output, err);
    wf_output_free(output);
    free(text);
    return st;
}
