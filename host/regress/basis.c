/* One QR factorisation of [terms, target] gives the basis, the best weights and the least error. It
 * takes the rows a tile at a time, under the triangle so far (Demmel et al. 2012), so the matrix is
 * never stored, and its condition is not squared as in the normal equations. */
#include "regress/basis.h"

#include "backend/regress_rules.h"
#include "core/pages.h"

#include <cblas.h>
#include <lapack.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#define SMALLEST_PIVOT 1e-7 /* A term with less of its length left is redundant, as in R's lm. */
enum { SAMPLE_ROWS = 255, GROUP_ROWS = 1 << 15, WORK_PER_COLUMN = 64 };

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The centre and the scale only guard against cancellation and overflow, so a sample will do. */
static wf_term first_power(const wf_points *points, uint32_t column)
{
    double sample[SAMPLE_ROWS];
    const uint32_t n = WF_MIN(points->n_rows, SAMPLE_ROWS);
    for (uint32_t i = 0; i < n; i++)
        sample[i] = wf_point_at(points, wf_part_start(points->n_rows, i, n))[column];
    qsort(sample, n, sizeof *sample, compare);
    const double inverse_range = 1 / (sample[n - 1] - sample[0]);
    return (wf_term){sample[n / 2], isnormal(inverse_range) ? inverse_range : 1, column, 1};
}

static size_t tile_rows(const wf_basis *basis)
{
    return WF_MAX(512, 4 * basis->n_terms);
}

/* Writes the terms of some rows, and then their target, as columns. */
static void fill_tile(const wf_points *points, const wf_basis *basis, size_t first, size_t n_rows,
                      double *tile, size_t stride)
{
    for (size_t i = 0; i <= basis->n_terms; i++)
        wf_term_values(i < basis->n_terms ? basis->terms[i] : basis->target,
                       wf_point_at(points, first), points->x.count + 1, n_rows, tile + i * stride);
}

/* Leaves R at the top of a matrix, with zeros under its diagonal. */
static void triangulate(double *matrix, int n_rows, int n_columns, int stride, double *work)
{
    const int n_work = (WORK_PER_COLUMN - 1) * n_columns;
    const int n_threads = omp_get_max_threads();
    int info;
    omp_set_num_threads(1); /* Or OpenBLAS's threads would change the order of its sums. */
    LAPACK_dgeqrf(&n_rows, &n_columns, matrix, &stride, work, work + n_columns, &n_work, &info);
    omp_set_num_threads(n_threads);
    for (int column = 0; column < n_columns; column++)
        memset(matrix + column * stride + column + 1, 0,
               (size_t)(WF_MIN(n_rows, n_columns + 1) - column - 1) * sizeof *matrix);
}

static void copy_square(double *to, size_t to_stride, const double *from, size_t from_stride,
                        size_t size)
{
    for (size_t column = 0; column < size; column++)
        memcpy(to + column * to_stride, from + column * from_stride, size * sizeof *to);
}

/* Leaves the triangle of a group of rows at the top of a thread's own memory. */
static void factor_group(const wf_points *points, const wf_basis *basis, size_t start, size_t end,
                         double *own, size_t stride)
{
    const size_t size = basis->n_terms + 1;
    memset(own, 0, stride * size * sizeof *own);
    for (size_t first = start; first < end; first += tile_rows(basis)) {
        const size_t n_rows = WF_MIN(end - first, tile_rows(basis));
        fill_tile(points, basis, first, n_rows, own + size, stride);
        triangulate(own, (int)(size + n_rows), (int)size, (int)stride, own + stride * size);
    }
}

/* Threads factor groups of rows, whose triangles are merged in order. */
static wf_status factor(const wf_host *host, const wf_points *points, wf_basis *basis,
                        wf_error *err)
{
    const size_t size = basis->n_terms + 1, stride = size + tile_rows(basis);
    const size_t n_own = (stride + WORK_PER_COLUMN) * size, n_rows = points->n_rows;
    const size_t n_threads = WF_MIN((size_t)host->n_threads, n_rows / GROUP_ROWS + 1);
    basis->stride = (int)size;
    basis->triangle = calloc(size + WORK_PER_COLUMN, size * sizeof(double));
    double *memory = basis->triangle ? malloc(n_threads * n_own * sizeof *memory) : NULL;
    if (!memory) return wf_fail_memory(err);

    const double began = wf_now();
    _Atomic wf_status st = WF_OK;
#pragma omp parallel for ordered schedule(static, 1) num_threads(n_threads)
    for (size_t start = 0; start < n_rows; start += GROUP_ROWS) {
        double *own = memory + (size_t)omp_get_thread_num() * n_own;
        if (st != WF_OK) continue;
        if (own == memory) /* The caller's thread. */
            st = wf_tell_progress(host, (wf_progress){"basis", "rows", start, n_rows}, began, err);
        factor_group(points, basis, start, WF_MIN(start + GROUP_ROWS, n_rows), own, stride);
#pragma omp ordered
        {
            copy_square(own + size, stride, basis->triangle, size, size);
            triangulate(own, 2 * (int)size, (int)size, (int)stride, own + stride * size);
            copy_square(basis->triangle, size, own, stride, size);
        }
    }
    free(memory);
    WF_TRY(st);
    return wf_tell_progress(host, (wf_progress){"basis", "rows", n_rows, n_rows}, began, err);
}

static void drop_redundant_terms(wf_basis *basis)
{
    const size_t stride = (size_t)basis->stride;
    for (uint32_t i = 1; i < basis->n_terms;) {
        double *column = basis->triangle + i * stride;
        if (fabs(column[i]) > SMALLEST_PIVOT * cblas_dnrm2((int)i + 1, column, 1)) {
            i++;
            continue;
        }
        const size_t n_later = basis->n_terms-- - i;
        memmove(column, column + stride, n_later * stride * sizeof *column);
        memmove(&basis->terms[i], &basis->terms[i + 1], (n_later - 1) * sizeof(wf_term));
        triangulate(column + i, (int)n_later + 1, (int)n_later, basis->stride,
                    basis->triangle + stride * stride);
    }
}

/* Gives each orthonormal term a mean square of 1 and a positive leading coefficient. */
static void read_off(wf_basis *basis, uint32_t n_rows)
{
    const int n = (int)basis->n_terms, stride = basis->stride;
    for (int i = 0; i <= n; i++) {
        double *diagonal = basis->triangle + i * stride + i;
        cblas_dscal(n + 1 - i, copysign(1 / sqrt(n_rows), *diagonal), diagonal, stride);
    }
    const double *target = basis->triangle + n * stride;
    basis->target.centre += target[0] / basis->target.inverse_scale;
    basis->variance = basis->least_error = target[n] * target[n];
    for (int i = 1; i < n; i++) {
        basis->best[i] = target[i];
        basis->variance += target[i] * target[i];
    }
    basis->width = (uint32_t)wf_round_up(basis->n_terms, 4);
    for (uint32_t i = basis->n_terms; i < basis->width; i++)
        basis->terms[i] = (wf_term){.power = 1};
}

wf_status wf_basis_find(const wf_host *host, const wf_points *points, uint32_t degree,
                        wf_basis *basis, wf_error *err)
{
    *basis = (wf_basis){.target = first_power(points, points->x.count)};
    WF_TRY(wf_list_terms(&points->x, degree, basis->terms, &basis->n_terms, err));
    for (wf_term *term = basis->terms + 1; term < basis->terms + basis->n_terms; term++) {
        if (term->power == WF_INDICATOR) continue;
        const wf_term first = first_power(points, term->column);
        *term = (wf_term){first.centre, first.inverse_scale, term->column, term->power};
    }
    WF_TRY(factor(host, points, basis, err));
    for (int i = 0; i < basis->stride * basis->stride; i++)
        if (!isfinite(basis->triangle[i]))
            return wf_fail(err, WF_ERR_FORMAT,
                           "the values are too far apart: their powers overflow");
    drop_redundant_terms(basis);
    read_off(basis, points->n_rows);
    return WF_OK;
}

void wf_basis_free(wf_basis *basis)
{
    free(basis->triangle);
}

/* Returns the largest squared length. */
static double expand_tile(const wf_basis *basis, double *tile, size_t n_rows, float *points)
{
    const size_t n_terms = basis->n_terms;
    double longest = 0;
    cblas_dtrsm(CblasColMajor, CblasRight, CblasUpper, CblasNoTrans, CblasNonUnit, (int)n_rows,
                (int)n_terms, 1, basis->triangle, basis->stride, tile, (int)n_rows);
    for (size_t row = 0; row < n_rows; row++, points += basis->width) {
        double length = 1;
        points[0] = (float)tile[n_terms * n_rows + row];
        for (size_t i = 1; i < basis->width; i++) {
            const double value = i < n_terms ? tile[i * n_rows + row] : 0;
            points[i] = (float)value;
            length += value * value;
        }
        longest = WF_MAX(longest, length);
    }
    return longest;
}

wf_status wf_basis_expand(const wf_host *host, const wf_points *points, const wf_basis *basis,
                          float **out, double *longest, wf_error *err)
{
    const size_t n_tile = tile_rows(basis), n_own = n_tile * (basis->n_terms + 1);
    const size_t n_threads = WF_MIN((size_t)host->n_threads, points->n_rows / n_tile + 1);
    *out = wf_pages_alloc((size_t)points->n_rows * basis->width * sizeof **out);
    double *memory = *out ? malloc(n_threads * n_own * sizeof *memory) : NULL, most = 0;
    if (!memory) return wf_fail_memory(err);
#pragma omp parallel for schedule(static) reduction(max : most) num_threads(n_threads)
    for (size_t first = 0; first < points->n_rows; first += n_tile) {
        double *tile = memory + (size_t)omp_get_thread_num() * n_own;
        const size_t n_rows = WF_MIN(points->n_rows - first, n_tile);
        omp_set_num_threads(1); /* For OpenBLAS, and only within this region. */
        fill_tile(points, basis, first, n_rows, tile, n_rows);
        most = fmax(most, expand_tile(basis, tile, n_rows, *out + first * basis->width));
    }
    free(memory);
    *longest = most;
    return WF_OK;
}

double wf_basis_excess(const wf_basis *basis, const double *weights)
{
    double sum = 0;
    for (size_t i = 0; i < basis->n_terms; i++)
        sum += (weights[i] - basis->best[i]) * (weights[i] - basis->best[i]);
    return sum;
}

void wf_basis_weights_out(const wf_basis *basis, double *weights)
{
    cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, (int)basis->n_terms,
                basis->triangle, basis->stride, weights, 1);
}

void wf_basis_gradient_in(const wf_basis *basis, double *gradient)
{
    cblas_dtrsv(CblasColMajor, CblasUpper, CblasTrans, CblasNonUnit, (int)basis->n_terms,
                basis->triangle, basis->stride, gradient, 1);
}
