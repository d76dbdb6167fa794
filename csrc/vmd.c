/* The ADMM iteration of variational mode decomposition, on real DCT-II spectra.
 *
 * Scratch holds tiles of bins. A tile has one row each for the running residual
 * X - sum(U) - lambda/2, for lambda/2, and for every mode. Its residual stays in the
 * L1 cache while the modes pass through, so an iteration reads each mode once.
 * Bins are stored from the highest vector down: see `moment` in update_modes.
 */
#include "kernel.h"

enum { RESIDUAL, DUAL, FIRST_MODE };
enum { MAX_TILE = 16384 / sizeof(vec), MAX_GROUP = 3, AHEAD = REGISTERS == 32 ? 3 : 1 };

typedef struct {
    double center; /* in bins */
    double energy, moment, change;
} mode_sums;

typedef struct {
    ptrdiff_t n_vectors, n_tiles, tile_length, n_rows;
} layout;

/* The Wiener gain 1 / (1 + alpha (f - f_k)^2) as top / (top + (slope * bins)^2). With
 * slope a power of two, stepping from one vector of bins to the next adds no error. */
typedef struct {
    double slope;
    real top;
} wiener_gain;

static layout layout_of(const rf_vmd_problem *p)
{
    ptrdiff_t n_vectors = ceil_div(p->n_bins, WIDTH), n_tiles = ceil_div(n_vectors, MAX_TILE);
    return (layout){n_vectors, n_tiles, ceil_div(n_vectors, n_tiles), FIRST_MODE + p->n_modes};
}

static ptrdiff_t vectors_in_tiles(const rf_vmd_problem *p, layout l)
{
    return p->n_channels * l.n_tiles * l.n_rows * l.tile_length;
}

static vec *row_of(vec *tiles, layout l, ptrdiff_t channel, ptrdiff_t tile, ptrdiff_t row)
{
    return tiles + ((channel * l.n_tiles + tile) * l.n_rows + row) * l.tile_length;
}

static ptrdiff_t length_of(layout l, ptrdiff_t tile)
{
    return smaller(l.tile_length, l.n_vectors - tile * l.tile_length);
}

/* The first bin of a tile's i-th vector. */
static ptrdiff_t bin_of(layout l, ptrdiff_t tile, ptrdiff_t i)
{
    return (l.n_vectors - 1 - tile * l.tile_length - i) * WIDTH;
}

/* The gains of `count` modes, from one division: 1/a and 1/b both follow from 1/(ab). */
INLINE void next_gains(const int count, vec *offset, vec top, vec step, vec *gain)
{
    vec below[MAX_GROUP], product[MAX_GROUP];
    for (int k = 0; k < count; k++) {
        below[k] = top + offset[k] * offset[k];
        product[k] = k ? product[k - 1] * below[k] : below[k];
        offset[k] -= step;
    }
    gain[0] = top / product[count - 1];
    for (int k = count - 1; k > 0; k--) {
        gain[k] = gain[0] * product[k - 1];
        gain[0] *= below[k];
    }
}

/* Updates `count` successive modes over one tile. Gains are computed AHEAD vectors early,
 * or the work that waits on their division would fill the core's scheduler. */
INLINE void update_modes(const int count, vec *residual, vec *modes, ptrdiff_t stride,
                         ptrdiff_t length, ptrdiff_t lowest_bin, wiener_gain wiener,
                         mode_sums *sums)
{
    vec offset[MAX_GROUP], energy[MAX_GROUP], moment[MAX_GROUP], change[MAX_GROUP];
    vec gains[AHEAD + 1][MAX_GROUP];
    const vec top = splat(wiener.top), step = splat((real)(wiener.slope * WIDTH));
    for (int k = 0; k < count; k++) {
        double highest = (double)(lowest_bin + (length - 1) * WIDTH) - sums[k].center;
        offset[k] = lane_numbers() * (real)wiener.slope + (real)(highest * wiener.slope);
        energy[k] = moment[k] = change[k] = splat(0);
    }
    for (int early = 0; early < AHEAD; early++)
        next_gains(count, offset, top, step, gains[early]);
#pragma GCC unroll 4
    for (ptrdiff_t i = 0; i < length; i++) {
        vec old[MAX_GROUP];
        next_gains(count, offset, top, step, gains[AHEAD]);
        for (int k = 0; k < count; k++)
            old[k] = modes[k * stride + i];
        vec rest = residual[i];
        for (int k = 0; k < count; k++) {
            vec available = rest + old[k], mode = available * gains[0][k], delta = mode - old[k];
            rest = available - mode;
            modes[k * stride + i] = mode;
            change[k] += delta * delta;
            /* Going down, summing the running energy counts each vector once for
             * every vector below it: the first moment, with no multiplication. */
            moment[k] += energy[k];
            energy[k] += mode * mode;
            for (int early = 0; early < AHEAD; early++)
                gains[early][k] = gains[early + 1][k];
        }
        residual[i] = rest;
    }
    for (int k = 0; k < count; k++) {
        double total = lane_sum(energy[k]);
        sums[k].energy += total;
        sums[k].moment += total * (double)lowest_bin +
                          lane_sum(moment[k] * (real)WIDTH + energy[k] * lane_numbers());
        sums[k].change += lane_sum(change[k]);
    }
}

/* lambda += tau (sum(U) - X) */
static void ascend_dual(vec *residual, vec *half_dual, ptrdiff_t length, real tau)
{
    for (ptrdiff_t i = 0; i < length; i++) {
        vec step = (residual[i] + half_dual[i]) * (tau / 2);
        half_dual[i] -= step;
        residual[i] += step;
    }
}

static void sweep_tile(const rf_vmd_problem *p, layout l, vec *rows, ptrdiff_t tile,
                       wiener_gain wiener, mode_sums *sums)
{
    ptrdiff_t stride = l.tile_length, length = length_of(l, tile);
    ptrdiff_t lowest_bin = bin_of(l, tile, length - 1), k = 0;
    vec *modes = rows + FIRST_MODE * stride;
    unsigned mode = flush_subnormals();
    for (; p->n_modes - k == 2 || p->n_modes - k > 3; k += 2)
        update_modes(2, rows, modes + k * stride, stride, length, lowest_bin, wiener, sums + k);
    if (p->n_modes - k == 3)
        update_modes(3, rows, modes + k * stride, stride, length, lowest_bin, wiener, sums + k);
    if (p->n_modes == 1)
        update_modes(1, rows, modes, stride, length, lowest_bin, wiener, sums);
    if (p->tau != 0)
        ascend_dual(rows, rows + DUAL * stride, length, (real)p->tau);
    restore_subnormals(mode);
}

/* Moves each centre to its mode's centroid; returns sum(|dU|^2 / |U|^2). */
static double recenter(const rf_vmd_problem *p, mode_sums *sums, double rounding_energy)
{
    double change = 0;
    for (ptrdiff_t k = 0; k < p->n_modes; k++) {
        if (sums[k].energy > rounding_energy) {
            change += sums[k].change / sums[k].energy;
            if (k > 0 || !p->dc)
                sums[k].center = sums[k].moment / sums[k].energy;
        }
        sums[k] = (mode_sums){.center = sums[k].center};
    }
    return change;
}

/* Starts a tile from zero modes; returns its energy. */
static double fill_tile(const rf_vmd_problem *p, layout l, vec *rows, ptrdiff_t tile,
                        const real *spectrum)
{
    vec energy = splat(0);
    memset(rows, 0, (size_t)(l.n_rows * l.tile_length) * sizeof(vec));
    for (ptrdiff_t i = 0; i < length_of(l, tile); i++) {
        ptrdiff_t bin = bin_of(l, tile, i);
        rows[i] = load_some(spectrum + bin, p->n_bins - bin);
        energy += rows[i] * rows[i];
    }
    return lane_sum(energy);
}

static ptrdiff_t rank_of(const mode_sums *sums, ptrdiff_t n_modes, ptrdiff_t k)
{
    ptrdiff_t rank = 0;
    for (ptrdiff_t j = 0; j < n_modes; j++)
        rank += sums[j].center < sums[k].center || (sums[j].center == sums[k].center && j < k);
    return rank;
}

static void copy_mode(const rf_vmd_problem *p, layout l, vec *tiles, ptrdiff_t k, real *out)
{
    for (ptrdiff_t channel = 0; channel < p->n_channels; channel++, out += p->n_bins)
        for (ptrdiff_t tile = 0; tile < l.n_tiles; tile++) {
            const vec *mode = row_of(tiles, l, channel, tile, FIRST_MODE + k);
            for (ptrdiff_t i = 0; i < length_of(l, tile); i++) {
                ptrdiff_t bin = bin_of(l, tile, i);
                store_some(out + bin, mode[i], p->n_bins - bin);
            }
        }
}

size_t KERNEL(vmd_scratch)(const rf_vmd_problem *p)
{
    return (size_t)vectors_in_tiles(p, layout_of(p)) * sizeof(vec) +
           (size_t)p->n_modes * sizeof(mode_sums);
}

int KERNEL(vmd)(const rf_vmd_problem *p, const void *spectra, double *centers, void *modes,
                int64_t *n_iter, uint8_t *converged, void *scratch, rf_poll *poll)
{
    const layout l = layout_of(p);
    const ptrdiff_t tile_work = l.n_rows * (l.tile_length + 16);
    const double bins_per_cycle = 2 * (double)p->n_bins;
    vec *tiles = scratch;
    mode_sums *sums = (mode_sums *)(tiles + vectors_in_tiles(p, l));

    double exact_slope = sqrt(p->alpha) / bins_per_cycle, slope = exp2(round(log2(exact_slope)));
    wiener_gain wiener = {slope, (real)(slope * slope / (exact_slope * exact_slope))};

    double energy = 0;
    for (ptrdiff_t channel = 0; channel < p->n_channels; channel++)
        for (ptrdiff_t tile = 0; tile < l.n_tiles; tile++) {
            energy += fill_tile(p, l, row_of(tiles, l, channel, tile, RESIDUAL), tile,
                                (const real *)spectra + channel * p->n_bins);
            if (interrupted(poll, 8 * tile_work))
                return RF_INTERRUPTED;
        }
    for (ptrdiff_t k = 0; k < p->n_modes; k++)
        sums[k] = (mode_sums){.center = k == 0 && p->dc ? 0 : centers[k] * bins_per_cycle};

    for (*n_iter = 0, *converged = 0; *n_iter < p->max_iter && !*converged; ++*n_iter) {
        for (ptrdiff_t channel = 0; channel < p->n_channels; channel++)
            for (ptrdiff_t step = 0; step < l.n_tiles; step++) {
                /* To and fro, so that a sweep starts on the tiles still in the cache. */
                ptrdiff_t tile = *n_iter % 2 ? step : l.n_tiles - 1 - step;
                sweep_tile(p, l, row_of(tiles, l, channel, tile, RESIDUAL), tile, wiener, sums);
                if (interrupted(poll, tile_work))
                    return RF_INTERRUPTED;
            }
        *converged = recenter(p, sums, energy * EPSILON * EPSILON) < p->tol;
    }

    for (ptrdiff_t k = 0; k < p->n_modes; k++) {
        ptrdiff_t rank = rank_of(sums, p->n_modes, k);
        centers[rank] = sums[k].center / bins_per_cycle;
        copy_mode(p, l, tiles, k, (real *)modes + rank * p->n_channels * p->n_bins);
        if (interrupted(poll, 8 * p->n_channels * l.n_vectors))
            return RF_INTERRUPTED;
    }
    return 0;
}
