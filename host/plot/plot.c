#include "plot/plot.h"

#include "core/error.h"
#include "core/size.h"
#include "io/number.h"
#include "plot/svg.h"

#include <math.h>
#include <string.h>

enum { WIDTH = 6400, HEIGHT = 4000, LEFT = 800, RIGHT = 6150, TOP = 500, BOTTOM = 3450 };
enum { MAX_MARKED_POINTS = 60 };

/* Runs from tick number first to tick number last. A log axis measures powers of ten. */
typedef struct axis {
    double step;
    long first, last;
    int from, to; /* On the page. */
    bool is_log;
} axis;

typedef struct point {
    double x, y;
} point;

/* About five steps of 1, 2 or 5 times a power of ten. */
static void fit_axis(axis *a, double low, double high, double least_step)
{
    const double rough = fmax((high - low) / 6, a->is_log ? 1 : least_step);
    const double power = pow(10, floor(log10(rough)));
    a->step = power * (rough <= power ? 1 : rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10);
    a->first = (long)floor(low / a->step);
    a->last = WF_MAX((long)ceil(high / a->step), a->first + 1);
}

static int place(axis a, double value)
{
    return a.from + (int)lround((value / a.step - (double)a.first) / (double)(a.last - a.first) *
                                (a.to - a.from));
}

/* In the axes' measure. False if it cannot be drawn. */
static bool point_of(const wf_plot *plot, const wf_series *series, size_t i, point *p)
{
    const double x = series->x ? series->x[i] : (double)i + 1, y = series->y[i];
    *p = (point){plot->is_log_x ? log10(x) : x, plot->is_log_y ? log10(y) : y};
    return isfinite(p->x) && isfinite(p->y);
}

static void fit_axes(const wf_plot *plot, axis *x, axis *y)
{
    point low = {INFINITY, INFINITY}, high = {-INFINITY, -INFINITY}, p;
    bool is_x_whole = true;
    for (const wf_series *s = plot->series; s < plot->series + plot->n_series; s++) {
        for (size_t i = 0; i < s->n_points; i++) {
            if (!point_of(plot, s, i, &p)) continue;
            low = (point){fmin(low.x, p.x), fmin(low.y, p.y)};
            high = (point){fmax(high.x, p.x), fmax(high.y, p.y)};
            is_x_whole &= p.x == floor(p.x);
        }
    }
    if (low.x > high.x) low = high = (point){0, 0};
    if (plot->style == WF_PLOT_BARS && !plot->is_log_y) {
        low.y = fmin(low.y, 0);
        high.y = fmax(high.y, 0);
    }
    *x = (axis){1, 0, (long)plot->n_x_names + 1, LEFT, RIGHT, plot->is_log_x};
    *y = (axis){.from = BOTTOM, .to = TOP, .is_log = plot->is_log_y};
    if (!plot->n_x_names)
        fit_axis(x, low.x, high.x, is_x_whole ? 1 : fmax(1e-3 * fabs(high.x), 1e-30));
    fit_axis(y, low.y, high.y, fmax(1e-3 * fabs(high.y), 1e-30));
    if (plot->style == WF_PLOT_SPANS) fit_axis(y, low.y - 1, high.y + 1, 1);
}

static void put_tick(FILE *svg, int x, int y, const char *attributes, axis a, long tick)
{
    const double value = (double)tick * a.step;
    char text[WF_FLOAT_TEXT_BYTES + 1];
    const float shown = (float)(a.is_log ? pow(10, value) : value);
    *(isfinite(shown) ? wf_format_float(text, shown) : text) = '\0';
    wf_put_text(svg, x, y, attributes, text);
}

/* The room that slanted names take under the axis. */
static int names_height(const wf_plot *plot)
{
    size_t longest = 0;
    for (size_t i = 0; i < plot->n_x_names; i++)
        longest = WF_MAX(longest, strlen(plot->x_names[i]));
    return (int)longest * WF_CHARACTER * 6 / 7;
}

static int legend_width(const wf_plot *plot)
{
    size_t longest = 0;
    for (size_t i = 0; i < plot->n_series; i++)
        if (plot->series[i].name) longest = WF_MAX(longest, strlen(plot->series[i].name) + 5);
    return (int)longest * WF_CHARACTER;
}

static void put_frame(FILE *svg, const wf_plot *plot, axis x, axis y)
{
    const bool has_margins = plot->style == WF_PLOT_SPANS;
    for (long tick = y.first + has_margins; tick <= y.last - has_margins; tick++) {
        const int at = place(y, (double)tick * y.step);
        fprintf(svg, "<path d='M%d %dH%d' stroke='#ddd' stroke-width='10'/>\n", LEFT, at, RIGHT);
        put_tick(svg, LEFT - 80, at + 40, "text-anchor='end'", y, tick);
    }
    const bool is_named = plot->n_x_names > 0;
    for (long tick = x.first + is_named; tick <= x.last - is_named; tick++) {
        const int at = place(x, (double)tick * x.step);
        char slant[96];
        snprintf(slant, sizeof slant, "text-anchor='end' transform='rotate(-60 %d %d)'", at + 40,
                 BOTTOM + 120);
        fprintf(svg, "<path d='M%d %dv50' stroke='#888' stroke-width='10'/>\n", at, BOTTOM);
        if (is_named)
            wf_put_text(svg, at + 40, BOTTOM + 120, slant, plot->x_names[tick - 1]);
        else
            put_tick(svg, at, BOTTOM + 200, "", x, tick);
    }
    wf_put_text(svg, (LEFT + RIGHT) / 2, TOP - 200, "font-size='160'", plot->title);
    wf_put_text(svg, (LEFT + RIGHT) / 2, HEIGHT + names_height(plot) - 130, "", plot->x_label);
    wf_put_text(svg, -(TOP + BOTTOM) / 2, 200, "transform='rotate(-90)'", plot->y_label);
}

/* The second round of colours is dashed. */
static void put_line(FILE *svg, const wf_plot *plot, size_t index, axis x, axis y)
{
    const wf_series *series = &plot->series[index];
    point p;
    fprintf(svg, "<polyline fill='none' stroke='%s' stroke-width='20' %spoints='",
            wf_colours[index % WF_N_COLOURS],
            index / WF_N_COLOURS % 2 ? "stroke-dasharray='60' " : "");
    for (size_t i = 0; i < series->n_points; i++)
        if (point_of(plot, series, i, &p)) fprintf(svg, "%d,%d ", place(x, p.x), place(y, p.y));
    fputs("'/>\n", svg);
}

/* The bars of all the series share four fifths of a step. */
static void put_marks(FILE *svg, const wf_plot *plot, size_t index, axis x, axis y)
{
    const wf_series *series = &plot->series[index];
    const char *colour = wf_colours[index % WF_N_COLOURS];
    const int all = (RIGHT - LEFT) * 4 / 5 / (int)WF_MAX(plot->n_x_names + 1, series->n_points + 1);
    const int one = all / (int)plot->n_series, ground = y.is_log ? BOTTOM : place(y, 0);
    point p;
    for (size_t i = 0; i < series->n_points; i++) {
        if (!point_of(plot, series, i, &p)) continue;
        if (plot->style == WF_PLOT_BARS)
            fprintf(svg, "<path d='M%d %dV%dh%dV%dz' fill='%s'/>\n",
                    place(x, p.x) - all / 2 + (int)index * one, ground, place(y, p.y), one, ground,
                    colour);
        else
            fprintf(svg, "<circle cx='%d' cy='%d' r='30' fill='%s'/>\n", place(x, p.x),
                    place(y, p.y), colour);
    }
}

/* Every other one is paler, so that neighbours can be told apart. */
static void put_spans(FILE *svg, const wf_series *series, size_t index, axis x, axis y)
{
    for (size_t i = 0; i + 1 < series->n_points; i += 2)
        fprintf(svg, "<path d='M%d %dH%d' stroke='%s' stroke-width='500'%s/>\n",
                place(x, series->x[i]), place(y, series->y[i]), place(x, series->x[i + 1]),
                wf_colours[index % WF_N_COLOURS], i % 4 ? " opacity='.7'" : "");
}

static void put_legend_entry(FILE *svg, size_t index, const char *name)
{
    const int at = TOP + (int)index * WF_LINE;
    fprintf(svg, "<path d='M%d %dh180' stroke='%s' stroke-width='50'%s/>\n", RIGHT + 150, at,
            wf_colours[index % WF_N_COLOURS],
            index / WF_N_COLOURS % 2 ? " stroke-dasharray='60'" : "");
    wf_put_text(svg, RIGHT + 390, at + 40, "text-anchor='start'", name);
}

static void put_plot(FILE *svg, const wf_plot *plot)
{
    axis x, y;
    fit_axes(plot, &x, &y);
    put_frame(svg, plot, x, y);
    for (size_t i = 0; i < plot->n_series; i++) {
        if (plot->style == WF_PLOT_LINES) put_line(svg, plot, i, x, y);
        if (plot->series[i].is_line)
            put_line(svg, plot, i, x, y);
        else if (plot->style == WF_PLOT_SPANS)
            put_spans(svg, &plot->series[i], i, x, y);
        else if (plot->style != WF_PLOT_LINES || plot->series[i].n_points <= MAX_MARKED_POINTS)
            put_marks(svg, plot, i, x, y);
        if (plot->series[i].name) put_legend_entry(svg, i, plot->series[i].name);
    }
}

typedef struct page {
    const wf_plot *plots;
    size_t n_plots;
} page;

static void put_plots(FILE *svg, const void *user)
{
    const wf_plot *plots = ((const page *)user)->plots;
    const size_t n_plots = ((const page *)user)->n_plots;
    int width = WIDTH, height = HEIGHT; /* Of a panel. */
    for (const wf_plot *plot = plots; plot < plots + n_plots; plot++) {
        width = WF_MAX(width, WIDTH + legend_width(plot));
        height = WF_MAX(height, HEIGHT + names_height(plot));
        if (legend_width(plot)) height = WF_MAX(height, TOP + (int)plot->n_series * WF_LINE);
    }
    wf_put_page(svg, width * (n_plots > 1 ? 2 : 1), height * (int)wf_div_up(n_plots, 2));
    put_plot(svg, plots);
    for (int i = 1; i < (int)n_plots; i++) {
        fprintf(svg, "<g transform='translate(%d %d)'>\n", i % 2 * width, i / 2 * height);
        put_plot(svg, &plots[i]);
        fputs("</g>\n", svg);
    }
}

wf_status wf_write_plots(const char *path, const wf_plot *plots, size_t n_plots, wf_error *err)
{
    return wf_write_svg(path, put_plots, &(page){plots, n_plots}, err);
}
