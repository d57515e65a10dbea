#include "plot/map.h"

#include "core/error.h"
#include "plot/svg.h"

#include <math.h>
#include <stdlib.h>

enum { WIDTH = 9600, HEIGHT = 7200, MARGIN = 300, GAP = 60, MAX_CHARACTERS = 40 };
enum { N_SHAPES = 4, N_MARKS = N_SHAPES * WF_N_COLOURS };

typedef struct box {
    int left, right, y;
} box;

typedef struct frame {
    float x, y, scale_x, scale_y;
} frame;

static frame fit_frame(const wf_map *map)
{
    wf_map_point low = *map->points, high = low;
    for (const wf_map_point *p = map->points; p < map->points + map->names->count; p++) {
        low = (wf_map_point){fminf(low.x, p->x), fminf(low.y, p->y)};
        high = (wf_map_point){fmaxf(high.x, p->x), fmaxf(high.y, p->y)};
    }
    const float least = 1e-3f * fmaxf(high.x - low.x, high.y - low.y) + 1e-20f;
    return (frame){(low.x + high.x) / 2, (low.y + high.y) / 2,
                   (WIDTH - 2.0f * MARGIN) / fmaxf(high.x - low.x, least),
                   (HEIGHT - 2.0f * MARGIN) / fmaxf(high.y - low.y, least)};
}

/* Classes past the last mark share a pale one. */
static void put_mark(FILE *svg, int x, int y, uint32_t class, const char *name)
{
    static const char *const shapes[N_SHAPES] = {"m-32 0a32 32 0 1 0 64 0a32 32 0 1 0-64 0",
                                                 "m-30-30h60v60h-60z", "m0-42l38 68h-76z",
                                                 "m0-42l42 42-42 42-42-42z"};
    const bool is_told = class < N_MARKS;
    fprintf(svg, "<path d='M%d %d%s' fill='%s'><title>", x, y,
            shapes[is_told ? class / WF_N_COLOURS : 0],
            is_told              ? wf_colours[class % WF_N_COLOURS]
            : class == WF_NO_KEY ? "#777"
                                 : "#ccc");
    wf_put_escaped(svg, name);
    fputs("</title></path>\n", svg);
}

/* Of an IRI, only the last part. */
static const char *shorten(const char *name)
{
    const char *last = name;
    for (const char *at = strstr(name, "://"); at && at[1]; at++)
        if (*at == '/' || *at == '#') last = at + 1;
    return last;
}

static int width_of(const char *text)
{
    int n = 0;
    for (const unsigned char *c = (const unsigned char *)text; *c && n < 2 * MAX_CHARACTERS; c++)
        n += *c >= 0xE3 ? 2 : (*c & 0xC0) != 0x80; /* Chinese and the like are twice as wide. */
    return n * WF_CHARACTER;
}

static bool is_free(box b, const box *taken, size_t n_taken)
{
    for (const box *other = taken; other < taken + n_taken; other++)
        if (abs(b.y - other->y) < 2 * GAP && b.left < other->right && other->left < b.right)
            return false;
    return b.left >= 0 && b.right <= WIDTH;
}

/* Right of its point, or left, or above, or below. */
static size_t put_name(FILE *svg, int x, int y, const char *name, box *taken, size_t n_taken)
{
    const int width = width_of(name), half = width / 2;
    const box places[] = {{x + GAP, x + GAP + width, y},
                          {x - GAP - width, x - GAP, y},
                          {x - half, x + half, y - 2 * GAP},
                          {x - half, x + half, y + 2 * GAP}};
    for (size_t i = 0; i < WF_COUNT(places); i++) {
        if (!is_free(places[i], taken, n_taken)) continue;
        const char *const anchors[] = {"text-anchor='start'", "text-anchor='end'", "", ""};
        wf_put_text(svg,
                    i == 0   ? x + GAP
                    : i == 1 ? x - GAP
                             : x,
                    places[i].y + 40, anchors[i], name);
        taken[n_taken++] = places[i];
        break;
    }
    return n_taken;
}

static int put_legend(FILE *svg, const wf_keys *classes)
{
    int width = 0;
    for (uint32_t class = 0; class < WF_MIN(classes->count, N_MARKS + 1); class ++) {
        const char *name = class < N_MARKS ? shorten(wf_keys_get(classes, class).data) : "others";
        const int y = MARGIN + (int)class * WF_LINE;
        width = WF_MAX(width, width_of(name) + MARGIN + 3 * GAP);
        if (!svg) continue;
        put_mark(svg, WIDTH + GAP, y, class, name);
        wf_put_text(svg, WIDTH + 3 * GAP, y + 40, "text-anchor='start'", name);
    }
    return width;
}

typedef struct drawing {
    const wf_map *map;
    box *taken;
} drawing;

static void put_map(FILE *svg, const void *user)
{
    const drawing *d = user;
    const wf_map *map = d->map;
    const frame f = fit_frame(map);
    wf_put_page(svg, WIDTH + put_legend(NULL, map->classes), HEIGHT);
    put_legend(svg, map->classes);
    size_t n_taken = 0;
    for (int pass = 0; pass <= map->writes_names; pass++) {
        for (uint32_t i = 0; i < map->names->count; i++) {
            const wf_map_point p = map->points[i];
            const int x = WIDTH / 2 + (int)lroundf((p.x - f.x) * f.scale_x);
            const int y = HEIGHT / 2 - (int)lroundf((p.y - f.y) * f.scale_y);
            const char *name = wf_keys_get(map->names, i).data;
            if (pass == 0)
                put_mark(svg, x, y, p.class, name);
            else
                n_taken = put_name(svg, x, y, shorten(name), d->taken, n_taken);
        }
    }
}

wf_status wf_write_map(const char *path, const wf_map *map, wf_error *err)
{
    const drawing d = {map, calloc(map->names->count, sizeof *d.taken)};
    const wf_status st = d.taken ? wf_write_svg(path, put_map, &d, err) : wf_fail_memory(err);
    free(d.taken);
    return st;
}
