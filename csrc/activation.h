/* Hidden neurons' activation functions, in float64. */
#ifndef RF_ACTIVATION_H
#define RF_ACTIVATION_H

#include "kernel.h"

/* exp(-z) = 2^k exp(r) with |r| <= ln(2)/2, and exp(r) = (even + odd) / (even - odd) by
 * its [5/5] Pade approximant, good to 1e-15. That division merges with the sigmoid's. */
INLINE vec sigmoid(vec z)
{
    const real log2_e = 1.4426950408889634, ln_2 = 0.6931471805599453;
    const real rounder = 0x1.8p52 + 1023; /* leaves k's biased exponent in the low bits */
    z = vec_max(vec_min(z, splat(100)), splat(-100));
    lanes power = {rounder - z * log2_e};
    vec r = (rounder - power.all) * ln_2 - z, r2 = r * r;
    power.bits <<= 52;
    vec even = 1 + r2 * (1. / 9 + r2 * (1. / 1008));
    vec odd = r * (1. / 2 + r2 * (1. / 72 + r2 * (1. / 30240)));
    return (even - odd) / ((even - odd) + power.all * (even + odd));
}

INLINE vec activated(vec z, rf_activation activation)
{
    if (activation == RF_SIGMOID)
        return sigmoid(z);
    return activation == RF_TANH ? 2 * sigmoid(2 * z) - 1 : vec_max(z, splat(0));
}

#endif
