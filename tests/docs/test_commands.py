"""Each page's `gemmsmith` commands run in order, on the simulator, with smaller sizes. Those that cannot be
made small, and the project's other programs, must at least have the flags that the page gives them."""

import re
from pathlib import Path

import pytest
from built import BUILD, COMMAND, ROOT, example_pack, links_the_library, run
from pages import PAGES, commands_of

SMALLER = {"--m": "16", "--n": "16", "--k": "32", "--batch": "2", "--count": "2", "--device": "sim:sm_90a"}
ONE_KERNEL = ("--shard=1/1000", "--rounds=1")
PROGRAM = (str(BUILD / "bin/first_gemm"), "8", "8", "8")
RESULTS = "m,n,k,kernel,us,peer_us\n8,8,8,some_kernel,1.5,2\n"

each_page = pytest.mark.parametrize(
    "page", [page for page in PAGES if commands_of(page)], ids=lambda page: page.name
)


def arguments_of(program: str, words: list[str]) -> list[str]:
    """What follows the program, which may itself follow variables or a launcher."""
    names = [Path(word).name for word in words]
    return words[names.index(program) + 1 :] if program in names[:-1] else []


def made_small(argument: str) -> str:
    flag = argument.partition("=")[0]
    return f"{flag}={SMALLER[flag]}" if flag in SMALLER else argument


def stays_large(arguments: list[str]) -> bool:
    flags = {argument.partition("=")[0] for argument in arguments}
    return (
        arguments[0] == "bench"
        or "--problems" in flags
        or (arguments[0] == "calibrate" and "--draw" not in flags)
    )


def to_run(arguments: list[str]) -> list[str]:
    if stays_large(arguments):
        return [*arguments, "--help"]  # which follows the reading of the flags before it
    if arguments[0] == "run":
        return [*arguments[: arguments.index("--") + 1], *PROGRAM]
    small = [made_small(argument) for argument in arguments]
    if arguments[0] == "accuracy":
        return [*small, *(made_small(size) for size in ("--m", "--n", "--k"))]
    return [*small, *ONE_KERNEL] if arguments[0] == "verify" else small


@links_the_library
@each_page
def test_the_gemmsmith_commands_run(page: Path, tmp_path: Path) -> None:
    (tmp_path / "results.csv").write_text(RESULTS)
    for words in commands_of(page):
        if "gemmsmith-pack" in words:
            for pack in example_pack().glob("*.so"):
                (tmp_path / pack.name).write_bytes(pack.read_bytes())
        if arguments := arguments_of("gemmsmith", words):
            run(COMMAND, *to_run(arguments), folder=tmp_path, GEMMSMITH_TUNING=tmp_path / "tuning.txt")


@each_page
def test_other_programs_have_the_flags(page: Path) -> None:
    for words in commands_of(page):
        for tool in (ROOT / "tools").iterdir():
            if flags := re.findall(r"(?<!\S)--[\w-]+", " ".join(arguments_of(tool.name, words))):
                usage = run(tool, "--help")
                assert "FLAG..." in usage or [flag for flag in flags if flag not in usage] == [], words
        paths = [word for word in words if re.match(r"(tools|examples|benchmarks|tests)/", word)]
        assert [path for path in paths if not (ROOT / path).exists()] == []
