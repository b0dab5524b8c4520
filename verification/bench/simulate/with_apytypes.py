"""Checks APyTypes against y.bin on the workload in this folder, and prints its outputs a second."""

import json
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import apytypes
import numpy

CASE = json.loads(Path("case.json").read_text())
SIZE, BITS = CASE["SIZE"], CASE["BITS"]
NARROW: dict[str, Any] = {
    "int_bits": 1,
    "frac_bits": BITS - 1,
    "quantization": apytypes.QuantizationMode.TIES_EVEN,
    "overflow": apytypes.OverflowMode.SAT,
}
# Feedback takes a Python loop, and a short input gives the same rate.
BIQUAD_SAMPLES = 4096
REPEATS = 5


def array(steps: list[int], bits: int, frac: int) -> Any:
    return apytypes.APyFixedArray([step % (1 << bits) for step in steps], bits=bits, frac_bits=frac)


def convolve(x: Any, taps: Any) -> Any:
    return apytypes.convolve(x, taps).cast(**NARROW)


def add_shifted_copies(padded: Any, taps: Any) -> Any:
    products = (padded[SIZE - k : len(padded) - k] * taps[k] for k in range(SIZE))
    level = list(products)
    # In a tree, so that the sums grow by the fewest bits.
    while len(level) > 1:
        level = [*level[2:], level[0] + level[1]]
    return level[0].cast(**NARROW)


def biquads(x: list[Any], coefficients: list[Any]) -> list[Any]:
    for section in range(SIZE):
        b0, b1, b2, _, a1, a2 = coefficients[6 * section : 6 * section + 6]
        x1 = x2 = y1 = y2 = apytypes.APyFixed(0, bits=BITS, int_bits=1)
        y = []
        for x0 in x:
            y0 = (b0 * x0 + b1 * x1 + b2 * x2 - a1 * y1 - a2 * y2).cast(**NARROW)
            x1, x2, y1, y2 = x0, x1, y0, y1
            y.append(y0)
        x = y
    return x


def methods(steps: list[int]) -> list[Callable[[], Any]]:
    """The ways to compute the workload."""
    if CASE["KIND"] == "MATRIX":
        a, b = array(steps, BITS, 0).reshape((2, SIZE, SIZE))
        return [lambda: a @ b]
    coefficients = array(CASE["COEFFICIENTS"], CASE["COEF_BITS"], CASE["COEF_FRAC"])
    x, padded = (array([0] * zeros + steps, BITS, BITS - 1) for zeros in (0, SIZE))
    if CASE["KIND"] == "FIR":
        return [lambda: convolve(x, coefficients), lambda: add_shifted_copies(padded, coefficients)]
    samples = list(x[:BIQUAD_SAMPLES])
    return [lambda: biquads(samples, list(coefficients))]


def rate(method: Callable[[], Any], expected: list[int]) -> float:
    result = method()
    if isinstance(result, list):
        bits, patterns, expected = BITS, [it.to_bits() for it in result], expected[:BIQUAD_SAMPLES]
    else:
        bits, patterns = result.bits, result.flatten().to_bits()[: len(expected)]
    if patterns != [step % (1 << bits) for step in expected]:
        raise SystemExit("APyTypes' output differs from millrace's")
    return len(expected) / min(timeit.repeat(method, number=1, repeat=REPEATS))


def main() -> None:
    apytypes.reset_thread_pool(1)
    x, y = (numpy.fromfile(name, numpy.int64).tolist() for name in ("x.bin", "y.bin"))
    print(json.dumps({"rate": max(rate(method, y) for method in methods(x))}))


if __name__ == "__main__":
    main()
