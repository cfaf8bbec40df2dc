"""What a user's compiler and linker see of the built library."""

import re
from pathlib import Path

import pytest
from built import BUILD, LINK_FLAGS, ROOT, links_the_library, run

HEADER = ROOT / "include/gemmsmith/gemmsmith.h"
LIBRARY = BUILD / "lib/libgemmsmith.so"
STRICT = ("-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{ROOT / 'include'}")


def test_the_exports_are_the_functions_of_the_header() -> None:
    declared = set(re.findall(r"^GMS_API [^(]*\b(gms_\w+)\(", HEADER.read_text(), re.MULTILINE))
    exported = set(run("nm", "--dynamic", "--defined-only", "--just-symbols", LIBRARY).split())
    assert "gms_gemm" in declared
    assert exported == declared


@links_the_library
def test_it_needs_only_the_c_library() -> None:
    dynamic = run("readelf", "--dynamic", LIBRARY)
    needed = set(re.findall(r"\(NEEDED\).*\[([\w+]+)", dynamic))
    assert "libc" in needed
    assert needed <= {"libc", "libm", "libdl", "libpthread", "ld"}  # all parts of glibc
    assert re.search(r"\(SONAME\).*\[libgemmsmith\.so\.\d+\]", dynamic)


@links_the_library
@pytest.mark.parametrize("standard", ["c++11", "c++20"])
def test_cpp_can_include_and_link_it(standard: str, tmp_path: Path) -> None:
    source = tmp_path / "user.cpp"
    source.write_text(
        "#include <gemmsmith/gemmsmith.h>\n#include <cstdio>\n"
        "int main() { std::puts(gms_type_name(GMS_BF16)); }\n"
    )
    run("g++", f"-std={standard}", *STRICT, source, *LINK_FLAGS, "-o", tmp_path / "user")
    assert run(tmp_path / "user") == "bf16\n"


@links_the_library
def test_the_example_needs_only_a_c_compiler(tmp_path: Path) -> None:
    run("cc", "-std=c11", *STRICT, ROOT / "examples/first_gemm.c", *LINK_FLAGS, "-o", tmp_path / "first")
    assert re.fullmatch(r"33x17x9 on .*: 0 wrong rows\n", run(tmp_path / "first", "33", "17", "9"))
