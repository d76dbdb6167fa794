/* VMD at a cost that does not grow with the signal's length.
 *
 * Each mode is the spectrum times a smooth gain, and the gains follow the same iteration with a
 * spectrum of 1. So it runs on the Chebyshev nodes of panels of bins, whose weights give every
 * sum over the signal's power. A panel is halved where the gains grow too sharp for it.
 */
#include "chebyshev.h"
#include "vmd.h"

/* Rows of the nodes, before those of vmd.h. */
enum { PLACE, WEIGHT, MOMENT, FIRST_STATE };
enum { FIRST_CHECKS = 16, CHECK_EVERY = 8 };
enum { FINISHED = 0, START_AGAIN = RF_USE_BINS + 1 };

#define PANELS_PER_ROOT_ALPHA 0.6
#define TOLERANCE 1e-10
#define SINGLE_TOLERANCE 1e-8 /* well under the rounding of float32 modes */
/* A tail this many times the tolerance has already spoilt the iterates. */
#define SPOILT 30.0

/* Nodes pay from this many float64 bins, bins for each first node, and iterations. */
enum { FEWEST_BINS = 1500, BINS_PER_NODE = 4, FEWEST_ITERATIONS = 8 };
enum { MOST_GROWTH = 8, SPARE_PANELS = 128 };

/* One of NODES bins or fewer has those bins for its nodes, and is exact. */
typedef struct {
    ptrdiff_t first, count;
    double power;
} panel;

typedef struct {
    const rf_vmd_problem *problem;
    const void *spectra;
    chebyshev table;
    real *rows;
    panel *panels;
    mode_sums *sums;
    ptrdiff_t n_panels, capacity, stride;
    double rounding_energy;
} mesh;

static int is_exact(panel own) { return own.count <= NODES; }
static int is_single(const rf_vmd_problem *p) { return p->item_size == sizeof(float); }
static ptrdiff_t n_rows(const rf_vmd_problem *p) { return FIRST_STATE + FIRST_MODE + p->n_modes; }

static ptrdiff_t n_first_panels(const rf_vmd_problem *p)
{
    ptrdiff_t wanted = (ptrdiff_t)ceil(PANELS_PER_ROOT_ALPHA * sqrt(p->alpha));
    return smaller(1 + wanted, ceil_div(p->n_bins, NODES));
}

/* The most panels that are still quicker than the bins; 0 if the bins are quicker anyway. */
static ptrdiff_t capacity_of(const rf_vmd_problem *p)
{
    ptrdiff_t bins = p->n_bins * p->n_channels / (is_single(p) ? 2 : 1), first = n_first_panels(p);
    if (bins < FEWEST_BINS || bins < BINS_PER_NODE * NODES * first ||
        p->max_iter < FEWEST_ITERATIONS)
        return 0;
    return smaller(bins / NODES, MOST_GROWTH * first + SPARE_PANELS);
}

/* With room to read ahead, and odd in panels, so that rows do not share their cache sets. */
static ptrdiff_t stride_of(ptrdiff_t capacity) { return ((capacity + AHEAD) | 1) * NODES; }

static real *values_of(const mesh *m, ptrdiff_t row, ptrdiff_t index)
{
    return m->rows + row * m->stride + index * NODES;
}

INLINE vec load_bins(const rf_vmd_problem *p, const void *from, ptrdiff_t bin, ptrdiff_t count)
{
    if (!is_single(p))
        return load_some((const real *)from + bin, count);
    float some[WIDTH] = {0};
    if (count >= WIDTH)
        memcpy(some, (const float *)from + bin, sizeof some);
    else
        memcpy(some, (const float *)from + bin, (size_t)count * sizeof(float));
    lanes v;
    for (int i = 0; i < WIDTH; i++)
        v.lane[i] = some[i];
    return v.all;
}

INLINE void store_bins(const rf_vmd_problem *p, void *to, ptrdiff_t bin, vec v, ptrdiff_t count)
{
    if (!is_single(p)) {
        store_some((real *)to + bin, v, count);
        return;
    }
    const lanes all = {v};
    float some[WIDTH];
    for (int i = 0; i < WIDTH; i++)
        some[i] = (float)all.lane[i];
    if (count >= WIDTH)
        memcpy((float *)to + bin, some, sizeof some);
    else
        memcpy((float *)to + bin, some, (size_t)count * sizeof(float));
}

/* Of a panel's bins from `offset` on, summed over the channels; 0 past its end. */
INLINE vec power_at(const mesh *m, panel own, ptrdiff_t offset)
{
    const rf_vmd_problem *p = m->problem;
    vec power = splat(0);
    for (ptrdiff_t channel = 0; channel < p->n_channels && offset < own.count; channel++) {
        vec x = load_bins(p, m->spectra, channel * p->n_bins + own.first + offset,
                          own.count - offset);
        power += x * x;
    }
    return power;
}

/* Where bins, counted from a panel's first, lie on [-1, 1]. */
INLINE vec within(panel own, vec offsets) { return offsets * (2 / (real)(own.count - 1)) - 1; }

/* The bins of a panel's nodes from the i-th on, counted from its first. */
INLINE vec node_offsets(const mesh *m, panel own, int i)
{
    if (is_exact(own))
        return vec_min(lane_numbers() + (real)i, splat((real)(own.count - 1)));
    return (load(m->table.nodes + i) + 1) * ((real)(own.count - 1) / 2);
}

/* A node's weight is the sum of the bins' power, each times the node's Lagrange polynomial. */
static void weigh_nodes(const mesh *m, panel own, real *weights)
{
    vec sums[NODES] = {0}, polynomials[NODES];
    for (ptrdiff_t offset = 0; offset < own.count; offset += WIDTH) {
        vec power = power_at(m, own, offset);
        polynomials_at(within(own, lane_numbers() + (real)offset), polynomials);
        for (int q = 0; q < NODES; q++)
            sums[q] += power * polynomials[q];
    }
    for (int q = 0; q < NODES; q++)
        weights[q] = lane_sum(sums[q]);
    combine_rows(m->table.by_term, weights, weights);
}

static void place_panel(mesh *m, ptrdiff_t index, ptrdiff_t first, ptrdiff_t count)
{
    panel own = {first, count, 0};
    real *weights = values_of(m, WEIGHT, index);
    if (!is_exact(own))
        weigh_nodes(m, own, weights);
    for (int i = 0; i < NODES; i += WIDTH) {
        vec bins = node_offsets(m, own, i) + (real)first;
        if (is_exact(own))
            store(weights + i, power_at(m, own, i));
        store(values_of(m, PLACE, index) + i, bins * slope_of(m->problem));
        store(values_of(m, MOMENT, index) + i, bins * load(weights + i));
        own.power += lane_sum(load(weights + i));
    }
    m->panels[index] = own;
}

/* The lowest bins are exact, since an offset or a drift may dwarf all the rest. */
static void place_first_panels(mesh *m)
{
    const rf_vmd_problem *p = m->problem;
    const ptrdiff_t lowest = smaller(NODES, p->n_bins), rest = p->n_bins - lowest;
    m->n_panels = n_first_panels(p);
    place_panel(m, 0, 0, lowest);
    double energy = m->panels[0].power;
    for (ptrdiff_t index = 1, first = lowest; index < m->n_panels; index++) {
        ptrdiff_t end = lowest + rest * index / (m->n_panels - 1);
        place_panel(m, index, first, end - first);
        energy += m->panels[index].power;
        first = end;
    }
    double epsilon = is_single(p) ? FLT_EPSILON : DBL_EPSILON;
    m->rounding_energy = energy * epsilon * epsilon;
}

static void halve_panel(mesh *m, ptrdiff_t index)
{
    const chebyshev *table = &m->table;
    const panel whole = m->panels[index];
    const ptrdiff_t halves[2] = {index, m->n_panels++}, lower = whole.count / 2;
    place_panel(m, halves[0], whole.first, lower);
    place_panel(m, halves[1], whole.first + lower, whole.count - lower);
    vec polynomials[2][NODES / WIDTH][NODES];
    for (int half = 0; half < 2; half++)
        for (int i = 0; i < NODES; i += WIDTH) {
            vec offsets = node_offsets(m, m->panels[halves[half]], i) + (real)(half * lower);
            polynomials_at(within(whole, offsets), polynomials[half][i / WIDTH]);
        }
    for (ptrdiff_t row = FIRST_STATE; row < n_rows(m->problem); row++) {
        real series[NODES];
        combine_rows(table->by_node, values_of(m, row, index), series);
        for (int half = 0; half < 2; half++)
            for (int i = 0; i < NODES; i += WIDTH)
                store(values_of(m, row, halves[half]) + i,
                      sum_series(series, polynomials[half][i / WIDTH]));
    }
}

/* The worst error in a gain or, where the panel is loud, in a faint mode's energy. */
static double error_of(const mesh *m, ptrdiff_t index)
{
    double worst = 0;
    for (ptrdiff_t k = 0; k < m->problem->n_modes; k++) {
        const real *gain = values_of(m, FIRST_STATE + FIRST_MODE + k, index);
        double error = tail_of(&m->table, gain), power = m->panels[index].power;
        double energy = fabs(m->sums[k].last_energy) + m->rounding_energy;
        if (power > energy && error * power > TOLERANCE * energy)
            error *= fmax(sqrt(dot_over_nodes(gain, gain) / NODES) * power / energy, 1);
        worst = error > worst ? error : worst;
    }
    return worst;
}

static int refine(mesh *m)
{
    const double tolerance = is_single(m->problem) ? SINGLE_TOLERANCE : TOLERANCE;
    int outcome = FINISHED;
    for (ptrdiff_t index = m->n_panels - 1; index >= 0; index--) {
        double error = is_exact(m->panels[index]) ? 0 : error_of(m, index);
        if (error <= tolerance)
            continue;
        if (m->n_panels == m->capacity)
            return RF_USE_BINS;
        halve_panel(m, index);
        if (error > SPOILT * tolerance)
            outcome = START_AGAIN;
    }
    return outcome;
}

static points nodes_of(const mesh *m)
{
    return (points){.rows = (vec *)values_of(m, FIRST_STATE, 0),
                    .stride = m->stride / WIDTH,
                    .length = m->n_panels * NODES / WIDTH,
                    .places = (vec *)values_of(m, PLACE, 0),
                    .weights = (vec *)values_of(m, WEIGHT, 0),
                    .moments = (vec *)values_of(m, MOMENT, 0)};
}

static int iterate(mesh *m, const double *start, progress *run, rf_poll *poll)
{
    const rf_vmd_problem *p = m->problem;
    for (ptrdiff_t row = FIRST_STATE; row < n_rows(p); row++)
        for (ptrdiff_t i = 0; i < m->n_panels * NODES; i += WIDTH)
            store(values_of(m, row, 0) + i, splat(row == FIRST_STATE + RESIDUAL));
    start_centers(p, start, m->sums);
    *run = (progress){0};
    int outcome = FINISHED;
    while (outcome == FINISHED && !is_over(p, *run)) {
        const points nodes = nodes_of(m);
        sweep(p, ON_NODES, nodes, (wiener_gain){slope_of(p), 1}, m->sums);
        recenter(p, m->sums, m->rounding_energy, run);
        if (run->n_iter <= FIRST_CHECKS || run->n_iter % CHECK_EVERY == 0 || is_over(p, *run))
            outcome = refine(m);
        if (interrupted(poll, 2 * n_rows(p) * nodes.length))
            return RF_INTERRUPTED;
    }
    return outcome;
}

/* Multiplies a panel's bins by the gains, which it first turns into series. */
static void write_modes(const mesh *m, ptrdiff_t index, void *modes)
{
    const rf_vmd_problem *p = m->problem;
    const panel own = m->panels[index];
    real *gains = values_of(m, FIRST_STATE + FIRST_MODE, index);
    for (ptrdiff_t k = 0; k < p->n_modes && !is_exact(own); k++)
        combine_rows(m->table.by_node, gains + k * m->stride, gains + k * m->stride);
    for (ptrdiff_t offset = 0; offset < own.count; offset += WIDTH) {
        const ptrdiff_t left = own.count - offset;
        vec polynomials[NODES];
        polynomials_at(within(own, lane_numbers() + (real)offset), polynomials);
        for (ptrdiff_t k = 0; k < p->n_modes; k++) {
            const real *values = gains + k * m->stride;
            vec gain = is_exact(own) ? load(values + offset) : sum_series(values, polynomials);
            for (ptrdiff_t channel = 0; channel < p->n_channels; channel++) {
                ptrdiff_t bin = channel * p->n_bins + own.first + offset;
                store_bins(p, modes, m->sums[k].rank * p->n_channels * p->n_bins + bin,
                           gain * load_bins(p, m->spectra, bin, left), left);
            }
        }
    }
}

size_t KERNEL(vmd_nodes_scratch)(const rf_vmd_problem *p)
{
    ptrdiff_t capacity = capacity_of(p);
    if (!capacity)
        return 0;
    return (size_t)(n_rows(p) * stride_of(capacity)) * sizeof(real) +
           (size_t)capacity * sizeof(panel) + (size_t)p->n_modes * sizeof(mode_sums);
}

int KERNEL(vmd_nodes)(const rf_vmd_problem *p, const void *spectra, const double *start,
                      rf_vmd_result *best, void *scratch, rf_poll *poll)
{
    if (!capacity_of(p))
        return RF_USE_BINS;
    mesh m = {.problem = p, .spectra = spectra, .rows = scratch, .capacity = capacity_of(p)};
    m.stride = stride_of(m.capacity);
    m.panels = (panel *)values_of(&m, n_rows(p), 0);
    m.sums = (mode_sums *)(m.panels + m.capacity);
    memset(values_of(&m, PLACE, 0), 0, (size_t)m.stride * sizeof(real));
    make_chebyshev(&m.table);
    place_first_panels(&m);

    progress run;
    int outcome = START_AGAIN;
    while (outcome == START_AGAIN)
        outcome = iterate(&m, start, &run, poll);
    if (outcome != FINISHED)
        return outcome;
    if (!replaces_best(p, objective_of(p, ON_NODES, nodes_of(&m), m.sums), run, m.sums, best))
        return 0;
    for (ptrdiff_t index = 0; index < m.n_panels; index++) {
        write_modes(&m, index, best->modes);
        if (interrupted(poll, p->n_modes * p->n_channels * m.panels[index].count))
            return RF_INTERRUPTED;
    }
    return 0;
}
