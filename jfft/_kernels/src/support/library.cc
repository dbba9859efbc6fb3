// The plain C functions that Python calls through ctypes.
#include "support/export.h"
#include "support/table_cache.h"

// How many of baseline, AVX2 and AVX-512 this processor and its operating system can run.
JFFT_EXPORT int jfft_instruction_sets() {
#if defined(__x86_64__)
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 1;
  return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                 __builtin_cpu_supports("avx512vl")
             ? 3
             : 2;
#else
  return 1;
#endif
}

JFFT_EXPORT void jfft_table_usage(jfft::TableCacheUsage* usage) {
  *usage = jfft::table_cache_usage();
}

JFFT_EXPORT void jfft_clear_tables() { jfft::clear_table_cache(); }
