/* What every kernel source shares. The build defines RF_TARGET and RF_BITS. */
#ifndef RF_KERNEL_H
#define RF_KERNEL_H

#include "railfault.h"
#include "simd.h"

#define PASTE(name, target, bits) rf_##name##_##target##_##bits
#define EXPAND(name, target, bits) PASTE(name, target, bits)
#define KERNEL(name) EXPAND(name, RF_TARGET, RF_BITS)

#define PI 3.14159265358979323846

INLINE ptrdiff_t smaller(ptrdiff_t a, ptrdiff_t b) { return a < b ? a : b; }
INLINE ptrdiff_t ceil_div(ptrdiff_t a, ptrdiff_t b) { return (a + b - 1) / b; }

/* `work` counts vector steps of about a nanosecond. */
INLINE int interrupted(rf_poll *poll, ptrdiff_t work)
{
    poll->work += work;
    if (poll->work < 10000000)
        return 0;
    poll->work = 0;
    return poll->check() != 0;
}

/* Subnormal operands cost some x86 cores a hundred cycles. Inputs are normalised, so
 * flushing them loses nothing. The mode is per thread; restore it before polling. */
#ifdef X86_VECTORS
INLINE unsigned flush_subnormals(void)
{
    unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | 0x8040);
    return mode;
}
INLINE void restore_subnormals(unsigned mode) { _mm_setcsr(mode); }
#else
INLINE unsigned flush_subnormals(void) { return 0; }
INLINE void restore_subnormals(unsigned mode) { (void)mode; }
#endif

#endif
