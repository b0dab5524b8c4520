// The workloads on ac_fixed. Sums are exact and as narrow as they can be, and only results round.
#include <ac_fixed.h>
#include <stdint.h>

#include "case.h"

template <class Number> static inline Number with_steps(int64_t steps) {
    Number number = 0;
    number.set_slc(0, ac_int<Number::width, true>(static_cast<long long>(steps)));
    return number;
}

#ifdef MATRIX
typedef ac_fixed<BITS, BITS, true> sample;
typedef ac_fixed<SUM_BITS, SUM_BITS, true> result;
#else
typedef ac_fixed<BITS, 1, true> sample, result;
typedef ac_fixed<SUM_BITS, SUM_BITS - (BITS - 1) - COEF_FRAC, true> total;
typedef ac_fixed<BITS, 1, true, AC_RND_CONV, AC_SAT> narrow;
static const int64_t coefficients[] = COEFFICIENTS;
#define COEFFICIENT(k) with_steps<ac_fixed<COEF_BITS, COEF_BITS - COEF_FRAC, true>>(coefficients[k])
#endif

#define PRODUCT(a, b) ((a) * (b))
#define from_steps with_steps<sample>
#define to_steps(value) (value).slc<result::width>(0).to_int64()

#include "kernels.h"

#include "harness.h"
