"""A pack's epilogue: a C expression, and the scalars and vectors that it names."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from generator.fields import Fields, SpecError, nearest

MOST_SCALARS, MOST_VECTORS = 6, 4  # as in gemmsmith.h
USUAL_TOLERANCE = 1e-6
INDICES = ("row", "col", "batch")
AXES = {"row": "row", "column": "col", "matrix": "batch"}  # and the index of each
VECTOR_TYPES = ("f32", "f16", "bf16", "f64", "s32")
CASTS = ("int", "float", "double")
# Each function, and how many arguments it takes.
FUNCTIONS = {
    **dict.fromkeys(("fabs", "sqrt", "exp", "exp2", "log", "log2", "sin", "cos", "floor", "ceil", "rint"), 1),
    **dict.fromkeys(("fmin", "fmax", "copysign"), 2),
    "fma": 3,
    **dict.fromkeys(("tanh", "erf", "log1p", "expm1"), 1),
    "pow": 2,
}
NEED_A_LIBRARY = ("tanh", "erf", "log1p", "expm1", "pow")  # which AMD's kernels are built without
CONSTANTS = {"INFINITY": "(real)INFINITY", "M_PI": f"(real){math.pi!r}"}
TOKEN = re.compile(
    r"(?P<space>\s+|/\*.*?\*/|//[^\n]*)"
    r"|(?P<real>(?:(?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+)[fF]?)"
    r"|(?P<integer>0[xX][0-9a-fA-F]+|0|[1-9]\d*)"
    r"|(?P<name>[A-Za-z_]\w*)"
    r"|(?P<symbol>&&|\|\||<<|>>|[<>=!]=|\S)",
    re.DOTALL | re.ASCII,
)
INTEGER_OPERATORS = ("%", "&", "|", "^", "<<", ">>", "~")
TRUTH_OPERATORS = ("<", ">", "<=", ">=", "==", "!=", "&&", "||")
# From the loosest to the tightest, as in C.
LEVELS = (
    *(("||",), ("&&",), ("|",), ("^",), ("&",), ("==", "!=")),
    *(("<", ">", "<=", ">="), ("<<", ">>"), ("+", "-"), ("*", "/", "%")),
)


@dataclass(frozen=True)
class Vector:
    name: str
    per: str  # one of AXES
    type: str


@dataclass(frozen=True)
class Epilogue:
    code: str  # the expression, over `real` numbers, `scalar[i]`, `vector[i]` and `custom_FUNCTION`
    scalars: dict[str, float]  # with the values that they start from
    vectors: tuple[Vector, ...]
    functions: tuple[str, ...]
    tolerance: float


@dataclass(frozen=True)
class Term:
    code: str
    is_integer: bool


class Parser:
    """Checks an expression, and writes it again with its real numbers in the accumulator's type."""

    def __init__(self, text: str, path: Path, names: dict[str, Term], indices: dict[str, str]) -> None:
        self.text, self.path, self.names, self.indices = text, path, names, indices
        self.tokens = [token for token in TOKEN.finditer(text) if token.lastgroup != "space"]
        self.next = 0
        self.functions: set[str] = set()

    def refuse(self, token: int, rule: str) -> NoReturn:
        """Names the file's line and column, as a compiler would, if the text is there without escapes."""
        at = self.tokens[token].start() if token < len(self.tokens) else len(self.text.rstrip())
        file = self.path.read_text(encoding="utf-8-sig")
        key = re.search(r"^[^#\n]*\bexpression\b", file, re.MULTILINE)
        key_end = key.end() if key else 0
        start = file.find(self.text, key_end)
        place = start + at if start >= 0 else key_end
        line, column = file.count("\n", 0, place) + 1, place - file.rfind("\n", 0, place)
        before = self.text[:at].rpartition("\n")[2]
        shown = (before + self.text[at:].partition("\n")[0]).replace("\t", " ")
        raise SpecError(f"{self.path}:{line}:{column}: {rule}\n    {shown}\n    {' ' * len(before)}^")

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[self.next + ahead][0] if self.next + ahead < len(self.tokens) else ""

    def accept(self, *symbols: str) -> str:
        found = self.peek() if self.peek() in symbols else ""
        self.next += bool(found)
        return found

    def refuse_next(self, wanted: str) -> NoReturn:
        self.refuse(
            self.next, f"expected {wanted}, not " + (f"'{self.peek()}'" if self.peek() else "the end")
        )

    def expect(self, symbol: str) -> None:
        if not self.accept(symbol):
            self.refuse_next(f"'{symbol}'")

    def require_integers(self, token: int, *terms: Term) -> None:
        operator = self.tokens[token][0]
        if operator in INTEGER_OPERATORS and not all(term.is_integer for term in terms):
            hint = "; for a power, use pow(x, y) or x * x" if operator == "^" else ""
            self.refuse(token, f"'{operator}' takes integers{hint}")

    def whole(self) -> Term:
        term = self.conditional()
        self.accept(";")
        if self.peek():
            self.refuse_next("an operator")
        return term

    def conditional(self) -> Term:
        test = self.binary(0)
        if not self.accept("?"):
            return test
        then = self.conditional()
        self.expect(":")
        otherwise = self.conditional()
        return Term(f"{test.code} ? {then.code} : {otherwise.code}", then.is_integer and otherwise.is_integer)

    def binary(self, level: int) -> Term:
        if level == len(LEVELS):
            return self.unary()
        left = self.binary(level + 1)
        while operator := self.accept(*LEVELS[level]):
            token = self.next - 1
            right = self.binary(level + 1)
            self.require_integers(token, left, right)
            is_integer = operator in TRUTH_OPERATORS or (left.is_integer and right.is_integer)
            left = Term(f"({left.code} {operator} {right.code})", is_integer)
        return left

    def unary(self) -> Term:
        token = self.next
        if operator := self.accept("-", "+", "!", "~"):
            term = self.unary()
            self.require_integers(token, term)
            return Term(f"({operator}{term.code})", term.is_integer or operator == "!")
        if self.peek() == "(" and self.peek(1) in CASTS and self.peek(2) == ")":
            is_integer = self.peek(1) == "int"
            self.next += 3
            return Term(f"({'int64_t' if is_integer else 'real'}){self.unary().code}", is_integer)
        if self.accept("("):
            term = self.conditional()
            self.expect(")")
            return Term(f"({term.code})" if " ? " in term.code else term.code, term.is_integer)
        return self.operand()

    def operand(self) -> Term:
        word = self.peek()
        kind = self.tokens[self.next].lastgroup if word else None
        if kind not in ("real", "integer", "name"):
            self.refuse_next("a number, a name or '('")
        self.next += 1
        if kind != "name":
            return Term(word, True) if kind == "integer" else Term(f"(real){word.rstrip('fF')}", False)
        if self.peek() == "(":
            return self.call(word)
        if word not in self.names:
            self.refuse(self.next - 1, f"unknown name '{word}': {nearest(word, self.names)}")
        index = self.indices.get(word)
        if index and self.accept("[") and not (self.accept(index) and self.accept("]")):
            self.refuse(self.next, f"the only element of '{word}' in reach is {word}[{index}]")
        return self.names[word]

    def call(self, word: str) -> Term:
        token = self.next - 1
        name = next((name for name in (word, word.removesuffix("f"), f"f{word}") if name in FUNCTIONS), None)
        if name is None:
            self.refuse(token, f"unknown function '{word}': {nearest(word, FUNCTIONS)}")
        self.expect("(")
        arguments = [self.conditional()]
        while self.accept(","):
            arguments.append(self.conditional())
        self.expect(")")
        if len(arguments) != FUNCTIONS[name]:
            self.refuse(token, f"'{word}' takes {FUNCTIONS[name]} arguments, not {len(arguments)}")
        self.functions.add(name)
        return Term(f"custom_{name}({', '.join(f'(real)({term.code})' for term in arguments)})", False)


def read_number(fields: Fields, key: str, default: float | None = None) -> float:
    value = fields.get(key, default)
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    fields.require(is_number and math.isfinite(value), key, "must be a finite number")
    return float(value)


def read_vector(vectors: Fields, name: str) -> Vector:
    if not isinstance(vectors.values[name], dict):
        return Vector(name, vectors.choice(name, AXES), "f32")
    own = vectors.table(name)
    own.allow_only(("per", "type"))
    return Vector(name, own.choice("per", AXES), own.choice("type", VECTOR_TYPES, "f32"))


def read_epilogue(section: Fields, path: Path) -> Epilogue:
    section.allow_only(("expression", "scalars", "vectors", "tolerance"))
    scalars, vectors = section.table("scalars"), section.table("vectors")
    section.require(len(scalars.values) <= MOST_SCALARS, "scalars", f"may have at most {MOST_SCALARS} names")
    section.require(len(vectors.values) <= MOST_VECTORS, "vectors", f"may have at most {MOST_VECTORS} names")
    listed = tuple(read_vector(vectors, name) for name in vectors.values)

    names = {"acc": Term("acc", False)} | {name: Term(name, True) for name in INDICES}
    names |= {name: Term(code, False) for name, code in CONSTANTS.items()}
    own = [(scalars, name, Term(f"scalar[{i}]", False)) for i, name in enumerate(scalars.values)]
    for i, vector in enumerate(listed):
        is_integer = vector.type == "s32"
        own.append(
            (vectors, vector.name, Term(f"vector[{i}].{'integer' if is_integer else 'number'}", is_integer))
        )
    for table, name, term in own:
        table.require(re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) is not None, name, "must be a C name")
        table.require(name not in (*names, *CASTS), name, "this name is taken")
        names[name] = term

    parser = Parser(section.text("expression"), path, names, {v.name: AXES[v.per] for v in listed})
    try:
        code = parser.whole().code
    except RecursionError:
        parser.refuse(parser.next, "the expression is nested too deeply")
    tolerance = read_number(section, "tolerance", USUAL_TOLERANCE)
    section.require(tolerance >= 0, "tolerance", "must not be negative")
    values = {name: read_number(scalars, name) for name in scalars.values}
    return Epilogue(code, values, listed, tuple(sorted(parser.functions)), tolerance)
