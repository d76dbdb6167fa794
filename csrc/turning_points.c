/* The peaks and troughs of a signal, ignoring swings that are too small. */
#include "kernel.h"

ptrdiff_t KERNEL(turning_points)(const void *signal, ptrdiff_t n, const double *least,
                                 ptrdiff_t least_stride, int64_t *points)
{
    const real *x = signal;
    ptrdiff_t count = 0, lowest = 0, highest = 0;
    int direction = 0; /* unknown until the first swing */
    for (ptrdiff_t i = 1; i < n; i++) {
        double swing = least[i * least_stride];
        if (x[i] > x[highest])
            highest = i;
        if (x[i] < x[lowest])
            lowest = i;
        int rose = direction <= 0 && (double)x[i] - x[lowest] > swing;
        int fell = direction >= 0 && (double)x[highest] - x[i] > swing;
        if (rose || fell) {
            points[count++] = rose ? lowest : highest;
            direction = rose ? 1 : -1;
            lowest = highest = i;
        }
    }
    if (direction != 0)
        points[count++] = direction > 0 ? highest : lowest;
    return count;
}
