/* An input of five bits, in a byte, is a fault on either side of its range, until a reset. */
#include <assert.h>

#include "narrow.h"

static narrow_state state;
static int8_t y;

static int offer(int8_t x) {
    narrow_ports ports = {.x = &x, .x_count = 1, .y = &y, .y_room = 1};
    return narrow_run(&state, &ports);
}

int main(void) {
    const int8_t outside[] = {16, -17, 127, -128};
    for (int n = 0; n < 4; n++) {
        narrow_reset(&state);
        assert(offer(-16) == NARROW_WAITING && y == -48);
        assert(offer(15) == NARROW_WAITING && y == 45 && !state.fault);
        assert(offer(outside[n]) == NARROW_FAULT && state.fault);
        assert(offer(0) == NARROW_FAULT);
    }
    return 0;
}
