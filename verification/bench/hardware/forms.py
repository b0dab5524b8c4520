"""A case as an engineer writes it with `*` and `+`: lists of operations, each a stage of a pipeline."""

from dataclasses import dataclass, field

from case import Case


@dataclass
class Term:
    """A sum of inputs times `weights`, or the negation of that sum, made by putting `operands` in `pattern`."""

    name: str
    weights: list[int]
    is_negated: bool = False
    pattern: str = ""
    operands: list["Term | int"] = field(default_factory=list)


class Form:
    def __init__(self, case: Case, lanes: int) -> None:
        self.case = case
        self.inputs = [Term(f"x{k}", [1]) for k in range(lanes)]
        self.terms: list[Term] = []
        self.outputs: list[Term] = []
        self.stages = 0

    def bits(self, term: Term) -> int:
        """The signed bits that hold a term."""
        half = 1 << (self.case.in_bits - 1)
        weights = [-w if term.is_negated else w for w in term.weights]
        # The least input is one further from zero than the greatest.
        above = sum(w * (half - 1) if w > 0 else -w * half for w in weights)
        below = sum(w * half if w > 0 else -w * (half - 1) for w in weights)
        return max(above, below - 1).bit_length() + 1

    def term(self, pattern: str, operands: list[Term | int], weights: list[int], is_negated: bool) -> Term:
        self.terms.append(Term(f"t{len(self.terms)}", weights, is_negated, pattern, operands))
        return self.terms[-1]

    def delay(self, a: Term) -> Term:
        return self.term("{}", [a], a.weights, a.is_negated)

    def product(self, a: Term, weight: int) -> Term:
        # A negative constant is mostly ones, and each costs a row of adders.
        return self.term("{} * {}", [a, abs(weight)], [weight * w for w in a.weights], weight < 0)

    def add(self, a: Term, b: Term) -> Term:
        a, b = (b, a) if a.is_negated else (a, b)
        pattern = "{} + {}" if a.is_negated == b.is_negated else "{} - {}"
        return self.term(pattern, [a, b], a.weights + b.weights, a.is_negated)

    def tree(self, terms: list[Term], levels: int) -> Term:
        """A sum that takes exactly this many stages."""
        for _ in range(levels):
            pairs = [terms[k : k + 2] for k in range(0, len(terms), 2)]
            terms = [self.add(*pair) if len(pair) == 2 else self.delay(pair[0]) for pair in pairs]
        return terms[0]

    def finish(self, rows: list[Term], stages: int) -> "Form":
        if any(row.is_negated for row in rows):
            rows = [self.term("-{}" if row.is_negated else "{}", [row], row.weights, False) for row in rows]
            stages += 1
        self.outputs, self.stages = rows, stages
        return self


def direct(case: Case) -> Form:
    """A tree for each row. A filter's inputs of one weight are added before their product."""
    form = Form(case, case.lanes)

    def groups(row: list[int]) -> list[tuple[int, list[Term]]]:
        if case.is_filter:
            return [(w, [x for x, it in zip(form.inputs, row) if it == w]) for w in dict.fromkeys(row) if w]
        return [(w, [x]) for w, x in zip(row, form.inputs) if w]

    rows = [groups(row) for row in case.weights]
    before = (max(len(inputs) for row in rows for _, inputs in row) - 1).bit_length()
    after = (max(map(len, rows)) - 1).bit_length()
    products = [[form.product(form.tree(inputs, before), w) for w, inputs in row] for row in rows]
    return form.finish([form.tree(row, after) for row in products], before + 1 + after)


def transposed(case: Case) -> Form:
    """A filter whose delays lie between its adders. Taps of one magnitude share a product."""
    form = Form(case, 1)
    products = {w: form.product(form.inputs[0], w) for w in dict.fromkeys(map(abs, case.weights[0]))}
    last, *others = [Term(products[abs(w)].name, [w], w < 0) for w in reversed(case.weights[0])]
    total = form.delay(last)
    for product in others:
        total = form.add(total, product)
    return form.finish([total], 2)
