/* The workloads on the narrowest machine integers that hold them. */
#include <stdint.h>

#include "case.h"

#if BITS <= 16 && COEF_BITS <= 16
typedef int16_t sample;
#elif BITS <= 32 && COEF_BITS <= 32
typedef int32_t sample;
#else
typedef int64_t sample;
#endif

#if SUM_BITS <= 32
typedef int32_t total;
#elif SUM_BITS <= 64
typedef int64_t total;
#else
typedef __int128 total;
#endif

#if BITS + COEF_BITS <= 32
#define PRODUCT(a, b) ((int32_t)(a) * (b))
#else
#define PRODUCT(a, b) ((total)(a) * (b))
#endif

#define from_steps(steps) (steps)
#define to_steps(value) (value)

#ifdef MATRIX
typedef total result;
#else
typedef sample result;
static const sample coefficients[] = COEFFICIENTS;
#define COEFFICIENT(k) coefficients[k]

/* Ties to even, then saturates. */
static inline sample narrow(total sum) {
    const total half = (total)1 << (COEF_FRAC - 1), most = ((total)1 << (BITS - 1)) - 1;
    total rounded = (sum + half - 1 + (sum >> COEF_FRAC & 1)) >> COEF_FRAC;
    return rounded > most ? most : rounded < -most - 1 ? -most - 1 : rounded;
}
#endif

#include "kernels.h"

#include "harness.h"
