/* One generation's attraction moves of the firefly algorithm. */
#include "kernel.h"

/* SplitMix64 gives each move its own key. */
static uint64_t next_key(uint64_t *state)
{
    uint64_t z = *state += 0x9E3779B97F4A7C15u;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9u;
    z = (z ^ z >> 27) * 0x94D049BB133111EBu;
    return z ^ z >> 31;
}

/* Uniform on [-1/2, 1/2), by MurmurHash3's finaliser. Hashing the coordinate's number
 * vectorises, and draws the same values at every vector width. */
INLINE double jitter(uint64_t key, uint32_t coordinate)
{
    uint32_t z = (uint32_t)key + coordinate * 0x9E3779B9u;
    z = (z ^ z >> 16 ^ (uint32_t)(key >> 32)) * 0x85EBCA6Bu;
    z = (z ^ z >> 13) * 0xC2B2AE35u;
    return (int32_t)(z ^ z >> 16) * 0x1p-32;
}

static double squared_distance(const double *a, const double *b, ptrdiff_t n)
{
    vec sum = splat(0);
    for (ptrdiff_t i = 0; i < n; i += WIDTH) {
        vec gap = load_some(a + i, n - i) - load_some(b + i, n - i);
        sum += gap * gap;
    }
    return lane_sum(sum);
}

static void move_toward(rf_firefly_rule rule, double *restrict x, const double *restrict brighter,
                        ptrdiff_t n, uint64_t key)
{
    double pull = rule.attraction * exp(-rule.absorption * squared_distance(x, brighter, n));
    for (ptrdiff_t i = 0; i < n; i++)
        x[i] = rule.inertia * x[i] + pull * (brighter[i] - x[i]) +
               rule.step * jitter(key, (uint32_t)i);
}

int KERNEL(firefly)(const rf_firefly_rule *rule, const double *swarm, const int64_t *n_brighter,
                    ptrdiff_t n_fireflies, ptrdiff_t n_dims, uint64_t seed, double *moved,
                    rf_poll *poll)
{
    memcpy(moved, swarm, (size_t)(n_fireflies * n_dims) * sizeof(double));
    for (ptrdiff_t i = 0; i < n_fireflies; i++)
        for (ptrdiff_t j = n_brighter[i] - 1; j >= 0; j--) {
            move_toward(*rule, moved + i * n_dims, swarm + j * n_dims, n_dims, next_key(&seed));
            if (interrupted(poll, 20 + n_dims))
                return RF_INTERRUPTED;
        }
    return 0;
}
