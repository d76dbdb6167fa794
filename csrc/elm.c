/* The fitness of one hidden layer: activations, normal equations, solve and error.
 *
 * Samples lie along the vectors and pass through in blocks that fit the cache. A block
 * has a row per neuron and then a row per target, so that one Gram matrix holds both
 * H'WH and T'WH, and one Cholesky factorisation also does the forward substitution.
 */
#include "activation.h"

enum { TILE = 4, SPAN = REGISTERS == 32 ? 4 : 2, BLOCK = 128 };

typedef struct {
    ptrdiff_t n_neurons, n_rows; /* both padded to whole tiles */
    ptrdiff_t stride;            /* vectors in a block's row */
    vec *rows, *inputs, *weights;
    double *gram, *layer, *beta;
    size_t bytes;
} workspace;

static workspace workspace_in(const rf_elm_problem *p, void *scratch)
{
    workspace w = {.n_neurons = ceil_div(p->n_hidden, TILE) * TILE};
    w.n_rows = w.n_neurons + ceil_div(p->n_outputs, TILE) * TILE;
    w.stride = BLOCK + 1; /* odd, to spread the rows over the cache's sets */
    ptrdiff_t n_vectors = (w.n_rows + p->n_features + 1) * w.stride;
    ptrdiff_t n_doubles = (2 * w.n_rows + p->n_features + 1) * w.n_neurons;
    w.bytes = (size_t)n_vectors * sizeof(vec) + (size_t)n_doubles * sizeof(double);
    if (scratch) {
        w.rows = scratch;
        w.inputs = w.rows + w.n_rows * w.stride;
        w.weights = w.inputs + p->n_features * w.stride;
        w.gram = (double *)(w.weights + w.stride);
        w.layer = w.gram + w.n_rows * w.n_neurons;
        w.beta = w.layer + (p->n_features + 1) * w.n_neurons;
    }
    return w;
}

static void load_row(const double *from, ptrdiff_t count, vec *row, ptrdiff_t length)
{
    memcpy(row, from, (size_t)count * sizeof(double));
    memset((double *)row + count, 0, (size_t)(length * WIDTH - count) * sizeof(double));
}

/* sums[a][b] += sum over j of factors[a * across + j * along] * rows[j][b] */
INLINE void combine_rows(vec sums[TILE][SPAN], const double *factors, ptrdiff_t across,
                         ptrdiff_t along, const vec *rows, ptrdiff_t stride, ptrdiff_t count)
{
    for (ptrdiff_t j = 0; j < count; j++)
        for (int a = 0; a < TILE; a++)
            for (int b = 0; b < SPAN; b++)
                sums[a][b] += factors[a * across + j * along] * rows[j * stride + b];
}

/* Fills the block from sample `first` with neurons and targets, each times the square
 * root of its sample's weight. Returns its length in vectors. */
static ptrdiff_t fill_block(const rf_elm_problem *p, const workspace *w,
                            const double *fit_weights, ptrdiff_t first)
{
    const ptrdiff_t count = smaller(BLOCK * WIDTH, p->n_samples - first);
    const ptrdiff_t length = ceil_div(count, SPAN * WIDTH) * SPAN, stride = w->stride;
    const rf_activation activation = p->activation;
    vec *const roots = w->weights, *const rows = w->rows;
    load_row(fit_weights + first, count, roots, length);
    for (ptrdiff_t i = 0; i < length; i++)
        roots[i] = vec_sqrt(roots[i]);
    for (ptrdiff_t f = 0; f < p->n_features; f++)
        load_row(p->features + f * p->n_samples + first, count, w->inputs + f * stride, length);
    for (ptrdiff_t t = 0; t < w->n_rows - w->n_neurons; t++) {
        vec *row = rows + (w->n_neurons + t) * stride;
        int exists = t < p->n_outputs;
        load_row(p->targets + exists * t * p->n_samples + first, exists * count, row, length);
        for (ptrdiff_t i = 0; i < length; i++)
            row[i] *= roots[i];
    }
    const double *biases = w->layer + p->n_features * w->n_neurons;
    for (ptrdiff_t k = 0; k < w->n_neurons; k += TILE) {
        for (ptrdiff_t i = 0; i < length; i += SPAN) {
            vec z[TILE][SPAN];
            for (int a = 0; a < TILE; a++)
                for (int b = 0; b < SPAN; b++)
                    z[a][b] = splat(biases[k + a]);
            combine_rows(z, w->layer + k, 1, w->n_neurons, w->inputs + i, stride, p->n_features);
            for (int a = 0; a < TILE; a++)
                for (int b = 0; b < SPAN; b++)
                    rows[(k + a) * stride + i + b] = z[a][b];
        }
        for (ptrdiff_t neuron = k; neuron < k + TILE; neuron++) {
            vec *row = rows + neuron * stride;
            if (neuron >= p->n_hidden)
                memset(row, 0, (size_t)length * sizeof(vec));
            else
                for (ptrdiff_t i = 0; i < length; i++)
                    row[i] = activated(row[i], activation) * roots[i];
        }
    }
    return length;
}

/* Adds the products of rows `row` to `row + TILE - 1` with the neurons up to them. */
static void add_gram_rows(const workspace *w, ptrdiff_t row, ptrdiff_t length)
{
    const ptrdiff_t stride = w->stride;
    const vec *left = w->rows + row * stride;
    for (ptrdiff_t column = 0; column < smaller(row + TILE, w->n_neurons); column += SPAN) {
        const vec *right = w->rows + column * stride;
        vec sums[TILE][SPAN] = {0};
        for (ptrdiff_t i = 0; i < length; i++)
            for (int a = 0; a < TILE; a++)
                for (int b = 0; b < SPAN; b++)
                    sums[a][b] += left[a * stride + i] * right[b * stride + i];
        for (int a = 0; a < TILE; a++)
            for (int b = 0; b < SPAN; b++)
                w->gram[(row + a) * w->n_neurons + column + b] += lane_sum(sums[a][b]);
    }
}

INLINE double dot(const double *a, const double *b, ptrdiff_t n)
{
    vec sums = splat(0);
    ptrdiff_t i = 0;
    for (; i + WIDTH <= n; i += WIDTH)
        sums += load(a + i) * load(b + i);
    double sum = lane_sum(sums);
    for (; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

/* One column of H'WH + alpha I = LL', with 1 / L_jj on the diagonal. The target rows
 * become (L^-1 H'WT)'. Returns 0 if the matrix is singular. */
static int factor_column(const rf_elm_problem *p, const workspace *w, ptrdiff_t j)
{
    double *pivot_row = w->gram + j * w->n_neurons;
    double pivot = pivot_row[j] + p->alpha - dot(pivot_row, pivot_row, j);
    if (!(pivot > 0))
        return 0;
    pivot_row[j] = 1 / sqrt(pivot);
    for (ptrdiff_t i = j + 1; i < w->n_rows; i++) {
        double *row = w->gram + i * w->n_neurons;
        row[j] = (row[j] - dot(row, pivot_row, j)) * pivot_row[j];
    }
    return 1;
}

static void back_substitute(const workspace *w)
{
    const ptrdiff_t n = w->n_neurons;
    memcpy(w->beta, w->gram + n * n, (size_t)((w->n_rows - n) * n) * sizeof(double));
    for (ptrdiff_t j = n - 1; j >= 0; j--)
        for (double *beta = w->beta; beta < w->beta + (w->n_rows - n) * n; beta += n) {
            const double *row = w->gram + j * n, value = beta[j] *= row[j];
            for (ptrdiff_t i = 0; i < j; i++)
                beta[i] -= value * row[i];
        }
}

/* Adds to `squares` the squared residuals of the SPAN vectors of samples at `rows`. */
static void add_squared_residuals(const workspace *w, const vec *rows, vec *squares)
{
    const ptrdiff_t n = w->n_neurons;
    for (ptrdiff_t t = n; t < w->n_rows; t += TILE) {
        vec fitted[TILE][SPAN] = {0};
        combine_rows(fitted, w->beta + (t - n) * n, n, 1, rows, w->stride, n);
        for (int a = 0; a < TILE; a++)
            for (int b = 0; b < SPAN; b++) {
                vec residual = rows[(t + a) * w->stride + b] - fitted[a][b];
                squares[b] += residual * residual;
            }
    }
}

/* Adds the same samples' leverages |L^-1 h|^2, overwriting their neurons. */
static void add_leverages(const workspace *w, vec *rows, vec *leverages)
{
    const ptrdiff_t n = w->n_neurons, stride = w->stride;
    for (ptrdiff_t k = 0; k < n; k += TILE) {
        const double *lower = w->gram + k * n;
        vec known[TILE][SPAN] = {0};
        combine_rows(known, lower, n, 1, rows, stride, k);
        for (int a = 0; a < TILE; a++)
            for (int b = 0; b < SPAN; b++) {
                vec solved = (rows[(k + a) * stride + b] - known[a][b]) * lower[a * n + k + a];
                rows[(k + a) * stride + b] = solved;
                leverages[b] += solved * solved;
                for (int later = a + 1; later < TILE; later++)
                    known[later][b] += lower[later * n + k + a] * solved;
            }
    }
}

static double block_error(const rf_elm_problem *p, const workspace *w, ptrdiff_t first,
                          ptrdiff_t length)
{
    vec error = splat(0), *error_weights = w->inputs;
    load_row(p->error_weights + first, smaller(BLOCK * WIDTH, p->n_samples - first),
             error_weights, length);
    for (ptrdiff_t i = 0; i < length; i += SPAN) {
        vec squares[SPAN] = {0}, leverages[SPAN] = {0};
        add_squared_residuals(w, w->rows + i, squares);
        if (p->leave_one_out)
            add_leverages(w, w->rows + i, leverages);
        for (int b = 0; b < SPAN; b++) {
            vec scale = vec_max(w->weights[i + b] * (1 - leverages[b]), splat(1e-100));
            error += error_weights[i + b] * squares[b] / (scale * scale);
        }
    }
    return lane_sum(error);
}

static double weighted_target_energy(const workspace *w, ptrdiff_t length)
{
    double energy = 0;
    for (ptrdiff_t t = w->n_neurons; t < w->n_rows; t++) {
        const double *row = (const double *)(w->rows + t * w->stride);
        energy += dot(row, row, length * WIDTH);
    }
    return energy;
}

size_t KERNEL(elm_scratch)(const rf_elm_problem *p) { return workspace_in(p, NULL).bytes; }

int KERNEL(elm_fitness)(const rf_elm_problem *p, const double *layer, const double *fit_weights,
                        double *result, void *scratch, rf_poll *poll)
{
    const workspace w = workspace_in(p, scratch);
    const ptrdiff_t n = w.n_neurons, n_beta = (w.n_rows - n) * n;
    const int needs_residuals = fit_weights || p->leave_one_out;
    if (!fit_weights)
        fit_weights = p->error_weights;
    memset(w.gram, 0, (size_t)((w.n_rows + p->n_features + 1) * n) * sizeof(double));
    for (ptrdiff_t f = 0; f <= p->n_features; f++)
        memcpy(w.layer + f * n, layer + f * p->n_hidden, (size_t)p->n_hidden * sizeof(double));

    double target_energy = 0;
    ptrdiff_t first = 0, length = 0;
    for (; first < p->n_samples; first += BLOCK * WIDTH) {
        length = fill_block(p, &w, fit_weights, first);
        target_energy += weighted_target_energy(&w, length);
        for (ptrdiff_t row = 0; row < w.n_rows; row += TILE) {
            add_gram_rows(&w, row, length);
            if (interrupted(poll, (row + p->n_features) * length))
                return RF_INTERRUPTED;
        }
    }
    result[0] = result[1] = INFINITY;
    for (ptrdiff_t j = 0; j < n; j++) {
        if (!factor_column(p, &w, j))
            return 0;
        if (interrupted(poll, (w.n_rows - j) * j / WIDTH))
            return RF_INTERRUPTED;
    }
    back_substitute(&w);

    double error = 0, beta_energy = dot(w.beta, w.beta, n_beta);
    if (needs_residuals)
        /* Backwards, since the last block is still in place. */
        for (int stale = 0; (first -= BLOCK * WIDTH) >= 0; stale = 1) {
            if (stale)
                length = fill_block(p, &w, fit_weights, first);
            error += block_error(p, &w, first, length);
            if (interrupted(poll, n * (n + p->n_features) * length / TILE))
                return RF_INTERRUPTED;
        }
    else
        /* |T - H beta|^2 = |T|^2 - |L^-1 H'T|^2 - alpha |beta|^2 */
        error = target_energy - dot(w.gram + n * n, w.gram + n * n, n_beta) -
                p->alpha * beta_energy;

    vec weights = splat(0);
    for (ptrdiff_t i = 0; i < p->n_samples; i += WIDTH)
        weights += load_some(p->error_weights + i, p->n_samples - i);

    result[0] = sqrt(fmax(error, 0) / (lane_sum(weights) * (double)p->n_outputs));
    result[1] = sqrt(beta_energy);
    return 0;
}
