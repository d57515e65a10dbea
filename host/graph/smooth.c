#include "graph/smooth.h"

#include "core/error.h"
#include "core/pages.h"
#include "core/unit.h"
#include "train/context.h"

#include <stdlib.h>

typedef struct end {
    const float *row; /* NULL for a node without a vector. */
    double scale;     /* The inverse root of its edges' weight. */
} end;

static double weight_at(wf_edges edges, uint32_t node)
{
    double sum = 0;
    for (uint64_t at = edges.starts[node]; at < edges.starts[node + 1]; at++)
        sum += edges.weights ? edges.weights[at] : 1;
    return sum;
}

static void add_neighbours(wf_edges edges, uint32_t node, const end *ends, size_t dim, float *to)
{
    for (uint64_t at = edges.starts[node]; at < edges.starts[node + 1]; at++) {
        const end far = ends[wf_high(edges.edges[at])];
        const float share =
            (float)((edges.weights ? edges.weights[at] : 1) * ends[node].scale * far.scale);
        for (size_t i = 0; far.row && i < dim; i++)
            to[i] += share * far.row[i];
    }
}

static void smooth(const wf_embedding *e, const float *rows, end *ends, float *smoothed)
{
    const wf_graph *graph = e->graph;
    const size_t dim = e->opts.dim, n_sources = e->sources.count;
    const bool has_one_way = !wf_is_undirected(graph);
    for (size_t row = 0; row < n_sources; row++) {
        const uint32_t node = e->sources.nodes[row];
        const double weight =
            weight_at(graph->out, node) + (has_one_way ? weight_at(graph->in, node) : 0);
        ends[node] = (end){rows + row * dim, 1 / sqrt(weight)};
    }
#pragma omp parallel for schedule(dynamic, 256) num_threads(e->ctx->host.n_threads)
    for (size_t row = 0; row < wf_n_vectors(e); row++) {
        float *to = memcpy(smoothed + row * dim, rows + row * dim, dim * sizeof *to);
        if (row >= n_sources) continue;
        add_neighbours(graph->out, e->sources.nodes[row], ends, dim, to);
        if (has_one_way) add_neighbours(graph->in, e->sources.nodes[row], ends, dim, to);
        wf_make_unit(to, to, dim);
    }
}

wf_status wf_smooth_rows(const wf_embedding *e, float **rows, wf_error *err)
{
    end *ends = calloc(e->graph->nodes.count, sizeof *ends);
    if (!ends) return wf_fail_memory(err);
    float *smoothed = wf_pages_alloc((size_t)wf_n_vectors(e) * e->opts.dim * sizeof *smoothed);
    if (smoothed) smooth(e, *rows, ends, smoothed);
    free(ends);
    free(*rows);
    *rows = smoothed;
    return smoothed ? WF_OK : wf_fail_memory(err);
}
