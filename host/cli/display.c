#include "cli/display.h"

#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define BAR_SECONDS 0.1 /* Between redraws. */
#define LINE_SECONDS 10 /* Between plain lines, besides those that end epochs. */
#define BAR_WIDTH 16

void cli_clear_bar(cli_display *display)
{
    if (display->has_bar) fputs("\r\033[K", stderr);
    display->has_bar = false;
}

void cli_show_message(cli_display *display, wf_level level, const char *text)
{
    if (display->is_quiet && level != WF_WARNING) return;
    cli_clear_bar(display);
    fprintf(stderr, "%s%s\n", level == WF_WARNING ? "warpfit: warning: " : "", text);
}

char cli_scale(double *amount)
{
    const char *prefix = " kMGT";
    for (; *amount >= 999.5 && prefix[1]; prefix++)
        *amount /= 1000;
    return *prefix;
}

static void put_amount(FILE *to, double amount, const char *unit)
{
    const char prefix[] = {cli_scale(&amount), '\0'};
    fprintf(to, "  %.3g%s %s", amount, *prefix == ' ' ? "" : prefix, unit);
}

static void describe(FILE *to, const wf_progress *progress, bool with_bar)
{
    const double done = (double)progress->done, total = (double)progress->total;
    if (progress->epoch)
        fprintf(to, "epoch %u/%u", progress->epoch, progress->epochs);
    else
        fputs(progress->stage, to);

    if (total > 0 && with_bar) {
        fputs(" [", to);
        for (int i = 0; i < BAR_WIDTH; i++)
            fputc(i < BAR_WIDTH * done / total ? '#' : '.', to);
        fputc(']', to);
    }
    if (total > 0)
        fprintf(to, " %3.0f%%", 100 * done / total);
    else
        put_amount(to, done, progress->unit);
    put_amount(to, done / progress->seconds, progress->unit);
    fputs("/s", to);
    if (progress->epoch) fprintf(to, "  loss %.4f", progress->loss);
    if (done > 0 && done < total) {
        const long left = (long)(progress->seconds * (total - done) / done + 0.5);
        fprintf(to, "  %ld:%02ld left", left / 60, left % 60);
    }
}

/* A bar that wrapped could not be redrawn, so it is cut to the terminal's width. */
static void draw_bar(const wf_progress *progress)
{
    char line[160] = "";
    FILE *text = fmemopen(line, sizeof line - 1, "w");
    if (!text) return;
    describe(text, progress, true);
    fclose(text);
    struct winsize size;
    const bool has_size = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    fprintf(stderr, "\r%.*s\033[K", has_size ? size.ws_col - 1 : 79, line);
}

void cli_show_progress(cli_display *display, const wf_progress *progress)
{
    if (display->is_quiet) return;
    const bool is_last = progress->done == progress->total;
    const bool is_due = progress->seconds >=
                        display->shown_at + (display->is_terminal ? BAR_SECONDS : LINE_SECONDS);

    /* Of many short epochs, about twenty get a line. */
    const bool ends_epoch =
        progress->epoch_done && progress->epoch % (progress->epochs / 20 + 1) == 0;
    if (is_last) cli_clear_bar(display);
    if (display->is_terminal && !is_last) {
        if (!is_due) return;
        draw_bar(progress);
        display->has_bar = true;
    } else if (is_last ? progress->epoch > 0 : is_due || ends_epoch) {
        describe(stderr, progress, false);
        fputc('\n', stderr);
    } else if (!is_last) {
        return;
    }
    display->shown_at = is_last ? 0 : progress->seconds;
}

void cli_show_figures(const char *title, const wf_figure *figures, size_t n)
{
    fputs(title, stderr);
    for (size_t i = 0; i < n; i++) {
        const double value = figures[i].value;
        fprintf(stderr, "%s %s %.*f", i ? "," : ":", figures[i].name,
                value >= 1000 || value == floor(value) ? 0 : 2, value);
    }
    fputc('\n', stderr);
}

void cli_show_report(const wf_report *report, const wf_figure *stages, size_t n_stages)
{
    size_t n;
    const wf_figure *figures = wf_report_figures(report, &n);
    cli_show_figures("trained", figures, n);
    figures = wf_report_seconds(report, &n);
    cli_show_figures("seconds", figures, n);
    cli_show_figures("seconds", stages, n_stages);
}
