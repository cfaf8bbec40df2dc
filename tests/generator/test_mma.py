"""The mma loop's legality rules, and NVIDIA's instructions against the rule of the PTX manual."""

import pytest
from conftest import NO_LOOPS, Generator

from generator.arch import load_arch
from generator.expand import expand_loop
from generator.mma import load_mma

DEFAULTS = """
[loops.mma]
types = ["f64"]
instruction = [16, 8, 8]
tile = [64, 64, 16]
warp = [32, 32]
stages = 3
[[loops.mma.sets]]
"""

BYTES = """
[instructions.bytes]
shape = [16, 16, 16]
type = "int8"
accumulator = "s32"
lanes = 32
statement = "issue($a, $b);"
spellings = ["true", "false"]
a = { elements = 8, row = "lane % 16", k = "lane / 16 * 8 + i" }
b = { elements = 8, col = "lane % 16", k = "lane / 16 * 8 + i" }
c = { elements = 8, row = "lane / 16 * 8 + i", col = "lane % 16" }
"""
BYTE_SET = 'types = ["int8"]\ninstruction = [16, 16, 16]\ntile = [64, 64, 64]'


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("warp = [24, 32]", "must divide the tile, and be a multiple of the instruction"),
        ("tile = [96, 64, 16]", "the tile must hold a power of two of them"),
        ("tile = [64, 64, 8]", "k must be 16 times a power of two"),
        ("slices = 2", "k must be 32 times a power of two"),
        ("slices = 3", "slices = 3: must be a power of two"),
        ("tile = [128, 8, 16]\nwarp = [32, 8]", "128 threads cannot share 8 lines of 128 bytes evenly"),
        ("stages = 1", "must be at least 2"),
        ("stages = 15", "bytes of shared memory"),
        ('math = "fast"', "f64 has no faster method"),
        ('types = ["int4"]', "no such shape for int4"),
    ],
)
def test_an_illegal_set(generator: Generator, keys: str, expected: str) -> None:
    assert expected in generator.refusal(NO_LOOPS + DEFAULTS + keys)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("issue($a, $b)", "issue($a)", "must contain $a and $b"),
        ('["true", "false"]', '["true"]', "must have a word for each of s8, u8"),
        ("lanes = 32", "lanes = 32\nformats = 3", "the type has 2"),
        ("lanes = 32", "lanes = 32\nwmma = true", "needs 'ptx' and a 16-bit type"),
        ('k = "lane / 16 * 8 + i"', 'k = "(lane + lane / 16 * 8 + i) % 16"', "must set different bits"),
        ('k = "lane / 16 * 8 + i"', 'k = "lane / 16 + 2 * i"', "must hold neighbours along k"),
    ],
)
def test_a_faulty_instruction(generator: Generator, old: str, new: str, expected: str) -> None:
    assert expected in generator.refusal(NO_LOOPS + BYTES.replace(old, new) + DEFAULTS + BYTE_SET)


def test_each_mix_of_formats_has_its_spelling(generator: Generator) -> None:
    generator.arch.write_text(NO_LOOPS + BYTES)
    forms = load_mma(load_arch(str(generator.arch)), "bytes").forms
    assert [(form.a_format, form.b_format, form.code) for form in forms] == [
        ("s8", "s8", "issue(true, true);"),
        ("u8", "s8", "issue(false, true);"),
        ("s8", "u8", "issue(true, false);"),
        ("u8", "u8", "issue(false, false);"),
    ]


@pytest.mark.parametrize("name", ["sm_75", "sm_89", "sm_90a"])
def test_maps_follow_the_ptx_manual(name: str) -> None:
    arch = load_arch(name)
    every = [load_mma(arch, entry) for entry in arch.instructions.values if entry.startswith("mma_")]
    assert len(every) >= 4
    for mma in every:
        per_register, halves = max(32 // mma.element.bits, 1), mma.shape[0] // 8
        for (lane, i), cell in mma.a.cells.items():
            register, element = divmod(i, per_register)
            k = per_register * (lane % 4 + 4 * (register // halves)) + element
            assert cell == ((lane >> 2) + 8 * (register % halves), k), mma.name
        for (lane, i), cell in mma.b.cells.items():
            register, element = divmod(i, per_register)
            assert cell == (lane >> 2, per_register * (lane % 4 + 4 * register) + element), mma.name
        for (lane, i), cell in mma.c.cells.items():
            assert cell == ((lane >> 2) + 8 * (i >> 1), 2 * (lane % 4) + (i & 1)), mma.name


def test_each_volta_sum_takes_the_row_and_column_that_the_hardware_gives_it() -> None:
    mma = load_mma(load_arch("sm_70"), "mma_f16_m8n8k4")
    for (lane, i), (row, col) in mma.c.cells.items():
        own_row, own_col = (lane & 1) + (i & 2) + 4 * (lane >> 4), (i & 4) + (lane & 2) + (i & 1)
        a_lane, b_lane = ((lane & 12) + line % 4 + 16 * (line // 4) for line in (own_row, own_col))
        for k in range(4):
            assert (mma.a.cells[a_lane, k], mma.b.cells[b_lane, k]) == ((row, k), (col, k))


AMPERE = "f16 bf16 tf32 f64 cf64 int8"


@pytest.mark.parametrize(
    ("name", "types"),
    [
        ("sm_70", "f16"),
        ("sm_75", "f16 int8 int4 b1_xor"),
        ("sm_80", f"{AMPERE} int4 b1_and b1_xor"),
        ("sm_86", f"{AMPERE} int4 b1_and b1_xor"),
        ("sm_89", f"{AMPERE} int4 b1_and b1_xor fp8"),
        ("sm_100a", AMPERE),
        ("sm_120a", f"{AMPERE} fp8"),
    ],
)
def test_a_target_has_kernels_for_its_native_types(name: str, types: str) -> None:
    kernels = expand_loop(load_arch(name), "mma")
    assert {kernel.label.split(f"_{kernel.tile[0]}x")[0] for kernel in kernels} == set(types.split())
    assert any(kernel.schedule == "wmma" for kernel in kernels)
