"""Warp-wide matrix instructions, described as data: a shape, types, a spelling and three lane maps."""

import ast
import functools
import itertools
import operator
import string
from collections.abc import Callable
from dataclasses import dataclass

from generator.arch import Arch
from generator.fields import Fields
from generator.kernel import Header


@dataclass(frozen=True)
class Element:
    bits: int
    formats: tuple[str, ...]  # as gms_type names them; A and B may each have any
    register_type: str = "uint32_t"


OPERANDS = {
    "f16": Element(16, ("f16",)),
    "bf16": Element(16, ("bf16",)),
    "tf32": Element(32, ("f32",)),
    "f32": Element(32, ("f32",), "float"),
    "f64": Element(64, ("f64",), "double"),
    "fp8": Element(8, ("e4m3", "e5m2")),
    "fp8_fnuz": Element(8, ("e4m3fnuz", "e5m2fnuz")),
    "int8": Element(8, ("s8", "u8")),
    "int4": Element(4, ("s4", "u4")),
    "b1_and": Element(1, ("b1",)),
    "b1_xor": Element(1, ("b1",)),
}
ACCUMULATORS = {"f32": OPERANDS["f32"], "f64": OPERANDS["f64"], "s32": Element(32, ("s32",), "int32_t")}
KEYS = ("shape", "type", "accumulator", "lanes", "a", "b", "c")
CODE_KEYS = ("ptx", "statement", "formats", "spellings", "promote", "wmma", "emulated")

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
class Form:
    """One spelling of an instruction. Bit 0 of its number is set if A has the second format (or, for WMMA,
    is not contiguous along k), and bit 1 if B has."""

    a_format: str
    b_format: str
    code: str


@dataclass(frozen=True)
class Mma:
    name: str
    shape: tuple[int, ...]
    type: str
    accumulator: str
    lanes: int
    ptx: bool  # its code is an opcode, and not C that adds the product of the arrays a and b to c
    forms: tuple[Form, ...]
    promote: bool  # its own sums are less exact than the accumulator's
    wmma: bool  # only its own loads and stores know the lane maps; those given here serve the simulator
    emulated: bool  # its statement is plain multiply-adds
    a: Fragment
    b: Fragment
    c: Fragment

    @property
    def element(self) -> Element:
        return OPERANDS[self.type]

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


def load_fragment(instruction: Fields, key: str, extents: dict[str, int], element: Element) -> Fragment:
    fields = instruction.table(key)
    fields.allow_only(["elements", *extents])
    elements = fields.count("elements")
    bits = element.bits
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
        register_type=element.register_type,
        registers=elements * bits // max(bits, 32),
    )


def load_forms(fields: Fields, code: str, element: Element) -> tuple[Form, ...]:
    """`$a` and `$b` in the code stand for the operands' formats, or for their orders in WMMA."""
    count = fields.count("formats", len(element.formats))
    fields.require(count <= len(element.formats), "formats", f"the type has {len(element.formats)}")
    formats = element.formats[:count]
    spellings = fields.get("spellings", list(formats))
    fits = isinstance(spellings, list) and len(spellings) == count
    fields.require(fits, "spellings", f"must have a word for each of {', '.join(formats)}")
    a_choices = b_choices = list(zip(formats, spellings, strict=True))
    if fields.flag("wmma"):
        fields.require(element.bits == 16 and "ptx" in fields.values, "wmma", "needs 'ptx' and a 16-bit type")
        a_choices = [(formats[0], "row"), (formats[0], "col")]
        b_choices = a_choices[::-1]
    forms = tuple(
        Form(a_format, b_format, string.Template(code).safe_substitute(a=a, b=b))
        for b_format, b in b_choices
        for a_format, a in a_choices
    )
    key = "ptx" if "ptx" in fields.values else "statement"
    fields.require(len({form.code for form in forms}) == len(forms), key, "must contain $a and $b")
    return forms


def load_mma(arch: Arch, name: str) -> Mma:
    fields = arch.instructions.table(name)
    fields.allow_only([*KEYS, *CODE_KEYS])
    arch.instructions.require(name.isidentifier(), name, "the name must be an identifier")
    m, n, k = shape = fields.shape("shape", 3)
    type_name = fields.choice("type", OPERANDS)
    accumulator = fields.choice("accumulator", ACCUMULATORS)
    ptx, statement = fields.text("ptx", ""), fields.text("statement", "")
    fields.require(bool(ptx) != bool(statement), "ptx", "give either this key or 'statement'")
    a = load_fragment(fields, "a", {"row": m, "k": k}, OPERANDS[type_name])
    b = load_fragment(fields, "b", {"col": n, "k": k}, OPERANDS[type_name])
    c = load_fragment(fields, "c", {"row": m, "col": n}, ACCUMULATORS[accumulator])
    fields.require(len(c.cells) == m * n, "c", "must hold each cell once")
    return Mma(
        name=f"{arch.name}_{name}",
        shape=shape,
        type=type_name,
        accumulator=accumulator,
        lanes=fields.count("lanes"),
        ptx=bool(ptx),
        forms=load_forms(fields, ptx or statement, OPERANDS[type_name]),
        promote=fields.flag("promote"),
        wmma=fields.flag("wmma"),
        emulated=fields.flag("emulated"),
        a=a,
        b=b,
        c=c,
    )


LOADED: dict[tuple[str, str, str], Mma] = {}


def load_once(arch: Arch, name: str) -> Mma:
    """Every set looks through every instruction, and lane maps take long to check."""
    key = (arch.name, name, repr(arch.instructions.values[name]))
    if key not in LOADED:
        LOADED[key] = load_mma(arch, name)
    return LOADED[key]


def find_mma(arch: Arch, fields: Fields, type_name: str) -> Mma:
    """The architecture's instruction for this type, with the shape that a set's `instruction` gives."""
    shape = fields.shape("instruction", 3)
    every = [load_once(arch, name) for name in arch.instructions.values]
    by_shape = {mma.shape: mma for mma in every if mma.type == type_name}
    known = ", ".join(str(list(other)) for other in by_shape) or "none"
    rule = f"[instructions] has no such shape for {type_name}; it has: {known}"
    fields.require_room(shape in by_shape, "instruction", rule)
    mma = by_shape[shape]
    fields.require(mma.lanes == arch.lanes, "instruction", f"must have the architecture's {arch.lanes} lanes")
    return mma
