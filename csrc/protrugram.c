/* Kurtosis of narrow-band envelope spectra, one band in each vector lane.
 *
 * The envelope has M = 4L samples, where L >= width is a power of two. Three quarters
 * of the inverse transform's input are zero, and as much of the forward transform's
 * output is unused. So each of the four phases t = 4m + r gets a transform of length L,
 * and two real phases go forward together as one complex signal.
 */
#include "fft.h"

enum { PHASES = 4 };

typedef struct {
    ptrdiff_t width, length;
    cvec *band, *first, *second, *spectrum;
    root *roots; /* of order M */
} workspace;

static ptrdiff_t transform_length(ptrdiff_t width)
{
    ptrdiff_t length = 8;
    while (length < width)
        length *= 2;
    return length;
}

static void gather_bands(const workspace *w, const real *spectra, const int64_t *starts,
                         ptrdiff_t count)
{
    const real *bins[WIDTH];
    for (int lane = 0; lane < WIDTH; lane++)
        bins[lane] = spectra + 2 * starts[smaller(lane, count - 1)];
    real *out = (real *)w->band;
    for (ptrdiff_t j = 0; j < 2 * w->width; j++)
        for (int lane = 0; lane < WIDTH; lane++)
            out[j * WIDTH + lane] = bins[lane][j];
}

static void analytic_phase(const workspace *w, ptrdiff_t phase, cvec *out)
{
    for (ptrdiff_t j = 0; j < w->width; j++)
        out[j] = rotate(w->band[j], w->roots[j * phase]);
    for (ptrdiff_t j = w->width; j < w->length; j++)
        out[j] = (cvec){splat(0), splat(0)};
    inverse_fft(out, w->length, w->roots, PHASES);
}

/* Adds twice the share of `phase` and the next one to the envelope's spectrum. */
INLINE void add_phase_pair(const workspace *w, const ptrdiff_t phase)
{
    cvec *pair = w->first;
    analytic_phase(w, phase, w->first);
    analytic_phase(w, phase + 1, w->second);
    for (ptrdiff_t m = 0; m < w->length; m++)
        pair[m] = (cvec){modulus(w->first[m]), modulus(w->second[m])};
    forward_fft(pair, w->length, w->roots, PHASES);
    for (ptrdiff_t k = 1; k < w->width; k++) {
        cvec bin = pair[k], mirror = pair[w->length - k];
        cvec even = {bin.re + mirror.re, bin.im - mirror.im};
        cvec odd = {bin.im + mirror.im, mirror.re - bin.re};
        if (phase > 0)
            even = plus(w->spectrum[k], rotate_back(even, w->roots[k * phase]));
        w->spectrum[k] = plus(even, rotate_back(odd, w->roots[k * (phase + 1)]));
    }
}

static void envelope_kurtosis(const workspace *w, const double *floors, ptrdiff_t count,
                              real *kurtosis)
{
    const real n_bins = (real)(w->width - 1), unit = 1 / (real)(2 * PHASES * w->length);
    vec *values = (vec *)w->second, sum = splat(0);
    for (ptrdiff_t k = 1; k < w->width; k++) {
        values[k] = modulus(w->spectrum[k]) * unit;
        sum += values[k];
    }
    vec mean = sum / n_bins;
    lanes spread = {splat(0)}, fourth = {splat(0)};
    for (ptrdiff_t k = 1; k < w->width; k++) {
        values[k] = (values[k] - mean) * (values[k] - mean);
        spread.all += values[k];
    }
    /* Shares of the spread, since fourth powers of faint bands underflow in float32. */
    vec inverse = 1 / vec_max(spread.all, splat(FLT_MIN));
    for (ptrdiff_t k = 1; k < w->width; k++)
        fourth.all += (values[k] * inverse) * (values[k] * inverse);
    for (ptrdiff_t lane = 0; lane < count; lane++)
        kurtosis[lane] = spread.lane[lane] > floors[lane] ? fourth.lane[lane] * n_bins : 0;
}

size_t KERNEL(protrugram_scratch)(ptrdiff_t width)
{
    ptrdiff_t length = transform_length(width);
    return (size_t)(2 * width + 2 * length) * sizeof(cvec) +
           (size_t)(PHASES * length) * sizeof(root);
}

int KERNEL(protrugram)(const void *spectra, const int64_t *starts, const double *floors,
                       ptrdiff_t n_bands, ptrdiff_t width, void *kurtosis, void *scratch,
                       rf_poll *poll)
{
    workspace w = {.width = width, .length = transform_length(width), .band = scratch};
    w.spectrum = w.band + width;
    w.first = w.spectrum + width;
    w.second = w.first + w.length;
    w.roots = (root *)(w.second + w.length);
    fill_roots(w.roots, PHASES * w.length);

    for (ptrdiff_t band = 0; band < n_bands; band += WIDTH) {
        ptrdiff_t count = smaller(WIDTH, n_bands - band);
        unsigned mode = flush_subnormals();
        gather_bands(&w, spectra, starts + band, count);
        add_phase_pair(&w, 0);
        add_phase_pair(&w, 2);
        envelope_kurtosis(&w, floors + band, count, (real *)kurtosis + band);
        restore_subnormals(mode);
        if (interrupted(poll, 64 * w.length))
            return RF_INTERRUPTED;
    }
    return 0;
}
