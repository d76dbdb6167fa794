/* VMD on every bin of real DCT-II spectra.
 *
 * Scratch holds tiles of bins, each with the rows of vmd.h. A tile's residual stays in the
 * L1 cache while the modes pass through, so an iteration reads each mode once.
 * Bins are stored from the highest vector down: see `moment` in update_modes.
 */
#include "vmd.h"

enum { MAX_TILE = 16384 / sizeof(vec) };

typedef struct {
    ptrdiff_t n_vectors, n_tiles, tile_length, n_rows;
} layout;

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

static points points_of(vec *tiles, layout l, ptrdiff_t channel, ptrdiff_t tile)
{
    ptrdiff_t length = length_of(l, tile);
    return (points){.rows = row_of(tiles, l, channel, tile, RESIDUAL),
                    .stride = l.tile_length,
                    .length = length,
                    .lowest_bin = bin_of(l, tile, length - 1)};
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

int KERNEL(vmd)(const rf_vmd_problem *p, const void *spectra, const double *start,
                rf_vmd_result *best, void *scratch, rf_poll *poll)
{
    const layout l = layout_of(p);
    const ptrdiff_t tile_work = l.n_rows * (l.tile_length + 16);
    vec *tiles = scratch;
    mode_sums *sums = (mode_sums *)(tiles + vectors_in_tiles(p, l));

    double exact_slope = slope_of(p), slope = exp2(round(log2(exact_slope)));
    wiener_gain wiener = {slope, (real)(slope * slope / (exact_slope * exact_slope))};

    double energy = 0;
    for (ptrdiff_t channel = 0; channel < p->n_channels; channel++)
        for (ptrdiff_t tile = 0; tile < l.n_tiles; tile++) {
            energy += fill_tile(p, l, row_of(tiles, l, channel, tile, RESIDUAL), tile,
                                (const real *)spectra + channel * p->n_bins);
            if (interrupted(poll, 8 * tile_work))
                return RF_INTERRUPTED;
        }
    start_centers(p, start, sums);

    progress run = {0};
    while (!is_over(p, run)) {
        for (ptrdiff_t channel = 0; channel < p->n_channels; channel++)
            for (ptrdiff_t step = 0; step < l.n_tiles; step++) {
                /* To and fro, so that a sweep starts on the tiles still in the cache. */
                ptrdiff_t tile = run.n_iter % 2 ? step : l.n_tiles - 1 - step;
                sweep(p, ON_BINS, points_of(tiles, l, channel, tile), wiener, sums);
                if (interrupted(poll, tile_work))
                    return RF_INTERRUPTED;
            }
        recenter(p, sums, energy * EPSILON * EPSILON, &run);
    }

    double objective = 0;
    for (ptrdiff_t channel = 0; channel < p->n_channels; channel++)
        for (ptrdiff_t tile = 0; tile < l.n_tiles; tile++)
            objective += objective_of(p, ON_BINS, points_of(tiles, l, channel, tile), sums);
    if (!replaces_best(p, objective, run, sums, best))
        return 0;
    for (ptrdiff_t k = 0; k < p->n_modes; k++) {
        copy_mode(p, l, tiles, k, (real *)best->modes + sums[k].rank * p->n_channels * p->n_bins);
        if (interrupted(poll, 8 * p->n_channels * l.n_vectors))
            return RF_INTERRUPTED;
    }
    return 0;
}
