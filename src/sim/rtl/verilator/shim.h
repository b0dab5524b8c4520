// What the shim and each design's code share. It is precompiled, so it holds no design's names.
#ifndef MILLRACE_SHIM_H
#define MILLRACE_SHIM_H

// The shim supplies these in place of Verilator's own, which print and then exit the process.
#define VL_USER_FINISH
#define VL_USER_STOP
#define VL_USER_FATAL
#define VL_PRINTF millrace_printf

#pragma GCC visibility push(default)

int millrace_printf(const char* format, ...);

#include "verilated.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
#endif

class VerilatedVcdC;

// A Verilated wrapper, with its class and its ports' names hidden.
struct Model {
    virtual ~Model();
    // Lowers the clock, applies the inputs, settles and samples.
    virtual void settle(const uint32_t* inputs, uint32_t* outputs) = 0;
    virtual void rise() = 0;
    virtual void trace(VerilatedVcdC* waveform) = 0;
};

using MakeModel = Model* (*)(VerilatedContext*);

// Each design's code defines this table, with a row for each module.
extern "C" const MakeModel millrace_models[];

#pragma GCC visibility pop

// `copy_in` and `copy_out` are written for each `Top`, since only they name its ports.
template <class Top>
struct ModelOf final : Model {
    Top top;

    explicit ModelOf(VerilatedContext* context) : top{context, "top"} {}

    static Model* make(VerilatedContext* context) { return new ModelOf{context}; }

    void settle(const uint32_t* inputs, uint32_t* outputs) override {
        top.clk = 0;
        copy_in(top, inputs);
        top.eval_step();
        copy_out(top, outputs);
    }

    void rise() override {
        top.clk = 1;
        top.eval_step();
    }

    void trace(VerilatedVcdC* waveform) override {
#if VM_TRACE
        top.trace(waveform, 99);
#endif
    }
};

#endif
