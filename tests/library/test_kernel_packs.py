"""The pack of examples/pack, from its file to calls on the simulator; and packs that must be refused."""

import re
import shutil
from pathlib import Path

import pytest
from built import BUILD, COMMAND, LINK_FLAGS, ROOT, example_pack, links_the_library, run

PROBLEM = ("--epilogue=distances", "--m=200", "--n=150", "--k=70", "--D=f32")

pytestmark = links_the_library


@pytest.fixture
def folder() -> Path:
    return example_pack()


def altered_pack(folder: Path, to: Path, old: str, new: str) -> Path:
    generated = folder / "work/pack_generated"
    source = (generated / "registry.c").read_text()
    assert old in source
    (to / "altered.c").write_text(source.replace(old, new))
    includes = [
        f"-I{path}" for path in (generated, ROOT / "include", ROOT / "templates", ROOT / "src/runtime")
    ]
    run(
        "cc",
        "-shared",
        "-fPIC",
        *includes,
        f"-Wa,-I{generated}",
        "altered.c",
        "-lm",
        "-oaltered.so",
        folder=to,
    )
    return to / "altered.so"


def test_the_example_ends_in_a_tuned_and_right_call(folder: Path) -> None:
    output = (folder / "output.txt").read_text()
    assert re.search(r"distances by sm_90a_\w+_distances:\S+, tuned: 0 wrong", output), output
    assert "warning" not in output


def test_the_calls(folder: Path, tmp_path: Path) -> None:
    source = Path(__file__).parent / "pack/calls.c"
    run("cc", "-Wall", "-Werror", f"-I{ROOT}/include", source, *LINK_FLAGS, "-o", tmp_path / "calls")
    run(tmp_path / "calls", folder / "distances.so")


def test_the_command_lists_and_verifies_its_kernels(folder: Path) -> None:
    pack = folder / "distances.so"
    assert "_distances" not in run(COMMAND, "list")
    assert run(COMMAND, "list", GEMMSMITH_PACKS=pack).count("_distances ") == 3
    verified = run(COMMAND, "verify", f"--packs={pack}", "--kernels=*_distances", "--rounds=1")
    assert "3 of 3 kernels passed" in verified


def test_panels_keep_each_element_in_its_place(folder: Path) -> None:
    cramped = ("--batch=2", "--workspace=40000", "--kernels=*wgmma*")
    assert " 0 wrong" in run(COMMAND, "profile", f"--packs={folder}/distances.so", *PROBLEM, *cramped)


def test_the_profiler_holds_kernels_to_the_expression(folder: Path, tmp_path: Path) -> None:
    shutil.copy(folder / "distances.sim_sm_90a.so", tmp_path)
    pack = altered_pack(folder, tmp_path, "return CUSTOM_EXPRESSION;", "return CUSTOM_EXPRESSION * 1.001;")
    assert "variants: 0 right" in run(COMMAND, "profile", f"--packs={pack}", *PROBLEM, status=1)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("{GMS_VERSION_MAJOR,", "{99,", "is a pack for Gemmsmith 99."),
        (".interface = 0x", ".interface = 1 + 0x", "for another revision"),
        ('.arch = "sm_90a"', '.arch = "sm_80"', "is a pack for sm_80, and Simulated sm_90a runs the sm_90a"),
        ("gms_pack_table", "something_else", "is not a kernel pack"),
        ("kernels[]", "kernels[ ]", "build it with --simulator"),
    ],
)
def test_a_pack_is_refused_with_the_reason(
    old: str, new: str, words: str, folder: Path, tmp_path: Path
) -> None:
    pack = altered_pack(folder, tmp_path, old, new)
    assert words in run(BUILD / "bin/first_gemm", status=1, GEMMSMITH_PACKS=pack)


def test_a_wrong_path_is_explained(folder: Path, tmp_path: Path) -> None:
    pack = folder / "distances.so"
    for paths, words in [
        (tmp_path / "absent.so", "No such file"),
        (ROOT / "examples/pack/distances.toml", "a pack is the .so file"),
        (f"{pack},{shutil.copy(pack, tmp_path)}", 'named "distances", and so is another'),
    ]:
        assert words in run(COMMAND, "list", f"--packs={paths}", status=2)
    assert "from --packs" in run(COMMAND, "profile", *PROBLEM, status=2)
