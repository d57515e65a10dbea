/* The results of warpfit regress, as tables or as JSON. */
#include "cli/print.h"
#include "cli/regress.h"

#include <math.h>
#include <string.h>

static double find(const wf_figure *figures, size_t n, const char *name)
{
    for (size_t i = 0; i < n; i++)
        if (strcmp(figures[i].name, name) == 0) return figures[i].value;
    return NAN;
}

double cli_fit_figure(const cli_fit *fit, const char *name)
{
    size_t n;
    const wf_figure *figures = wf_report_figures(fit->report, &n);
    return find(figures, n, name);
}

static double milliseconds(const cli_fit *fit, const char *stage)
{
    size_t n;
    const wf_figure *seconds = wf_report_seconds(fit->report, &n);
    return 1e3 * find(seconds, n, stage);
}

const char *const cli_designs[] = {"batch", "samples",   "thread", "epoch",
                                   "block", "partition", "all",    NULL};

static cJSON *json_of(const cli_fit *fit, const wf_figure *stages, size_t n_stages)
{
    size_t n;
    cJSON *object = cli_json_report(fit->report, stages, n_stages);
    cJSON_AddStringToObject(object, "design", cli_designs[fit->opts.design]);
    const wf_figure *plain = wf_regressor_coefficients(fit->model, false, &n);
    const wf_figure *orthonormal = wf_regressor_coefficients(fit->model, true, &n);
    cJSON *terms = cJSON_AddArrayToObject(object, "terms");
    cJSON *plain_values = cJSON_AddArrayToObject(object, "coefficients");
    cJSON *orthonormal_values = cJSON_AddArrayToObject(object, "orthonormal_coefficients");
    for (size_t i = 0; i < n; i++) {
        cJSON_AddItemToArray(terms, cJSON_CreateString(plain[i].name));
        cJSON_AddItemToArray(plain_values, cJSON_CreateNumber(plain[i].value));
        cJSON_AddItemToArray(orthonormal_values, cJSON_CreateNumber(orthonormal[i].value));
    }
    return object;
}

static void print_comparison(const cli_fit *fits, size_t n_fits)
{
    printf("%-9s %7s %7s %9s %8s %13s %9s %10s %10s %10s\n", "design", "workers", "samples",
           "steps", "epochs", "mse", "excess", "shuffle ms", "compute ms", "communicate ms");
    for (const cli_fit *fit = fits; fit < fits + n_fits; fit++) {
        const double mse = cli_fit_figure(fit, "mse"), least = cli_fit_figure(fit, "exact_mse");
        const double communication = milliseconds(fit, "communication");
        printf("%-9s %7.0f %7.0f %9.0f %8.4g %13.8g %8.3g%% %10.3f %10.3f %14.3f\n",
               cli_designs[fit->opts.design], cli_fit_figure(fit, "workers"),
               fmax(cli_fit_figure(fit, "samples"), 1), cli_fit_figure(fit, "steps"),
               cli_fit_figure(fit, "epochs"), mse, mse > least ? 100 * (mse / least - 1) : 0,
               milliseconds(fit, "shuffle"), milliseconds(fit, "descent") - communication,
               communication);
    }
    putchar('\n');
}

static void print_model(const cli_fit *fit)
{
    size_t n;
    const wf_figure *plain = wf_regressor_coefficients(fit->model, false, &n);
    const wf_figure *orthonormal = wf_regressor_coefficients(fit->model, true, &n);
    printf("%17s %17s  %s\n", "coefficient", "orthonormal", "term");
    for (size_t i = 0; i < n; i++) {
        printf("%17.10g %17.10g  ", plain[i].value, orthonormal[i].value);
        for (const char *c = plain[i].name; *c; c++) /* A header's cell may have several lines. */
            putchar((unsigned char)*c < ' ' ? ' ' : *c);
        putchar('\n');
    }
    printf("\nR^2 %.6f, mse %.8g over %.0f rows; exact least squares %.8g\n",
           cli_fit_figure(fit, "r2"), cli_fit_figure(fit, "mse"), cli_fit_figure(fit, "rows"),
           cli_fit_figure(fit, "exact_mse"));
}

void cli_print_fits(const cli_run *run, const cli_fit *fits, size_t n_fits, const cli_fit *best,
                    wf_regress_score test)
{
    if (!run->wants_json) {
        if (n_fits > 1) print_comparison(fits, n_fits);
        print_model(best);
        if (test.n_rows)
            printf("R^2 %.6f, mse %.8g over %.0f rows of the test\n", test.r2, test.mse,
                   (double)test.n_rows);
        return;
    }
    cJSON *object = json_of(best, run->stages, run->n_stages);
    const wf_figure tested[] = {{"rows", (double)test.n_rows}, {"mse", test.mse}, {"r2", test.r2}};
    if (test.n_rows) cli_json_add_figures(cJSON_AddObjectToObject(object, "test"), tested, 3);
    cJSON *runs = n_fits > 1 ? cJSON_AddArrayToObject(object, "runs") : NULL;
    for (size_t i = 0; runs && i < n_fits; i++)
        cJSON_AddItemToArray(runs, json_of(&fits[i], NULL, 0));
    cli_print_result(run, object);
}
