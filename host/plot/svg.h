/* What all pictures share. Lengths are in tenths of a pixel, so that coordinates are integers,
 * which no locale changes. */
#pragma once

#include "warpfit.h"

#include <stdio.h>

enum { WF_CHARACTER = 70, WF_LINE = 170, WF_N_COLOURS = 8 };

extern const char *const wf_colours[WF_N_COLOURS]; /* Colour-blind readers can tell these apart. */

void wf_put_page(FILE *svg, int width, int height);
void wf_put_escaped(FILE *svg, const char *text);
void wf_put_text(FILE *svg, int x, int y, const char *attributes, const char *text);

/* draw starts with wf_put_page. */
wf_status wf_write_svg(const char *path, void (*draw)(FILE *svg, const void *user),
                       const void *user, wf_error *err);
