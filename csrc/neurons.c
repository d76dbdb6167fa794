/* The hidden neurons of a search, in float32, which takes half the time.
 *
 * Their rounding, 1e-7, acts like a ridge penalty of 1e-14 of H'H: far below the least one used.
 */
#include "activation.h"

INLINE void store_widened(double *restrict to, vec values, const double *restrict factors)
{
    lanes v = {values};
    for (int i = 0; i < WIDTH; i++)
        to[i] = (double)v.lane[i] * factors[i];
}

void KERNEL(neurons)(const rf_neurons_block *block)
{
    const ptrdiff_t n_features = block->n_features, stride = block->stride;
    const rf_activation activation = block->activation;
    for (ptrdiff_t at = 0; at < block->n_samples; at += BATCH * WIDTH) {
        const float *inputs = block->inputs + at, *weights = block->layer;
        const double *restrict roots = block->roots + at;
        double *restrict row = block->outputs + at;
        for (ptrdiff_t k = 0; k < block->n_hidden; k++, row += stride, weights += n_features + 1) {
            vec z[BATCH];
            EACH z[i] = splat(weights[n_features]);
            for (ptrdiff_t f = 0; f < n_features; f++)
                EACH z[i] += weights[f] * load(inputs + f * stride + i * WIDTH);
            activate_batch(z, activation);
            EACH store_widened(row + i * WIDTH, z[i], roots + i * WIDTH);
        }
    }
}
