/* A FIR of up to 16 bits whose sums fit 32, sixteen outputs at a time and two taps to an instruction. */
#include <immintrin.h>
#include <stdint.h>

#include "case.h"

typedef int16_t sample, result;
#define from_steps(steps) (steps)
#define to_steps(value) (value)

/* An odd count of taps ends with a zero. */
static const int16_t taps[SIZE + 1] = COEFFICIENTS;

static inline __m256i round_to_even(__m256i sums) {
    __m256i is_odd = _mm256_and_si256(_mm256_srai_epi32(sums, COEF_FRAC), _mm256_set1_epi32(1));
    __m256i bias = _mm256_add_epi32(is_odd, _mm256_set1_epi32((1 << (COEF_FRAC - 1)) - 1));
    return _mm256_srai_epi32(_mm256_add_epi32(sums, bias), COEF_FRAC);
}

static inline __m256i add_products(__m256i sums, const sample *x, __m256i pair) {
    return _mm256_add_epi32(sums, _mm256_madd_epi16(_mm256_loadu_si256((const __m256i *)x), pair));
}

static void compute(const sample *x, result *y) {
    __m256i pairs[(SIZE + 1) / 2];
    for (int k = 0; k < SIZE; k += 2)
        pairs[k / 2] = _mm256_unpacklo_epi16(_mm256_set1_epi16(taps[k + 1]), _mm256_set1_epi16(taps[k]));
    for (int n = 0; n < OUTPUTS; n += 16) {
        __m256i even = _mm256_setzero_si256(), odd = even;
        for (int k = 0; k < SIZE; k += 2) {
            even = add_products(even, x + n - k - 1, pairs[k / 2]);
            odd = add_products(odd, x + n - k, pairs[k / 2]);
        }
        even = round_to_even(even);
        odd = round_to_even(odd);
        __m256i all = _mm256_packs_epi32(_mm256_unpacklo_epi32(even, odd), _mm256_unpackhi_epi32(even, odd));
#if BITS < 16
        all = _mm256_min_epi16(all, _mm256_set1_epi16((1 << (BITS - 1)) - 1));
        all = _mm256_max_epi16(all, _mm256_set1_epi16(-(1 << (BITS - 1))));
#endif
        _mm256_storeu_si256((__m256i *)(y + n), all);
    }
}

#include "harness.h"
