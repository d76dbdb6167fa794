/* Hidden neurons' activation functions. */
#ifndef RF_ACTIVATION_H
#define RF_ACTIVATION_H

#include "kernel.h"

/* Vectors activated in step. One alone is a chain of dependent operations too long for
 * the core to overlap with the next. */
enum { BATCH = REGISTERS / 4 };
#define EACH for (int i = 0; i < BATCH; i++)

#if RF_BITS == 64
enum { MANTISSA = 52, BIAS = 1023, FARTHEST = 100 };
#else
enum { MANTISSA = 23, BIAS = 127, FARTHEST = 60 };
#endif

/* exp(-z) = 2^k exp(r) with |r| <= ln(2)/2, and exp(r) = (even + odd) / (even - odd) by a Pade
 * approximant: [5/5], good to 1e-15, or [3/3], to 1e-8. That division merges with the sigmoid's. */
INLINE void sigmoid(vec *z)
{
    const real log2_e = (real)1.4426950408889634, ln_2 = (real)0.6931471805599453;
    /* Adding this leaves k's biased exponent in the low bits. */
    const real rounder = (real)(1.5 * (double)((real_bits)1 << MANTISSA) + BIAS);
    lanes power[BATCH];
    vec r2[BATCH];
    EACH z[i] = vec_max(vec_min(z[i], splat(FARTHEST)), splat(-FARTHEST));
    EACH power[i].all = rounder - z[i] * log2_e;
    EACH z[i] = (rounder - power[i].all) * ln_2 - z[i];
    EACH r2[i] = z[i] * z[i];
    EACH power[i].bits <<= MANTISSA;
#if RF_BITS == 64
    EACH z[i] *= 15120 + r2[i] * (420 + r2[i]);
    EACH r2[i] = 30240 + r2[i] * (3360 + r2[i] * 30);
#else
    EACH z[i] *= 60 + r2[i];
    EACH r2[i] = 120 + r2[i] * 12;
#endif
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
