"""Runs the generator on architecture files that a test writes."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from generator.__main__ import main
from generator.arch_file import BUILT_IN

HOPPER = 'name = "sm_90a"\n' + (BUILT_IN / "sm_90a.toml").read_text(encoding="utf-8")
NO_LOOPS = re.sub(r'"common/portable",?', "", HOPPER[: HOPPER.index("\n[loops.")]) + "\n"


@dataclass
class Generator:
    arch: Path
    out: Path
    capture: pytest.CaptureFixture[str]

    def run(self, spec: str | bytes, *flags: str) -> int:
        self.arch.write_bytes(spec.encode() if isinstance(spec, str) else spec)
        return main([f"--arch={self.arch}", f"--out={self.out}", *flags])

    def names(self, spec: str | bytes, *flags: str) -> list[str]:
        assert self.run(spec, *flags) == 0, self.capture.readouterr().err
        return [row["name"] for row in json.loads((self.out / "manifest.json").read_text())]

    def refusal(self, spec: str | bytes) -> str:
        """The message, which must name the file and come before anything is written."""
        assert self.run(spec) == 2
        message = self.capture.readouterr().err
        assert str(self.arch) in message
        assert not self.out.exists()
        return message

    def files(self) -> dict[str, bytes]:
        return {path.name: path.read_bytes() for path in self.out.rglob("*") if path.is_file()}


@pytest.fixture
def generator(tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> Generator:
    return Generator(tmp_path / "my gpu.toml", tmp_path / "out", capsys)


def simt(*sets: str) -> str:
    """An architecture with these sets of the simt loop, over defaults that are legal."""
    defaults = '[loops.simt]\ntypes = ["f32"]\ntile = [64, 64, 16]\nwarp = [32, 32]\n'
    return NO_LOOPS + defaults + "".join(f"[[loops.simt.sets]]\n{keys}\n" for keys in sets)
