/* How many threads a CPU's rounds take, on a made-up machine. */
#include "../../cpu_fallback/crew.h"
#include "check.h"

enum { N_THREADS = 12 };

/* Works for 100 s where so many cores are free, and returns the share of it with at most twice as
 * many threads, and at least half. */
static double share_of_fair_sizes(wf_crew *crew, uint32_t n_free)
{
    int n_fair = 0;
    for (int piece = 0; piece < 10000; piece++) {
        wf_crew_begin(crew, N_THREADS);
        const uint32_t size = crew->size;
        assert_in_range(size, 1, N_THREADS);
        wf_crew_learn(crew, 0.01, 0.01 * (size < n_free ? size : n_free));
        n_fair += size <= 2 * n_free && 2 * size > n_free;
    }
    return n_fair / 10000.0;
}

static void the_crew_follows_the_free_cores(void **state)
{
    wf_crew crew = {0};
    assert_true(share_of_fair_sizes(&crew, N_THREADS) == 1);
    assert_true(share_of_fair_sizes(&crew, 1) > 0.98);
    assert_true(share_of_fair_sizes(&crew, 4) > 0.9);
    assert_true(share_of_fair_sizes(&crew, N_THREADS) > 0.9);
    assert_int_equal(crew.size, N_THREADS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_crew_follows_the_free_cores)};
    return RUN_TESTS(tests);
}
