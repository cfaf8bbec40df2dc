"""Warp-wide matrix instructions, described as data: a shape, types, a spelling and three lane maps."""

import ast
import functools
import itertools
import operator
from collections.abc import Callable
from dataclasses import dataclass

from generator.arch import Arch
from generator.fields import Fields
from generator.kernel import Header

OPERAND_BITS = {"f16": 16, "bf16": 16, "f32": 32, "f64": 64}
ACCUMULATORS = ("f32", "f64")

# These mean the same, with the same precedence, in C's unsigned arithmetic.
OPERATORS: dict[type[ast.operator], Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.Mod: operator.mod,
}
EXPRESSION_RULE = "must be made of lane, i, whole numbers, parentheses and + * / %"

Cell = tuple[int, int]
Holder = tuple[int, int]  # a lane, and one of its elements


@dataclass(frozen=True)
class Fragment:
    """Which cell of a matrix is element `i` of each lane. Elements fill registers from their low bits."""

    elements: int
    formulas: dict[str, str]  # for the two coordinates, by name
    cells: dict[Holder, Cell]
    register_type: str
    registers: int


@dataclass(frozen=True)
class Mma:
    name: str
    shape: tuple[int, ...]
    type: str
    accumulator: str
    lanes: int
    ptx: str  # the opcode; or
    statement: str  # C that adds the product of the register arrays a and b to c
    a: Fragment
    b: Fragment
    c: Fragment

    @property
    def header(self) -> Header:
        return Header(f"{self.name}.h", "primitives/mma.h.j2", {"mma": self})


def evaluate(node: ast.expr, names: dict[str, int]) -> int:
    match node:
        case ast.Constant(value=int(value)):
            return value
        case ast.Name(id=name) if name in names:
            return names[name]
        case ast.BinOp(left=left, op=op, right=right) if type(op) in OPERATORS:
            return OPERATORS[type(op)](evaluate(left, names), evaluate(right, names))
    raise SyntaxError


@functools.cache
def values_of(formula: str, holders: tuple[Holder, ...]) -> list[int]:
    tree = ast.parse(formula, mode="eval").body
    return [evaluate(tree, {"lane": lane, "i": i}) for lane, i in holders]


def tabulate(fields: Fields, axis: str, holders: tuple[Holder, ...]) -> list[int]:
    try:
        return values_of(fields.text(axis).strip(), holders)
    except SyntaxError:
        fields.refuse(axis, EXPRESSION_RULE)
    except ZeroDivisionError:
        fields.refuse(axis, "divides by zero")


def load_fragment(instruction: Fields, key: str, extents: dict[str, int], type_name: str) -> Fragment:
    fields = instruction.table(key)
    fields.allow_only(["elements", *extents])
    elements = fields.count("elements")
    bits = OPERAND_BITS[type_name]
    fields.require(elements * bits % 32 == 0, "elements", "must fill whole registers")

    holders = tuple(itertools.product(range(instruction.count("lanes")), range(elements)))
    first, second = (tabulate(fields, axis, holders) for axis in extents)
    cells = list(zip(first, second, strict=True))
    matrix = set(itertools.product(*map(range, extents.values())))
    instruction.require(set(cells) == matrix, key, f"must reach every cell of {extents}, and no other")
    return Fragment(
        elements=elements,
        formulas={axis: fields.text(axis).strip() for axis in extents},
        cells=dict(zip(holders, cells, strict=True)),
        register_type={32: "float", 64: "double"}.get(bits, "uint32_t"),
        registers=elements * bits // max(bits, 32),
    )


def load_mma(arch: Arch, name: str) -> Mma:
    fields = arch.instructions.table(name)
    fields.allow_only(["shape", "type", "accumulator", "lanes", "ptx", "statement", "a", "b", "c"])
    arch.instructions.require(name.isidentifier(), name, "the name must be an identifier")
    m, n, k = shape = fields.shape("shape", 3)
    type_name = fields.choice("type", OPERAND_BITS)
    accumulator = fields.choice("accumulator", ACCUMULATORS)
    ptx, statement = fields.text("ptx", ""), fields.text("statement", "")
    fields.require(bool(ptx) != bool(statement), "ptx", "give either this key or 'statement'")
    a = load_fragment(fields, "a", {"row": m, "k": k}, type_name)
    b = load_fragment(fields, "b", {"col": n, "k": k}, type_name)
    c = load_fragment(fields, "c", {"row": m, "col": n}, accumulator)
    fields.require(len(c.cells) == m * n, "c", "must hold each cell once")
    lanes = fields.count("lanes")
    return Mma(f"{arch.name}_{name}", shape, type_name, accumulator, lanes, ptx, statement, a, b, c)


def find_mma(arch: Arch, fields: Fields, type_name: str) -> Mma:
    """The architecture's instruction for this type, with the shape that a set's `instruction` gives."""
    shape = fields.shape("instruction", 3)
    every = [load_mma(arch, name) for name in arch.instructions.values]
    by_shape = {mma.shape: mma for mma in every if mma.type == type_name}
    known = ", ".join(str(list(other)) for other in by_shape) or "none"
    rule = f"[instructions] has no such shape for {type_name}; it has: {known}"
    fields.require_room(shape in by_shape, "instruction", rule)
    return by_shape[shape]
