/* The fitness of one hidden layer: activations, normal equations, solve and error.
 *
 * Samples lie along the vectors, and pass through in blocks that fit the cache. A block
 * has a row for each neuron and target, times the square root of the samples' weights.
 * The system is [H'WH | H'WT], so one Cholesky factorisation also substitutes forward.
 */
#include "activation.h"

enum { TILE = 4, SPAN = BATCH / 2, BLOCK_BYTES = 320 << 10, MIN_BLOCK = 64 };

typedef struct {
    ptrdiff_t n_neurons, n_targets; /* padded to whole tiles */
    ptrdiff_t block, stride;        /* vectors in a block's row, and between its rows */
    ptrdiff_t first_target, width;  /* columns of the system */
    vec *neurons, *targets, *inputs, *roots;
    double *system, *layer;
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
    w.block = padded(ceil_div(n_vectors, n_blocks), BATCH);
    w.stride = w.block + 1; /* odd, to spread the rows over the cache's sets */
    w.first_target = padded(w.n_neurons, WIDTH);
    w.width = w.first_target + padded(w.n_targets, WIDTH);
    w.bytes = (size_t)(n_rows * w.stride) * sizeof(vec) +
              (size_t)((w.width + p->n_features + 1) * w.n_neurons) * sizeof(double);
    if (scratch) {
        w.neurons = scratch;
        w.targets = w.neurons + w.n_neurons * w.stride;
        w.inputs = w.targets + w.n_targets * w.stride;
        w.roots = w.inputs + p->n_features * w.stride;
        w.system = (double *)(w.roots + w.stride);
        w.layer = w.system + w.n_neurons * w.width;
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

/* Every neuron's output for the BATCH vectors of samples from `at`. */
static void fill_neurons(const rf_elm_problem *p, const workspace *w, ptrdiff_t at)
{
    const ptrdiff_t n_features = p->n_features, n_hidden = p->n_hidden, stride = w->stride;
    const rf_activation activation = p->activation;
    const vec *inputs = w->inputs + at, *roots = w->roots + at;
    const double *weights = w->layer;
    vec *row = w->neurons + at;
    for (ptrdiff_t k = 0; k < n_hidden; k++, row += stride, weights += n_features + 1) {
        vec z[BATCH];
        EACH z[i] = splat(weights[n_features]);
        for (ptrdiff_t f = 0; f < n_features; f++)
            EACH z[i] += weights[f] * inputs[f * stride + i];
        activate_batch(z, activation);
        EACH row[i] = z[i] * roots[i];
    }
}

/* Fills the block that begins at sample `first`, and returns its length in vectors. */
static ptrdiff_t fill_block(const rf_elm_problem *p, const workspace *w,
                            const double *fit_weights, ptrdiff_t first)
{
    const ptrdiff_t count = smaller(w->block * WIDTH, p->n_samples - first);
    const ptrdiff_t length = padded(ceil_div(count, WIDTH), BATCH);
    load_row(fit_weights + first, count, w->roots, length);
    for (ptrdiff_t i = 0; i < length; i++)
        w->roots[i] = vec_sqrt(w->roots[i]);
    for (ptrdiff_t f = 0; f < p->n_features; f++)
        load_row(p->features + f * p->n_samples + first, count, w->inputs + f * w->stride, length);
    for (ptrdiff_t t = 0; t < w->n_targets; t++) {
        vec *row = w->targets + t * w->stride;
        int exists = t < p->n_outputs;
        load_row(p->targets + exists * t * p->n_samples + first, exists * count, row, length);
        for (ptrdiff_t i = 0; i < length; i++)
            row[i] *= w->roots[i];
    }
    for (ptrdiff_t at = 0; at < length; at += BATCH)
        fill_neurons(p, w, at);
    for (ptrdiff_t k = p->n_hidden; k < w->n_neurons; k++)
        memset(w->neurons + k * w->stride, 0, (size_t)length * sizeof(vec));
    return length;
}

/* Adds to the system the products of TILE neurons from `k` with `count` other rows. */
INLINE void add_products(const workspace *w, ptrdiff_t k, const vec *others, const int count,
                         ptrdiff_t column, ptrdiff_t begin, ptrdiff_t end)
{
    const ptrdiff_t stride = w->stride;
    const vec *neurons = w->neurons + k * stride;
    vec sums[TILE][SPAN] = {0};
    for (ptrdiff_t i = begin; i < end; i++)
        for (int a = 0; a < TILE; a++)
            for (int b = 0; b < count; b++)
                sums[a][b] += neurons[a * stride + i] * others[b * stride + i];
    for (int a = 0; a < TILE; a++)
        for (int b = 0; b < count; b++)
            w->system[(k + a) * w->width + column + b] += lane_sum(sums[a][b]);
}

/* Adds one column of H'WT, and returns the target's energy. With samples sorted by class,
 * a one-hot target is zero over most of the block, which is skipped. */
static double add_target(const workspace *w, ptrdiff_t t, ptrdiff_t length)
{
    const vec *row = w->targets + t * w->stride, zero = splat(0);
    ptrdiff_t begin = 0, end = length;
    while (begin < end && !memcmp(row + begin, &zero, sizeof zero))
        begin++;
    while (begin < end && !memcmp(row + end - 1, &zero, sizeof zero))
        end--;
    for (ptrdiff_t k = 0; k < w->n_neurons && begin < end; k += TILE)
        add_products(w, k, row, 1, w->first_target + t, begin, end);
    vec energy = zero;
    for (ptrdiff_t i = begin; i < end; i++)
        energy += row[i] * row[i];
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
    for (const double *row = w->system; row < w->layer; row += w->width)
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
            w.layer[k * (p->n_features + 1) + f] = layer[f * p->n_hidden + k];

    double target_energy = 0;
    ptrdiff_t first = 0, length = 0;
    for (; first < p->n_samples; first += w.block * WIDTH) {
        length = fill_block(p, &w, fit_weights, first);
        for (ptrdiff_t t = 0; t < p->n_outputs; t++)
            target_energy += add_target(&w, t, length);
        for (ptrdiff_t k = 0; k < n; k += TILE) {
            for (ptrdiff_t column = k; column < n; column += SPAN)
                add_products(&w, k, w.neurons + column * w.stride, SPAN, column, 0, length);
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
