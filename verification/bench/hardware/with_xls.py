"""Writes a case by XLS: as a function, and a filter also as a process in transposed form.

XLS is given a stage for each operation on the longest path, and registers on its inputs and outputs.
"""

from case import Case
from forms import Form, Term, direct, transposed
from xls import c_api


def value(form: Form, term: Term) -> str:
    word = f"sN[{form.bits(term)}]"
    operands = [f"({it.name} as {word})" if isinstance(it, Term) else f"{word}:{it}" for it in term.operands]
    return term.pattern.format(*operands)


def generate(source: str, top: str, stages: int, **options: str | int) -> str:
    ir = c_api.optimize_ir(c_api.convert_dslx_to_ir(source, "m.x", "m"), top)
    result = c_api.parse_ir_package(ir).schedule_and_codegen(
        generator="pipeline",
        module_name="core",
        pipeline_stages=stages,
        delay_model="asap7",
        flop_inputs=True,
        use_system_verilog=False,
        **options,
    )
    return str(result.get_verilog_text())


def function(case: Case) -> None:
    form, bits = direct(case), case.in_bits
    lines = [f"let {x.name} = x[{k * bits} +: sN[{bits}]];" for k, x in enumerate(form.inputs)]
    lines += [f"let {term.name} = {value(form, term)};" for term in form.terms]
    lanes = [f"({y.name} as sN[{case.out_bits}] as uN[{case.out_bits}])" for y in reversed(form.outputs)]
    header = f"fn core(x: uN[{case.lanes * bits}]) -> uN[{len(lanes) * case.out_bits}]"
    source = "\n".join([header, "{", *lines, " ++ ".join(lanes), "}"])
    core = generate(source, "__m__core", form.stages, flop_outputs=True)
    case.write("direct", f"{case.window()}core core(.clk(clk), .x(window), .out(y));\n", core)


def process(case: Case) -> None:
    form = transposed(case)
    products = [term for term in form.terms if "*" in term.pattern]
    sums = [term for term in form.terms if "*" not in term.pattern]
    words = [f"sN[{form.bits(term)}]" for term in sums]
    x, y = f"x: chan<sN[{case.in_bits}]> in", f"y: chan<sN[{case.out_bits}]> out"
    source = f"""proc core {{
        {x}; {y};
        config({x}, {y}) {{ (x, y) }}
        init {{ ({", ".join(f"{word}:0" for word in words)}) }}
        next(state: ({", ".join(words)})) {{
            let ({", ".join(term.name for term in sums)}) = state;
            let (tok, x0) = recv(join(), x);
            {" ".join(f"let {term.name} = {value(form, term)};" for term in products)}
            send(tok, y, {form.outputs[0].name} as sN[{case.out_bits}]);
            ({", ".join(value(form, term) for term in sums)})
        }}
    }}"""
    # The output is a register of the state already.
    core = generate(
        source,
        "__m__core_0_next",
        form.stages,
        flop_outputs=False,
        worst_case_throughput=1,
        flop_inputs_kind="flop",
        reset="rst",
        reset_data_path=False,
        streaming_channel_valid_suffix="_valid",
        streaming_channel_ready_suffix="_ready",
    )
    pins = ".clk(clk), .rst(rst), .m__x(x), .m__x_valid(1'b1), .m__y(y), .m__y_ready(1'b1)"
    case.write("transposed", f"core core({pins});\n", core)


if __name__ == "__main__":
    function(Case.read())
    if Case.read().is_filter:
        process(Case.read())
