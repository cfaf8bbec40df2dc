"""Each snippet is quoted from a file that is tested anyway, or else runs here."""

import re
from pathlib import Path

import pytest
from built import COMMAND, LINK_FLAGS, ROOT, example_pack, links_the_library, run
from pages import PAGES, Snippet, is_quoted_from, snippets_in

HEADER_FOLDERS = ("include", "src/runtime", "src/simulator", "templates", "tests/docs")


@links_the_library
@pytest.mark.parametrize("snippet", snippets_in("c"), ids=str)
def test_c_compiles_and_no_call_fails(snippet: Snippet, tmp_path: Path) -> None:
    if is_quoted_from(snippet, "examples/**/*.c", "tests/*/*.c"):
        return
    source, program = tmp_path / "snippet.c", tmp_path / "snippet"
    place = f'#line {snippet.line} "{snippet.page}"'
    source.write_text(f'#include "scene.h"\nstatic void run_snippet(void)\n{{\n{place}\n{snippet.text}}}\n')
    flags = ("-D_GNU_SOURCE", "-Wall", "-Werror", "-Wno-unused-variable")
    run("cc", *flags, *(f"-I{ROOT / name}" for name in HEADER_FOLDERS), source, *LINK_FLAGS, "-o", program)
    assert run(program, folder=example_pack() if "gms_load_pack" in snippet.text else tmp_path) == ""


@pytest.mark.parametrize("snippet", snippets_in("toml"), ids=str)
def test_toml_yields_kernels(snippet: Snippet, tmp_path: Path) -> None:
    """What extends no architecture is taken as part of one that extends sm_90a."""
    if is_quoted_from(snippet, "examples/**/*.toml", "generator/archs/**/*.toml"):
        return
    arch = tmp_path / "mine.toml"
    arch.write_text(snippet.text if "extends =" in snippet.text else f'extends = "sm_90a"\n{snippet.text}')
    assert re.search(r"[1-9]\d* kernels", run(ROOT / "tools/gemmsmith-generate", f"--arch={arch}", "--count"))


def sample_files(format_name: str) -> list[str]:
    pattern = rf"(?ms)^ *{format_name} \d+\n.*?(?=^$|^```)"
    samples = [sample for page in PAGES for sample in re.findall(pattern, page.read_text())]
    assert samples
    return samples


def test_the_sample_recording_is_read(tmp_path: Path) -> None:
    for sample in sample_files("gemmsmith-workload"):
        (tmp_path / "sample").write_text(sample)
        assert "left out" not in run(COMMAND, "tune", "--dry-run", tmp_path / "sample")


def test_the_sample_tuning_file_is_read(tmp_path: Path) -> None:
    for sample in sample_files("gemmsmith-tuning"):
        (tmp_path / "sample").write_text(sample)
        assert "warning" not in run(COMMAND, "explain", GEMMSMITH_TUNING=tmp_path / "sample")
