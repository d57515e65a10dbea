/* The generators, against published answers and their distributions. */
#include "check.h"

#include "backend/word2vec_rules.h"

static void philox_gives_the_known_answers(void **state)
{
    /* From the known-answer tests of Random123. */
    const wf_bits zero = wf_philox((wf_bits){{0}}, 0);
    const wf_bits pi =
        wf_philox((wf_bits){{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}}, 0x299f31d0a4093822);
    assert_memory_equal(zero.word, ((uint32_t[]){0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}),
                        16);
    assert_memory_equal(pi.word, ((uint32_t[]){0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}),
                        16);
}

static void wang_gives_the_known_answers(void **state)
{
    assert_int_equal(wf_wang_hash(0), 3232319850u);
    assert_int_equal(wf_wang_hash(1), 663891101u);
}

static void a_shuffle_is_a_permutation_that_mixes(void **state)
{
    static const uint64_t sizes[] = {1, 2, 3, 4, 5, 1024, 1025, 5000};
    for (size_t i = 0; i < WF_COUNT(sizes); i++) {
        const uint64_t n = sizes[i];
        bool is_taken[5000] = {false};
        double distance = 0;
        for (uint64_t index = 0; index < n; index++) {
            const uint64_t place = wf_permute(index, n, 7);
            assert_true(place < n && !is_taken[place]);
            is_taken[place] = true;
            distance += fabs((double)place - (double)wf_permute((index + 1) % n, n, 7));
        }
        if (n > 1000)
            check_close("between neighbours", n, distance / (double)(n * n), 1 / 3.0, 0.03);
    }
}

static void an_alias_table_draws_in_proportion(void **state)
{
    enum { N = 7, N_DRAWS = 1 << 20 };
    const double weights[N] = {100, 0, 1, 33.3, 0.01, 65, 0.69};
    double scratch[N], counts[N] = {0};
    wf_alias table[N];
    for (size_t i = 0; i < N; i++)
        scratch[i] = weights[i];
    CHECK_OK(wf_alias_build(table, scratch, N, &err));
    for (uint32_t i = 0; i < N_DRAWS; i++) /* Evenly spaced bits leave no sampling error. */
        counts[wf_alias_draw(table, N, i << 12)]++;
    for (size_t i = 0; i < N; i++)
        check_close("share", i, counts[i] / N_DRAWS, weights[i] / 200, 1.0 * N / N_DRAWS);
}

static void the_shared_rules_match_hand_worked_values(void **state)
{
    check_close("error", 0, wf_w2v_judge(0, true).error, 0.5, 0);
    check_close("error", 1, wf_w2v_judge(logf(3), false).error, -0.75, 1e-7);
    check_close("loss", 1, wf_w2v_judge(logf(3), false).loss, log(4), 1e-6);
    check_close("clamped", 2, wf_w2v_judge(6.5f, true).error, 0, 0);
    check_close("clamped", 3, wf_w2v_judge(-6.5f, true).error, 1, 0);
    assert_true(isnan(wf_w2v_judge(NAN, true).loss));

    const uint64_t stamp = wf_w2v_load_stamp((wf_w2v_round){.index = 9});
    const float light = wf_w2v_load_in(stamp + 20), heavy = wf_w2v_load_in(stamp + 400);
    const wf_w2v_setup plain = {0}, paced = {.paces = (const float[]){3, 0.1f}};
    check_close("damping", 0, wf_w2v_scale(&plain, 0, 99, 0.025f), 1, 0);
    check_close("damping", 1, wf_w2v_scale(&plain, 0, heavy, 0.025f), 0.25, 1e-7);
    check_close("damping", 2, wf_w2v_scale(&plain, 0, heavy, 0.0125f), 0.5, 1e-7);
    check_close("pace", 0, wf_w2v_scale(&paced, 0, light, 0.025f), 3, 0);
    check_close("pace", 1, wf_w2v_scale(&paced, 0, heavy, 0.025f), 0.25, 1e-7);
    check_close("pace", 2, wf_w2v_scale(&paced, 1, heavy, 0.025f), 0.1f, 0);

    /* Three words on the left and one on the right, of a window of 4: 2 + 3 + 4, and 4. */
    const wf_w2v_setup tiled = {.window = 4, .n_samples = 6, .pool = 10};
    const wf_w2v_reach reach = {3, 1};
    assert_int_equal(wf_w2v_nearness(&tiled, reach, -3), 2);
    assert_int_equal(wf_w2v_nearness(&tiled, reach, 2), 0);
    assert_int_equal(wf_w2v_all_nearness(&tiled, reach), 13);
    check_close("pool", 0, wf_w2v_pool_weight(&tiled, 13), 13.0 / 4 * 5 / 10, 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(philox_gives_the_known_answers),
        cmocka_unit_test(wang_gives_the_known_answers),
        cmocka_unit_test(a_shuffle_is_a_permutation_that_mixes),
        cmocka_unit_test(an_alias_table_draws_in_proportion),
        cmocka_unit_test(the_shared_rules_match_hand_worked_values),
    };
    return RUN_TESTS(tests);
}
