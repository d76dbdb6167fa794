/* Hidden neurons' activation functions, in float64. */
#ifndef RF_ACTIVATION_H
#define RF_ACTIVATION_H

#include "kernel.h"

/* Vectors activated in step. One alone is a chain of dependent operations too long for
 * the core to overlap with the next. */
enum { BATCH = REGISTERS / 4 };
#define EACH for (int i = 0; i < BATCH; i++)

/* exp(-z) = 2^k exp(r) with |r| <= ln(2)/2, and exp(r) = (even + odd) / (even - odd) by
 * its [5/5] Pade approximant, good to 1e-15. That division merges with the sigmoid's. */
INLINE void sigmoid(vec *z)
{
    const real log2_e = 1.4426950408889634, ln_2 = 0.6931471805599453;
    const real rounder = 0x1.8p52 + 1023; /* leaves k's biased exponent in the low bits */
    lanes power[BATCH];
    vec r2[BATCH];
    EACH z[i] = vec_max(vec_min(z[i], splat(100)), splat(-100));
    EACH power[i].all = rounder - z[i] * log2_e;
    EACH z[i] = (rounder - power[i].all) * ln_2 - z[i];
    EACH r2[i] = z[i] * z[i];
    EACH power[i].bits <<= 52;
    EACH z[i] *= 15120 + r2[i] * (420 + r2[i]);
    EACH r2[i] = 30240 + r2[i] * (3360 + r2[i] * 30);
    EACH z[i] = (r2[i] - z[i]) / ((r2[i] - z[i]) + power[i].all * (r2[i] + z[i]));
}

INLINE void activate_batch(vec *z, rf_activation activation)
{
    if (activation == RF_RELU) {
        EACH z[i] = vec_max(z[i], splat(0));
    } else if (activation == RF_SIGMOID) {
        sigmoid(z);
    } else {
        EACH z[i] *= 2;
        sigmoid(z);
        EACH z[i] = 2 * z[i] - 1;
    }
}

#endif
