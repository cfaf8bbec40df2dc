"""A fault in an architecture file gets the file, the key and the rule."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest
from conftest import NO_LOOPS, Generator, simt

from generator.__main__ import main
from generator.arch import load_arch
from generator.expand import expand_loop
from generator.fields import SpecError
from generator.mma import load_mma


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("tile = [64, 48, 16]", "tile = [64, 48, 16]: each size must be a power of two"),
        ("tile = [64, 64]", "tile = [64, 64]: must be a list of 3 positive integers"),
        ("tile = [64, 64, 4]", "tile = [64, 64, 4]: a k block of A or B needs 512 elements"),
        ("tile = [256, 256, 32]", "tile = [256, 256, 32]: needs 2048 threads; the limit is 1024"),
        ("warp = [128, 32]", "warp = [128, 32]: must divide the tile"),
        ("warp = [16, 32]", "warp = [16, 32]: must be at least [32, 16]"),
        ("warp = [64, 64]", "tile = [64, 64, 16]: no size may exceed the block's 32 threads"),
        ("stages = 1", "stages = 1: must be at least 2"),
        ("stages = true", "stages = True: must be a positive integer"),
        ('stages = "3"', "stages = '3': must be a positive integer"),
        ("stages = 40", "stages = 40: needs 348160 bytes of shared memory; a block may have 232448"),
        ('stages = 3\ntypes = ["anys32"]', "stages = 3: must be 2 for anys32"),
        ("unroll = 5", "unroll = 5: must divide the tile's k"),
        ("stage = 3", "unknown key 'stage': did you mean 'stages'?"),
        ("Tile = [64, 64, 16]", "unknown key 'Tile': did you mean 'tile'?"),
        ('types = ["fp32"]', "types = ['fp32']: did you mean 'f32'?"),
    ],
)
def test_an_illegal_set(generator: Generator, keys: str, expected: str) -> None:
    assert f"loops.simt.sets[1]: {expected}" in generator.refusal(simt("", keys))


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        (simt("", ""), "sets[1]: sm_90a_simt_f32_64x64x16_w32x32_s2 is listed twice"),
        (simt("").replace("warp = [32, 32]\n", ""), "warp: this key is required"),
        (simt("").replace("loops.simt", "loops.smit"), "unknown key 'smit': did you mean 'simt'?"),
        (simt("").replace("[limits]", "[limit]"), "unknown key 'limit': did you mean 'limits'?"),
        (simt("").replace('"sm_90a"', '"sm 90"', 1), "name = 'sm 90': must be up to 31 small letters"),
        (simt("stages = 3 4"), "line "),
        (simt("").encode("utf-16"), "utf-8"),
        (NO_LOOPS, "loops: lists no GEMM kernel"),
        ("", "platform: this key is required"),
    ],
    ids=["twice", "missing", "loop", "table", "name", "syntax", "utf-16", "no loops", "empty"],
)
def test_a_faulty_file(generator: Generator, spec: str | bytes, expected: str) -> None:
    assert expected in generator.refusal(spec)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--arch=sm_90"], "did you mean 'sm_90a'?"),
        (["--arch=absent.toml"], "absent.toml"),
        (["--arch=sm_90a", "--arch=sm_90a"], "twice"),
        (["--arch=sm_90a", "--kernels=*nothing*"], "--kernels=*nothing* matches no kernel"),
    ],
)
def test_a_faulty_command(generator: Generator, flags: list[str], expected: str) -> None:
    assert main([*flags, f"--out={generator.out}"]) == 2
    assert expected in generator.capture.readouterr().err


def places(value: Any) -> Iterator[tuple[Any, Any]]:
    """Each table or list in `value`, with each of its keys."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def try_odd_values(table: Any, work: Callable[[], object], path: Path) -> None:
    """Puts odd values in every place of the table. All that `work` may raise is a refusal."""
    odd_values: list[Any] = [0, -1, 1, 3, 4096, 1.5, "", "x", True, [], [[]], {}]
    refusals = []
    for holder, key in list(places(table)):
        good = holder[key]
        for holder[key] in odd_values:
            try:
                work()
            except SpecError as error:
                refusals.append(str(error))
        holder[key] = good
    assert len(refusals) > len(odd_values)
    assert all(message.startswith(str(path)) for message in refusals)


@pytest.mark.parametrize("loop", load_arch("sm_90a").loops.values)
def test_no_value_in_a_set_crashes_the_generator(loop: str) -> None:
    arch = load_arch("sm_90a")
    section = arch.loops.values[loop]
    section["sets"] = [dict(section["sets"][0])]
    try_odd_values(section, lambda: expand_loop(arch, loop), arch.path)


def test_no_value_in_an_instruction_crashes_the_generator() -> None:
    arch, name = load_arch("sm_90a"), "mma_bf16_m16n8k16"
    try_odd_values(arch.instructions.values[name], lambda: load_mma(arch, name), arch.path)
