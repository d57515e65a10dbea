/* warpfit: embeddings and other shallow models, trained on a GPU or a CPU.
 *
 * Include this file, and not its parts, which each declare one job. They share these conventions.
 * - The library never prints or exits, keeps no global state, and ignores the locale.
 * - A call that can fail returns a wf_status and, unless err is NULL, says why in *err.
 * - Handles that a call makes are NULL on failure. Every _free accepts NULL.
 * - An options struct is filled by its _init function, given sizeof the struct, and then changed.
 *   Its table describes the fields. Passing NULL for options means the defaults.
 * - An enum may gain values, and a report may gain figures.
 * - A call copies what it keeps of its options and input. A handle may outlive the context that
 *   made it, and be used with another.
 * - Text is UTF-8. An input path may name a gzip file, or be "-" for standard input.
 * - A context serves one call at a time. Separate contexts may work at once. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#include "warpfit/bench.h"
#include "warpfit/context.h"
#include "warpfit/corpus.h"
#include "warpfit/embed.h"
#include "warpfit/eval.h"
#include "warpfit/glove.h"
#include "warpfit/graph.h"
#include "warpfit/link.h"
#include "warpfit/map.h"
#include "warpfit/options.h"
#include "warpfit/regress.h"
#include "warpfit/report.h"
#include "warpfit/svm.h"
#include "warpfit/team.h"
#include "warpfit/tune.h"
#include "warpfit/vectors.h"
#include "warpfit/verify.h"
#include "warpfit/word2vec.h"

#ifdef __cplusplus
}
#endif
