/* How many threads take part in rounds. All wait whenever one has lost its core to another program,
 * so on a busy machine fewer are faster. No result depends on their number. */
#pragma once

#include "backend/device.h"

/* Call both around each piece of work. The first returns the threads to use for it. */
uint32_t wf_crew_begin(wf_crew *crew, uint32_t n_threads);
void wf_crew_end(wf_crew *crew, uint32_t n_threads);

/* Takes note of a piece for which the crew's threads together got cpu_seconds. */
void wf_crew_learn(wf_crew *crew, uint32_t n_threads, double seconds, double cpu_seconds);
