/* The solver's columns: fewer than the features, and yet the same rows. */
#include "check.h"

#include "svm/basis.h"

#include <math.h>

enum { N_ROWS = 4, N_FEATURES = 9, BIAS = N_FEATURES, N_ENTRIES = 15 };

/* Features 1 and 4 are shared, and 8 is in no row. Row 1 has only the bias, and row 3's one private
 * feature is 0. */
typedef struct sample {
    uint64_t starts[N_ROWS + 1];
    uint32_t columns[N_ENTRIES];
    float values[N_ENTRIES];
} sample;

static const sample given = {{0, 6, 7, 11, N_ENTRIES},
                             {0, 1, 2, 4, 3, BIAS, BIAS, 4, 5, 1, BIAS, 6, 4, 7, BIAS},
                             {3, 1, -4, 2, 1e-30f, 1, 1, 5, -1e-30f, 6, 1, 0, 7, 0, 1}};

static void check_rows(wf_sparse_room rows, wf_svm_basis basis)
{
    for (uint32_t row = 0; row < N_ROWS; row++) {
        double dense[N_FEATURES] = {0};
        const uint64_t last = rows.starts[row + 1] - 1;
        assert_int_equal(rows.columns[last], basis.n_rows);
        assert_true(!rows.values || rows.values[last] == 1);
        for (uint64_t at = rows.starts[row]; at < last; at++) {
            const uint32_t column = rows.columns[at];
            for (uint64_t i = basis.starts[column]; i < basis.starts[column + 1]; i++)
                dense[basis.columns[i]] += (rows.values ? rows.values[at] : 1) * basis.values[i];
        }
        for (uint64_t at = given.starts[row]; at + 1 < given.starts[row + 1]; at++) {
            const double value = rows.values ? given.values[at] : 1;
            assert_true(fabs(dense[given.columns[at]] - value) <= 1e-6 * fabs(value));
            dense[given.columns[at]] = 0;
        }
        for (uint32_t feature = 0; feature < N_FEATURES; feature++)
            assert_true(dense[feature] == 0);
    }
}

/* Returns the number of columns. */
static uint32_t check_basis(bool has_values)
{
    sample own = given;
    const wf_sparse_room rows = {own.starts, own.columns, has_values ? own.values : NULL, N_ROWS};
    wf_svm_basis basis;
    CHECK_OK(wf_svm_find_basis(rows, N_FEATURES, &basis, &err));
    check_rows(rows, basis);
    for (uint32_t column = 0; column < basis.n_rows; column++) {
        double square = 0;
        for (uint64_t i = basis.starts[column]; i < basis.starts[column + 1]; i++)
            square += (double)basis.values[i] * basis.values[i];
        assert_true(fabs(square - 1) < 1e-6);
    }
    assert_int_equal(basis.columns[0], 4);
    assert_int_equal(basis.columns[1], 1);
    wf_svm_basis_free(&basis);
    return basis.n_rows;
}

static void a_rows_private_features_share_a_column(void **state)
{
    assert_int_equal(check_basis(true), 4);
}

static void rows_without_values_keep_every_column(void **state)
{
    assert_int_equal(check_basis(false), N_FEATURES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_rows_private_features_share_a_column),
                                       cmocka_unit_test(rows_without_values_keep_every_column)};
    return RUN_TESTS(tests);
}
