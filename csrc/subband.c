/* One branch of the fast kurtogram's filter tree: filter, decimate, take moments. */
#include "kernel.h"

enum { UNROLL = 4, BLOCK = 512 };

/* Outputs before a block whose inputs it still needs. */
static ptrdiff_t history_of(ptrdiff_t n_taps, ptrdiff_t factor) { return (n_taps - 1) / factor; }

/* out[i] = x[(first + i) * factor + phase], or 0 outside the signal. */
INLINE void take_phase(const real *x, ptrdiff_t n_out, ptrdiff_t first, const ptrdiff_t factor,
                       ptrdiff_t phase, real *restrict out, ptrdiff_t length)
{
    ptrdiff_t begin = first < 0 ? -first : 0, end = smaller(length, n_out - first);
    memset(out, 0, (size_t)length * sizeof(real));
    for (ptrdiff_t i = begin; i < end; i++)
        out[i] = x[(first + i) * factor + phase];
}

static void add_powers(const real *re, const real *im, ptrdiff_t n, double *moments)
{
    vec second = splat(0), fourth = splat(0);
    for (ptrdiff_t i = 0; i < n; i += WIDTH) {
        vec a = load_some(re + i, n - i), b = load_some(im + i, n - i), power = a * a + b * b;
        second += power;
        fourth += power * power;
    }
    moments[0] += lane_sum(second);
    moments[1] += lane_sum(fourth);
}

/* `phases` is (phase, real and imaginary, row). Splitting by phase makes every tap a
 * multiply-add on consecutive samples. */
static void filter_block(const real *phases, ptrdiff_t row, const double *taps, ptrdiff_t n_taps,
                         ptrdiff_t factor, real *out_re, real *out_im, ptrdiff_t count)
{
    const real *newest = phases + history_of(n_taps, factor);
    for (ptrdiff_t i = 0; i < count; i += UNROLL * WIDTH) {
        vec re[UNROLL] = {0}, im[UNROLL] = {0};
        for (ptrdiff_t lag = 0; lag < factor; lag++) {
            const real *x = newest + 2 * (factor - 1 - lag) * row + i;
            for (ptrdiff_t tap = lag; tap < n_taps; tap += factor, x--) {
                real tap_re = (real)taps[2 * tap], tap_im = (real)taps[2 * tap + 1];
                for (int u = 0; u < UNROLL; u++) {
                    vec a = load(x + u * WIDTH), b = load(x + row + u * WIDTH);
                    re[u] = re[u] + a * tap_re - b * tap_im;
                    im[u] = im[u] + a * tap_im + b * tap_re;
                }
            }
        }
        for (int u = 0; u < UNROLL; u++) {
            ptrdiff_t at = i + u * WIDTH;
            if (at < count) {
                store_some(out_re + at, re[u], count - at);
                store_some(out_im + at, im[u], count - at);
            }
        }
    }
}

size_t KERNEL(subband_scratch)(ptrdiff_t n_taps, ptrdiff_t factor)
{
    return (size_t)(2 * factor * (BLOCK + history_of(n_taps, factor))) * sizeof(real);
}

void KERNEL(subband)(const void *signal, ptrdiff_t n, const double *taps, ptrdiff_t n_taps,
                     ptrdiff_t factor, ptrdiff_t settled, void *band, double *moments,
                     void *scratch)
{
    const ptrdiff_t n_out = n / factor, history = history_of(n_taps, factor);
    const ptrdiff_t row = BLOCK + history;
    real *phases = scratch, *re = band, *im = re + n_out;
    unsigned mode = flush_subnormals();
    moments[0] = moments[1] = 0;
    for (ptrdiff_t first = 0; first < n_out; first += BLOCK) {
        ptrdiff_t count = smaller(BLOCK, n_out - first), from = first < settled ? settled : first;
        for (ptrdiff_t r = 0; r < 2 * factor; r++) {
            const real *x = (const real *)signal + r % 2 * n;
            /* A constant stride lets the compiler use shuffles. */
            if (factor == 2)
                take_phase(x, n_out, first - history, 2, r / 2, phases + r * row, row);
            else
                take_phase(x, n_out, first - history, factor, r / 2, phases + r * row, row);
        }
        filter_block(phases, row, taps, n_taps, factor, re + first, im + first, count);
        add_powers(re + from, im + from, first + count - from, moments);
    }
    restore_subnormals(mode);
    moments[0] /= (double)(n_out - settled);
    moments[1] /= (double)(n_out - settled);
}
