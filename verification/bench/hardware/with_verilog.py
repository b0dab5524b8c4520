"""Writes a case as plain Verilog, with a register on each input and after each `*` and `+`."""

from case import Case
from forms import Form, Term, direct, transposed


def operand(it: Term | int) -> str:
    return it.name if isinstance(it, Term) else f"{it.bit_length() + 1}'sd{it}"


def write(name: str, form: Form, window: str) -> None:
    case = form.case
    values = [f"window[{k * case.in_bits} +: {case.in_bits}]" for k in range(len(form.inputs))]
    values += [term.pattern.format(*map(operand, term.operands)) for term in form.terms]
    body = window
    for term, value in zip(form.inputs + form.terms, values):
        body += f"reg signed [{form.bits(term) - 1}:0] {term.name};\n"
        body += f"always @(posedge clk) {term.name} <= {value};\n"
    for k, term in enumerate(form.outputs):
        body += f"assign y[{k * case.out_bits} +: {case.out_bits}] = {term.name};\n"
    case.write(name, body)


if __name__ == "__main__":
    case = Case.read()
    write("direct", direct(case), case.window())
    if case.is_filter:
        write("transposed", transposed(case), f"wire [{case.in_bits - 1}:0] window = x;\n")
