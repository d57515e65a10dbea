#include "crew.h"

#include "core/host.h"
#include "core/size.h"

#include <time.h>

#define SPELL_SECONDS 0.04 /* Several of the scheduler's slices. */
#define LEAST_SHARE 0.55   /* Of their time that the threads must run. With less, half would do. */
#define FIRST_PATIENCE 0.5
#define MOST_PATIENCE 8

static double cpu_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void wf_crew_begin(wf_crew *crew, uint32_t n_threads)
{
    crew->size = (uint32_t)wf_div_up(n_threads, (size_t)1 << crew->n_halvings);
    crew->began = wf_now();
    crew->cpu_began = cpu_now();
}

void wf_crew_end(wf_crew *crew)
{
    wf_crew_learn(crew, wf_now() - crew->began, cpu_now() - crew->cpu_began);
}

/* Only trying shows that cores are free again. Each try that fails doubles the wait for the next.
 */
void wf_crew_learn(wf_crew *crew, double seconds, double cpu_seconds)
{
    crew->seconds += seconds;
    crew->cpu_seconds += cpu_seconds;
    if (crew->seconds < SPELL_SECONDS) return;

    crew->wait -= crew->seconds;
    if (crew->size > 1 && crew->cpu_seconds < LEAST_SHARE * crew->size * crew->seconds) {
        crew->n_halvings++;
        crew->wait = crew->patience =
            WF_MIN(WF_MAX(2 * crew->patience, FIRST_PATIENCE), MOST_PATIENCE);
    } else if (crew->n_halvings == 0) {
        crew->patience = WF_MAX(crew->patience - crew->seconds, 0);
    } else if (crew->wait <= 0) {
        crew->n_halvings--;
    }
    crew->seconds = crew->cpu_seconds = 0;
}
