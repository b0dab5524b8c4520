/* Defines the black box, unlike its Rust model, so that the results can come only from here. */
#include <assert.h>

#include "boxed.h"

uint8_t boxed_box_mix(uint8_t a, uint8_t b) { return (uint8_t)(16 * a + b); }

int main(void) {
    static boxed_state state;
    const uint8_t x[] = {0, 7, 15};
    uint8_t y[3];
    boxed_ports ports = {.x = x, .x_count = 3, .y = y, .y_room = 3};
    boxed_reset(&state);
    assert(boxed_run(&state, &ports) == BOXED_WAITING && !ports.y_room);
    assert(y[0] == 0x03 && y[1] == 0x73 && y[2] == 0xf3);
    return 0;
}
