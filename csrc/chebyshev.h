/* Polynomials on [-1, 1], by their values at NODES Chebyshev nodes or by their series. */
#ifndef RF_CHEBYSHEV_H
#define RF_CHEBYSHEV_H

#include "kernel.h"

enum { NODES = 16 };

/* A series' term q is the sum over the nodes i of value[i] * by_node[i][q], or by_term[q][i]. */
typedef struct {
    real nodes[NODES], by_node[NODES][NODES], by_term[NODES][NODES];
} chebyshev;

INLINE void polynomials_at(vec t, vec *polynomials)
{
    polynomials[0] = splat(1);
    polynomials[1] = t;
    for (int q = 2; q < NODES; q++)
        polynomials[q] = (t + t) * polynomials[q - 1] - polynomials[q - 2];
}

INLINE void make_chebyshev(chebyshev *table)
{
    for (int i = 0; i < NODES; i++)
        table->nodes[i] = cos(PI * (i + 0.5) / NODES);
    for (int i = 0; i < NODES; i += WIDTH) {
        vec polynomials[NODES];
        polynomials_at(load(table->nodes + i), polynomials);
        for (int q = 0; q < NODES; q++)
            store(table->by_term[q] + i, polynomials[q] * ((q ? 2.0 : 1.0) / NODES));
    }
    for (int i = 0; i < NODES; i++)
        for (int q = 0; q < NODES; q++)
            table->by_node[i][q] = table->by_term[q][i];
}

/* The sum of the matrix's rows, each times its factor. `product` may be `factors`. */
INLINE void combine_rows(const real matrix[NODES][NODES], const real *factors, real *product)
{
    vec sums[NODES / WIDTH] = {0};
    for (int row = 0; row < NODES; row++)
        for (int i = 0; i < NODES / WIDTH; i++)
            sums[i] += factors[row] * load(matrix[row] + i * WIDTH);
    memcpy(product, sums, sizeof sums);
}

INLINE real dot_over_nodes(const real *a, const real *b)
{
    vec sum = splat(0);
    for (int i = 0; i < NODES; i += WIDTH)
        sum += load(a + i) * load(b + i);
    return lane_sum(sum);
}

/* The size of the last two terms, which bounds the error between the nodes. */
INLINE real tail_of(const chebyshev *table, const real *values)
{
    return fabs(dot_over_nodes(table->by_term[NODES - 1], values)) +
           fabs(dot_over_nodes(table->by_term[NODES - 2], values));
}

INLINE vec sum_series(const real *series, const vec *polynomials)
{
    vec even = splat(0), odd = splat(0);
    for (int q = 0; q < NODES; q += 2) {
        even += series[q] * polynomials[q];
        odd += series[q + 1] * polynomials[q + 1];
    }
    return even + odd;
}

#endif
