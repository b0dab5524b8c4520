#if defined(__AVX2__)
#include <immintrin.h>
#endif

/* sums[run] is the sum of taps[k] * line[run + k], for an even count of taps. It must fit 32 bits. */
static inline void filter_block(int32_t *restrict sums, size_t runs, const int16_t *restrict line,
                                const int16_t *restrict taps, size_t count) {
    size_t run = 0;
#if defined(__AVX2__)
    /* Compilers do not find this: one instruction applies two taps to every other sample. */
    for (; run + 16 <= runs; run += 16) {
        __m256i even = _mm256_setzero_si256(), odd = even;
        for (size_t k = 0; k < count; k += 2) {
            int32_t pair;
            memcpy(&pair, taps + k, sizeof pair);
            const __m256i both = _mm256_set1_epi32(pair);
            even = _mm256_add_epi32(even, _mm256_madd_epi16(both, _mm256_loadu_si256((const void *)(line + run + k))));
            odd = _mm256_add_epi32(odd, _mm256_madd_epi16(both, _mm256_loadu_si256((const void *)(line + run + k + 1))));
        }
        const __m256i low = _mm256_unpacklo_epi32(even, odd), high = _mm256_unpackhi_epi32(even, odd);
        _mm256_storeu_si256((void *)(sums + run), _mm256_permute2x128_si256(low, high, 0x20));
        _mm256_storeu_si256((void *)(sums + run + 8), _mm256_permute2x128_si256(low, high, 0x31));
    }
#endif
    for (; run < runs; run++) {
        uint32_t sum = 0;
        for (size_t k = 0; k < count; k++) sum += (uint32_t)(taps[k] * line[run + k]);
        sums[run] = (int32_t)sum;
    }
}
