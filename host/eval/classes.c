#include "eval/classes.h"

#include "core/size.h"
#include "eval/logistic.h"

#include <math.h>
#include <stdlib.h>

#define CLASSES_AT_ONCE 64u

static void mark(const wf_split *split, uint32_t first, uint32_t n_classes, bool *marks)
{
    const wf_examples *e = split->examples;
    memset(marks, 0, (size_t)n_classes * split->n_train * sizeof *marks);
    for (size_t i = 0; i < split->n_train; i++) {
        const uint32_t *starts = e->class_starts + split->train[i];
        for (const uint32_t *class = e->classes + starts[0]; class < e->classes + starts[1];
             class ++)
            if (*class - first < n_classes)
                marks[(size_t)(*class - first) * split->n_train + i] = true;
    }
}

bool wf_score_classes(const wf_split *split, float *scores)
{
    const wf_examples *e = split->examples;
    const size_t width = e->dim + 1;
    bool *marks = malloc((size_t)CLASSES_AT_ONCE * split->n_train * sizeof *marks);
    float *weights = malloc(CLASSES_AT_ONCE * width * sizeof *weights);
    bool has_memory = marks && weights;
    for (uint32_t first = 0; has_memory && first < e->n_classes; first += CLASSES_AT_ONCE) {
        const uint32_t n = WF_MIN(e->n_classes - first, CLASSES_AT_ONCE);
        mark(split, first, n, marks);
        has_memory = wf_logistic_fit(
            &(wf_logistic){e->values, split->train, split->n_train, e->dim, marks, n}, weights);
        for (size_t i = 0; has_memory && i < split->n_test; i++)
            for (size_t j = 0; j < n; j++)
                scores[i * e->n_classes + first + j] =
                    wf_log_odds(weights + j * width, wf_example(e, split->test[i]), e->dim);
    }
    free(marks);
    free(weights);
    return has_memory;
}

uint32_t wf_take_best_class(float *scores, uint32_t n_classes)
{
    uint32_t best = 0;
    for (uint32_t class = 1; class < n_classes; class ++)
        if (scores[class] > scores[best]) best = class;
    scores[best] = -INFINITY;
    return best;
}

bool wf_guess_classes(const wf_split *split, uint32_t *guesses)
{
    const wf_examples *e = split->examples;
    float *scores = calloc((size_t)split->n_test * e->n_classes + 1, sizeof *scores);
    const bool has_memory = scores && wf_score_classes(split, scores);
    for (size_t i = 0; has_memory && i < split->n_test; i++) {
        const uint32_t *starts = e->class_starts + split->test[i];
        for (uint32_t at = starts[0]; at < starts[1]; at++)
            guesses[at] = wf_take_best_class(scores + i * e->n_classes, e->n_classes);
    }
    free(scores);
    return has_memory;
}

wf_f1 wf_f1_of(const wf_examples *e, const uint32_t *guesses, uint32_t first, uint32_t end)
{
    uint32_t n_right[WF_MAX_CLASSES] = {0}, n_named[WF_MAX_CLASSES] = {0};
    for (const uint32_t *starts = e->class_starts + first; starts < e->class_starts + end;
         starts++) {
        for (uint32_t at = starts[0]; at < starts[1]; at++) {
            n_named[e->classes[at]]++;
            n_named[guesses[at]]++;
            for (uint32_t other = starts[0]; other < starts[1]; other++)
                n_right[guesses[at]] += guesses[at] == e->classes[other];
        }
    }
    double all_right = 0, sum = 0, n_classes = 0;
    for (uint32_t class = 0; class < e->n_classes; class ++) {
        if (n_named[class] == 0) continue;
        all_right += n_right[class];
        sum += 2.0 * n_right[class] / n_named[class];
        n_classes++;
    }
    return (wf_f1){all_right / (e->class_starts[end] - e->class_starts[first]), sum / n_classes};
}
