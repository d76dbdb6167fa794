/* Removes a signal's offset and unit, so that no later square overflows or underflows. */
#include "kernel.h"

/* The power of two at or below `size`, kept where its reciprocal is a normal double. */
static double binade(double size)
{
    int exponent;
    frexp(size, &exponent);
    return ldexp(1, exponent < -1020 ? -1021 : exponent > 1022 ? 1022 : exponent - 1);
}

static void find_range(const real *x, ptrdiff_t n, double *low, double *high)
{
    lanes lows = {splat(x[0])}, highs = lows;
    ptrdiff_t i = 0;
    for (; i + WIDTH <= n; i += WIDTH) {
        lows.all = vec_min(lows.all, load(x + i));
        highs.all = vec_max(highs.all, load(x + i));
    }
    *low = *high = x[0];
    for (int lane = 0; lane < WIDTH; lane++) {
        real last = x[smaller(i + lane, n - 1)];
        real least = last < lows.lane[lane] ? last : lows.lane[lane];
        real most = last > highs.lane[lane] ? last : highs.lane[lane];
        *low = least < *low ? least : *low;
        *high = most > *high ? most : *high;
    }
}

void KERNEL(normalize)(const void *signal, ptrdiff_t n, void *out, double *mean, double *scale)
{
    enum { SUMS = 16 };
    const real *x = signal;
    real *unit = out;
    double low, high;
    find_range(x, n, &low, &high);
    *scale = binade(high > low ? high - low : fabs(high));
    if (isinf(high - low))
        *scale = binade(DBL_MAX);

    double inverse = 1 / *scale, origin = low * inverse, sums[SUMS] = {0}, sum = 0;
    ptrdiff_t i = 0;
    for (; i + SUMS <= n; i += SUMS)
        for (int j = 0; j < SUMS; j++)
            sums[j] += x[i + j] * inverse - origin;
    for (; i < n; i++)
        sum += x[i] * inverse - origin;
    for (int j = 0; j < SUMS; j++)
        sum += sums[j];

    double shift = sum / (double)n;
    for (i = 0; i < n; i++)
        unit[i] = (real)(x[i] * inverse - origin - shift);
    *mean = (origin + shift) * *scale;
}
