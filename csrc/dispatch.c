/* Compiled once, for the baseline: it runs before the CPU is known. */
#include "railfault.h"

/* The arm64 half of a universal build has these targets too, but must not use them. */
#if defined(RF_X86_TARGETS) && (defined(__x86_64__) || defined(_M_X64))
#define HAS_X86_TARGETS
#endif

extern const rf_kernels rf_table_baseline_32, rf_table_baseline_64;
#ifdef HAS_X86_TARGETS
extern const rf_kernels rf_table_avx2_32, rf_table_avx2_64;
extern const rf_kernels rf_table_avx512_32, rf_table_avx512_64;

#ifdef _MSC_VER
#include <immintrin.h>
#include <intrin.h>
static void cpuid(int leaf, unsigned registers[4]) { __cpuidex((int *)registers, leaf, 0); }
static uint64_t saved_registers(void) { return _xgetbv(0); }
#else
#include <cpuid.h>
static void cpuid(int leaf, unsigned registers[4])
{
    __cpuid_count(leaf, 0, registers[0], registers[1], registers[2], registers[3]);
}
static uint64_t saved_registers(void)
{
    unsigned low, high;
    __asm__ __volatile__("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return (uint64_t)high << 32 | low;
}
#endif

enum { EAX, EBX, ECX };
#define FMA_OSXSAVE_AVX (1u << 12 | 1u << 27 | 1u << 28) /* in leaf 1's ECX */
#define AVX2 (1u << 5)                                   /* in leaf 7's EBX */
#define AVX512_F_DQ_VL (1u << 16 | 1u << 17 | 1u << 31)
#define YMM_STATE 0x06u /* in XCR0, which says what the operating system saves */
#define ZMM_STATE 0xE6u

static int has_all(uint64_t bits, uint64_t wanted) { return (bits & wanted) == wanted; }
#endif

rf_target rf_best_target(void)
{
#ifdef HAS_X86_TARGETS
    unsigned highest[4], basic[4], extended[4];
    cpuid(0, highest);
    cpuid(1, basic);
    if (highest[EAX] < 7 || !has_all(basic[ECX], FMA_OSXSAVE_AVX))
        return RF_BASELINE;
    cpuid(7, extended);
    const uint64_t saved = saved_registers();
    if (has_all(extended[EBX], AVX2 | AVX512_F_DQ_VL) && has_all(saved, ZMM_STATE))
        return RF_AVX512;
    if (has_all(extended[EBX], AVX2) && has_all(saved, YMM_STATE))
        return RF_AVX2;
#endif
    return RF_BASELINE;
}

const rf_kernels *rf_kernels_for(rf_target target, size_t item_size)
{
    static const rf_kernels *const tables[][2] = {
        {&rf_table_baseline_32, &rf_table_baseline_64},
#ifdef HAS_X86_TARGETS
        {&rf_table_avx2_32, &rf_table_avx2_64},
        {&rf_table_avx512_32, &rf_table_avx512_64},
#endif
    };
    return tables[target][item_size == sizeof(double)];
}
