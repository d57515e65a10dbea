/* How lock-free threads merge their copies of rows, taking turns so that the result is known. */
#include "../../cpu_fallback/word2vec_copies.h"
#include "check.h"

#include <string.h>

enum { N_WORDS = 3, N_COPIED = 2, N_THREADS = 8, DIM = 19, STRIDE = 32, LAST = DIM - 1 };

typedef struct team {
    float values[N_WORDS + 2 * N_COPIED * N_THREADS][STRIDE];
    wf_copies copies[N_THREADS];
} team;

/* Every value starts as 1. */
static void open_team(team *t)
{
    memset(t, 0, sizeof *t);
    for (int word = 0; word < N_WORDS; word++)
        for (int i = 0; i < DIM; i++)
            t->values[word][i] = 1;
    const wf_w2v_model model = {.out = {t->values[0], N_WORDS, DIM, STRIDE}, .n_copied = N_COPIED};
    for (uint32_t thread = 0; thread < N_THREADS; thread++)
        t->copies[thread] = wf_take_copies(&model, thread, N_COPIED);
}

static float *row_for(team *t, int thread, uint32_t word)
{
    uint32_t row = word;
    wf_choose_rows(t->copies[thread], &row, 1);
    assert_int_equal(wf_word_of_row(&t->copies[thread], row), word);
    return t->values[row];
}

static void merge_all(team *t)
{
    for (int thread = 0; thread < N_THREADS; thread++)
        wf_merge_copies(&t->copies[thread]);
}

static void only_the_first_rows_are_private(void **state)
{
    team t;
    open_team(&t);
    row_for(&t, 0, N_COPIED - 1)[0] = row_for(&t, 0, N_COPIED)[0] = 5;
    assert_true(row_for(&t, 1, N_COPIED - 1)[0] == 1 && row_for(&t, 1, N_COPIED)[0] == 5);
    merge_all(&t);
    assert_true(row_for(&t, 1, N_COPIED - 1)[0] == 5 && t.values[N_COPIED - 1][0] == 5);
}

static void unrelated_changes_are_summed_once(void **state)
{
    team t;
    open_team(&t);
    for (int thread = 0; thread < N_THREADS; thread++)
        row_for(&t, thread, 1)[LAST - thread] += 2;
    merge_all(&t);
    merge_all(&t);
    for (int i = 0; i < STRIDE; i++) {
        const double expected = i > LAST ? 0 : i > LAST - N_THREADS ? 3 : 1;
        check_close("shared", (size_t)i, t.values[1][i], expected, 0);
        check_close("copy", (size_t)i, row_for(&t, 0, 1)[i], expected, 0);
    }
}

static void changes_in_one_direction_make_the_largest(void **state)
{
    static const float changes[N_THREADS] = {1, 1, 4, 2, 0, 4, 1, 3};
    team t;
    open_team(&t);
    for (int thread = 0; thread < N_THREADS; thread++)
        row_for(&t, thread, 0)[LAST] += changes[thread];
    merge_all(&t);
    check_close("shared", 0, t.values[0][LAST], 5, 1e-6);
}

static void opposite_changes_cancel(void **state)
{
    team t;
    open_team(&t);
    row_for(&t, 2, 0)[0] += 3;
    row_for(&t, 5, 0)[0] -= 2;
    merge_all(&t);
    check_close("shared", 0, t.values[0][0], 2, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_first_rows_are_private),
        cmocka_unit_test(unrelated_changes_are_summed_once),
        cmocka_unit_test(changes_in_one_direction_make_the_largest),
        cmocka_unit_test(opposite_changes_cancel),
    };
    return RUN_TESTS(tests);
}
