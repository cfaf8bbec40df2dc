"""What the generator writes, and when."""

import os
import re
import sys
from collections.abc import Callable
from pathlib import Path

import pytest
from conftest import HOPPER, Generator, simt

from generator import compile_kernel

FIRST = "sm_90a_simt_f32_64x64x16_w32x32_s2"
SECOND = "sm_90a_simt_f32_64x64x16_w32x32_s3_u8"


def test_names_spell_the_parameters_and_ignore_the_order(generator: Generator) -> None:
    assert generator.names(simt("", "stages = 3\nunroll = 8")) == [FIRST, SECOND]
    assert generator.names(simt("unroll = 8\nstages = 3", "")) == [SECOND, FIRST]


def test_each_kernel_has_a_source_a_registry_row_and_a_build_rule(generator: Generator) -> None:
    names = generator.names(HOPPER)
    files = {name: text.decode() for name, text in generator.files().items()}
    assert {f"{name}.cu" for name in names} == {name for name in files if name.endswith(".cu")}
    for name in names:
        assert re.fullmatch(r"sm_90a_[a-z0-9_]+", name)
        assert f"KERNEL({name}," in files[f"{name}.cu"]
        assert f'"{name}"' in files["registry.c"]
        assert name in files["manifest.cmake"]


def test_a_pattern_keeps_its_kernels_and_those_that_any_loop_needs(generator: Generator) -> None:
    names = generator.names(HOPPER, "--kernels=*simt_anys32*")
    support = {"pack", "packer", "range", "reduce", "reorder", "count"}
    assert {name.split("_")[2] for name in names} == {"simt", *support}
    assert all("anys32" in name for name in names if "simt" in name)


def rewritten_by(generator: Generator, before: str, after: str) -> set[str]:
    generator.names(before)
    for path in generator.out.rglob("*"):
        os.utime(path, (0, 0))
    generator.names(after)
    return {path.name for path in generator.out.rglob("*") if path.stat().st_mtime != 0}


def test_regenerating_rewrites_nothing(generator: Generator) -> None:
    assert rewritten_by(generator, HOPPER, HOPPER) == set()


def test_a_new_set_leaves_the_other_sources_alone(generator: Generator) -> None:
    rewritten = rewritten_by(generator, simt(""), simt("stages = 3\nunroll = 8", ""))
    assert rewritten == {f"{SECOND}.cu", "registry.c", "manifest.cmake", "manifest.json"}


def test_a_dropped_set_loses_its_source_and_no_other_file_does(generator: Generator) -> None:
    generator.names(simt("", "stages = 3\nunroll = 8"))
    (generator.out / "mine.cu").write_text("a user's own")
    generator.names(simt(""))
    assert {name for name in generator.files() if name.endswith(".cu")} == {f"{FIRST}.cu", "mine.cu"}


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", " \t\n\n  "),
        lambda text: text.replace(" = ", "=").rstrip(),
    ],
    ids=["CRLF", "CR", "byte-order mark", "loose", "tight"],
)
def test_a_file_as_editors_save_it_gives_the_same(generator: Generator, saved: Callable[[str], str]) -> None:
    generator.names(HOPPER)
    clean = generator.files()
    generator.names(saved(HOPPER))
    assert generator.files() == clean


@pytest.mark.parametrize(
    ("report", "cause"),
    [
        ("0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads", ""),
        ("0 bytes stack frame, 40 bytes spill stores, 40 bytes spill loads", "spills registers"),
        ("200 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads", "local memory"),
        ("(C7510) Potential Performance Loss: wgmma.mma_async instructions are serialized", "serialised"),
    ],
)
def test_slow_code_fails_the_build(
    report: str, cause: str, tmp_path: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    output = tmp_path / "kernel.fatbin"
    output.touch()
    assert compile_kernel.main(str(output), sys.executable, "-c", f"print({report!r})") == bool(cause)
    assert output.exists() == (not cause)
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(("flags", "enough", "status"), [([], 1, 1), (["--fit"], 2, 0), (["--fit"], 3, 1)])
def test_a_kernel_may_give_up_blocks_for_registers(flags: list[str], enough: int, status: int) -> None:
    compiler = f"import sys; print(0 if '-DFEWER_BLOCKS={enough}' in sys.argv else 8, 'bytes spill stores')"
    assert compile_kernel.main(*flags, "absent.bin", sys.executable, "-c", compiler, "kernel.cu") == status
