/* The loops that plain C and ac_fixed share, on their own `sample`, `total`, `PRODUCT`, `COEFFICIENT`
   and `narrow`. */
#if defined FIR
static void compute(const sample *__restrict x, result *__restrict y) {
    for (int n = 0; n < OUTPUTS; n++) {
        total sum = 0;
        for (int k = 0; k < SIZE; k++) sum += PRODUCT(COEFFICIENT(k), x[n - k]);
        y[n] = narrow(sum);
    }
}
#elif defined BIQUADS
static void compute(const sample *__restrict x, result *__restrict y) {
    /* A section's past outputs are the next one's past inputs. */
    sample last[SIZE + 1], older[SIZE + 1];
    for (int s = 0; s <= SIZE; s++) last[s] = older[s] = 0;
    for (int n = 0; n < OUTPUTS; n++) {
        sample value = x[n];
#pragma GCC unroll 16
        for (int s = 0; s < SIZE; s++) {
            total sum = PRODUCT(COEFFICIENT(6 * s + 1), last[s]);
            sum += PRODUCT(COEFFICIENT(6 * s + 2), older[s]);
            sum -= PRODUCT(COEFFICIENT(6 * s + 5), older[s + 1]);
            sum -= PRODUCT(COEFFICIENT(6 * s + 4), last[s + 1]);
            sum += PRODUCT(COEFFICIENT(6 * s), value);
            older[s] = last[s];
            last[s] = value;
            value = narrow(sum);
        }
        older[SIZE] = last[SIZE];
        y[n] = last[SIZE] = value;
    }
}
#else
static void compute(const sample *__restrict x, result *__restrict y) {
    const sample *a = x, *b = x + SIZE * SIZE;
    for (int i = 0; i < SIZE; i++, a += SIZE, y += SIZE) {
        for (int j = 0; j < SIZE; j++) y[j] = 0;
        for (int k = 0; k < SIZE; k++)
            for (int j = 0; j < SIZE; j++) y[j] += PRODUCT(a[k], b[k * SIZE + j]);
    }
}
#endif
