"""Prints the cycles that Veriloggen takes for a dot product of 1024 words on 8 multipliers."""

import json

import veriloggen
from veriloggen import simulation, thread

LANES, LENGTH = 8, 1024
TRIPS = LENGTH // LANES


def dot_product() -> veriloggen.Module:
    """A bench that prints the cycles from its stream's `run` to its `join`, and the sum of squares."""
    top = veriloggen.Module("dot")
    clock, reset = top.Reg("clock"), top.Reg("reset")
    stream = thread.Stream(top, "stream", clock, reset)
    control = veriloggen.FSM(top, "control", clock, reset)
    products = [stream.Times(stream.source(f"a{k}"), stream.source(f"b{k}")) for k in range(LANES)]
    total, is_last = stream.ReduceAddValid(stream.AddN(*products), TRIPS)
    stream.sink(total, "y", when=is_last, when_name="is_last")
    for lane in range(LANES):
        for name in (f"a{lane}", f"b{lane}"):
            words = list(range(lane, LENGTH, LANES))
            bank = thread.RAM(top, name, clock, reset, 32, (TRIPS - 1).bit_length(), initvals=words)
            stream.set_source(control, name, bank, 0, TRIPS)
    stream.set_sink_immediate(control, "y", 1)

    cycles = top.Reg("cycles", 32, initval=0)
    veriloggen.Seq(top, "timer", clock, reset).If(control.state >= control.current)(cycles.inc())
    stream.run(control)
    stream.join(control)
    control(veriloggen.Display("%0d %0d", cycles, stream.read_sink(control, "y")), veriloggen.Finish())
    simulation.setup_clock(top, clock)
    simulation.setup_reset(top, reset, top.make_reset()).add(veriloggen.Delay(100_000), veriloggen.Finish())
    return top


def main() -> None:
    printed = simulation.Simulator(dot_product(), sim="iverilog").run()
    cycles, total = map(int, printed.split()[:2])
    if total != sum(word * word for word in range(LENGTH)):
        raise SystemExit(f"Veriloggen's sum is wrong: {total}")
    print(json.dumps({"cycles": cycles}))


if __name__ == "__main__":
    main()
