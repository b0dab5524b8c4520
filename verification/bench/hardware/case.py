"""What a peer is asked to build, and the parts that the peers' Verilog shares.

A peer is run in a folder that holds `case.json`. It writes a file `NAME.v` for each form or setting worth
trying. Each has a module `top` with pins `clk`, `rst`, `x` and `y`, which takes an `x` in every cycle.
"""

import json
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Case:
    """A matrix of integers, a row for each output. A filter has one row, and its lanes are delays."""

    name: str
    weights: list[list[int]]
    is_filter: bool
    in_bits: int
    out_bits: int
    takes_dsps: bool

    @staticmethod
    def read() -> "Case":
        return Case(**json.loads(Path("case.json").read_text()))

    @property
    def lanes(self) -> int:
        return len(self.weights[0])

    def window(self) -> str:
        """Verilog for `window`, which has every lane, lowest first."""
        bits = self.lanes * self.in_bits
        if not self.is_filter:
            return f"wire [{bits - 1}:0] window = x;\n"
        return (
            f"reg [{bits - self.in_bits - 1}:0] past;\n"
            f"wire [{bits - 1}:0] window = {{past, x}};\n"
            f"always @(posedge clk) past <= window[{bits - self.in_bits - 1}:0];\n"
        )

    def write(self, name: str, body: str, modules: str = "") -> None:
        x_bits = self.in_bits * (1 if self.is_filter else self.lanes)
        y_bits = self.out_bits * len(self.weights)
        pins = f"input clk, input rst, input [{x_bits - 1}:0] x, output [{y_bits - 1}:0] y"
        Path(f"{name}.v").write_text(f"{modules}\nmodule top({pins});\n{body}endmodule\n")
