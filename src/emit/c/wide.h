/* Two's-complement integers of N limbs, lowest first. All arithmetic is modulo 2^(64 N). */
#define DEFINE_WIDE(W, N) \
    static inline W W##_from(u128 low, int negative) { \
        W r; \
        for (int k = 0; k < N; k++) r.limb[k] = k < 2 ? (uint64_t)(low >> 64 * (k & 1)) : 0 - (uint64_t)negative; \
        return r; \
    } \
    static inline u128 W##_low(W a) { return (u128)a.limb[1] << 64 | a.limb[0]; } \
    /* The `n` limbs at `a`, times 2^places, rounded down. */ \
    static inline W W##_shift(const uint64_t *a, int n, int places) { \
        const uint64_t sign = 0 - (a[n - 1] >> 63); \
        const int bits = (-places % 64 + 64) % 64, first = (-places - bits) / 64; \
        W r; \
        for (int k = 0; k < N; k++) { \
            const int at = first + k; \
            const uint64_t low = at < 0 ? 0 : at < n ? a[at] : sign; \
            const uint64_t high = at < -1 ? 0 : at + 1 < n ? a[at + 1] : sign; \
            r.limb[k] = (uint64_t)(((u128)high << 64 | low) >> bits); \
        } \
        return r; \
    } \
    static inline W W##_wrap(W a, int bits, int is_signed) { \
        const int top = (bits - 1) / 64; \
        const uint64_t mask = UINT64_MAX >> (63 - (bits - 1) % 64); \
        const uint64_t sign = is_signed ? 0 - (a.limb[top] >> (bits - 1) % 64 & 1) : 0; \
        for (int k = top; k < N; k++) a.limb[k] = k == top ? (a.limb[k] & mask) | (sign & ~mask) : sign; \
        return a; \
    } \
    static inline W W##_add(W a, W b) { \
        u128 sum = 0; \
        for (int k = 0; k < N; k++) a.limb[k] = (uint64_t)(sum = (sum >> 64) + a.limb[k] + b.limb[k]); \
        return a; \
    } \
    static inline W W##_sub(W a, W b) { \
        u128 sum = (u128)1 << 64; \
        for (int k = 0; k < N; k++) a.limb[k] = (uint64_t)(sum = (sum >> 64) + a.limb[k] + ~b.limb[k]); \
        return a; \
    } \
    static inline W W##_mul(W a, W b) { \
        W r = {{0}}; \
        for (int j = 0; j < N; j++) { \
            u128 sum = 0; \
            for (int k = j; k < N; k++) \
                r.limb[k] = (uint64_t)(sum = (sum >> 64) + r.limb[k] + (u128)a.limb[j] * b.limb[k - j]); \
        } \
        return r; \
    } \
    static inline W W##_and(W a, W b) { for (int k = 0; k < N; k++) a.limb[k] &= b.limb[k]; return a; } \
    static inline W W##_or(W a, W b) { for (int k = 0; k < N; k++) a.limb[k] |= b.limb[k]; return a; } \
    static inline W W##_xor(W a, W b) { for (int k = 0; k < N; k++) a.limb[k] ^= b.limb[k]; return a; } \
    static inline int W##_equal(W a, W b) { return memcmp(a.limb, b.limb, sizeof a.limb) == 0; } \
    static inline int W##_less(W a, W b) { \
        int k = N - 1; \
        if ((a.limb[k] ^ b.limb[k]) >> 63) return (int)(a.limb[k] >> 63); \
        while (k > 0 && a.limb[k] == b.limb[k]) k--; \
        return a.limb[k] < b.limb[k]; \
    }
