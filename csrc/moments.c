/* The means of a signal's squares and fourth powers, in one pass. */
#include "kernel.h"

void KERNEL(moments)(const void *signal, ptrdiff_t n, double *second, double *fourth)
{
    /* Parts are summed in float64, so that a long float32 signal loses no digits. */
    enum { PART = 1024, SUMS = 2 };
    const real *x = signal;
    *second = *fourth = 0;
    for (ptrdiff_t first = 0; first < n; first += PART) {
        const ptrdiff_t end = smaller(first + PART, n);
        vec squares[SUMS] = {0}, fourths[SUMS] = {0};
        for (ptrdiff_t i = first; i < end; i += SUMS * WIDTH)
            for (int s = 0; s < SUMS && i + s * WIDTH < end; s++) {
                vec value = load_some(x + i + s * WIDTH, end - i - s * WIDTH);
                squares[s] += value * value;
                fourths[s] += (value * value) * (value * value);
            }
        *second += lane_sum(squares[0] + squares[1]) / (double)n;
        *fourth += lane_sum(fourths[0] + fourths[1]) / (double)n;
    }
}
