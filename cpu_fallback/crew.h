/* How many threads take part in rounds. All wait whenever one has lost its core to another program,
 * so on a busy machine fewer are faster. No result depends on their number. */
#pragma once

#include "backend/device.h"

/* Call both around each piece of work. The first sets the crew's size, to at most n_threads. */
void wf_crew_begin(wf_crew *crew, uint32_t n_threads);
void wf_crew_end(wf_crew *crew);

/* Takes note of a piece for which the crew's threads together got cpu_seconds. */
void wf_crew_learn(wf_crew *crew, double seconds, double cpu_seconds);
