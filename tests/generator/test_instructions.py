"""Matrix instructions as data, and the rules of the skinny loop that uses them."""

import pytest
from conftest import NO_LOOPS, Generator

from generator.arch import load_arch
from generator.emit import template_environment
from generator.mma import load_mma

SKINNY = """
[loops.skinny]
types = ["bf16"]
instruction = [16, 8, 16]
schedule = "staged"
tile = [32, 16, 256]
warp = [32, 16]
stages = 3
threads = 256
blocks_per_sm = 2
[[loops.skinny.sets]]
"""

WAVE64 = """
[instructions.mfma]
shape = [16, 16, 16]
type = "bf16"
accumulator = "f32"
lanes = 64
statement = "issue_mfma(c, a, b);"
a = { elements = 4, row = "lane % 16", k = "lane / 16 + i * 4" }
b = { elements = 4, col = "lane % 16", k = "lane / 16 + i * 4" }
c = { elements = 4, row = "lane / 16 * 4 + i", col = "lane % 16" }
"""


def test_a_64_lane_instruction_needs_only_data(generator: Generator) -> None:
    generator.arch.write_text(NO_LOOPS + WAVE64)
    header = load_mma(load_arch(str(generator.arch)), "mfma").header
    text = template_environment().get_template(header.template).render(header.values)
    for expected in (
        "MMA_LANES = 64",
        "MMA_A_REGISTERS = 2",
        "return lane / 16 * 4 + i;",
        "issue_mfma(c, a, b);",
    ):
        assert expected in text
    assert "asm" not in text


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ('row = "lane % 16"', 'row = "lane % 8"', "must reach every cell"),
        ('row = "lane % 16"', 'row = "thread % 16"', "must be made of lane, i"),
        ('row = "lane % 16"', 'row = "lane % "', "must be made of lane, i"),
        ('row = "lane % 16"', 'row = "lane % i"', "divides by zero"),
        ("a = { elements = 4", "a = { elements = 3", "must fill whole registers"),
        ("statement =", 'ptx = "mma"\nstatement =', "give either this key or 'statement'"),
    ],
)
def test_a_faulty_instruction(generator: Generator, old: str, new: str, expected: str) -> None:
    message = generator.refusal(NO_LOOPS + WAVE64.replace(old, new) + SKINNY)
    assert "instructions.mfma" in message
    assert expected in message


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("instruction = [16, 8, 8]", "no such shape for bf16; it has: [16, 8, 16], [16, 16, 16]"),
        ("instruction = [16, 16, 16]", "must have the architecture's 32 lanes"),
        ("tile = [48, 16, 256]", "each size must be a power of two"),
        ("tile = [32, 16, 128]", "k must be at least 256, to share among 8 warps"),
        ("tile = [32, 16, 512]", "no size may exceed"),
        ("tile = [128, 16, 64]", "each operand's stage must hold 2048 elements"),
        ("warp = [8, 16]", "must divide the tile, and be a multiple of the instruction"),
        ("stages = 1", "a staged kernel needs at least 2"),
        ("stages = 5", "bytes of shared memory"),
    ],
)
def test_an_illegal_skinny_set(generator: Generator, keys: str, expected: str) -> None:
    assert expected in generator.refusal(NO_LOOPS + WAVE64 + SKINNY + keys)


def test_skinny_needs_matrices_or_runs_of_k(generator: Generator) -> None:
    wave64 = NO_LOOPS.replace("lanes = 32", "lanes = 64", 1) + WAVE64
    loop = SKINNY + "instruction = [16, 16, 16]"
    assert "or each lane must hold one run" in generator.refusal(wave64 + loop)
    assert generator.names(wave64.replace("lane / 16 + i * 4", "lane / 16 * 4 + i") + loop)
