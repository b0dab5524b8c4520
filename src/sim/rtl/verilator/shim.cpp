// Verilator's runtime and a C ABI over it: one shared library, the same for every design.
// A function that can fail gives null, or a message that lasts until the thread's next call.
#include "shim.h"

#include "verilated.cpp"
#include "verilated_threads.cpp"
#include "verilated_vcd_c.cpp"

#include <cstdarg>
#include <mutex>
#include <stdexcept>

namespace {

constexpr size_t PRINTED_BYTES = 4096;
constexpr int HALF_CYCLE = 5;

// What the design has printed during this thread's current call.
thread_local std::string printed;

// Verilator reseeds every thread's generator when any context is seeded, so instances take turns to draw.
std::mutex seeding;

// Keeps a write error for later, since Verilator would raise it from a destructor.
struct WaveformFile final : VerilatedVcdFile {
    int error = 0;

    ssize_t write(const char* bytes, ssize_t count) override {
        const ssize_t written = VerilatedVcdFile::write(bytes, count);
        if (written >= 0 || errno == EINTR) return written;
        error = errno;
        return count;
    }
};

struct Instance {
    VerilatedContext context;
    std::unique_ptr<Model> model;
    WaveformFile file;
    std::unique_ptr<VerilatedVcdC> waveform;
    int seed = 1;
    uint64_t time = 0;

    std::unique_lock<std::mutex> reseed() {
        std::unique_lock<std::mutex> turn{seeding};
        context.randSeed(seed);
        return turn;
    }

    void pass_half_cycle() {
        if (waveform) waveform->dump(time);
        time += HALF_CYCLE;
    }
};

[[noreturn]] void stop(const char* file, int line, const std::string& reason) {
    const bool located = file && *file;
    throw std::runtime_error{located ? file + (":" + std::to_string(line)) + ": " + reason : reason};
}

template <class Action>
const char* guarded(Instance* instance, Action action) {
    Verilated::threadContextp(&instance->context);
    printed.clear();
    try {
        action();
        return nullptr;
    } catch (const std::exception& error) {
        return printed.append(error.what()).c_str();
    }
}

}  // namespace

Model::~Model() = default;

int millrace_printf(const char* format, ...) {
    char text[PRINTED_BYTES];
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (printed.size() < PRINTED_BYTES) printed += text;
    return length;
}

// These throw because Verilator's loops go on for ever if a fatal error returns.
void vl_finish(const char* file, int line, const char*) { stop(file, line, "Verilog $finish"); }
void vl_stop(const char* file, int line, const char*) { stop(file, line, "Verilog $stop"); }
void vl_fatal(const char* file, int line, const char*, const char* reason) { stop(file, line, reason); }

extern "C" {

Instance* millrace_new() { return new Instance; }

// `seed` must be positive. `trace` is a path, or null.
const char* millrace_start(Instance* instance, MakeModel make, int seed, const char* trace) {
    return guarded(instance, [=] {
        constexpr int RANDOM = 2;
        instance->seed = seed;
        instance->context.threads(1);
        instance->context.randReset(RANDOM);
        instance->context.traceEverOn(trace != nullptr);
        const auto turn = instance->reseed();
        instance->model.reset(make(&instance->context));
        if (!trace) return;
        instance->waveform.reset(new VerilatedVcdC{&instance->file});
        instance->model->trace(instance->waveform.get());
        instance->waveform->open(trace);
        if (!instance->waveform->isOpen()) stop(nullptr, 0, std::string{"cannot write "} + trace);
    });
}

const char* millrace_cycle(Instance* instance, const uint32_t* inputs, uint32_t* outputs) {
    return guarded(instance, [=] {
        // The first evaluation draws the values that stand for `x`.
        const auto turn = instance->time == 0 ? instance->reseed() : std::unique_lock<std::mutex>{};
        instance->model->settle(inputs, outputs);
        instance->pass_half_cycle();
        instance->model->rise();
        instance->pass_half_cycle();
    });
}

// Gives the `errno` of a failed write to the waveform, or 0.
int millrace_flush(Instance* instance) {
    if (instance->waveform) instance->waveform->flush();
    return instance->file.error;
}

void millrace_delete(Instance* instance) {
    Verilated::threadContextp(&instance->context);
    delete instance;
}
}
