/* The radix-4 passes of a power-of-two FFT, one transform in each vector lane.
 *
 * The inverse leaves its output in bit-reversed order and the forward transform takes
 * it so; pointwise work between the two needs no reordering. Neither one scales.
 * For length n, roots[j * stride] must be exp(2 pi i j / n).
 */
#ifndef RF_FFT_H
#define RF_FFT_H

#include "kernel.h"

typedef struct {
    vec re, im;
} cvec;

typedef struct {
    real re, im;
} root;

INLINE cvec plus(cvec a, cvec b) { return (cvec){a.re + b.re, a.im + b.im}; }
INLINE cvec minus(cvec a, cvec b) { return (cvec){a.re - b.re, a.im - b.im}; }
INLINE cvec times_i(cvec a) { return (cvec){-a.im, a.re}; }
INLINE vec modulus(cvec a) { return vec_sqrt(a.re * a.re + a.im * a.im); }

INLINE cvec rotate(cvec a, root w)
{
    return (cvec){a.re * w.re - a.im * w.im, a.re * w.im + a.im * w.re};
}

INLINE cvec rotate_back(cvec a, root w) { return rotate(a, (root){w.re, -w.im}); }

/* n is a multiple of 4. */
static void fill_roots(root *roots, ptrdiff_t n)
{
    for (ptrdiff_t j = 0; j < n / 4; j++) {
        double angle = 2 * PI * (double)j / (double)n;
        roots[j] = (root){(real)cos(angle), (real)sin(angle)};
    }
    for (ptrdiff_t j = n / 4; j < n; j++)
        roots[j] = (root){-roots[j - n / 4].im, roots[j - n / 4].re};
}

INLINE void butterfly(cvec *x)
{
    cvec a = x[0], b = x[1];
    x[0] = plus(a, b);
    x[1] = minus(a, b);
}

/* Takes inputs j, j + quarter, j + 2 quarter and j + 3 quarter to the same places in x. */
INLINE void inverse_butterfly(cvec *x, ptrdiff_t j, ptrdiff_t quarter, cvec a, cvec b, cvec c,
                              cvec d, const root *roots, ptrdiff_t stride)
{
    cvec even_sum = plus(a, c), even_gap = minus(a, c);
    cvec odd_sum = plus(b, d), odd_gap = times_i(minus(b, d));
    cvec second = minus(even_sum, odd_sum), first = plus(even_gap, odd_gap);
    cvec third = minus(even_gap, odd_gap);
    x[j] = plus(even_sum, odd_sum);
    x[j + quarter] = j ? rotate(second, roots[2 * j * stride]) : second;
    x[j + 2 * quarter] = j ? rotate(first, roots[j * stride]) : first;
    x[j + 3 * quarter] = j ? rotate(third, roots[3 * j * stride]) : third;
}

INLINE void inverse_pass(cvec *x, ptrdiff_t quarter, const root *roots, ptrdiff_t stride)
{
    for (ptrdiff_t j = 0; j < quarter; j++)
        inverse_butterfly(x, j, quarter, x[j], x[j + quarter], x[j + 2 * quarter],
                          x[j + 3 * quarter], roots, stride);
}

INLINE void forward_pass(cvec *x, ptrdiff_t quarter, const root *roots, ptrdiff_t stride)
{
    for (ptrdiff_t j = 0; j < quarter; j++) {
        cvec *a = x + j, *b = a + quarter, *c = b + quarter, *d = c + quarter;
        cvec second = j ? rotate_back(*b, roots[2 * j * stride]) : *b;
        cvec first = j ? rotate_back(*c, roots[j * stride]) : *c;
        cvec third = j ? rotate_back(*d, roots[3 * j * stride]) : *d;
        cvec even_sum = plus(*a, second), even_gap = minus(*a, second);
        cvec odd_sum = plus(first, third), odd_gap = times_i(minus(first, third));
        *a = plus(even_sum, odd_sum);
        *b = minus(even_gap, odd_gap);
        *c = minus(even_sum, odd_sum);
        *d = plus(even_gap, odd_gap);
    }
}

/* Whole transforms of length 2, 4 or 8, short enough to stay in registers. */
INLINE void short_inverse(cvec *x, const int n, const root *roots, ptrdiff_t stride)
{
    if (n >= 4)
        inverse_pass(x, n / 4, roots, stride);
    for (int i = 0; i < n && n != 4; i += 2)
        butterfly(x + i);
}

INLINE void short_forward(cvec *x, const int n, const root *roots, ptrdiff_t stride)
{
    for (int i = 0; i < n && n != 4; i += 2)
        butterfly(x + i);
    if (n >= 4)
        forward_pass(x, n / 4, roots, stride);
}

#endif
