/* Compiled once, for the baseline: it runs before the CPU is known. */
#include "railfault.h"

extern const rf_kernels rf_table_baseline_32, rf_table_baseline_64;
#ifdef RF_X86_TARGETS
extern const rf_kernels rf_table_avx2_32, rf_table_avx2_64;
extern const rf_kernels rf_table_avx512_32, rf_table_avx512_64;
#endif

rf_target rf_best_target(void)
{
#ifdef RF_X86_TARGETS
    /* These builtins also ask, through XGETBV, whether the OS saves the registers. */
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        int wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                   __builtin_cpu_supports("avx512vl");
        return wide ? RF_AVX512 : RF_AVX2;
    }
#endif
    return RF_BASELINE;
}

const rf_kernels *rf_kernels_for(rf_target target, size_t item_size)
{
    static const rf_kernels *const tables[][2] = {
        {&rf_table_baseline_32, &rf_table_baseline_64},
#ifdef RF_X86_TARGETS
        {&rf_table_avx2_32, &rf_table_avx2_64},
        {&rf_table_avx512_32, &rf_table_avx512_64},
#endif
    };
    return tables[target][item_size == sizeof(double)];
}
