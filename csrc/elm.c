/* The fitness of one hidden layer: activations, normal equations, solve and error.
 *
 * Samples lie along the vectors, and pass through in blocks that fit the cache. A block
 * has a row for each neuron and target, times the square root of the samples' weights.
 * The system is [H'WH | H'WT], so one Cholesky factorisation also substitutes forward.
 */
#include "activation.h"

rf_neurons EXPAND(neurons, RF_TARGET, 32);

/* A batch of float32 vectors holds up to twice as many samples as one of float64. */
enum { UNIT = 2 * BATCH };
enum { TILE = 4, SPAN = BATCH / 2, BLOCK_BYTES = 192 << 10, MIN_BLOCK = 32 };

typedef struct {
    ptrdiff_t n_neurons, n_targets; /* padded to whole tiles */
    ptrdiff_t block, stride;        /* vectors in a block's row, and between its rows */
    ptrdiff_t first_target, width;  /* columns of the system */
    vec *neurons, *targets, *inputs, *roots;
    double *system;
    ptrdiff_t (*nonzero)[2]; /* for each target, where in the block it is not 0 */
    float *layer;
    size_t bytes;
} workspace;

INLINE ptrdiff_t padded(ptrdiff_t n, ptrdiff_t unit) { return ceil_div(n, unit) * unit; }

static workspace workspace_in(const rf_elm_problem *p, void *scratch)
{
    workspace w = {.n_neurons = padded(p->n_hidden, TILE), .n_targets = padded(p->n_outputs, TILE)};
    ptrdiff_t n_rows = w.n_neurons + w.n_targets + p->n_features + 1;
    ptrdiff_t fitting = BLOCK_BYTES / (n_rows * (ptrdiff_t)sizeof(vec));
    ptrdiff_t n_vectors = ceil_div(p->n_samples, WIDTH);
    ptrdiff_t n_blocks = ceil_div(n_vectors, fitting > MIN_BLOCK ? fitting : MIN_BLOCK);
    if (n_blocks == 2) /* one long block spares computing the first twice for its residuals */
        n_blocks = 1;
    w.block = padded(ceil_div(n_vectors, n_blocks), UNIT);
    w.stride = w.block + 1; /* odd, to spread the rows over the cache's sets */
    w.first_target = padded(w.n_neurons, WIDTH);
    w.width = w.first_target + padded(w.n_targets, WIDTH);
    w.bytes = (size_t)(n_rows * w.stride) * sizeof(vec) +
              (size_t)((w.width + p->n_features + 1) * w.n_neurons) * sizeof(double) +
              (size_t)w.n_targets * sizeof *w.nonzero;
    if (scratch) {
        w.neurons = scratch;
        w.targets = w.neurons + w.n_neurons * w.stride;
        w.inputs = w.targets + w.n_targets * w.stride;
        w.roots = w.inputs + p->n_features * w.stride;
        w.system = (double *)(w.roots + w.stride);
        w.nonzero = (ptrdiff_t(*)[2])(w.system + w.n_neurons * w.width);
        w.layer = (float *)(w.nonzero + w.n_targets);
    }
    return w;
}

static void load_row(const double *from, ptrdiff_t count, vec *row, ptrdiff_t length)
{
    memcpy(row, from, (size_t)count * sizeof(double));
    memset((double *)row + count, 0, (size_t)(length * WIDTH - count) * sizeof(double));
}

/* sums[a][b] += the sum over j of factors[j * step + a] * rows[j * stride + b] */
INLINE void combine_rows(vec sums[TILE][SPAN], const double *factors, ptrdiff_t step,
                         const vec *rows, ptrdiff_t stride, ptrdiff_t count)
{
    for (ptrdiff_t j = 0; j < count; j++)
        for (int a = 0; a < TILE; a++)
            for (int b = 0; b < SPAN; b++)
                sums[a][b] += factors[j * step + a] * rows[j * stride + b];
}

static void fill_neurons(const rf_elm_problem *p, const workspace *w, ptrdiff_t first,
                         ptrdiff_t count, ptrdiff_t length)
{
    const ptrdiff_t stride = w->stride * WIDTH;
    float *inputs = (float *)w->inputs;
    for (ptrdiff_t f = 0; f < p->n_features; f++) {
        const double *from = p->features + f * p->n_samples + first;
        for (ptrdiff_t i = 0; i < count; i++)
            inputs[f * stride + i] = (float)from[i];
        memset(inputs + f * stride + count, 0, (size_t)(length * WIDTH - count) * sizeof(float));
    }
    EXPAND(neurons, RF_TARGET, 32)(&(rf_neurons_block){
        length * WIDTH, p->n_features, p->n_hidden, stride, inputs, w->layer,
        (const double *)w->roots, (double *)w->neurons, p->activation});
}

INLINE int is_zero(vec values)
{
    const lanes v = {values};
    real_bits words[WIDTH], any = 0;
    memcpy(words, &v.bits, sizeof words);
    for (int i = 0; i < WIDTH; i++)
        any |= words[i];
    return !any;
}

/* With samples sorted by class, a one-hot target is 0 over most of a block. Only the rest of its
 * row is written. */
static void fill_target(const workspace *w, ptrdiff_t t, const double *from, ptrdiff_t count)
{
    ptrdiff_t begin = 0, end = ceil_div(count, WIDTH);
    while (begin < end && is_zero(load_some(from + begin * WIDTH, count - begin * WIDTH)))
        begin++;
    while (begin < end && is_zero(load_some(from + (end - 1) * WIDTH, count - (end - 1) * WIDTH)))
        end--;
    for (ptrdiff_t i = begin; i < end; i++)
        w->targets[t * w->stride + i] = load_some(from + i * WIDTH, count - i * WIDTH) * w->roots[i];
    w->nonzero[t][0] = begin;
    w->nonzero[t][1] = end;
}

/* Fills the block that begins at sample `first`, and returns its length in vectors. */
static ptrdiff_t fill_block(const rf_elm_problem *p, const workspace *w,
                            const double *fit_weights, ptrdiff_t first)
{
    const ptrdiff_t count = smaller(w->block * WIDTH, p->n_samples - first);
    const ptrdiff_t length = padded(ceil_div(count, WIDTH), UNIT);
    load_row(fit_weights + first, count, w->roots, length);
    for (ptrdiff_t i = 0; i < length; i++)
        w->roots[i] = vec_sqrt(w->roots[i]);
    for (ptrdiff_t t = 0; t < p->n_outputs; t++)
        fill_target(w, t, p->targets + t * p->n_samples + first, count);
    fill_neurons(p, w, first, count, length);
    for (ptrdiff_t k = p->n_hidden; k < w->n_neurons; k++)
        memset(w->neurons + k * w->stride, 0, (size_t)length * sizeof(vec));
    return length;
}

/* Of SPAN vectors. Summing them together takes a third of the shuffles. */
INLINE void add_lane_sums(double *to, const vec *v)
{
#if defined(X86_VECTORS) && VECTOR_BYTES == 64
    vec first = _mm512_unpacklo_pd(v[0], v[1]) + _mm512_unpackhi_pd(v[0], v[1]);
    vec second = _mm512_unpacklo_pd(v[2], v[3]) + _mm512_unpackhi_pd(v[2], v[3]);
    vec both = _mm512_shuffle_f64x2(first, second, 0x44) + _mm512_shuffle_f64x2(first, second, 0xEE);
    both = _mm512_shuffle_f64x2(both, both, 0x08) + _mm512_shuffle_f64x2(both, both, 0x0D);
    _mm256_storeu_pd(to, _mm256_loadu_pd(to) + _mm512_castpd512_pd256(both));
#else
    for (int b = 0; b < SPAN; b++)
        to[b] += lane_sum(v[b]);
#endif
}

/* Adds to the system the products of TILE neurons from `k` with `count` other rows. On the
 * `diagonal`, those are the same neurons, and only the upper triangle is needed. */
INLINE void add_products(const workspace *w, ptrdiff_t k, const vec *others, const int count,
                         const int diagonal, ptrdiff_t column, ptrdiff_t begin, ptrdiff_t end)
{
    const ptrdiff_t stride = w->stride;
    const vec *neurons = w->neurons + k * stride;
    vec sums[TILE][SPAN] = {0};
    for (ptrdiff_t i = begin; i < end; i++)
        for (int a = 0; a < TILE; a++)
            for (int b = diagonal ? a : 0; b < count; b++)
                sums[a][b] += neurons[a * stride + i] * others[b * stride + i];
    for (int a = 0; a < TILE; a++) {
        double *row = w->system + (k + a) * w->width + column;
        if (count == SPAN)
            add_lane_sums(row, sums[a]);
        else
            for (int b = 0; b < count; b++)
                row[b] += lane_sum(sums[a][b]);
    }
}

/* Adds TILE rows of the system from `k`, sparing the columns that are only padding. */
static void add_tile_row(const rf_elm_problem *p, const workspace *w, ptrdiff_t k, ptrdiff_t length)
{
    add_products(w, k, w->neurons + k * w->stride, SPAN, 1, k, 0, length);
    for (ptrdiff_t t = 0; t < p->n_outputs; t++)
        if (w->nonzero[t][0] < w->nonzero[t][1])
            add_products(w, k, w->targets + t * w->stride, 1, 0, w->first_target + t,
                         w->nonzero[t][0], w->nonzero[t][1]);
    for (ptrdiff_t column = k + SPAN; column < p->n_hidden; column += SPAN) {
        const vec *others = w->neurons + column * w->stride;
        if (p->n_hidden - column > SPAN / 2)
            add_products(w, k, others, SPAN, 0, column, 0, length);
        else
            add_products(w, k, others, SPAN / 2, 0, column, 0, length);
    }
}

static double target_energy_in_block(const rf_elm_problem *p, const workspace *w)
{
    vec energy = splat(0);
    for (ptrdiff_t t = 0; t < p->n_outputs; t++)
        for (ptrdiff_t i = w->nonzero[t][0]; i < w->nonzero[t][1]; i++)
            energy += w->targets[t * w->stride + i] * w->targets[t * w->stride + i];
    return lane_sum(energy);
}

/* row[from:] -= the sum over k of factors[k * step] * rows[k][from:], in whole vectors. */
static void subtract_rows(const workspace *w, double *row, ptrdiff_t from, const double *rows,
                          const double *factors, ptrdiff_t step, ptrdiff_t count)
{
    for (ptrdiff_t column = from / WIDTH * WIDTH; column < w->width; column += WIDTH) {
        vec sums[2] = {0};
        ptrdiff_t k = 0;
        for (; k + 1 < count; k += 2)
            for (int u = 0; u < 2; u++)
                sums[u] += factors[(k + u) * step] * load(rows + (k + u) * w->width + column);
        if (k < count)
            sums[0] += factors[k * step] * load(rows + k * w->width + column);
        store(row + column, load(row + column) - (sums[0] + sums[1]));
    }
}

/* Row j of H'WH + alpha I = U'U, with 1 / U_jj on the diagonal, and of U'^-1 H'WT.
 * Returns 0 if the matrix is singular. */
static int factor_row(const rf_elm_problem *p, const workspace *w, ptrdiff_t j)
{
    double *row = w->system + j * w->width;
    subtract_rows(w, row, j, w->system, w->system + j, w->width, j);
    if (!(row[j] + p->alpha > 0))
        return 0;
    double inverse = 1 / sqrt(row[j] + p->alpha);
    for (ptrdiff_t column = j / WIDTH * WIDTH; column < w->width; column += WIDTH)
        store(row + column, load(row + column) * inverse);
    row[j] = inverse;
    return 1;
}

/* Leaves the output weights in the system's target columns. */
static void back_substitute(const workspace *w)
{
    for (ptrdiff_t j = w->n_neurons - 1; j >= 0; j--) {
        double *row = w->system + j * w->width;
        ptrdiff_t n_solved = w->n_neurons - 1 - j;
        subtract_rows(w, row, w->first_target, row + w->width, row + j + 1, 1, n_solved);
        for (ptrdiff_t column = w->first_target; column < w->width; column += WIDTH)
            store(row + column, load(row + column) * row[j]);
    }
}

static double energy_of_target_columns(const workspace *w)
{
    vec energy = splat(0);
    for (const double *row = w->system; row < w->system + w->n_neurons * w->width; row += w->width)
        for (ptrdiff_t column = w->first_target; column < w->width; column += WIDTH)
            energy += load(row + column) * load(row + column);
    return lane_sum(energy);
}

/* Adds to `squares` the squared residuals of the SPAN vectors of samples from `at`. */
static void add_squared_residuals(const workspace *w, ptrdiff_t at, vec *squares)
{
    for (ptrdiff_t t = 0; t < w->n_targets; t += TILE) {
        vec fitted[TILE][SPAN] = {0};
        combine_rows(fitted, w->system + w->first_target + t, w->width, w->neurons + at, w->stride,
                     w->n_neurons);
        for (int a = 0; a < TILE; a++)
            for (int b = 0; b < SPAN; b++) {
                vec residual = w->targets[(t + a) * w->stride + at + b] - fitted[a][b];
                squares[b] += residual * residual;
            }
    }
}

/* Adds the same samples' leverages |U'^-1 h|^2, overwriting their neurons. */
static void add_leverages(const workspace *w, ptrdiff_t at, vec *leverages)
{
    vec *rows = w->neurons + at;
    for (ptrdiff_t k = 0; k < w->n_neurons; k += TILE) {
        vec known[TILE][SPAN] = {0};
        combine_rows(known, w->system + k, w->width, rows, w->stride, k);
        for (int a = 0; a < TILE; a++) {
            const double *upper = w->system + (k + a) * w->width + k;
            for (int b = 0; b < SPAN; b++) {
                vec solved = (rows[(k + a) * w->stride + b] - known[a][b]) * upper[a];
                rows[(k + a) * w->stride + b] = solved;
                leverages[b] += solved * solved;
                for (int later = a + 1; later < TILE; later++)
                    known[later][b] += upper[later] * solved;
            }
        }
    }
}

static double block_error(const rf_elm_problem *p, const workspace *w, ptrdiff_t first,
                          ptrdiff_t length)
{
    vec error = splat(0), *error_weights = w->inputs;
    load_row(p->error_weights + first, smaller(w->block * WIDTH, p->n_samples - first),
             error_weights, length);
    for (ptrdiff_t t = 0; t < w->n_targets; t++) {
        const int exists = t < p->n_outputs;
        const ptrdiff_t begin = exists ? w->nonzero[t][0] : 0, end = exists ? w->nonzero[t][1] : 0;
        memset(w->targets + t * w->stride, 0, (size_t)begin * sizeof(vec));
        memset(w->targets + t * w->stride + end, 0, (size_t)(length - end) * sizeof(vec));
    }
    for (ptrdiff_t at = 0; at < length; at += SPAN) {
        vec squares[SPAN] = {0}, leverages[SPAN] = {0};
        add_squared_residuals(w, at, squares);
        if (p->leave_one_out)
            add_leverages(w, at, leverages);
        for (int b = 0; b < SPAN; b++) {
            vec scale = vec_max(w->roots[at + b] * (1 - leverages[b]), splat(1e-100));
            error += error_weights[at + b] * squares[b] / (scale * scale);
        }
    }
    return lane_sum(error);
}

static double total_of(const double *values, ptrdiff_t n)
{
    vec sum = splat(0);
    for (ptrdiff_t i = 0; i < n; i += WIDTH)
        sum += load_some(values + i, n - i);
    return lane_sum(sum);
}

size_t KERNEL(elm_scratch)(const rf_elm_problem *p) { return workspace_in(p, NULL).bytes; }

int KERNEL(elm_fitness)(const rf_elm_problem *p, const double *layer, const double *fit_weights,
                        double *result, void *scratch, rf_poll *poll)
{
    const workspace w = workspace_in(p, scratch);
    const ptrdiff_t n = w.n_neurons;
    const int needs_residuals = fit_weights || p->leave_one_out;
    if (!fit_weights)
        fit_weights = p->error_weights;
    memset(w.system, 0, (size_t)(n * w.width) * sizeof(double));
    for (ptrdiff_t k = 0; k < p->n_hidden; k++)
        for (ptrdiff_t f = 0; f <= p->n_features; f++)
            w.layer[k * (p->n_features + 1) + f] = (float)layer[f * p->n_hidden + k];

    double target_energy = 0;
    ptrdiff_t first = 0, length = 0;
    for (; first < p->n_samples; first += w.block * WIDTH) {
        length = fill_block(p, &w, fit_weights, first);
        target_energy += target_energy_in_block(p, &w);
        for (ptrdiff_t k = 0; k < n; k += TILE) {
            add_tile_row(p, &w, k, length);
            if (interrupted(poll, (n - k + p->n_features) * length))
                return RF_INTERRUPTED;
        }
    }
    result[0] = result[1] = INFINITY;
    for (ptrdiff_t j = 0; j < n; j++) {
        if (!factor_row(p, &w, j))
            return 0;
        if (interrupted(poll, (w.width - j) * j / WIDTH))
            return RF_INTERRUPTED;
    }
    double explained = energy_of_target_columns(&w);
    back_substitute(&w);
    double beta_energy = energy_of_target_columns(&w);

    /* |T - H beta|^2 = |T|^2 - |U'^-1 H'T|^2 - alpha |beta|^2 */
    double error = needs_residuals ? 0 : target_energy - explained - p->alpha * beta_energy;
    /* Backwards, since the last block is still in place. */
    for (int stale = 0; needs_residuals && (first -= w.block * WIDTH) >= 0; stale = 1) {
        if (stale)
            length = fill_block(p, &w, fit_weights, first);
        error += block_error(p, &w, first, length);
        if (interrupted(poll, n * (n + p->n_features) * length / TILE))
            return RF_INTERRUPTED;
    }
    error /= total_of(p->error_weights, p->n_samples) * (double)p->n_outputs;
    result[0] = sqrt(fmax(error, 0));
    result[1] = sqrt(beta_energy);
    return 0;
}
