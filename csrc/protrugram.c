/* Kurtosis of narrow-band envelope spectra, one band in each vector lane.
 *
 * The envelope has M = 4L samples, where L >= width is a power of two. Three quarters
 * of the inverse transform's input are zero, and as much of the forward transform's
 * output is unused. So each of the four phases t = 4m + r gets a transform of length L,
 * and two real phases go forward together as one complex signal.
 */
#include "fft.h"

enum { PHASES = 4, LONG_TRANSFORM = 1 << 14 };

typedef struct {
    ptrdiff_t width, length;
    cvec *band, *first, *second, *spectrum;
    root *roots; /* of order M */
    rf_poll *poll;
    unsigned caller_mode;
} workspace;

static ptrdiff_t transform_length(ptrdiff_t width)
{
    ptrdiff_t length = 8;
    while (length < width)
        length *= 2;
    return length;
}

static int interrupted_after(const workspace *w, ptrdiff_t length)
{
    restore_subnormals(w->caller_mode);
    int stop = interrupted(w->poll, 64 * length);
    flush_subnormals();
    return stop;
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

INLINE cvec shifted_bin(const workspace *w, ptrdiff_t j, const ptrdiff_t phase)
{
    if (j >= w->width)
        return (cvec){splat(0), splat(0)};
    return phase ? rotate(w->band[j], w->roots[j * phase]) : w->band[j];
}

/* The first pass of both inverse transforms, on the band shifted by `phase` samples and
 * by one more. */
INLINE void start_phase_pair(const workspace *w, const ptrdiff_t phase)
{
    const ptrdiff_t quarter = w->length / 4;
    for (ptrdiff_t j = 0; j < quarter; j++)
        for (int odd = 0; odd < 2; odd++) {
            cvec in[4];
            for (int i = 0; i < 4; i++)
                in[i] = shifted_bin(w, j + i * quarter, phase + odd);
            inverse_butterfly(odd ? w->second : w->first, j, quarter, in[0], in[1], in[2], in[3],
                              w->roots, PHASES);
        }
}

INLINE void short_round_trip(cvec *first, const cvec *second, const int n, const root *roots,
                             ptrdiff_t stride)
{
    cvec x[8], pair[8];
    for (int i = 0; i < n; i++)
        x[i] = first[i];
    short_inverse(x, n, roots, stride);
    for (int i = 0; i < n; i++) {
        pair[i].re = modulus(x[i]);
        x[i] = second[i];
    }
    short_inverse(x, n, roots, stride);
    for (int i = 0; i < n; i++)
        pair[i].im = modulus(x[i]);
    short_forward(pair, n, roots, stride);
    for (int i = 0; i < n; i++)
        first[i] = pair[i];
}

/* Given two inverse transforms one pass in, leaves in `first` the forward transform of
 * |first| + i |second|. Each quarter makes the whole trip while it is in the cache. */
static int round_trip(const workspace *w, cvec *first, cvec *second, ptrdiff_t n, ptrdiff_t stride)
{
    const root *roots = w->roots;
    const ptrdiff_t quarter = n / 4;
    for (ptrdiff_t at = 0; at < n; at += quarter)
        if (quarter == 2) {
            short_round_trip(first + at, second + at, 2, roots, 4 * stride);
        } else if (quarter == 4) {
            short_round_trip(first + at, second + at, 4, roots, 4 * stride);
        } else if (quarter == 8) {
            short_round_trip(first + at, second + at, 8, roots, 4 * stride);
        } else {
            inverse_pass(first + at, quarter / 4, roots, 4 * stride);
            inverse_pass(second + at, quarter / 4, roots, 4 * stride);
            if ((quarter >= LONG_TRANSFORM && interrupted_after(w, quarter)) ||
                round_trip(w, first + at, second + at, quarter, 4 * stride))
                return RF_INTERRUPTED;
        }
    forward_pass(first, quarter, roots, stride);
    return 0;
}

INLINE vec *amplitudes_of(const workspace *w) { return (vec *)w->second; }

/* Adds twice the share of `phase` and the next one to the envelope's spectrum. The last
 * pair leaves only its amplitudes. */
INLINE int add_phase_pair(const workspace *w, const ptrdiff_t phase)
{
    cvec *pair = w->first;
    start_phase_pair(w, phase);
    if (round_trip(w, w->first, w->second, w->length, PHASES))
        return RF_INTERRUPTED;
    for (ptrdiff_t k = 1; k < w->width; k++) {
        cvec bin = pair[k], mirror = pair[w->length - k];
        cvec even = {bin.re + mirror.re, bin.im - mirror.im};
        cvec odd = {bin.im + mirror.im, mirror.re - bin.re};
        odd = rotate_back(odd, w->roots[k * (phase + 1)]);
        if (phase == 0) {
            w->spectrum[k] = plus(even, odd);
        } else {
            even = rotate_back(even, w->roots[k * phase]);
            amplitudes_of(w)[k] = modulus(plus(w->spectrum[k], plus(even, odd)));
        }
    }
    return 0;
}

static void envelope_kurtosis(const workspace *w, const double *floors, ptrdiff_t count,
                              real *kurtosis)
{
    const real n_bins = (real)(w->width - 1);
    const double gain = 2.0 * PHASES * (double)w->length;
    vec *values = amplitudes_of(w), sum = splat(0);
    for (ptrdiff_t k = 1; k < w->width; k++)
        sum += values[k];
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
    for (ptrdiff_t lane = 0; lane < count; lane++) {
        int fluctuates = spread.lane[lane] > floors[lane] * gain * gain;
        kurtosis[lane] = fluctuates ? fourth.lane[lane] * n_bins : 0;
    }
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
    w.poll = poll;
    w.caller_mode = flush_subnormals();

    int stop = 0;
    for (ptrdiff_t band = 0; band < n_bands && !stop; band += WIDTH) {
        ptrdiff_t count = smaller(WIDTH, n_bands - band);
        gather_bands(&w, spectra, starts + band, count);
        stop = add_phase_pair(&w, 0) || add_phase_pair(&w, 2) || interrupted_after(&w, w.length);
        if (!stop)
            envelope_kurtosis(&w, floors + band, count, (real *)kurtosis + band);
    }
    restore_subnormals(w.caller_mode);
    return stop ? RF_INTERRUPTED : 0;
}
