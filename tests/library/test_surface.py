"""What a user's compiler and linker see of the built library."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
HEADER = ROOT / "include/gemmsmith/gemmsmith.h"
BUILD = ROOT / os.environ.get("GEMMSMITH_BUILD", "build")
LIBRARY = BUILD / "lib/libgemmsmith.so"
STRICT = ("-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{ROOT / 'include'}")


def run(*command: str | Path) -> str:
    environment = {**os.environ, "GEMMSMITH_DEVICE": "sim:sm_90a", "LC_ALL": "C"}
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, env=environment).stdout


@pytest.fixture
def link_flags() -> tuple[str, ...]:
    if "GEMMSMITH_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text():
        pytest.skip("a sanitized library needs the sanitizers' libraries")
    return f"-L{LIBRARY.parent}", "-lgemmsmith", f"-Wl,-rpath,{LIBRARY.parent}"


def test_the_exports_are_the_functions_of_the_header() -> None:
    declared = set(re.findall(r"^GMS_API [^(]*\b(gms_\w+)\(", HEADER.read_text(), re.MULTILINE))
    exported = set(run("nm", "--dynamic", "--defined-only", "--just-symbols", LIBRARY).split())
    assert "gms_gemm" in declared
    assert exported == declared


@pytest.mark.usefixtures("link_flags")
def test_it_needs_only_the_c_library() -> None:
    dynamic = run("readelf", "--dynamic", LIBRARY)
    needed = set(re.findall(r"\(NEEDED\).*\[([\w+]+)", dynamic))
    assert "libc" in needed
    assert needed <= {"libc", "libm", "libdl", "libpthread", "ld"}  # all parts of glibc
    assert re.search(r"\(SONAME\).*\[libgemmsmith\.so\.\d+\]", dynamic)


@pytest.mark.parametrize("standard", ["c++11", "c++20"])
def test_cpp_can_include_and_link_it(standard: str, link_flags: tuple[str, ...], tmp_path: Path) -> None:
    source = tmp_path / "user.cpp"
    source.write_text(
        "#include <gemmsmith/gemmsmith.h>\n#include <cstdio>\n"
        "int main() { std::puts(gms_type_name(GMS_BF16)); }\n"
    )
    run("g++", f"-std={standard}", *STRICT, source, *link_flags, "-o", tmp_path / "user")
    assert run(tmp_path / "user") == "bf16\n"


def test_the_example_needs_only_a_c_compiler(link_flags: tuple[str, ...], tmp_path: Path) -> None:
    run("cc", "-std=c11", *STRICT, ROOT / "examples/first_gemm.c", *link_flags, "-o", tmp_path / "first")
    assert re.fullmatch(r"33x17x9 on .*: 0 wrong rows\n", run(tmp_path / "first", "33", "17", "9"))
