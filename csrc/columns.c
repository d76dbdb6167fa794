/* A table's columns: their means and spreads, and the table standardised by them. */
#include "kernel.h"

#define FARTHEST 1e100
enum { BLOCK = 256 }; /* rows, which stay in the cache while their columns take turns */

INLINE double cell(const rf_table *t, ptrdiff_t row, ptrdiff_t column)
{
    real value;
    memcpy(&value, t->cells + row * t->row_bytes + column * t->column_bytes, sizeof value);
    return value;
}

/* Offsets from one row's value, in units of the largest, neither overflow nor cancel. */
void KERNEL(column_moments)(const rf_table *t, const double *weights, double *mean, double *spread,
                            double *size)
{
    ptrdiff_t heaviest = 0;
    double total = 0;
    for (ptrdiff_t i = 0; i < t->n_rows; i++) {
        total += weights[i];
        heaviest = weights[i] > weights[heaviest] ? i : heaviest;
    }
    for (ptrdiff_t c = 0; c < t->n_columns; c++) {
        mean[c] = spread[c] = 0;
        size[c] = 1e-307;
    }
    for (ptrdiff_t i = 0; i < t->n_rows; i++)
        for (ptrdiff_t c = 0; c < t->n_columns; c++) {
            double offset = fabs(cell(t, i, c) - cell(t, heaviest, c));
            size[c] = offset > size[c] ? offset : size[c];
        }
    for (ptrdiff_t first = 0; first < t->n_rows; first += BLOCK)
        for (ptrdiff_t c = 0; c < t->n_columns; c++) {
            const double origin = cell(t, heaviest, c), unit = 1 / size[c];
            double sum = 0, squares = 0;
            for (ptrdiff_t i = first; i < smaller(first + BLOCK, t->n_rows); i++) {
                double offset = (cell(t, i, c) - origin) * unit;
                sum += weights[i] * offset;
                squares += weights[i] * offset * offset;
            }
            mean[c] += sum / total;
            spread[c] += squares / total;
        }
    for (ptrdiff_t c = 0; c < t->n_columns; c++) {
        const double origin = cell(t, heaviest, c);
        const double deviation = sqrt(fmax(spread[c] - mean[c] * mean[c], 0)) * size[c];
        spread[c] = deviation > 4 * DBL_EPSILON * fabs(origin) ? deviation : INFINITY;
        mean[c] = origin + mean[c] * size[c];
    }
}

void KERNEL(standardize)(const rf_table *t, const double *mean, const double *spread, double *out)
{
    for (ptrdiff_t first = 0; first < t->n_rows; first += BLOCK)
        for (ptrdiff_t c = 0; c < t->n_columns; c++) {
            double *row = out + c * t->n_rows;
            const ptrdiff_t end = smaller(first + BLOCK, t->n_rows);
            const double center = mean[c], scale = spread[c];
            for (ptrdiff_t i = first; i < end; i++)
                row[i] = cell(t, i, c) - center;
            for (ptrdiff_t i = first; i < end; i++) {
                double scaled = row[i] / scale;
                row[i] = scaled > FARTHEST ? FARTHEST : scaled < -FARTHEST ? -FARTHEST : scaled;
            }
        }
}
