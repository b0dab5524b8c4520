/* The `main` of a compiled peer, which defines `sample`, `result`, `from_steps`, `to_steps` and `compute`.
   It checks the output against y.bin, and then prints the outputs a second of the quickest run. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* The zeros before the first input, which filters read. */
enum { HISTORY = 256, REPEATS = 15 };

static int64_t steps[INPUTS];
static sample inputs[HISTORY + INPUTS] __attribute__((aligned(64)));
static result outputs[OUTPUTS] __attribute__((aligned(64)));

static void read_steps(const char *path, size_t count) {
    FILE *file = fopen(path, "rb");
    if (!file || fread(steps, sizeof *steps, count, file) != count) {
        fprintf(stderr, "cannot read %s\n", path);
        exit(1);
    }
    fclose(file);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

int main(void) {
    /* Volatile, so that no run is optimised away. */
    void (*volatile run)(const sample *, result *) = compute;
    read_steps("x.bin", INPUTS);
    for (int n = -HISTORY; n < INPUTS; n++) inputs[HISTORY + n] = from_steps(n < 0 ? 0 : steps[n]);
    read_steps("y.bin", OUTPUTS);
    run(inputs + HISTORY, outputs);
    for (int n = 0; n < OUTPUTS; n++) {
        if (to_steps(outputs[n]) == steps[n]) continue;
        fprintf(stderr, "output %d differs from millrace's\n", n);
        return 1;
    }
    double least = 1e9;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        double started = now();
        run(inputs + HISTORY, outputs);
        double seconds = now() - started;
        if (seconds < least) least = seconds;
    }
    printf("{\"rate\": %f}\n", OUTPUTS / least);
    return 0;
}
