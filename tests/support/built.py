"""The build that $GEMMSMITH_BUILD names, and running programs against it on the simulator."""

import os
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BUILD = ROOT / os.environ.get("GEMMSMITH_BUILD", "build")
CACHE: dict[str, str] = dict(re.findall(r"(?m)^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text()))
COMMAND = BUILD / "bin/gemmsmith"
LINK_FLAGS = (f"-L{BUILD}/lib", "-lgemmsmith", f"-Wl,-rpath,{BUILD}/lib")
TOOL_FOLDERS = [
    str(Path(tool).parent) for tool in (sys.executable, CACHE["CMAKE_COMMAND"], CACHE["CMAKE_MAKE_PROGRAM"])
]

links_the_library = pytest.mark.skipif(
    CACHE["GEMMSMITH_SANITIZE"] == "ON", reason="a sanitized library needs the sanitizers' libraries"
)


def run(*command: str | Path, status: int = 0, folder: Path | None = None, **variables: str | Path) -> str:
    """Asserts the exit status, and returns stdout and stderr."""
    environment = {
        **os.environ,
        "PATH": os.pathsep.join([*TOOL_FOLDERS, os.environ["PATH"]]),
        "LC_ALL": "C",
        "GEMMSMITH_BUILD": str(BUILD),
        "GEMMSMITH_DEVICE": "sim:sm_90a",
        "GEMMSMITH_TUNING": "/nonexistent",
        **{name: str(value) for name, value in variables.items()},
    }
    done = subprocess.run(command, capture_output=True, text=True, check=False, env=environment, cwd=folder)
    assert done.returncode == status, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout + done.stderr


def configure(source: Path, build: Path, *flags: str) -> None:
    """Configures another CMake project with this build's tools."""
    tools = (f"-DPython3_EXECUTABLE={sys.executable}", f"-DGEMMSMITH_NVCC={CACHE['GEMMSMITH_NVCC']}")
    run("cmake", "-S", source, "-B", build, "-G", CACHE["CMAKE_GENERATOR"], *tools, *flags)


@cache
def example_pack() -> Path:
    """The folder in which examples/pack/run has run, once for all tests. output.txt has what it printed."""
    folder = BUILD / "example pack"
    shutil.rmtree(folder, ignore_errors=True)
    flags = (f"--work={folder / 'work'}", f"-DGEMMSMITH_NVCC={CACHE['GEMMSMITH_NVCC']}")
    output = run(ROOT / "examples/pack/run", folder, *flags)
    (folder / "output.txt").write_text(output)
    return folder
