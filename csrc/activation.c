#include "activation.h"

void KERNEL(activate)(double *values, ptrdiff_t n, rf_activation activation)
{
    vec z[BATCH];
    for (; n >= BATCH * WIDTH; n -= BATCH * WIDTH, values += BATCH * WIDTH) {
        EACH z[i] = load(values + i * WIDTH);
        activate_batch(z, activation);
        EACH store(values + i * WIDTH, z[i]);
    }
    vec rest[BATCH] = {0};
    memcpy(rest, values, (size_t)n * sizeof(double));
    activate_batch(rest, activation);
    memcpy(values, rest, (size_t)n * sizeof(double));
}
