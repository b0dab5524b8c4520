/* Multiplies a 3×5 matrix by a 5×4 one. */
#include <assert.h>

#include "gemm.h"

int main(void) {
    static gemm_state state;
    int16_t a[3 * 5], b[5 * 4];
    int64_t c[3 * 4];
    gemm_ports ports = {.a = a, .b = b, .c = c};
    for (int n = 0; n < 3 * 5; n++) a[n] = (int16_t)(n < 5 ? -32768 : 2000 * n);
    for (int n = 0; n < 5 * 4; n++) b[n] = (int16_t)(n % 4 ? 32767 - 3000 * n : -32768);
    gemm_reset(&state);
    assert(gemm_run(&state, &ports) == GEMM_DONE);
    for (int n = 0; n < 3 * 4; n++) {
        int64_t sum = 0;
        for (int k = 0; k < 5; k++) sum += a[n / 4 * 5 + k] * b[k * 4 + n % 4];
        assert(c[n] == sum);
    }
    return 0;
}
