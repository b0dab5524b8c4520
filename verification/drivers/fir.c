/* Feeds the FIR in uneven chunks, with uneven room, and holds it against a plain convolution. */
#include <assert.h>

#include "filter.h"

enum { COUNT = 3000 };
static const int32_t taps[] = {3, -1000, 0, 2047, 77, -5, 912};
static const size_t offers[] = {1, 0, 700, 2, 255, 256, 257, 31}, rooms[] = {5, 1000, 0, 256, 1};
static int16_t x[COUNT];
static int32_t y[COUNT];
static filter_state state;

static size_t least(size_t a, ptrdiff_t b) { return a < (size_t)b ? a : (size_t)b; }

int main(void) {
    for (int n = 0; n < COUNT; n++) x[n] = (int16_t)(n % 100 < 10 ? -32768 : n * 7919 % 65536 - 32768);
    /* The second pass shows that a reset forgets the first. */
    for (int pass = 0; pass < 2; pass++) {
        filter_ports ports = {.x = x, .y = y};
        filter_reset(&state);
        for (int call = 0; ports.y < y + COUNT; call++) {
            assert(call < COUNT);
            ports.x_count = least(offers[call % 8], x + COUNT - ports.x);
            ports.y_room = least(rooms[call % 5], y + COUNT - ports.y);
            const int16_t *x_end = ports.x + ports.x_count;
            const int32_t *y_end = ports.y + ports.y_room;
            assert(filter_run(&state, &ports) == FILTER_WAITING);
            assert(ports.x + ports.x_count == x_end && ports.y + ports.y_room == y_end);
        }
        for (int n = 0; n < COUNT; n++) {
            int32_t sum = 0;
            for (int k = 0; k < 7 && k <= n; k++) sum += taps[k] * x[n - k];
            assert(y[n] == sum);
            y[n] = 0;
        }
    }
    return 0;
}
