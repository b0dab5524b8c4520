"""Writes a case by da4ml, with a register after every adder, for each limit on the adder graph's depth."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from case import Case
from da4ml.codegen import RTLModel
from da4ml.trace import FixedVariableArray, HWConfig, comb_trace

# The levels of adders allowed above the fewest. With -1, the default, there is no limit.
DEPTHS = [-1] if "--defaults" in sys.argv else [-1, 0, 1, 2]


def write(case: Case, depth: int) -> None:
    ones = np.ones(case.lanes, int)
    x = FixedVariableArray.from_kif(
        ones, ones * (case.in_bits - 1), ones * 0, HWConfig(-1, -1, 1), solver_options={"hard_dc": depth}
    )
    logic = comb_trace(x, x @ np.array(case.weights, float).T)
    with TemporaryDirectory() as folder:
        RTLModel(logic, "core", folder, latency_cutoff=1).write()
        source = Path(folder) / "src"
        files = [
            *sorted(source.glob("core*.v")),
            source / "static/shift_adder.v",
            source / "static/negative.v",
        ]
        modules = "\n".join(file.read_text() for file in files)

    # Its wrapper gives all outputs one format, which leaves out low bits that are always zero.
    _, integer, fraction = map(int, np.max(logic.out_kifs, axis=1))
    bits = 1 + integer + fraction
    body = (
        f"{case.window()}wire [{bits * len(case.weights) - 1}:0] out;\ncore_wrapper core(clk, window, out);\n"
    )
    for row in range(len(case.weights)):
        lane = f"$signed(out[{row * bits} +: {bits}]) <<< {-fraction}"
        body += f"assign y[{row * case.out_bits} +: {case.out_bits}] = {lane};\n"
    case.write(f"hard_dc={depth}", body, modules)


if __name__ == "__main__":
    for each in DEPTHS:
        write(Case.read(), each)
