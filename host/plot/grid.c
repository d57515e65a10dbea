#include "plot/grid.h"

#include "core/size.h"
#include "plot/svg.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { CELL = 360, MARGIN = 400 };

/* The root of a share, so that small ones show too. */
static void put_row(FILE *svg, const uint64_t *counts, uint32_t n, int left, int top)
{
    double total = 0;
    for (uint32_t i = 0; i < n; i++)
        total += (double)counts[i];
    for (int i = 0, x = left; i < (int)n; i++, x += CELL) {
        const int shade = (int)lround(100 * sqrt((double)counts[i] / fmax(total, 1)));
        fprintf(svg,
                "<rect x='%d' y='%d' width='%d' height='%d' fill='%s' fill-opacity='%d.%02d' "
                "stroke='#ddd' stroke-width='10'/>\n",
                x, top, CELL, CELL, wf_colours[0], shade / 100, shade % 100);
        char text[24];
        snprintf(text, sizeof text, "%" PRIu64, counts[i]);
        if (counts[i])
            wf_put_text(svg, x + CELL / 2, top + CELL / 2 + 40,
                        shade > 65 ? "font-size='100' fill='white'" : "font-size='100'", text);
    }
}

static void put_grid(FILE *svg, const void *user)
{
    const wf_grid *grid = user;
    size_t longest = 0;
    for (uint32_t i = 0; i < grid->n_columns; i++)
        longest = WF_MAX(longest, strlen(grid->names[i]));
    const int start = MARGIN + (int)longest * WF_CHARACTER;
    const int width = (int)grid->n_columns * CELL, height = (int)grid->n_rows * CELL;
    wf_put_page(svg, start + width + MARGIN / 2, start + height + MARGIN / 2);
    wf_put_text(svg, start + width / 2, MARGIN / 2, "font-size='160'", grid->column_title);
    wf_put_text(svg, -start - height / 2, MARGIN / 2, "font-size='160' transform='rotate(-90)'",
                grid->row_title);
    for (int i = 0, at = start; i < (int)grid->n_columns; i++, at += CELL) {
        const int middle = at + CELL / 2 + 40;
        wf_put_text(svg, 80 - start, middle, "text-anchor='start' transform='rotate(-90)'",
                    grid->names[i]);
        if (i >= (int)grid->n_rows) continue;
        wf_put_text(svg, start - 80, middle, "text-anchor='end'", grid->names[i]);
        put_row(svg, grid->counts + (size_t)i * grid->n_columns, grid->n_columns, start, at);
    }
}

wf_status wf_write_grid(const char *path, const wf_grid *grid, wf_error *err)
{
    return wf_write_svg(path, put_grid, grid, err);
}
