#include "activation.h"

void KERNEL(activate)(double *values, ptrdiff_t n, rf_activation activation)
{
    for (ptrdiff_t i = 0; i < n; i += WIDTH)
        store_some(values + i, activated(load_some(values + i, n - i), activation), n - i);
}
